"""Chooses few inputs that together cover what the archive does, and simplifies each."""

from dataclasses import dataclass

from ocelot_lsp.harness.outcome import Ending, GoalSet, Outcome
from ocelot_lsp.harness.runner import Runner
from ocelot_lsp.inputs.slots import Input
from ocelot_lsp.search.archive import Archive, Entry
from ocelot_lsp.suite.simplify import simplify


@dataclass(frozen=True)
class Chosen:
    input: Input
    outcome: Outcome
    purpose: GoalSet  # what no other chosen input covers


def choose(archive: Archive, runner: Runner) -> list[Chosen]:
    """Greedy cover. Calls that return go first and then plainer inputs, so an odd one serves only the goals that need it."""
    picked: list[tuple[Input, Outcome]] = []
    left = archive.covered & archive.goals
    for rank in sorted({_rank(entry) for entry in archive.entries}):
        entries = [entry for entry in archive.entries if _rank(entry) == rank]
        while (best := max(entries, key=lambda entry: (entry.outcome.hits & left).bit_count())).outcome.hits & left:
            picked.append(_simplified(best, best.outcome.hits & left, runner))
            left &= ~picked[-1][1].hits

    for at in reversed(range(len(picked))):
        if not _only_covered_by(at, picked, archive.goals):
            del picked[at]
    return [Chosen(*picked[at], _only_covered_by(at, picked, archive.goals)) for at in range(len(picked))]


def _rank(entry: Entry) -> tuple[bool, int]:
    return entry.outcome.ending is not Ending.RETURNED, entry.stage


def _simplified(entry: Entry, needed: GoalSet, runner: Runner) -> tuple[Input, Outcome]:
    """The fast worker simplifies, but the strict one decides whether that stands."""
    simple = simplify(runner, entry.input, entry.outcome, needed)
    outcome = runner.replay(simple)
    if outcome.ends_like(entry.outcome) and outcome.hits & needed == needed:
        return simple, outcome
    return entry.input, entry.outcome


def _only_covered_by(at: int, picked: list[tuple[Input, Outcome]], goals: GoalSet) -> GoalSet:
    """A call that returns is not made redundant by one that exits."""
    own = picked[at][1]
    unique = own.hits & goals
    for index, (_, other) in enumerate(picked):
        if index != at and (other.ending is Ending.RETURNED or own.ending is not Ending.RETURNED):
            unique &= ~other.hits
    return unique
