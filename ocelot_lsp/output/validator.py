"""Builds and runs a test file before it is handed over, in a scratch folder."""

import re
import tempfile
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from ocelot_lsp.base.files import encode
from ocelot_lsp.base.observer import Observer
from ocelot_lsp.base.process import run
from ocelot_lsp.base.templates import Templates
from ocelot_lsp.compilation.build_commands import BuildCommands
from ocelot_lsp.compilation.project_files import ProjectFiles
from ocelot_lsp.firmware import host_copy
from ocelot_lsp.frameworks.framework import Selection
from ocelot_lsp.frameworks.results import SuiteRun, Verdict
from ocelot_lsp.frontend.unity_parts import UnityPart
from ocelot_lsp.output.forms import Form
from ocelot_lsp.output.markers import MAIN, TestFile
from ocelot_lsp.output.written import WrittenDefinition, tests_in
from ocelot_lsp.project.flags import SECTIONS, Flags
from ocelot_lsp.sandbox.sandbox import Confinement, Sandbox

_STEM = "ocelot_suite"
_PROMOTED_WARNING = re.compile(
    r"error: .*\[(?:-Werror=|-Werror,-W|-W)([\w+-]*(?:larger-than|stack-usage)=|[\w+-]+)=?[\],]"
)
_WARNING = re.compile(rf"(?m)^{_STEM}\.\w+:(\d+):\d+: warning: .*\[(-W[\w+-]+)=?\]$")
_RUNS_TO_TRUST = 12  # a coin flip passes them all once in 4,000 times
_SECONDS_FOR_FINDINGS = 1  # for each test, some of which hang
_FOR_FINDINGS = {"ASAN_OPTIONS": "symbolize=0"}
_FOR_COVERAGE = ("--coverage", "-O0", "-U_FORTIFY_SOURCE", "-w")
_TESTS_FOR_A_START = 8  # that run in the time which a program takes to start
_MAX_SELECTION = 100_000  # bytes; the kernel limits the length of a variable


@dataclass(frozen=True)
class BuildFailure:
    complaint: str
    errors: Mapping[int, str]  # by line of the test file
    warnings: frozenset[str]  # that the user's flags turned into errors


def _errors_by_line(diagnostics: str) -> dict[int, str]:
    """Return a compiler's errors by line.

    An error inside a macro or a header belongs to the line of the test file that uses it.
    """
    errors: dict[int, str] = {}
    for each in re.split(r"(?m)^(?=\S.*\b(?:error|warning): )", diagnostics):
        _, is_error, message = each.partition("\n")[0].partition("error: ")
        lines = re.findall(rf"(?m)^{_STEM}\.\w+:(\d+):\d+: (?:fatal error|error|note: in exp|note: expanded)", each)
        for line in lines if is_error else ():
            errors.setdefault(int(line), message)
    return errors


