"""Float products, quotients and roots as unknowns, of which only simple truths are told: signs, NaN and order.

Exact, each is tens of thousands of clauses. What is impossible even so is impossible.
"""

from itertools import combinations
from typing import Any

from bitwuzla import Kind

from ocelot_lsp.symbolic.logic.arithmetic import from_float, mask
from ocelot_lsp.symbolic.solver.encoding import Encoding
from ocelot_lsp.symbolic.solver.messages import TermRecord, is_relaxed

_MAX_PAIRED = 8  # differences or conversions that are compared with each other


class Relaxation(Encoding):
    def __init__(self, nodes: list[TermRecord]) -> None:
        super().__init__(nodes)
        for op, order in ("fsub", self._order_differences), ("itof", self._order_conversions):
            alike = [index for index, node in enumerate(nodes) if node.op == op][-_MAX_PAIRED:]
            for one, other in combinations(alike, 2):
                if [nodes[part].width for part in (one, nodes[one].args[0])] == [
                    nodes[part].width for part in (other, nodes[other].args[0])
                ]:
                    order(one, other)
                    order(other, one)

    def rounded(self, index: int) -> Any:
        node = self.nodes[index]
        if not is_relaxed(node.op, [self.nodes[part].op for part in node.args]):
            return super().rounded(index)
        result, x, y = self.any_float(node.width), self.real(node.args[0]), self.real(node.args[-1])
        one, term = self._constant(from_float(1.0, node.width), node.width), self.term
        nan, zero, infinite, negative = (
            [term(kind, value) for value in (result, x, y)]
            for kind in (Kind.FP_IS_NAN, Kind.FP_IS_ZERO, Kind.FP_IS_INF, Kind.FP_IS_NEG)
        )
        sign = term(Kind.XOR, negative[1], negative[2])
        if node.op == "fsqrt":
            invalid, sign = [term(Kind.AND, negative[1], term(Kind.NOT, zero[1]))], negative[1]
            truths = [term(Kind.EQUAL, zero[0], zero[1]), term(Kind.EQUAL, infinite[0], infinite[1])]
            truths += [
                self._orders((x, one), (x, result), (result, one)),
                self._orders((one, x), (one, result), (result, x)),
            ]
        elif node.op == "fmul":
            invalid = [term(Kind.AND, zero[1], infinite[2]), term(Kind.AND, infinite[1], zero[2])]
            truths = [self._orders((a, one), (result, b)) for a, b in ((x, y), (y, x))]
            truths += [self._orders((one, a), (b, result)) for a, b in ((x, y), (y, x))]
        else:
            invalid = [term(Kind.AND, zero[1], zero[2]), term(Kind.AND, infinite[1], infinite[2])]
            truths = [self._orders((x, y), (result, one)), self._orders((y, x), (one, result))]
            truths += [self._orders((one, y), (result, x)), self._orders((y, one), (x, result))]
            truths += [term(Kind.IMPLIES, zero[1], zero[0]), *self._scaled(node, result)]
        self.axioms.append(term(Kind.EQUAL, nan[0], term(Kind.OR, nan[1], nan[2], *invalid)))
        self.axioms += (term(Kind.OR, nan[0], truth) for truth in (term(Kind.EQUAL, negative[0], sign), *truths))
        return result

    def _scaled(self, quotient: TermRecord, result: Any) -> list[Any]:
        """`scale * part / whole` exceeds the scale by at most one step, if the product is a normal number."""
        product, width = self.nodes[quotient.args[0]], quotient.width
        for scale, part in (product.args, product.args[::-1]) if product.op == "fmul" else ():
            bits = self.nodes[scale].data
            if self.nodes[scale].op == "const" and isinstance(bits, int):
                most = self._constant((bits & mask(width - 1)) + 2 & mask(width), width)
                bounded = self._orders((self.real(part), self.real(quotient.args[1])), (result, most))
                is_plain = self.term(
                    Kind.AND, *(self.term(Kind.FP_IS_NORMAL, v) for v in (self.real(quotient.args[0]), most))
                )
                return [self.term(Kind.IMPLIES, is_plain, bounded)]
        return []

    def _constant(self, bits: int, width: int) -> Any:
        return self.as_float(self.number(bits, width), width)

    def _orders(self, given: tuple[Any, Any], *following: tuple[Any, Any]) -> Any:
        """Relate the magnitudes of pairs.

        If the first of a pair is at most the second in magnitude, then so it is in the following pairs.
        """
        first, *rest = (
            self.term(Kind.FP_LEQ, self.term(Kind.FP_ABS, a), self.term(Kind.FP_ABS, b)) for a, b in (given, *following)
        )
        return self.term(Kind.IMPLIES, first, self.term(Kind.AND, *rest) if rest[1:] else rest[0])

    def _order_differences(self, inner: int, outer: int) -> None:
        """State that two numbers differ by no more than the ends of an interval that holds them."""
        (a, b), (high, low) = (map(self.real, self.nodes[index].args) for index in (inner, outer))
        inside = (self.term(Kind.FP_LEQ, x, y) for x, y in ((low, a), (a, high), (low, b), (b, high)))
        exceeds = self.term(Kind.FP_GT, self.term(Kind.FP_ABS, self.real(inner)), self.real(outer))
        self.axioms.append(self.term(Kind.NOT, self.term(Kind.AND, *inside, exceeds)))

    def _order_conversions(self, one: int, other: int) -> None:
        a, b = (self.bits(self.nodes[index].args[0]) for index in (one, other))
        zero = self.number(0, self.nodes[self.nodes[one].args[0]].width)
        sizes = (self.term(Kind.ITE, self.term(Kind.BV_SLT, v, zero), self.term(Kind.BV_NEG, v), v) for v in (a, b))
        x, y = self.real(one), self.real(other)
        in_order = self.term(Kind.FP_LEQ, self.term(Kind.FP_ABS, x), self.term(Kind.FP_ABS, y))
        self.axioms.append(self.term(Kind.IMPLIES, self.term(Kind.BV_ULE, *sizes), in_order))
        self.axioms.append(self.term(Kind.IMPLIES, self.term(Kind.BV_SLE, a, b), self.term(Kind.FP_LEQ, x, y)))
