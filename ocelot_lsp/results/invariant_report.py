"""A function's invariants in the report, and the user's word on one of them."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from ocelot_lsp.base.errors import OcelotError, UsageError, did_you_mean
from ocelot_lsp.base.workspace import Workspace
from ocelot_lsp.inputs.invariants.invariant import ENTRY, Invariant
from ocelot_lsp.inputs.invariants.patterns import InputClass
from ocelot_lsp.inputs.ranges_file import ASSUME, RangesFile
from ocelot_lsp.output.report import InvariantReport, Model, PatternReport
from ocelot_lsp.project.sources import ranges_file_of
from ocelot_lsp.suite.findings import Faults

_RANKS = (InputClass.FAULT_REVEALING, InputClass.ILLEGAL, InputClass.NEW)


def model_report(invariants: Sequence[Invariant], faults: Faults) -> Model:
    listed = tuple(
        InvariantReport(
            "entry" if each.exit == ENTRY else "exit", each.line, each.text, _floor(each.confidence), each.precondition
        )
        for each in invariants
    )
    ranked = sorted(faults.patterns, key=lambda each: (_RANKS.index(each.kind), -each.confidence))
    patterns = tuple(
        PatternReport(each.kind.value, _floor(each.confidence), each.input, f"it {each.sentence}") for each in ranked
    )
    return Model(listed, {kind.value: faults.classes[kind] for kind in InputClass}, patterns)


def _floor(confidence: float) -> float:
    """Round a confidence, but never up to 1, since nothing that examples show is certain."""
    return min(round(confidence, 3), 0.999)


def settle(
    source: Path, models: Mapping[str, Model], functions: Sequence[str], *, reject: str | None, adopt: str | None
) -> str:
    """Note a rejected or adopted invariant in the ranges file. Returns what was done."""
    if not models:
        raise UsageError(f"No example calls a function of {source.name}. Name one with --examples, or in ocelot.toml.")
    if (text := reject or adopt) is None:
        return ""
    if len(functions) != 1 or (reject and adopt):
        raise UsageError("Give one of --reject and --adopt, and one function with -f.")
    known = {each.text: each for each in reversed(models[functions[0]].invariants)}
    found = next((each for own, each in known.items() if "".join(own.split()) == "".join(text.split())), None)
    if not found:
        raise UsageError(f"{functions[0]} has no invariant '{text}'.{did_you_mean(text, known) or ' List them first.'}")
    if adopt and not found.precondition:
        raise UsageError(f"'{text}' is no C expression about the function's entry, so it cannot be a precondition.")
    line = f"{ASSUME} {found.precondition}" if adopt else f"reject: {found.text}"
    path, workspace = ranges_file_of(source), Workspace()
    file = RangesFile.parse(path, old := workspace.read(path))
    if not workspace.write(path, old, file.with_headings({functions[0]: ""}).with_line(functions[0], line).data):
        raise OcelotError(f"{path} changed meanwhile, and was left alone. Try again.")
    return f"Added '{line}' to {path}"
