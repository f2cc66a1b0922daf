"""Compares how two runs end. A fault in the old version alone is mended, and one in the new alone is a difference."""

from ocelot_lsp.comparison.versions import Version
from ocelot_lsp.harness.outcome import ExitKind, Fault, Outcome
from ocelot_lsp.inputs.slots import Input
from ocelot_lsp.results.findings import KINDS

_PATIENCE = 200  # times the limit on steps, before a run counts as endless


def is_fault(outcome: Outcome) -> bool:
    """A failed assertion is one. A run that was stopped for another reason, such as its need of memory, is none."""
    if outcome.ending is ExitKind.ABORTED:
        return bool(outcome.blame and outcome.blame.fault is Fault.ASSERTION)
    if outcome.ending is ExitKind.MEMORY:
        return outcome.blame is not None
    return outcome.ending in (ExitKind.CRASHED, ExitKind.UNDEFINED, ExitKind.ENDLESS)


def says_something(outcome: Outcome, version: Version, given: Input) -> bool:
    """Say whether the ending is the code's own, and not the work of one of Ocelot's limits."""
    if outcome.ending is ExitKind.ENDLESS:
        return not version.runner.ends_within(given, _PATIENCE * given.layout.step_limit)
    return outcome.ending.is_clean or is_fault(outcome)


def ending_in_words(outcome: Outcome, *, was_left: bool = False) -> str:
    if is_fault(outcome) and outcome.blame and outcome.blame.fault in KINDS:
        return f"it {KINDS[outcome.blame.fault][1]}"
    if outcome.ending is ExitKind.EXITED:
        return f"it exits with {outcome.status}"
    if was_left:
        return f"it leaves by longjmp with {outcome.status}" if outcome.status else "it goes on for ever"
    return f"it {outcome.ending.words}"


def fault_line(outcome: Outcome, version: Version) -> int:
    blame = outcome.blame
    return blame.line if blame and blame.file.endswith(version.project.source.name) else 0
