"""The search for a difference in one function: from plain inputs to long ones, with the solver in between."""

import math
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

from ocelot_lsp.base.observer import Observer
from ocelot_lsp.comparison.pairing import Pairing
from ocelot_lsp.comparison.rivalry import Rivalry
from ocelot_lsp.comparison.versions import Version
from ocelot_lsp.frontend.ctype import Kind
from ocelot_lsp.harness.outcome import GoalSet
from ocelot_lsp.inputs.seeds import inputs_from
from ocelot_lsp.inputs.slots import Complexity, Input, Layout, Role, Slot
from ocelot_lsp.request.request import Search
from ocelot_lsp.search.budget import DEFAULT_SECONDS
from ocelot_lsp.symbolic.solver.child import Solver

_MILLION = 1_000_000
_MAX_WORK = 600 * _MILLION  # it ends a search that keeps making small progress
_WORK_FOR_SHORT = 500 * _MILLION  # of that, so that long inputs always get their turn
_REPLAYED = 16  # of the inputs that did something new, in each layout
_CARRIED = 200  # of those, to the next layout
_LONG, _LONGEST = 300, 4096  # elements of a buffer
_MAX_SLOTS_TO_GROW = 700  # two long buffers


@dataclass(frozen=True)
class _Stage:
    patience: int  # work without a new goal that ends it
    complexity: Complexity
    plain: bool = False


_PLAIN = _Stage(4 * _MILLION, Complexity.ORDINARY, plain=True)
_ANY = _Stage(30 * _MILLION, Complexity.SHARED)
_TANGLED = _Stage(16 * _MILLION, Complexity.TANGLED)
_GROWN = _Stage(24 * _MILLION, Complexity.SHARED)
_BRIEF = _Stage(6 * _MILLION, Complexity.SHARED)


