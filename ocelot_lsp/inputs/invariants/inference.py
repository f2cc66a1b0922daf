"""Infers likely invariants from samples, as Daikon does (Ernst et al., TSE 2001).

A candidate stands if no sample breaks it. Its confidence is one less the chance that unrelated values would do as
well. Only distinct values are evidence: a loop that passes one grid a hundred times has shown one width.
"""

import math
import re
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import combinations, permutations

from ocelot_lsp.inputs.invariants.invariant import ENTRY, Invariant
from ocelot_lsp.inputs.invariants.variables import Measure, TracedVariable

Sample = tuple[float, ...]  # a value for each variable; NaN if it is missing
Comparable = Callable[[TracedVariable, TracedVariable], bool]

_LIKELY = 0.89
_ONLY_SEEN = 0.95  # a few examples say little about which values can occur, however often they repeat them
_COINCIDENCE = 0.1  # that two unrelated values are equal
_NAMESAKES = 0.05  # times that, for a variable and its own old value, or two that are called alike
_MAX_OPTIONS = 3
_MAX_FOR_THREE = 14  # variables, among which sums and products are looked for
_EXACT = 2.0**53


def infer(
    variables: Sequence[TracedVariable], samples: Sequence[Sample], exit_number: int, line: int, comparable: Comparable
) -> list[Invariant]:
    """Return the invariants at one point.

    At an exit they speak of the result, or of what the function may have changed.
    """
    point = _Point(variables, list(dict.fromkeys(samples)), partial(Invariant, exit_number, line), comparable)
    shown = [at for at, each in enumerate(variables) if exit_number != ENTRY or not each.is_new]
    found = point.invariants(shown, lambda at: exit_number == ENTRY or variables[at].is_new)
    return sorted((each for each in found if each.confidence >= _LIKELY), key=lambda each: -each.confidence)


