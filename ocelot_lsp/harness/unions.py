"""Which members of a union a run looked at."""

from collections.abc import Iterator, Sequence

from ocelot_lsp.frontend.goals import Goal
from ocelot_lsp.harness.outcome import GoalSet, members
from ocelot_lsp.inputs.slots import NONE, Aim, Input


def tested_fields(goals: Sequence[Goal], hits: GoalSet) -> set[str]:
    """Return the fields that the run's conditions name."""
    return set[str]().union(*(goals[goal].subject.fields_used for goal in members(hits & ~1)))


def without_suspect_pointers(given: Input, goals: Sequence[Goal], hits: GoalSet) -> Iterator[Input]:
    """Yield, for each pointer in a union of which the conditions tested only other members, the input with NULL there.

    If that runs cleanly and takes another path, the code was reading the bits of an address as a number.
    """
    slots = given.layout.slots
    active = (slot for listed in given.active().values() for slot in listed)
    pointers = [s for s in active if slots[s].guard != NONE and slots[s].choices and given.choice(s).aim > Aim.KEEP]
    tested = tested_fields(goals, hits) if pointers else set()
    for index in pointers:
        pointer = slots[index]
        others = (slots[s] for s in given.layout.guarded[pointer.guard])
        if pointer.steps[-1] not in tested and any(
            o.steps[-1] in tested for o in others if o.steps and o.arm != pointer.arm
        ):
            yield from (
                given.changed({index: at}) for at, choice in enumerate(pointer.choices) if choice.aim is Aim.NULL
            )