class DifferenceSearch:
    def __init__(self, rivalry: Rivalry, settings: Search, solver: Solver, observer: Observer) -> None:
        self._rivalry = rivalry
        self._effort = settings.effort
        self._deadline = time.monotonic() + (settings.seconds or DEFAULT_SECONDS * settings.effort)
        self._work_limit = _MAX_WORK * settings.effort
        self._solver = solver
        self._observer = observer
        new = rivalry.new.plan
        self._can_old_lead = not new.scope.assumption  # it would seldom meet a precondition that it does not know

    def through_sequences(self, pairing: Pairing) -> None:
        self._start(pairing)
        for stage in replace(_PLAIN, patience=3 * _PLAIN.patience), _ANY:
            self._climb(pairing, stage)
        self._replay_novel(pairing)

    def through_calls(self, pairings: Sequence[Pairing], grown: Callable[[int], Pairing], aims: GoalSet) -> None:
        """`grown` gives a pairing whose buffers have room for so many elements."""
        first, *others = pairings
        self._work_limit = _WORK_FOR_SHORT * self._effort if first.new.can_grow else self._work_limit
        self._start(first)
        self._climb(first, _PLAIN)
        self._climb(first, _ANY)
        self._solve(first, aims)
        self._climb(first, _TANGLED)
        self._replay_novel(first)
        for pairing in others:
            self._carry_on(pairing, _PLAIN, _ANY)
        self._work_limit = _MAX_WORK * self._effort
        if not self._is_over and (first.new.can_grow or self._rivalry.new.runner.timed_out):
            self._carry_on(long := grown(_LONG), _GROWN)
            is_worth = self._effort > 1 or any(map(_has_large_limit, (self._rivalry.old, self._rivalry.new)))
            if not self._is_over and is_worth and _LONG <= len(long.new.slots) <= _MAX_SLOTS_TO_GROW:
                self._carry_on(grown(_LONGEST), _BRIEF)

    @property
    def _is_over(self) -> bool:
        rivalry = self._rivalry
        is_dying = rivalry.old.runner.keeps_dying or rivalry.new.runner.keeps_dying
        is_spent = rivalry.work > self._work_limit or time.monotonic() > self._deadline
        return bool(rivalry.found or is_dying or is_spent)

    def _start(self, pairing: Pairing, known: Sequence[Input] = ()) -> Input:
        rivalry = self._rivalry
        rivalry.start_afresh()
        start = rivalry.new.runner.start(pairing.new)
        seeds = () if rivalry.new.runner.api_model else inputs_from(rivalry.new.plan.seeds, start)
        rivalry.try_inputs([start, *seeds, *(each.carried_to(start) for each in known)], pairing)
        return start

    def _carry_on(self, pairing: Pairing, *stages: _Stage) -> None:
        if self._is_over:
            return
        carried = min(_CARRIED, _CARRIED * 500 // max(len(pairing.new.slots), 1))
        start = self._start(pairing, _spread(self._rivalry.novel, carried))
        self._rivalry.try_inputs(_filled(start), pairing)
        for stage in stages:
            self._climb(pairing, stage)

    def _climb(self, pairing: Pairing, stage: _Stage) -> None:
        if not pairing.new.slots:
            return
        rivalry = self._rivalry
        began = progress_at = rivalry.work
        while not self._is_over and rivalry.work - progress_at < max(
            stage.patience * self._effort, (progress_at - began) // 2
        ):
            reached = rivalry.reached
            rivalry.take_turn(pairing, old_leads=self._can_old_lead, plain=stage.plain, complexity=stage.complexity)
            progress_at = rivalry.work if rivalry.reached != reached else progress_at

    def _replay_novel(self, pairing: Pairing) -> None:
        if not self._is_over:
            self._rivalry.replay(_spread(self._rivalry.novel, _REPLAYED * self._effort), pairing)

    def _solve(self, pairing: Pairing, aims: GoalSet) -> None:
        from ocelot_lsp.symbolic.differences import differing_inputs

        rivalry = self._rivalry
        old, new = (
            (replace(each.plan, layout=layout), each.project)
            for each, layout in ((rivalry.old, pairing.old), (rivalry.new, pairing.new))
        )
        unreached = aims & ~rivalry.reached[1] & rivalry.new.plan.scope.function.own_goal_set
        start = rivalry.new.runner.start(pairing.new)
        for given in (
            ()
            if self._is_over
            else differing_inputs(old, new, start, unreached, self._solver, self._observer, self._effort)
        ):
            rivalry.try_inputs([given], pairing)
            if self._is_over:
                break


def _has_large_limit(version: Version) -> bool:
    """Say whether the code has a number or an array that only the longest inputs could reach the end of."""
    unit, function = version.plan.scope.unit, version.plan.scope.function
    nodes = (node for tree in unit.trees(unit.reach([function.name])) for node in tree.walk())
    sizes = (node.type.count if node.type.kind is Kind.ARRAY else node.value for node in nodes)
    return any(isinstance(size, int) and _LONG <= size <= _LONGEST for size in sizes)


def _spread(inputs: Sequence[Input], count: int) -> Sequence[Input]:
    """Return at most so many, from all parts of the list and with its last."""
    return inputs[:: -math.ceil(len(inputs) / count)][::-1] if inputs and count else []


def _filled(start: Input) -> Iterator[Input]:
    """Yield inputs whose buffers are as long as can be, and full of one extreme value."""
    layout: Layout = start.layout
    elements = [index for region in layout.regions[1:] for index in region.run if not layout.slots[index].choices]
    longest = {
        index: min(slot.high, layout.regions[slot.sizes].capacity if slot.sizes >= 0 else slot.high)
        for index, slot in enumerate(layout.slots)
        if slot.role is Role.LENGTH
    }
    fills: tuple[Callable[[Slot], float], ...] = (
        lambda slot: slot.high,
        lambda slot: slot.low,
        lambda _: 1,
        lambda _: ord("a"),
        lambda _: ord("9"),
    )
    for fill in fills:
        values = {index: fill(layout.slots[index]) for index in elements} | longest
        yield start.changed({index: value for index, value in values.items() if layout.slots[index].allows(value)})
