"""Chooses few inputs that together cover what the archive does, and simplifies each."""

import time
from collections.abc import Callable

from ocelot_lsp.frontend.goals import Goal
from ocelot_lsp.harness.outcome import ExitKind, GoalSet, Outcome
from ocelot_lsp.harness.runner import Runner
from ocelot_lsp.harness.unions import tested_fields
from ocelot_lsp.inputs.slots import Input, Role
from ocelot_lsp.search.archive import Archive, ArchivedInput
from ocelot_lsp.suite.cases import Chosen
from ocelot_lsp.suite.revalue import drop_what_does_not_matter, revalue
from ocelot_lsp.suite.sequences import simplify_sequence
from ocelot_lsp.suite.shorten import choose_arms, shorten
from ocelot_lsp.suite.shrinker import Shrinker
from ocelot_lsp.suite.words import fill_empty_strings, lengthen_words

_ROUNDS = 3
_SECONDS, _SECONDS_FOR_EACH = 15, 0.2  # to simplify in; only code that is slow in a library comes near this
_MAX_SHARED_ROOM = 64  # elements; a larger buffer is given only to the tests that need it


def choose(
    archive: Archive, needed: GoalSet, runner: Runner, goals: tuple[Goal, ...], *, minimise: bool
) -> list[Chosen]:
    """Additional greedy (Rothermel et al., 2001): again and again, take the input that adds the most.

    Calls that return go first, then plainer inputs, so an odd one serves only goals that need it.
    """
    picked: list[tuple[Input, Outcome]] = []
    deadline = time.monotonic() + _SECONDS + _SECONDS_FOR_EACH * len(archive.entries)
    if not minimise:
        return _all_of(archive, needed, runner, goals, deadline)
    left = needed
    for rank in sorted({_rank(entry) for entry in archive.entries}):
        entries = [entry for entry in archive.entries if _rank(entry) == rank]
        while (best := max(entries, key=lambda entry: (entry.outcome.hits & left).bit_count())).outcome.hits & left:
            picked.append(
                simplified(best.input, best.outcome, runner, goals, deadline, needed=best.outcome.hits & left)
            )
            left &= ~picked[-1][1].hits

    for at in reversed(range(len(picked))):
        if not _only_covered_by(at, picked, needed):
            del picked[at]
    inputs = _with_equal_room([given for given, _ in picked])
    return [Chosen(inputs[at], picked[at][1], _only_covered_by(at, picked, needed)) for at in range(len(picked))]


def _all_of(
    archive: Archive, needed: GoalSet, runner: Runner, goals: tuple[Goal, ...], deadline: float
) -> list[Chosen]:
    """Every input that covered something new when it was found, with the path that it took then."""
    chosen, left = [], needed
    for entry in archive.entries:
        if purpose := entry.outcome.hits & left:
            path = entry.outcome.hits & needed
            chosen.append(
                Chosen(*simplified(entry.input, entry.outcome, runner, goals, deadline, needed=path), purpose)
            )
            left &= ~purpose
    return chosen


def _rank(entry: ArchivedInput) -> tuple[bool, int]:
    return entry.outcome.ending is not ExitKind.RETURNED, entry.stage


def for_path(given: Input, outcome: Outcome, runner: Runner, goals: tuple[Goal, ...]) -> Chosen:
    deadline = time.monotonic() + _SECONDS
    simple = simplified(given, outcome, runner, goals, deadline, keeps=lambda other: other.trail == outcome.trail)
    return Chosen(*simple, outcome.hits)


def simplified(
    given: Input,
    outcome: Outcome,
    runner: Runner,
    goals: tuple[Goal, ...],
    deadline: float,
    *,
    needed: GoalSet = 0,
    keeps: Callable[[Outcome], bool] = lambda _: True,
    mutants: int = 0,
) -> tuple[Input, Outcome]:
    """Return a simpler input and its outcome.

    The fast worker simplifies, but the strict one decides whether that stands.
    """
    shrinker = Shrinker(runner, given, outcome, needed, deadline, keeps, mutants)
    if not shrinker.attempt([{}]):
        return given, outcome
    if runner.api_model:
        simplify_sequence(shrinker, runner.api_model)
    else:
        _simplify(shrinker, goals)
    replayed = runner.strict.replay(shrinker.best)
    if replayed.ends_like(outcome) and replayed.hits & needed == needed and keeps(replayed):
        return shrinker.best, replayed
    return given, outcome


def _simplify(shrinker: Shrinker, goals: tuple[Goal, ...]) -> None:
    for _ in range(_ROUNDS):
        before = shrinker.best.words
        shorten(shrinker)
        if shrinker.active(Role.SHAPE):
            choose_arms(shrinker, tested_fields(goals, shrinker.outcome.hits))
        revalue(shrinker)
        if shrinker.best.words == before:
            break
    lengthen_words(shrinker)
    fill_empty_strings(shrinker)
    drop_what_does_not_matter(shrinker)
    for slot in shrinker.active(Role.ROOM):
        shrinker.descend(slot)


def _with_equal_room(inputs: list[Input]) -> list[Input]:
    """Give the inputs equally large output buffers.

    A caller does not know how much of an output buffer a call will use, so each test has room for what any needs.
    """
    rooms = [_output_rooms(given) for given in inputs]
    most: dict[str, int] = {}
    for given, room in zip(inputs, rooms, strict=True):
        for path, slot in room.items():
            if given[slot] <= _MAX_SHARED_ROOM:
                most[path] = max(most.get(path, 0), int(given[slot]))
    return [
        given.changed({slot: max(given[slot], most.get(path, 0)) for path, slot in room.items()})
        for given, room in zip(inputs, rooms, strict=True)
    ]


def _output_rooms(given: Input) -> dict[str, int]:
    regions = (given.layout.regions[index] for index in given.active())
    lengths = (region.length for region in regions if len(region.slots) == 1 and region.length in region.slots)
    return {given.layout.slots[slot].path: slot for slot in lengths if given.layout.slots[slot].role is Role.ROOM}


def _only_covered_by(at: int, picked: list[tuple[Input, Outcome]], goals: GoalSet) -> GoalSet:
    """Return the goals that only one of the picked inputs covers.

    A call that returns is not made redundant by one that exits.
    """
    own = picked[at][1]
    unique = own.hits & goals
    for index, (_, other) in enumerate(picked):
        if index != at and (other.ending is ExitKind.RETURNED or own.ending is not ExitKind.RETURNED):
            unique &= ~other.hits
    return unique
