"""Runs the user's own tests or program with probes in the source, and infers its functions' invariants."""

import os
from array import array
from collections import defaultdict
from collections.abc import Mapping, Sequence

from ocelot_lsp.base.errors import OcelotError
from ocelot_lsp.frontend.edits import Edits
from ocelot_lsp.harness.runtime_build import RUNTIME
from ocelot_lsp.inputs.invariants.comparability import Kinds
from ocelot_lsp.inputs.invariants.inference import Sample, infer
from ocelot_lsp.inputs.invariants.invariant import ENTRY
from ocelot_lsp.inputs.invariants.model import ExampleModel
from ocelot_lsp.inputs.invariants.probes import exits_of, trace
from ocelot_lsp.inputs.invariants.variables import TracedVariable, variables_of
from ocelot_lsp.inputs.seeds import Seed, joined_seeds
from ocelot_lsp.preparation.tools import Tools
from ocelot_lsp.preparation.unit_under_test import UnitUnderTest
from ocelot_lsp.request.request import Request
from ocelot_lsp.validation.user_program import UserProgram

_NAN = float("nan")  # one object, so that samples which lack the same values are equal


def models_from_examples(
    request: Request, under_test: UnitUnderTest, tools: Tools
) -> tuple[dict[str, ExampleModel], dict[str, list[Seed]]]:
    """Return a model for each target that the examples call, and the arguments that they pass to it.

    A model has none of the invariants that the user has rejected.
    """
    unit, seeds = under_test.unit, []
    variables = {name: variables_of(unit.functions[name], unit) for name in under_test.targets}
    samples: dict[str, dict[int, list[Sample]]] = defaultdict(lambda: defaultdict(list))
    for example in request.search.examples:
        tools.observer.progress(f"Running {example.name}", 0.05)
        program = UserProgram([example], request, unit, tools)
        for name, exit_number, sample in _samples(program, variables):
            samples[name][exit_number].append(sample)
        seeds.append(program.seeds())
    rejected = {(mark.function, "".join(mark.value.split())) for mark in under_test.ranges_file.marks("reject")}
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
        kept = (each for each in invariants if (name, "".join(each.text.split())) not in rejected)
        found[name] = ExampleModel(tuple(kept), tuple(own))
    return found, joined_seeds(*seeds)


def _samples(program: UserProgram, variables: Mapping[str, Sequence[TracedVariable]]) -> list[tuple[str, int, Sample]]:
    unit = program.unit(names := list(variables))
    edits = Edits(unit.preprocessed.text)
    for name, code in program.recording_of_seeds(unit, names).items():
        edits.wrap(unit.functions[name].body, f"{{ {code} ", "}")
    for number, name in enumerate(names):
        if name in unit.functions and not unit.functions[name].error:
            trace(unit.functions[name], variables[name], number, edits)
    program.build((RUNTIME / "probes.h").read_bytes() + edits.apply(), "records.c")
    (records := program.folder / "records").touch()
    if (ran := program.run({"OCELOT_RECORDS": str(records)})).status:
        last = (ran.errors.strip() or os.fsdecode(ran.output).strip()).rpartition("\n")[2]
        said = f" ({last})" if last else ""
        raise OcelotError(
            f"{program.name} ended with status {ran.status}{said}. Examples show what is right, so they have to pass."
        )
    numbers, at, found = array("d", records.read_bytes()), 0, []
    while at < len(numbers):
        function, exit_number, count = map(int, numbers[at : at + 3])
        values = (value if value == value else _NAN for value in numbers[at + 3 : at + 3 + count])
        found.append((names[function], exit_number, tuple(values)))
        at += 3 + count
    return found
