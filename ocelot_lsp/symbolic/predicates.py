"""Guesses at a loop's invariant: relations between its counters, and the conditions that the code itself tests."""

import math
from collections.abc import Iterator, Mapping
from itertools import combinations, permutations

from ocelot_lsp.symbolic.induction import Induction, Round
from ocelot_lsp.symbolic.logic.arithmetic import signed
from ocelot_lsp.symbolic.logic.terms import MEMORY, Term, Terms, below
from ocelot_lsp.symbolic.values.bounds import Floats, Ints

_TESTS = ("eq", "ult", "slt", "feq", "flt", "fle")
_MAX_VARIABLES = 6
_MAX_ATOMS = 10


def candidates(
    induction: Induction, each: Round, targets: list[Term], known: Mapping[Term, Ints | Floats], *, refined: bool
) -> list[Term]:
    """`targets` are the conditions of the goals, and `known` the bounds of registers that another analysis found.

    A `refined` list adds what the atoms say one round earlier, and that one of any two holds.
    """
    t = induction.terms
    numbers = [symbol for at, symbol in each.symbols.items() if symbol.width >= 8 and not at.data.is_float]
    tests = [decision.condition for back in each.backs for decision in back.path[each.depth :]]
    atoms = _atoms(each, [*targets, *tests])[:_MAX_ATOMS]
    if refined:
        earlier = _atoms(each, induction.program.memories.substitute(atoms, each.following))
        atoms = list(dict.fromkeys([*atoms, *earlier, *_atoms(each, list(each.following.values()))]))[:_MAX_ATOMS]
    literals = [literal for atom in atoms for literal in (atom, t.negation(atom))]
    found = [*literals, *_relations(induction, each, numbers[:_MAX_VARIABLES])]
    for atom in (atom for atom in atoms if atom.op in ("ult", "slt")):  # `i < n` in a round leaves `i <= n` after it
        for bound in (t.negation(t.test(atom.op, *pair)) for pair in permutations(atom.args)):
            unmoved = (t.test("eq", symbol, each.first[symbol]) for symbol in below([atom]) if symbol in numbers)
            found += [bound, t.some(bound, t.every(*unmoved))]
    for register, bounds in known.items():
        if isinstance(bounds, Ints) and (symbol := each.symbols.get(register)):
            found += [t.within(symbol, bounds.least, bounds.most, signed=True), t.at_most(symbol, bounds.high)]
    loads = [term for term in below(atoms) if term.op == "load" and term.args[0] in each.first]
    firsts = induction.program.memories.substitute(loads, each.first)
    found += (t.test("eq", load, first) for load, first in zip(loads, firsts, strict=True))
    if refined:
        found += (t.some(a, b) for a, b in combinations(literals, 2))
    return [term for term in dict.fromkeys(found) if term.op != "const"]


def _atoms(each: Round, conditions: list[Term]) -> list[Term]:
    """Return the comparisons that are about the loop's symbols, and about nothing that a round makes up.

    Latest first.
    """
    own = set(each.first)
    late: set[Term] = set()
    atoms = []
    for term in below(conditions, into_memory=True):
        if (not term.args and term.op != "const" and term.id >= each.holds.id) or not late.isdisjoint(term.args):
            late.add(term)
        elif not own.isdisjoint(term.args):
            own.add(term)
            atoms += [term] if term.op in _TESTS else []
    return atoms[::-1]


def _relations(induction: Induction, each: Round, numbers: list[Term]) -> Iterator[Term]:
    t = induction.terms
    steps = {symbol: _steps(induction, each, symbol) for symbol in numbers}
    for symbol in numbers:
        for is_signed in True, False:
            yield t.at_most(symbol, each.first[symbol], signed=is_signed)
            yield t.at_most(each.first[symbol], symbol, signed=is_signed)
        if (stride := math.gcd(*steps[symbol])) and not stride & 1:
            yield t.test("eq", t.binary("and", t.binary("sub", symbol, each.first[symbol]), (stride & -stride) - 1), 0)
    for x, y in combinations(numbers, 2):
        if x.width == y.width:
            yield from (t.at_most(*pair, signed=is_signed) for pair in ((x, y), (y, x)) for is_signed in (True, False))
            for op in "add", "sub":
                yield t.test("eq", t.binary(op, x, y), t.binary(op, each.first[x], each.first[y]))
        if len(steps[x]) == len(steps[y]) == 1 and (common := math.gcd(*steps[x], *steps[y])):
            for width, is_signed in (
                (min(x.width, y.width), False),
                *((max(x.width, y.width), s) for s in (False, True)),
            ):
                a, b = (_travelled(t, symbol, each.first[symbol], width, is_signed) for symbol in (x, y))
                yield t.test("eq", t.binary("mul", a, steps[y][0] // common), t.binary("mul", b, steps[x][0] // common))
    for x, y, z in (trio for trio in permutations(numbers[:4], 3) if trio[0].id < trio[1].id):
        if x.width == y.width == z.width:  # two counts that share out a third
            a, b, c = (t.binary("sub", symbol, each.first[symbol]) for symbol in (x, y, z))
            yield t.test("eq", t.binary("add", a, b), c)


def _travelled(t: Terms, symbol: Term, first: Term, width: int, is_signed: bool) -> Term:
    return t.binary("sub", t.resize(symbol, width, signed=is_signed), t.resize(first, width, signed=is_signed))


def _steps(induction: Induction, each: Round, symbol: Term) -> list[int]:
    """Return what a round makes of zero, if that is one of a few constants."""
    if symbol not in each.following or symbol.width == MEMORY:
        return []
    pending = induction.program.memories.substitute(
        [each.following[symbol]], {symbol: induction.terms.const(0, symbol.width)}
    )
    for term in pending:
        pending += [arm for arm in term.args[1:] if arm not in pending] if term.op == "ite" else []
    leaves = [term for term in pending if term.op != "ite"]
    return [signed(leaf.data, leaf.width) for leaf in leaves] if all(leaf.op == "const" for leaf in leaves) else []