class Validator:
    def __init__(
        self,
        form: Form,
        build_commands: BuildCommands,
        *,
        others: ProjectFiles,
        source: Path,
        templates: Templates,
        confinement: Confinement,
        observer: Observer,
    ) -> None:
        """`source` is what the tests are to be built with: the source itself, or a copy of its unsaved text."""
        self._form = form
        self._name = _STEM + form.syntax.suffix
        self._others = others
        self._build_commands = build_commands
        self._templates = templates
        self._observer = observer
        self._confinement = confinement
        self._sandbox = Sandbox(confinement)  # one for all runs, which shows a test that cannot be run twice
        self._test_file = form.path
        self._source = source
        self._folder = self._new_folder()
        self._built = TestFile()
        self.warnings: Mapping[int, str] = {}  # the flags of those that the last good build gave, by line of the file

    def _new_folder(self) -> Path:
        folder = Path(tempfile.mkdtemp(dir=self._confinement.scratch))
        # The scratch copy reaches the source through a link, so that no odd character of its path stands in C.
        (folder / "source").symlink_to(self._source.parent)
        if self._form.unity_include:
            (folder / "unity").symlink_to(
                self._unity_part.file_to_compile(self._source, self._form.project.flags).parent
            )
        if self._build_commands.host_copy is not None:
            (folder / host_copy.FILE_NAME).write_bytes(self._build_commands.host_copy)
        return folder

    @property
    def _unity_part(self) -> UnityPart:
        return UnityPart(self._form.project.source, self._form.project.includers)

    @property
    def _near(self) -> Flags:
        form = self._form
        flags = Flags((("-iquote", str(form.path.parent)), ("-iquote", str(form.project.source.parent))))
        flags += self._unity_part.flags
        return flags if self._build_commands.host_copy is None else flags + Flags((("-I", str(self._folder)),))

    @cached_property
    def flags(self) -> Flags:
        """What the scratch copy needs beyond the flags of its build commands."""
        framework = self._form.framework
        libraries = framework.library_flags(self._folder) + framework.runner_flags(self._folder)
        return self._near + self._form.validator_flags + libraries

    def copy(self, file: TestFile, *, as_one_unit: bool = False) -> Path:
        """`as_one_unit` includes a source that the tests would otherwise be linked with."""
        text, include = self._form.runnable(file, self._templates), f'#include "source/{self._source.name}"'
        if self._form.include:
            text = text.replace(self._form.include, include)
            if self._form.unity_include:
                text = text.replace(self._form.unity_include, f'#include "unity/{self._form.project.main_file.name}"')
        elif as_one_unit and self._form.project.source in self._build_commands.files:
            text += self._templates.render("validation_source.c.j2", include=include)
        path = self._folder / self._name
        path.write_bytes(encode(text))
        return path

    def build(self, file: TestFile, *more: str) -> BuildFailure | None:
        """`more` are further arguments of the command that compiles the file."""
        objects = self._others.objects(
            self._build_commands.others, self._build_commands.extra.compiling.words(), as_user=True
        )
        self._built = file
        return self._compile(self._build_commands, self.copy(file), objects, (), more)

    def builds_without_tests(self) -> bool:
        """Say whether the source compiles with the user's flags, and no template of theirs is in use."""
        if self._templates.is_custom:
            return False
        project = self._build_commands.project
        file = self._source if not project.includers else self._folder / "unity" / project.main_file.name
        if self._build_commands.host_copy is not None:
            file = self._folder / host_copy.FILE_NAME
        arguments = ["-c", *(project.flags.compiling + self._near).words(), "-x", "c", str(file), "-o", "source.o"]
        return run([*project.compiler.command, *arguments], cwd=self._folder, observer=self._observer).status == 0

    def _compile(
        self,
        build_commands: BuildCommands,
        file: Path,
        objects: Sequence[Path],
        options: Sequence[str],
        more: Sequence[str],
    ) -> BuildFailure | None:
        *compiles, link = build_commands.commands(file.name, objects, self.flags)
        link.append(str(self._confinement.support().object))
        if any(word.startswith("-fsanitize=") for word in (*link, *options)):
            link.append("-no-pie")  # or an older sanitizer runtime crashes at random on a newer kernel
        saved = str(self._form.project.source)
        for words in (*([*each, *self._near.words()] for each in compiles), [*link, *more, "-pipe", "-o", "suite"]):
            command = [str(self._source) if word == saved else word for word in (*words, *options)]
            result = run(command, cwd=self._folder, observer=self._observer)
            if result.status:
                complaint = result.complaint.replace(self._name, self._test_file.name).removeprefix("source/")
                warnings = frozenset(f"-W{name}" for name in _PROMOTED_WARNING.findall(result.errors))
                return BuildFailure(complaint, _errors_by_line(result.errors), warnings)
            self.warnings = {int(line): name for line, name in _WARNING.findall(result.errors)}
        return None

    def unexpected(self, tests: Mapping[str, Sequence[str]], *, must_fail: bool = False) -> dict[str, str]:
        """Run the tests, which are listed by block. Return why each does not end as expected.

        A test has to fail if the caller or its form says so.
        """
        found, must_fail = {}, must_fail or self._form.expects_failure
        for names, ran in self._runs(tests):
            verdicts = {each.test: each for each in ran.verdicts}
            for name in names:
                if name not in verdicts:
                    found[name] = ran.problem or "it did not run"
                elif (verdicts[name].status != "passed") != must_fail:
                    found[name] = verdicts[name].message
        return found

    def unsteady(self, tests: Mapping[str, Sequence[str]], count: int = _RUNS_TO_TRUST) -> dict[str, str]:
        """Return those that fail in some of many runs, since the kernel moves the stack further than a worker can."""
        runs = (self.unexpected(tests) for _ in range(count - 1))
        return {name: f"it fails in some runs: {why}" for failing in runs for name, why in failing.items()}

    def disturbed(self, tests: Collection[str]) -> dict[str, str]:
        """Return those of the tests that pass alone and fail beside the others, each with its message."""
        names = list(tests)
        while names:
            verdicts = (each for order in self._form.framework.orders(names) for each in self._run_once(order).verdicts)
            failing = {each.test: each.message for each in verdicts if each.status != "passed"}
            alone = self._run("", list(failing)).verdicts if failing else ()
            failing_alone = {each.test for each in alone if each.status != "passed"}
            if not failing_alone:
                return failing
            names = [name for name in names if name not in failing_alone]  # they may have ended the run early
        return {}

    def recorded_values(self, file: TestFile, blocks: Collection[str]) -> dict[int, set[str]]:
        """Run a copy whose assertions record wrong values (see `expected.reporting`). Return those, by number."""
        records = self._sandbox.own / "recorded"
        records.write_bytes(b"")
        for name, part in ("reporting.h", "declarations"), ("reporting.c", "definitions"):
            (self._folder / name).write_text(self._templates.render("reporting.c.j2", part=part))
        if self.build(file, "-w", "-include", "reporting.h", "reporting.c"):
            return {}
        for block in blocks:
            self._run(block, (), {"OCELOT_RECORDS": str(records)})
        values: dict[int, set[str]] = {}
        for line in records.read_text().splitlines():
            number, _, value = line.partition(" ")
            values.setdefault(int(number), set()).add(value)
        return values

    def build_for_coverage(self, file: TestFile, counted: Collection[Path] = ()) -> BuildFailure | None:
        """Build a file so that each run leaves gcov's counts beside its `copy`.

        The source is always counted, and of the files that it is linked with, those in `counted`.
        """
        commands, flush = self._build_commands, self._folder / "flush.c"
        flush.write_text(self._templates.render("flush_coverage.c.j2", with_failures=True))
        own = [each for each in commands.others if each in counted and not self._others.copy_of(each)]
        rest = [each for each in commands.others if each not in own]
        objects = self._others.objects(rest, commands.extra.compiling.words(), as_user=True)
        for number, source in enumerate(own):
            objects.append(self._folder / f"counted-{number}.o")
            flags = [*(commands.flags_of(source) + commands.extra.compiling).words(), *SECTIONS, *_FOR_COVERAGE]
            command = [*commands.project.compiler.command, "-c", str(source), *flags, "-o", str(objects[-1])]
            if (result := run(command, cwd=self._folder, observer=self._observer)).status:
                return BuildFailure(result.complaint, {}, frozenset())
        self._built, self._sandbox = file, Sandbox(self._confinement, self._folder)
        return self._compile(commands, self.copy(file), objects, _FOR_COVERAGE, [str(flush)])

    def run(self, block: str) -> Sequence[Verdict]:
        """Run one block's tests, once the file is built."""
        return self._run(block, ()).verdicts

    def verdicts_of(self, blocks: Iterable[str]) -> list[Verdict]:
        """Run the tests of many blocks, once the file is built."""
        tests = {name: [test.name for test in self._tests_of(name)] for name in blocks}
        runs = self._runs(tests)
        return [each for names, ran in runs for each in ran.verdicts if each.test in names]

    def _tests_of(self, name: str) -> list[WrittenDefinition]:
        return tests_in(block.body) if (block := self._built.find(name)) else []

    def _runs(
        self, tests: Mapping[str, Sequence[str]], env: Selection | None = None
    ) -> Iterator[tuple[Collection[str], SuiteRun]]:
        """Run tests, which are listed by block. Yield each run with the names of the tests that it answers for."""
        names, done = [name for own in tests.values() for name in own], set[str]()
        if self._is_quicker_at_once(len(tests), names):
            ran = self._run_once({**self._form.framework.selection_of_all(names), **(env or {})})
            seen = {each.test for each in ran.verdicts}
            done = {block for block, own in tests.items() if seen.issuperset(own)}
            yield {name for block in done for name in tests[block]}, ran
        for block, own in tests.items():
            if block not in done:
                yield own, self._run(block, own, env)

    def _is_quicker_at_once(self, blocks: int, names: Sequence[str]) -> bool:
        """A run of the whole file is only for one in which all is Ocelot's, since the user's code may do anything."""
        file = self._built
        if blocks < 2 or not file.find(MAIN) or not file.is_all_ocelots:
            return False
        if any(len(value) > _MAX_SELECTION for value in self._form.framework.selection_of_all(names).values()):
            return False
        return (
            sum(len(tests_in(block.body)) for block in file.blocks if block.holds_tests)
            < len(names) + _TESTS_FOR_A_START * blocks
        )

    def _run(self, name: str, tests: Sequence[str], env: Selection | None = None) -> SuiteRun:
        """Run some tests of a block of the file that was built last, or else all of them."""
        block = self._built.find(name)
        body = block.body if block else ""
        selections = self._form.framework.selections(name, body, tests or [test.name for test in tests_in(body)])
        runs = [self._run_once({**selection, **(env or {})}) for selection in selections]
        return SuiteRun([verdict for ran in runs for verdict in ran.verdicts], runs[-1].process)

    def _run_once(self, env: Selection) -> SuiteRun:
        program, run_suite = self._folder / "suite", self._form.framework.run
        if self._form.expects_failure:
            env = {**_FOR_FINDINGS, **env}
            return run_suite(program, self._name, self._sandbox, env, self._observer, seconds=_SECONDS_FOR_FINDINGS)
        return run_suite(program, self._name, self._sandbox, env, self._observer)