class _Point:
    def __init__(
        self,
        variables: Sequence[TracedVariable],
        samples: list[Sample],
        make: Callable[..., Invariant],
        comparable: Comparable,
    ) -> None:
        self._variables = variables
        self._samples = samples
        self._make = make
        self._comparable = comparable

    def _rows(self, *columns: int) -> set[Sample]:
        rows = {tuple(sample[at] for at in columns) for sample in self._samples}
        return {row for row in rows if not any(map(math.isnan, row))}

    def invariants(self, shown: list[int], is_subject: Callable[[int], bool]) -> Iterator[Invariant]:
        """Yield the candidates that hold.

        Of variables that are always equal, only the first takes part in anything else.
        """
        truths = (Measure.IS_SET, Measure.SORTED)
        numbers = [at for at in shown if self._variables[at].measure not in truths]
        numbers = [at for at in numbers if all(abs(value) < _EXACT for (value,) in self._rows(at))]
        leaders = []
        for at in shown:
            equalities = (self._equality(at, other) for other in numbers if other < at and at in numbers)
            best = max(filter(None, equalities), key=lambda each: each.confidence, default=None)
            if best and best.confidence >= _LIKELY:
                if is_subject(at):
                    yield best
            else:
                leaders.append(at)
                yield from self._alone(at) if is_subject(at) else ()
        varying = [at for at in leaders if at in numbers and len(self._rows(at)) > 1]
        explained = set()
        for other, at in (pair for pair in combinations(varying, 2) if is_subject(pair[1])):
            if linear := self._linear(at, other):
                explained.add(at)
                yield linear
            else:
                yield from self._order(at, other)
        for at, *others in permutations(varying[-_MAX_FOR_THREE:], 3):
            if is_subject(at) and at not in explained and at > max(others) and (found := self._of_three(at, *others)):
                explained.add(at)
                yield found

    def _alone(self, at: int) -> Iterator[Invariant]:
        variable, values = self._variables[at], sorted(value for (value,) in self._rows(at))
        count = sum(not math.isnan(sample[at]) for sample in self._samples)
        if variable.measure in (Measure.IS_SET, Measure.SORTED):
            if values == [1] or (values == [0] and variable.measure is Measure.IS_SET):
                yield self._make(1 - 0.5**count, variable, "==", constant=values[0])
        elif not all(map(math.isfinite, values)):
            return
        elif len(values) == 1:
            yield self._make(min(1 - 0.5**count, _ONLY_SEEN), variable, "==", constant=values[0])
        elif 1 < len(values) <= _MAX_OPTIONS:
            chance = (len(values) / (len(values) + 1)) ** count
            yield self._make(min(1 - chance, _ONLY_SEEN), variable, "==", options=tuple(values))
        elif values:
            yield from self._bounds(at, values)

    def _bounds(self, at: int, values: list[float]) -> Iterator[Invariant]:
        """Yield the bounds of a variable.

        A sign is likely to be meant. Any other bound must have been met more often than its neighbours.
        """
        variable, column = self._variables[at], [sample[at] for sample in self._samples]
        if values[0] >= 0 and not variable.is_unsigned:
            yield self._make(1 - 0.5 ** len(values), variable, ">=")
        for sign, bound in (">=", values[0]), ("<=", values[-1]):
            if bound or sign == "<=":
                yield self._make(min(1 - 0.5 ** (column.count(bound) - 1), _ONLY_SEEN), variable, sign, constant=bound)

    def _prior(self, at: int, other: int) -> float:
        one, two = self._variables[at], self._variables[other]
        names = [re.findall(r"[A-Z]?[a-z]+|\w+", each.field or each.root)[-1].lower() for each in (one, two)]
        return _NAMESAKES if names[0] == names[1] and one.is_new != two.is_new else 1

    def _equality(self, at: int, other: int) -> Invariant | None:
        rows = self._rows(at, other)
        if not rows or any(a != b for a, b in rows):
            return None
        chance = self._prior(at, other) * _COINCIDENCE ** (len(rows) - 1)
        return self._make(1 - chance, self._variables[at], "==", (self._variables[other],))

    def _linear(self, at: int, other: int) -> Invariant | None:
        rows = sorted(self._rows(at, other))
        if len({x for _, x in rows}) < 3:
            return None
        (y0, x0), (y1, x1) = rows[0], rows[-1]
        factor = (y1 - y0) / (x1 - x0) if x1 != x0 else 0
        if not factor or any(y != factor * x + y0 - factor * x0 for y, x in rows):
            return None
        fitted = 1 if factor == 1 else 2  # how many of the samples any such line could meet
        chance = self._prior(at, other) * _COINCIDENCE ** (len(rows) - fitted)
        right = (self._variables[other],)
        return self._make(1 - chance, self._variables[at], "==", right, y0 - factor * x0, factor)

    def _order(self, at: int, other: int) -> Iterator[Invariant]:
        """Yield an order between two values, if the code itself compares, adds or assigns them to each other."""
        rows = self._rows(at, other)
        if not rows or not self._comparable(self._variables[at], self._variables[other]):
            return
        least, most = min(a - b for a, b in rows), max(a - b for a, b in rows)
        sign = ""
        if most <= 0:
            sign = "<" if most < 0 else "<="
        elif least >= 0:
            sign = ">" if least > 0 else ">="
        is_tight = 0 in (least, most) or 1 in (least, -most)  # if they never come near, a gap is only what was seen
        if sign:
            sign = sign if is_tight else f"{sign[0]}="
            yield self._make(1 - 0.5 ** len(rows), self._variables[at], sign, (self._variables[other],))

    def _of_three(self, at: int, first: int, second: int) -> Invariant | None:
        rows = self._rows(at, first, second)
        telling = {row for row in rows if 0 not in row[1:] and 1 not in row[1:]}
        for operator, holds in (
            ("+", first < second and all(z == x + y for z, x, y in rows)),
            ("-", all(z == x - y for z, x, y in rows)),
            ("*", first < second and all(z == x * y for z, x, y in rows)),
        ):
            if holds and len(telling) > 1:
                right = self._variables[first], self._variables[second]
                confidence = 1 - _COINCIDENCE ** (len(telling) - 1)
                return self._make(confidence, self._variables[at], "==", right, operator=operator)
        return None
