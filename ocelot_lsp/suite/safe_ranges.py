"""Finds ranges that rule a fault out. Each is proposed only once a search within it has not found the fault."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from ocelot_lsp.base.errors import Untestable
from ocelot_lsp.harness.outcome import Blame, Fault, Outcome
from ocelot_lsp.harness.shared import check_room_for
from ocelot_lsp.inputs.constants import Constants
from ocelot_lsp.inputs.plan import plan
from ocelot_lsp.inputs.ranges import BadRange, key_of, parse_range, sides_of, spelled
from ocelot_lsp.inputs.slots import NONE, Aim, Complexity, Input, Number, Role, Slot, Store
from ocelot_lsp.inputs.table import without_call
from ocelot_lsp.project.flags import Flags
from ocelot_lsp.search.engine import Context
from ocelot_lsp.suite.legality import MODEST, is_well_formed

_WORK = 150_000  # of each of the two searches that try to refute a range
_MAX_SEARCHED = 8  # ranges that get such searches, for all the faults of a function
_MAX_SEEDS = 12
_MAX_NUMBERS = 12  # of one input, that are tried one by one
_MAX_CUTS = 5  # of one number's interval. A fault that needs more has values all over it
_BOUNDS = tuple(10**power for power in range(9, 1, -1))
_ALIKE = ({Fault.SHIFT, Fault.SIGN_SHIFT}, {Fault.INDEX, Fault.MEMORY, Fault.OVERRUN})
_LENGTH = "#length"
_LIMIT_NAMES: Mapping[Number, str] = {
    -(2**31): "INT_MIN",
    2**31 - 1: "INT_MAX",
    2**32 - 1: "UINT_MAX",
    -(2**63): "INT64_MIN",
    2**63 - 1: "INT64_MAX",
    2**64 - 1: "UINT64_MAX",
}

_Intervals = Mapping[str, tuple[Number, Number]]  # by the left side of a range


class _Undecided(Exception):
    """The ranges cannot be tried: they are not valid, or the work for this is used up."""


@dataclass(frozen=True)
class _Case:
    """The simplest input that has the fault, and how it ran."""

    given: Input
    outcome: Outcome
    blame: Blame

    def recurs_in(self, outcome: Outcome) -> bool:
        own, other = self.blame, outcome.blame
        if not other:
            return False
        is_alike = own.fault is other.fault or any({own.fault, other.fault} <= kinds for kinds in _ALIKE)
        return own == other or (is_alike and (own.line == other.line or not other.line))


class SafeRanges:
    """Use this while the runner seeks faults."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self._runner, self._scope = context.runner, context.plan.scope
        self._start = context.runner.start(context.plan.layout)
        self._slots = self._start.layout.slots
        self._searches_left = _MAX_SEARCHED

    def against(self, given: Input, outcome: Outcome) -> tuple[str, ...]:
        """Return ranges within which the input's fault is not found, or none."""
        if not outcome.blame or given.layout is not self._start.layout:
            return ()
        case = _Case(given, outcome, outcome.blame)
        try:
            return self._without_null(case) or self._without_large_numbers(case) or self._one_interval(case)
        except _Undecided:
            return ()

    def _without_null(self, case: _Case) -> tuple[str, ...]:
        if case.blame.fault is not Fault.NULL:
            return ()
        for index in case.given.active()[0]:
            slot = self._slots[index]
            if slot.choices and case.given.choice(index).aim is Aim.NULL:
                others = (at for at, choice in enumerate(slot.choices) if choice.aim is Aim.REGION)
                mended = [case.given.changed({index: at}) for at in others][:1]
                texts = (f"{without_call(slot.path)}=nonnull",)
                if mended and not self._first_with_fault(case, mended) and not self._search(case, texts, mended):
                    return texts
        return ()

    def _without_large_numbers(self, case: _Case) -> tuple[str, ...]:
        """Find the greatest power of ten that is a safe bound for all the numbers that the fault depends on."""
        names = self._causes(case, case.given, MODEST)
        for bound in _BOUNDS if names else ():
            while True:
                intervals = {name: self._clipped(name, -bound, bound) for name in names}
                if any(low > high for low, high in intervals.values()):
                    return ()
                if not (refuting := self._refute(case, intervals)):
                    return self._texts(intervals)
                if not (more := [name for name in self._causes(case, refuting, bound) if name not in names]):
                    break
                names += more
        return ()

    def _causes(self, case: _Case, given: Input, bound: int) -> list[str]:
        """Return the inputs beyond the bound without which there is no fault."""
        large = (name for name, own in self._numbers(given).items() if any(not abs(given[i]) <= bound for i in own))
        return [name for name in large if not self._first_with_fault(case, [self._clamped(given, {name: (1, 1)})])]

    def _one_interval(self, case: _Case) -> tuple[str, ...]:
        """Narrow one integer around a value that is safe. One that still leads to the faulty code comes first."""
        anchors: list[tuple[bool, str, int]] = []
        for name in self._numbers(case.given):
            low, high = self._whole(name)
            near = [value for value in (1, 0, 2, low, high) if low <= value <= high and self._slot(name).allows(value)]
            if near and not self._slot(name).is_float:
                outcomes = self._run([self._clamped(case.given, {name: (value, value)}) for value in near])
                safe = ((each, value) for each, value in zip(outcomes, near, strict=True) if not each.blame)
                ranked = [(bool(case.outcome.hits & ~each.hits), name, int(value)) for each, value in safe]
                anchors += sorted(ranked, key=lambda each: each[0])[:1]
        for _, name, anchor in sorted(anchors, key=lambda each: each[0]):
            if interval := self._around(case, name, anchor):
                return self._texts({name: interval})
        return ()

    def _around(self, case: _Case, name: str, anchor: int) -> tuple[Number, Number] | None:
        """Cut the faulty values off both ends of an integer's interval."""
        (low, high), faulty = self._whole(name), case.given
        for _ in range(_MAX_CUTS):
            if self._first_with_fault(case, [self._clamped(faulty, {name: (anchor, anchor)})]):
                return None
            values = (int(faulty[index]) for index in self._named[name])
            safe, unsafe = anchor, max(values, key=lambda value: abs(value - anchor))
            while abs(unsafe - safe) > 1:
                middle = (safe + unsafe) // 2
                if self._first_with_fault(
                    case, [self._clamped(faulty, {name: (min(anchor, middle), max(anchor, middle))})]
                ):
                    unsafe = middle
                else:
                    safe = middle
            low, high = (low, min(high, safe)) if unsafe > anchor else (max(low, safe), high)
            if low == high:
                return None  # one value is no range worth having
            if not (refuting := self._refute(case, {name: (low, high)})):
                return low, high
            faulty = refuting
        return None

    def _refute(self, case: _Case, intervals: _Intervals) -> Input | None:
        """Return an input within the intervals that has the fault. Their ends are tried before any search."""
        known = (entry.input.carried_to(self._start) for entry in self._context.archive.entries[:_MAX_SEEDS])
        seeds = [self._clamped(given, intervals) for given in (case.given, *known) if is_well_formed(given)]
        seeds += [self._clamped(given, ends) for ends in _ends(intervals) for given in seeds]
        seeds += [extreme for given in seeds[:1] for extreme in self._extremes(given, intervals)]
        return self._first_with_fault(case, seeds) or self._search(case, self._texts(intervals), seeds[:_MAX_SEEDS])

    def _extremes(self, given: Input, intervals: _Intervals) -> Iterator[Input]:
        """Yield the input with each number that has no interval at either of its limits."""
        for name in [name for name in self._numbers(given) if name not in intervals]:
            for ends in _ends({name: self._whole(name)}):
                yield from (self._clamped(given, ends | more) for more in _ends(intervals))

    def _search(self, case: _Case, texts: Sequence[str], seeds: Sequence[Input]) -> Input | None:
        runner, budget = self._runner, self._context.budget
        if not self._searches_left or budget.is_capped:
            raise _Undecided
        self._searches_left -= 1
        start = self._start_within(texts)
        seeds = [start, *(given.carried_to(start) for given in seeds)]
        runner.restart(seeds)
        if found := self._first_with_fault(case, seeds):
            return found.carried_to(self._start)
        for plain in (True, False):
            end = runner.work + _WORK
            while runner.work < end:
                limits = end - runner.work, budget.evaluations_left, budget.seconds_left
                if not (hit := runner.climb(start.layout, *limits, plain=plain, complexity=Complexity.ORDINARY)):
                    break
                if case.recurs_in(hit[1]) and is_well_formed(hit[0]):
                    return hit[0].carried_to(self._start)
        if budget.is_capped:
            raise _Undecided
        return None

    def _start_within(self, texts: Sequence[str]) -> Input:
        """Plan the inputs as a run would in which these ranges have replaced the user's for the same paths."""
        scope, replaced = self._scope, {key_of(sides_of(text)[0]) for text in texts}
        kept = [each for each in scope.ranges if key_of(sides_of(each.text)[0]) not in replaced]
        try:
            added = [parse_range(text, self._constants) for text in texts]
            narrowed = plan(replace(scope, ranges=(*kept, *added)))
            check_room_for(narrowed.layout)
        except (BadRange, Untestable):
            raise _Undecided from None
        if not narrowed.used_ranges.issuperset(added):
            raise _Undecided
        return self._runner.start(narrowed.layout)

    @cached_property
    def _constants(self) -> Constants:
        return Constants(self._scope.unit, Flags())

    @cached_property
    def _named(self) -> dict[str, list[int]]:
        """The slots that a range can limit, by its left side. All elements of an array have the same one."""
        groups: dict[str, list[int]] = {}
        for index, slot in enumerate(self._slots):
            is_number = slot.role in (Role.VALUE, Role.LENGTH) and slot.store is not Store.NOTHING
            if (is_number or slot.path.endswith(_LENGTH)) and "#" not in without_call(slot.path).removesuffix(_LENGTH):
                groups.setdefault(spelled(without_call(slot.path), every=True), []).append(index)
        named = {}
        for own in groups.values():
            paths = [without_call(self._slots[index].path) for index in own]
            name = spelled(paths[0].removesuffix(_LENGTH), every=len({*paths}) > 1)
            named[f"length({name})" if paths[0].endswith(_LENGTH) else name] = own
        return named

    def _numbers(self, given: Input) -> dict[str, list[int]]:
        """Return the first of the input's numbers that a range can limit. Large ones come before the others."""
        active = {index for own in given.active().values() for index in own}
        present = [(name, own) for name, slots in self._named.items() if (own := [i for i in slots if i in active])]
        present.sort(key=lambda pair: all(abs(given[index]) <= MODEST for index in pair[1]))
        return dict(present[:_MAX_NUMBERS])

    def _slot(self, name: str) -> Slot:
        return self._slots[self._named[name][0]]

    def _whole(self, name: str) -> tuple[Number, Number]:
        """Return the interval that a legal caller uses. A length reaches as far as any test has needed."""
        slot = self._slot(name)
        if slot.type.enumerators and not slot.is_flags:
            values = [value for _, value in slot.type.enumerators]
            return max(slot.low, min(values)), min(slot.high, max(values))
        if slot.sizes == NONE or (slot.bounded and slot.role is not Role.LENGTH):
            return slot.low, slot.high
        inputs = (entry.input for entry in self._context.archive.entries if is_well_formed(entry.input))
        needed = (each[each.layout.by_path[slot.path]] for each in inputs if slot.path in each.layout.by_path)
        return max(slot.low, 0), max([min(slot.high, self._start.layout.regions[slot.sizes].capacity), *needed])

    def _clipped(self, name: str, low: Number, high: Number) -> tuple[Number, Number]:
        least, most = self._whole(name)
        return max(low, least), min(high, most)

    def _clamped(self, given: Input, intervals: _Intervals) -> Input:
        """Move each value into its interval, as far as its slot allows. NaN goes to the upper end."""
        values = {}
        for name, (low, high) in intervals.items():
            for index in self._named[name]:
                value = max(low, given[index]) if given[index] <= high else high
                if self._slots[index].allows(value):
                    values[index] = value
        return given.changed(values)

    def _texts(self, intervals: _Intervals) -> tuple[str, ...]:
        return tuple(f"{name}={_values(self._slot(name), *interval)}" for name, interval in intervals.items())

    def _run(self, inputs: Sequence[Input]) -> list[Outcome]:
        return self._runner.run(inputs, careful=True)

    def _first_with_fault(self, case: _Case, inputs: Sequence[Input]) -> Input | None:
        ran = zip(inputs, self._run(inputs), strict=True)
        return next((given for given, outcome in ran if case.recurs_in(outcome) and is_well_formed(given)), None)


def _ends(intervals: _Intervals) -> list[dict[str, tuple[Number, Number]]]:
    """Return intervals of one value each: all at the same end, or the first at one end and the rest at the other."""
    choices = [(0, 0), (1, 1), (0, 1), (1, 0)] if len(intervals) > 1 else [(0, 0), (1, 1)]
    corners = []
    for first, rest in choices:
        values = {name: ends[rest if at else first] for at, (name, ends) in enumerate(intervals.items())}
        corners.append({name: (value, value) for name, value in values.items()})
    return corners


def _values(slot: Slot, low: Number, high: Number) -> str:
    """Spell the right side of a range. A list of the user's stays a list, since bounds would widen it."""
    names = dict(_LIMIT_NAMES)
    names.update((value, name) for name, value in reversed(slot.type.enumerators or ()))
    if slot.closed:
        return ",".join(names.get(value, str(value)) for value in slot.options if low <= value <= high)
    return f"{names.get(low, low)}..{names.get(high, high)}"
