"""Builds and runs a test file under the sanitizers, before it is handed over."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

from ocelot_lsp.compilation.options import STRICT, options_for
from ocelot_lsp.frameworks.framework import Selection
from ocelot_lsp.output.markers import TestFile
from ocelot_lsp.output.validator import Validator

_SANITIZER_ERROR = re.compile(
    r"(?:runtime error|ERROR: AddressSanitizer): (.*?)(?: on (?:unknown )?address.*)?$", re.MULTILINE
)


def _audit_options(*, detect_leaks: bool) -> Selection:
    usual = "exitcode=99:symbolize=0"
    return {
        "ASAN_OPTIONS": f"{usual}:malloc_context_size=2:allocator_may_return_null=1:detect_leaks={detect_leaks:d}",
        "UBSAN_OPTIONS": usual,
        "LSAN_OPTIONS": "use_stacks=0:use_registers=0",
    }


class Auditor(Validator):
    def __init__(self, plain: Validator) -> None:
        """It has a folder of its own, so that both can build at once. The sandbox is the same."""
        super().__init__(
            plain._form,
            plain._build_commands,
            others=plain._others,
            source=plain._source,
            templates=plain._templates,
            confinement=plain._confinement,
            observer=plain._observer,
        )
        self._sandbox = plain._sandbox

    def build_for_audit(self, file: TestFile) -> bool:
        """Build a file under the sanitizers, and say whether that worked."""
        project, support = self._build_commands.project, self._folder / "leaks.c"
        support.write_text(self._templates.render("validation_leaks.c.j2"))
        options = options_for(STRICT, project.compiler, linked=True)
        ours = replace(self._build_commands, project=replace(project, flags=project.flags.ours))
        objects = self._others.objects(self._build_commands.others, options)
        self._built = file
        return not self._compile(ours, self.copy(file), objects, ["-w", *options], [str(support)])

    def audit(self, tests: Mapping[str, Sequence[str]]) -> tuple[dict[str, str], set[str]]:
        """Run tests under the sanitizers, after `build_for_audit`.

        Return those that fail, and those that only leave memory allocated. The strict worker has an input on its heap,
        where a stray pointer may land in another object unnoticed.
        """
        failing, suspects = dict[str, str](), set[str]()
        for names, ran in self._runs(tests, _audit_options(detect_leaks=True)):
            passed = {each.test for each in ran.verdicts if each.status == "passed"}
            if "LeakSanitizer has encountered a fatal error" in ran.process.errors:  # as it does under a debugger
                return {name: why for each in tests.items() for name, why in self._unsound(*each).items()}, set()
            suspects |= {*names} - passed
        for block, names in tests.items():
            if not suspects.isdisjoint(names):
                failing |= self._unsound(block, names)
        return failing, suspects - failing.keys()

    def _unsound(self, block: str, names: Sequence[str]) -> dict[str, str]:
        """Return why each test does not pass under the sanitizers, with no regard to leaks."""
        ran = self._run(block, names, _audit_options(detect_leaks=False))
        verdicts, errors = ran.verdicts, ran.process.errors
        passed = {each.test for each in verdicts if each.status == "passed"}
        reported = _SANITIZER_ERROR.search(errors)
        why = {each.test: reported[1] if reported and each.status == "error" else each.message for each in verdicts}
        return {
            name: f"under the sanitizers: {why.get(name, 'it did not run')}" for name in names if name not in passed
        }
