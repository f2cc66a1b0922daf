"""Looks for inputs that kill the mutants which the tests so far let live, and chooses few of them."""

import time
from collections.abc import Iterator, Sequence

from ocelot_lsp.harness.outcome import ExitKind
from ocelot_lsp.inputs.slots import Aim, Complexity, Input, Role
from ocelot_lsp.search.engine import Context
from ocelot_lsp.suite.cases import Chosen
from ocelot_lsp.suite.choose import simplified
from ocelot_lsp.suite.legality import roomy

_STAGES = ((True, 3_000_000), (False, 9_000_000))  # whether the values stay plain, and the work
_WEIGHTS = (8, 4, 4, 2, 2, 1, 1)  # of a kill, by the mutant's kind of change
_MAX_PARTS = 6  # the work grows with the number of functions that hold mutants, up to this
_MAX_DEATHS = 2  # of the worker, which a mutant may damage
_READABLE_VALUES = 64  # no mutant is worth a test with more, unless the branches need as many
_SECONDS = 15  # to simplify in


def killers(context: Context, known: Sequence[Input], alive: int, effort: int) -> Iterator[Chosen]:
    """Yield inputs that kill mutants, those that kill the most first. `known` are the inputs of the tests so far."""
    runner, function = context.runner, context.plan.scope.function
    found = _search_for_kills(context, known, alive, effort)
    kills = [outcome.kills for outcome in runner.run([given for given, _ in found], mutants=alive)] if found else []
    masks = [
        sum(1 << number for number, mutant in enumerate(function.mutants) if mutant.change == change)
        for change in range(len(_WEIGHTS))
    ]

    def worth(at: int) -> int:
        weight = sum(each * (kills[at] & alive & mask).bit_count() for each, mask in zip(_WEIGHTS, masks, strict=True))
        return weight * (2 if found[at][1] else 1)

    deadline = time.monotonic() + _SECONDS
    tolerated = {path for given in known for path in _null_arguments(given)}  # some branch asks for these
    may_fill_in = all(each.fills_in_by_hand for each in known)
    most_values = max(_READABLE_VALUES, *map(_count_of_values, known))
    while kills and worth(best := max(range(len(kills)), key=worth)):
        given, own = found[best][0], kills[best] & alive
        kills[best] = 0
        given, outcome = simplified(given, runner.run([given])[0], runner, function.all_goals, deadline, mutants=own)
        is_plain = _null_arguments(given) <= tolerated and (may_fill_in or not given.fills_in_by_hand)
        if outcome.ending is ExitKind.RETURNED and is_plain and _count_of_values(given) <= most_values:
            alive &= ~runner.run([given], mutants=alive)[0].kills
            yield Chosen(given, outcome, 0)


def _count_of_values(given: Input) -> int:
    """Return how many numbers a test has to write out."""
    slots = given.layout.slots
    return sum(1 for listed in given.active().values() for at in listed if slots[at].role is Role.VALUE and given[at])


def _null_arguments(given: Input) -> set[str]:
    slots = given.layout.slots
    pointers = (index for index in given.active().get(0, ()) if slots[index].choices)
    return {slots[index].path for index in pointers if given.choice(index).aim is Aim.NULL}


def _search_for_kills(context: Context, known: Sequence[Input], alive: int, effort: int) -> list[tuple[Input, bool]]:
    """Return inputs that kill mutants, each with whether its values are plain."""
    runner, budget, found = context.runner, context.budget, []
    start = runner.start(max((given.layout for given in known), key=lambda layout: len(layout.slots)))
    inputs = (*known, *(entry.input for entry in context.archive.entries))
    inputs = tuple(given for given in inputs if not given.fills_in_by_hand) or inputs
    deaths, parts = runner.deaths, min(1 + len(context.plan.scope.function.owned_helpers), _MAX_PARTS)
    runner.restart([roomy(given.carried_to(start)) for given in inputs if len(given.words) <= len(start.words)])
    for plain, work in _STAGES:
        end = runner.work + int(work * effort * parts * context.share.for_checking)
        while alive and runner.work < end and runner.deaths - deaths < _MAX_DEATHS and not budget.is_capped:
            limits = end - runner.work, budget.evaluations_left, budget.seconds_left
            if not (
                hit := runner.climb(start.layout, *limits, plain=plain, complexity=Complexity.ORDINARY, mutants=alive)
            ):
                break
            found.append((hit[0], plain))
            alive &= ~hit[1].kills
    return found
