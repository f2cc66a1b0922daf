"""What holds for every run that gets to one point: bounds on terms, which a condition tightens."""

import math
from functools import reduce

from ocelot_lsp.symbolic.logic.arithmetic import FLOAT_RESULTS, mask
from ocelot_lsp.symbolic.logic.terms import Term, Terms
from ocelot_lsp.symbolic.values import transfer
from ocelot_lsp.symbolic.values.bounds import (
    ONLY_NAN,
    Floats,
    Impossible,
    Ints,
    as_floats,
    as_ints,
    beside,
    exactly,
    ints,
    wrapped,
)

_FLOATS = FLOAT_RESULTS | {"fneg", "fabs"}
_AFRESH = 3  # levels of a term that are worked out again, since a condition may have told more about their parts
_DEEPEST = -40  # below this, nothing is known of a term that has not been met before


class Knowledge:
    def __init__(self, terms: Terms) -> None:
        self._terms = terms
        self._ints: dict[Term, Ints] = {}
        self._floats: dict[Term, Floats] = {}

    def copy(self) -> "Knowledge":
        twin = Knowledge(self._terms)
        twin._ints, twin._floats = self._ints.copy(), self._floats.copy()
        self._terms.spend(len(self._ints) // 200)
        return twin

    def join(self, other: "Knowledge") -> "Knowledge":
        both = Knowledge(self._terms)
        self._terms.spend(len(self._ints) // 20)
        theirs, their_floats = other._ints, other._floats
        both._ints = {k: v if v is theirs[k] else v.join(theirs[k]) for k, v in self._ints.items() if k in theirs}
        both._floats = {k: v.join(their_floats[k]) for k, v in self._floats.items() if k in their_floats}
        return both

    def symbols(self) -> dict[Term, Ints | Floats]:
        known: dict[Term, Ints | Floats] = {**self._ints, **self._floats}
        return {term: bounds for term, bounds in known.items() if term.op == "symbol"}

    def bounds(self, term: Term, *, is_float: bool) -> Ints | Floats:
        return self.floats(term) if is_float else self.ints(term)

    def set(self, symbol: Term, bounds: Ints | Floats) -> None:
        if isinstance(bounds, Ints):
            self._ints[symbol] = bounds
        else:
            self._floats[symbol] = bounds

    def ints(self, term: Term, depth: int = _AFRESH) -> Ints:
        if term.op == "const":
            return exactly(term.data, term.width)
        known = self._ints.get(term)
        if known and (depth <= 0 or not term.args):
            return known
        self._terms.spend(2)
        found = self._find_ints(term, depth - 1) if depth > _DEEPEST else ints(term.width)
        self._ints[term] = found = found.meet(known) if known else found
        return found

    def floats(self, term: Term, depth: int = _AFRESH) -> Floats:
        if term.op == "const":
            return as_floats(exactly(term.data, term.width))
        known = self._floats.get(term)
        if known and depth <= 0:
            return known
        self._terms.spend(2)
        found = self._find_floats(term, depth - 1) if depth > _DEEPEST else Floats()
        self._floats[term] = found = found.meet(known) if known else found
        return found

    def _find_ints(self, term: Term, depth: int) -> Ints:
        op, args = term.op, term.args
        if op in transfer.ON_INTS:
            return transfer.of_ints(term, [self.ints(part, depth) for part in args])
        if op in ("ite", "pick"):
            return transfer.hull([self.ints(arm, depth) for arm in self._arms(term, depth)])
        if op in ("feq", "flt", "fle"):
            a, b = (self.floats(part, depth) for part in args)
            return transfer.float_test(op, a, b, same=args[0] is args[1])
        if op in ("ftoi", "ftou"):
            return transfer.truncated(term, self.floats(args[0], depth))
        if op in _FLOATS or term in self._floats:
            return as_ints(self._floats.get(term) or self.floats(term, depth), term.width)
        return ints(term.width, (1, mask(term.width)) if op == "address" else None)

    def _find_floats(self, term: Term, depth: int) -> Floats:
        if term.op in ("itof", "utof"):
            return transfer.converted(term, self.ints(term.args[0], depth))
        if term.op in _FLOATS:
            return transfer.of_floats(term, [self.floats(part, depth) for part in term.args])
        if term.op in ("ite", "pick"):
            return reduce(Floats.join, [self.floats(arm, depth) for arm in self._arms(term, depth)])
        return as_floats(self.ints(term, depth + 1)) if term.args or term in self._ints else Floats()

    def _arms(self, term: Term, depth: int) -> list[Term]:
        choice = self.ints(term.args[0], depth)
        if term.op == "pick":
            return transfer.picked(term, choice)
        return [arm for arm, truth in ((term.args[1], 1), (term.args[2], 0)) if choice.allows(truth)]

    def assume(self, condition: Term, holds: bool = True) -> None:
        """Learn the truth of a condition. Raise `Impossible` if it cannot be so."""
        self.narrow(condition, exactly(int(holds), 1))

    def narrow(self, term: Term, bounds: Ints, depth: int = 12) -> None:
        bounds = self.ints(term).meet(bounds)
        if term.op == "const" or not depth:
            return
        self._ints[term] = bounds
        if term.width == 1 and bounds.low == bounds.high and self._follow(term, bool(bounds.low), depth - 1):
            return
        if term.args and (operand := self._operand_bounds(term, bounds)):
            self.narrow(term.args[0], operand, depth - 1)

    def _operand_bounds(self, term: Term, result: Ints) -> Ints | None:
        """Return the bounds of the first operand, where the operation can be undone."""
        op, width, other = term.op, term.args[0].width, term.args[-1]
        if op == "not":
            return transfer.of_ints(term, [result])
        if op in ("zext", "sext"):
            spans = ((result.low, result.high), None) if op == "zext" else (None, (result.least, result.most))
            return ints(width, spans[0], spans[1], result.zeros, result.ones)
        if op == "extract":
            return ints(width, None, None, result.zeros << term.data, result.ones << term.data)
        if other.op != "const":
            return None
        value: int = other.data
        if op == "add":
            return wrapped(
                width, (result.low - value, result.high - value), (result.least - value, result.most - value)
            )
        if op == "and":
            return ints(width, (result.low, mask(width)), None, result.zeros & value, result.ones)
        if op == "lshr" and value < width:
            span = result.low << value, result.high << value | mask(value)
            return ints(width, span, None, result.zeros << value, result.ones << value)
        return None

    def _follow(self, condition: Term, holds: bool, depth: int) -> bool:
        """Draw what follows for the operands. False if this is no kind of condition that is known here."""
        op, args = condition.op, condition.args
        if op in ("and", "or"):
            for part, other in args, args[::-1]:
                if holds == (op == "and") or not self.ints(other).allows(holds):
                    self.narrow(part, exactly(int(holds), 1), depth)
        elif op in ("eq", "ult", "slt"):
            self._compared(op, args[0], args[1], holds, depth)
        elif op in ("feq", "flt", "fle"):
            self._compared_floats(op, args[0], args[1], holds)
        elif op in ("addo", "subo", "mulo") and not holds:
            a, b = (self.ints(part) for part in args)
            span = transfer.exact_span(op[:-1], (a.least, a.most), (b.least, b.most))
            self.narrow(self._terms.binary(op[:-1], *args), ints(a.width, None, span), depth)
        else:
            return False
        return True

    def _compared(self, op: str, left: Term, right: Term, holds: bool, depth: int) -> None:
        if op != "eq" and not holds:
            left, right = right, left
        a, b, gap, top = self.ints(left), self.ints(right), int(holds), 1 << left.width
        if op == "eq" and holds:
            new = b, a
        elif op == "eq":
            new = a.without(b.low) if b.low == b.high else a, b.without(a.low) if a.low == a.high else b
        elif op == "ult":
            new = ints(a.width, (0, b.high - gap)), ints(a.width, (a.low + gap, top))
        else:
            new = ints(a.width, None, (-top, b.most - gap)), ints(a.width, None, (a.least + gap, top))
        self.narrow(left, new[0], depth)
        self.narrow(right, new[1], depth)

    def _compared_floats(self, op: str, left: Term, right: Term, holds: bool) -> None:
        """Learn from a comparison of reals.

        A comparison that is false tells something only about numbers: either side may be NaN.
        """
        a, b = self.floats(left), self.floats(right)
        if op == "feq":
            if holds:
                self._narrow_float(left, b._replace(nan=False))
                self._narrow_float(right, a._replace(nan=False))
            elif left is right:
                self._narrow_float(left, ONLY_NAN)
            return
        if not holds:
            left, right, a, b = right, left, b, a
        is_strict = (op == "flt") == holds
        if holds or not b.nan:
            high = beside(b.high, left.width, -1) if is_strict else b.high
            self._narrow_float(left, Floats(-math.inf, high, nan=not holds))
        if holds or not a.nan:
            low = beside(a.low, left.width, 1) if is_strict else a.low
            self._narrow_float(right, Floats(low, math.inf, nan=not holds))

    def _narrow_float(self, term: Term, bounds: Floats) -> None:
        bounds = self.floats(term).meet(bounds)
        if term.op == "const":
            return
        self._floats[term] = bounds
        if term.op in ("fabs", "fneg"):
            high = bounds.high if term.op == "fabs" else -bounds.low
            self._narrow_float(term.args[0], Floats(-bounds.high, high, bounds.nan))
        elif term.op == "fcast" and term.width > term.args[0].width and not bounds.nan:
            self._narrow_float(term.args[0], Floats(nan=False))


def is_possible(knowledge: Knowledge, condition: Term) -> bool:
    """Say whether a condition can hold. If so, the knowledge has learnt that it does."""
    try:
        knowledge.assume(condition)
    except Impossible:
        return False
    return True
