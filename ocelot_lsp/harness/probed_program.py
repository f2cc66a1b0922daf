"""Runs a C program that has its own `main` under the probes, to see which of a function's goals it covers."""

import re
import tempfile
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from ocelot_lsp.base.errors import OcelotError
from ocelot_lsp.base.observer import Observer
from ocelot_lsp.base.process import run
from ocelot_lsp.base.templates import Templates
from ocelot_lsp.compilation.linker import Linker
from ocelot_lsp.compilation.options import AS_PREPROCESSED
from ocelot_lsp.frontend.criteria import with_goals
from ocelot_lsp.frontend.parse import parse
from ocelot_lsp.frontend.preprocess import Unpreprocessable, preprocess
from ocelot_lsp.frontend.unit import Unit
from ocelot_lsp.harness.driver import probes_header
from ocelot_lsp.harness.instrument import Instrumented, instrument
from ocelot_lsp.harness.outcome import GoalSet
from ocelot_lsp.harness.runtime_build import RUNTIME
from ocelot_lsp.project.flags import SECTIONS, Flags
from ocelot_lsp.project.toolchain import Compiler
from ocelot_lsp.sandbox.sandbox import Confinement, Sandbox

_SECONDS = 120
# The rows of the marks: what any process reached, what one that ended well reached, and then one for each test.
REACHED_ROW, PASSED_ROW, FIRST_TEST_ROW = range(3)


def beginning_of_test(row: int) -> str:
    """Return the C statement after which a test marks its goals in a row of its own."""
    return f"{{ extern void ocelot_begin_test(int); ocelot_begin_test({row}); }}"


class Uncompilable(OcelotError):
    """The message is the compiler's complaint."""


def with_probes(
    text: bytes, runtime: str, compiler: Compiler, flags: Flags, folder: Path, observer: Observer
) -> list[str | Path]:
    """Compile preprocessed text that has probes. Return what links it with `runtime`, a file of runtime/programs."""
    (folder / "probed.c").write_bytes(text)
    options = [*flags.ours.preprocessed.words(), *SECTIONS, *AS_PREPROCESSED]
    result = run([*compiler.command, "-c", *options, "probed.c"], cwd=folder, observer=observer)
    if result.status:
        raise Uncompilable(result.complaint)
    return [folder / "probed.o", "-w", RUNTIME / "programs" / runtime]


class Marks:
    """The file in which runs mark their goals (see runtime/programs/marks.c). Making one clears it."""

    def __init__(self, folder: Path, unit: Unit, probed: Instrumented, rows: int = FIRST_TEST_ROW) -> None:
        self._path = folder / "marks"
        self._unit = unit
        self._first_goal = probed.first_goal
        self._width = probed.goal_count + 1
        self._path.write_bytes(bytes(rows * self._width))
        self.environment = {"OCELOT_MARKS": str(self._path), "OCELOT_GOALS": str(self._width)}

    def follows(self, function: str) -> bool:
        return function in self._first_goal

    def covered(self, function: str, row: int) -> GoalSet:
        if not self.follows(function):
            return 0
        with self._path.open("rb") as file:
            file.seek(row * self._width + self._first_goal[function])
            own = file.read(len(self._unit.functions[function].goals))
        return sum(1 << goal for goal, mark in enumerate(own) if mark)


class ProbedProgram:
    """The program in `file`, built with probes in `functions`."""

    def __init__(
        self,
        file: Path,
        functions: Sequence[str],
        *,
        confinement: Confinement,
        flags: Flags,
        criteria: Collection[str],
        linker: Linker,
        others: Sequence[Path],
        templates: Templates,
        observer: Observer,
    ) -> None:
        self._folder = Path(tempfile.mkdtemp(dir=file.parent))
        self._observer = observer
        self._sandbox = Sandbox(confinement)
        project = confinement.project
        every = project.flags + flags
        read = partial(preprocess, project.compiler, every, project.source, file, observer)
        try:
            unit = parse(read, every, functions, observer)
        except Unpreprocessable as error:
            raise _unbuildable(error.complaint) from None
        found = (unit.functions[name] for name in functions if name in unit.functions)
        aimed = {each.name: with_goals(each, unit.preprocessed, criteria, ()) for each in found if not each.error}
        self._unit = replace(unit, functions=unit.functions | aimed)
        self._probed = instrument(self._unit, [name for name in functions if name in unit.functions])
        text = probes_header(self._probed, templates) + self._probed.text
        try:
            inputs = [
                *with_probes(text, "marks.c", project.compiler, every, self._folder, observer),
                *linker.objects(others),
            ]
        except Uncompilable as error:
            raise _unbuildable(str(error)) from None
        result = linker.link([*inputs, confinement.support().object, *flags.linking.words()], self._folder / "main")
        if result.status:
            raise _unbuildable(result.complaint)

    def marks(self, environments: Sequence[Mapping[str, str]], rows: int) -> Marks:
        """Run the program once in each environment."""
        marks = Marks(self._sandbox.own, self._unit, self._probed, rows)
        for environment in environments:
            self._sandbox.run(self._folder / "main", {**environment, **marks.environment}, self._observer, _SECONDS)
        return marks


def _unbuildable(complaint: str) -> OcelotError:
    line = re.sub(r"^\S*\.c:(?=\d)", "line ", complaint)  # the compiler saw a scratch copy
    return OcelotError(f"The existing tests do not build with probes: {line}. Fix them, or generate with --replace.")
