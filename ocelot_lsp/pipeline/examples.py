"""Runs the user's own tests or program with probes in the source, and infers its functions' invariants."""

import os
import re
import tempfile
from array import array
from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path

from ocelot_lsp.base.errors import OcelotError
from ocelot_lsp.base.files import decode, read
from ocelot_lsp.base.process import run
from ocelot_lsp.frontend.parse import parse
from ocelot_lsp.frontend.preprocess import preprocess
from ocelot_lsp.frontend.unit import Unit
from ocelot_lsp.harness.driver import RUNTIME
from ocelot_lsp.harness.editing import Edits
from ocelot_lsp.harness.linking import Linker, library_path
from ocelot_lsp.harness.options import AS_PREPROCESSED
from ocelot_lsp.harness.tracing import exits_of, trace
from ocelot_lsp.inputs.comparability import Kinds
from ocelot_lsp.inputs.invariants import ENTRY, Invariant
from ocelot_lsp.inputs.variables import Variable, variables_of
from ocelot_lsp.output.trial import CHECK_ENVIRONMENT
from ocelot_lsp.pipeline.request import Request, Tools
from ocelot_lsp.pipeline.subject import Subject
from ocelot_lsp.project.flags import SECTIONS
from ocelot_lsp.project.toolchain import check_flags
from ocelot_lsp.suite.inference import Sample, infer

_SECONDS = 120
_NAN = float("nan")  # one object, so that samples which lack the same values are equal


def invariants_from_examples(
    request: Request, subject: Subject, linker: Linker, tools: Tools
) -> dict[str, list[Invariant]]:
    """For each target that the examples call, without those that the user has rejected."""
    unit = subject.unit
    variables = {name: variables_of(unit.functions[name], unit) for name in subject.targets}
    samples: dict[str, dict[int, list[Sample]]] = defaultdict(lambda: defaultdict(list))
    for example in request.examples:
        tools.observer.progress(f"Running {example.name}", 0.05)
        for name, exit_number, sample in _Example(example, request, subject, linker, tools).samples(variables):
            samples[name][exit_number].append(sample)
    rejected = {(mark.function, "".join(mark.value.split())) for mark in subject.ranges_file.marks("reject")}
    alike, found = Kinds(unit).are_alike, {}
    for name, by_exit in samples.items():
        function, own = unit.functions[name], variables[name]
        entries = [
            tuple(_NAN if variable.is_new else value for variable, value in zip(own, sample, strict=True))
            for each in by_exit.values()
            for sample in each
        ]
        invariants = infer(own, entries, ENTRY, function.goals[0].line, alike)
        for number, node in enumerate(exits_of(function)):
            line = unit.preprocessed.line_of(node.end if node is function.body else node.start)
            invariants += infer(own, by_exit[number], number, line, alike) if number in by_exit else ()
        found[name] = [each for each in invariants if (name, "".join(each.text.split())) not in rejected]
    return found


class _Example:
    """One program. It includes the source, or is linked with it."""

    def __init__(self, file: Path, request: Request, subject: Subject, linker: Linker, tools: Tools) -> None:
        self._file = file
        self._project = request.project
        self._subject = subject
        self._linker = linker
        self._observer = tools.observer
        self._folder = Path(tempfile.mkdtemp(dir=tools.scratch))
        self._flags = request.project.flags + check_flags()
        source = re.escape(request.project.source.name)
        self._includes = bool(re.search(rf'(?m)^\s*#\s*include\s*"(.*/)?{source}"', decode(read(file))))

    def samples(self, variables: Mapping[str, Sequence[Variable]]) -> list[tuple[str, int, Sample]]:
        names = list(variables)
        self._build(names, variables)
        (records := self._folder / "records").touch()
        env = (
            CHECK_ENVIRONMENT | library_path(self._project) | {"OCELOT_RECORDS": str(records), "CK_VERBOSITY": "normal"}
        )
        ran = run([self._folder / "main"], cwd=self._folder, env=env, observer=self._observer, seconds=_SECONDS)
        if ran.status:
            last = (ran.errors.strip() or os.fsdecode(ran.output).strip()).rpartition("\n")[2]
            raise OcelotError(
                f"{self._file.name} ended with status {ran.status}{f' ({last})' * bool(last)}."
                " Examples show what is right, so they have to pass."
            )
        numbers, at, found = array("d", records.read_bytes()), 0, []
        while at < len(numbers):
            function, exit_number, count = map(int, numbers[at : at + 3])
            values = (value if value == value else _NAN for value in numbers[at + 3 : at + 3 + count])
            found.append((names[function], exit_number, tuple(values)))
            at += 3 + count
        return found

    def _unit(self, names: list[str]) -> Unit:
        project = self._project
        if not self._includes:
            return self._subject.unit
        preprocessing = partial(preprocess, project.compiler, self._flags, self._file, self._file, self._observer)
        return parse(preprocessing, self._flags, names, self._observer)

    def _build(self, names: list[str], variables: Mapping[str, Sequence[Variable]]) -> None:
        unit, project = self._unit(names), self._project
        edits = Edits(unit.preprocessed.text)
        for number, name in enumerate(names):
            if name in unit.functions and not unit.functions[name].error:
                trace(unit.functions[name], variables[name], number, edits)
        (self._folder / "traced.c").write_bytes((RUNTIME / "probes.h").read_bytes() + edits.apply())
        own = [] if self._includes else ["-Dmain=ocelot_source_main"]
        steps = [[*self._flags.ours.preprocessed.words(), *own, *AS_PREPROCESSED, "traced.c"]]
        near = ["-w", "-iquote", str(project.source.parent), *self._flags.ours.compiling.words()]
        steps += [] if self._includes else [[*near, str(self._file)]]
        for number, words in enumerate(steps):
            command = [*project.compiler.command, "-c", *SECTIONS, *words, "-o", f"{number}.o"]
            if (result := run(command, cwd=self._folder, observer=self._observer)).status:
                raise OcelotError(f"Cannot compile {self._file.name}: {result.complaint}. Mend that first.")
        others = self._linker.objects(self._subject.linkage.files)
        objects = [*(self._folder / f"{number}.o" for number in range(len(steps))), *others]
        result = self._linker.link(
            [*objects, "-w", RUNTIME / "record.c", *check_flags().words()], self._folder / "main"
        )
        if result.status:
            raise OcelotError(
                f"Cannot link {self._file.name}: {result.complaint}. It needs a main, and perhaps --link."
            )
