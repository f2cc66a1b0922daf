"""Proves that a new version of a function does what the old one did, for every input on which that was defined."""

import math
from collections.abc import Collection, Iterator, Sequence
from itertools import combinations

from ocelot_lsp.base.observer import Observer
from ocelot_lsp.frontend.ctype import CType, Kind
from ocelot_lsp.inputs.plan import Plan
from ocelot_lsp.project.project import Project
from ocelot_lsp.symbolic.callers import any_call, assume_ranges
from ocelot_lsp.symbolic.execution import Execution
from ocelot_lsp.symbolic.logic.terms import WORD, Term, Terms, TooLarge
from ocelot_lsp.symbolic.lowering.conduct import AccountableCode
from ocelot_lsp.symbolic.lowering.dialect import dialect_of
from ocelot_lsp.symbolic.lowering.target import LoweredTarget
from ocelot_lsp.symbolic.program import End, Program, Unsupported
from ocelot_lsp.symbolic.solver.child import Solver
from ocelot_lsp.symbolic.solver.messages import SolverDied
from ocelot_lsp.symbolic.solver.oracle import Oracle

_BOUNDS = (2, 9, 33, 65)  # on the rounds of a loop that depend on the input. A proof shows that no run needs more.
_WORK = 300_000  # for one function, which is most of a second
_SHARE_FOR_RUNS = 4  # they get one part in so many of what is left, and the solver the rest
_LARGEST_RESULT = 256  # bytes
_SMALL = 16  # bytes of a variable

Version = tuple[Plan, Project]


def is_equivalent(
    old: Version,
    new: Version,
    order: Sequence[int],
    variables: Collection[str],
    solver: Solver,
    observer: Observer,
    effort: int,
) -> bool:
    """Try the proof. Both versions must have the same types, and the same `variables`, which are all that can change.

    `order` has the new position of each old parameter. The new version's ranges and preconditions hold.
    """
    terms = Terms()
    terms.limit = _WORK * effort
    try:
        return _Proof(old, new, order, variables, terms).holds(Oracle(terms, solver, observer, lambda: math.inf))
    except (Unsupported, TooLarge, RecursionError, SolverDied):
        return False


class _Proof:
    def __init__(
        self, old: Version, new: Version, order: Sequence[int], variables: Collection[str], terms: Terms
    ) -> None:
        self._terms = terms
        self._watched = terms.symbol(WORD)
        self._uses_errno = old[0].scope.uses_errno or new[0].scope.uses_errno
        self._limits = limits = LoweredTarget(new[0], terms, dialect_of(new[0].scope.unit, new[1]), proving=True)
        self._memory, self._arguments = any_call(limits)
        self._shared = {name: limits.statics.variable(name, _type_of(name, new[0])) for name in sorted(variables)}
        self._codes: list[AccountableCode] = []
        self._programs = [
            self._lowered(old, [self._arguments[position] for position in order]),
            self._lowered(new, self._arguments),
        ]
        self._allowed = self._allowed_inputs()

    def _lowered(self, version: Version, arguments: list[Term]) -> Program:
        plan, dialect = version[0], dialect_of(version[0].scope.unit, version[1])
        code = AccountableCode(self._terms, dialect, self._watched)
        code.memories.old |= self._limits.code.memories.old | {self._watched}
        whole = LoweredTarget(plan, self._terms, dialect, proving=True, code=code)
        whole.statics.errno = self._limits.statics.errno
        for name, address in self._shared.items():
            whole.statics.share(name, address)
        program = whole.program(self._memory, arguments, assuming=False)
        program.outputs = {program.result, code.memory, *code.risks}
        self._codes.append(code)
        return program

    def _allowed_inputs(self) -> Program:
        """Return a program that ends well on the inputs that keep to the user's limits."""
        whole, code, scope = self._limits, self._limits.code, self._limits.plan.scope
        assume_ranges(whole, self._memory, self._arguments)
        if scope.assumption:
            code.check(self._terms.nonzero(whole.calls.inline(whole.unit.functions[scope.assumption], self._arguments)))
        code.end(End.CLEAN)
        return Program(self._terms, code.memories, code.blocks, {code.memory: self._memory}, self._terms.false)

    def holds(self, oracle: Oracle) -> bool:
        t = self._terms
        for bound in _BOUNDS:
            allowed, old, new = runs = run_each((self._allowed, *self._programs), bound, t)
            if any(each.is_exhausted for each in runs) or not (old.ends and new.ends):
                return False
            known = [allowed.holds([*allowed.ends, *(state for _, state in allowed.cut)]), *self._variables_are_apart()]
            unfinished = old.holds(state for _, state in old.cut)
            unfinished = t.some(unfinished, t.every(old.holds(old.ends), new.holds(state for _, state in new.cut)))
            if oracle.ask([*known, unfinished], t.limit - t.work).is_impossible:
                is_alike = t.every(new.holds(new.ends), *self._likenesses(old, new))
                return oracle.ask([*known, old.holds(old.ends), t.negation(is_alike)], t.limit - t.work).is_impossible
        return False

    def _variables_are_apart(self) -> Iterator[Term]:
        t, addresses = self._terms, (*self._shared.values(), self._limits.statics.errno)
        for pair in combinations((each for each in addresses if each.op == "address" and each.data.size), 2):
            for one, other in pair, reversed(pair):
                yield t.at_most(one.data.size, t.binary("sub", other, one))

    def _likenesses(self, old: Execution, new: Execution) -> Iterator[Term]:
        t, (before, after) = self._terms, self._codes
        for old_risk, new_risk in zip(before.risks, after.risks, strict=True):
            yield t.some(old.final(old_risk), t.negation(new.final(new_risk)))
        left = [(code.memories, run.final(code.memory)) for code, run in ((before, old), (after, new))]

        def is_same(address: Term) -> Term:
            return t.test("eq", *(memories.load(memory, address, 1) for memories, memory in left))

        # A solver takes long to tell that two addresses are apart, so it gets the small variables byte by byte.
        sizes = ((each, self._limits.statics.types[each].size) for each in self._shared.values())
        elsewhere = [(start, size) for start, size in sizes if 0 < size <= _SMALL]
        for start, size in elsewhere:
            yield from (is_same(t.binary("add", start, at)) for at in range(size))
        elsewhere += [] if self._uses_errno else [(self._limits.statics.errno, 4)]
        is_elsewhere = (t.test("ult", t.binary("sub", self._watched, start), size) for start, size in elsewhere)
        yield t.some(is_same(self._watched), *is_elsewhere)
        ctype = self._limits.plan.scope.function.signature.result
        if ctype.size > _LARGEST_RESULT:
            raise Unsupported("returns a large struct")
        if ctype.size:
            yield from self._same_values(ctype, old.final(old.program.result), new.final(new.program.result))

    def _same_values(self, ctype: CType, old: Term, new: Term, offset: int = 0) -> Iterator[Term]:
        """The values are numbers, or else the memories of two structs that hold them at the offset."""
        t, records = self._terms, self._limits.unit.records
        if ctype.kind is Kind.RECORD:
            if records[ctype.key].is_union or any(field.width for field in records[ctype.key].fields):
                raise Unsupported("returns a union or a bit-field")
            for field in records[ctype.key].fields:
                yield from self._same_values(field.type, old, new, offset + field.bit_offset // 8)
        elif ctype.kind is Kind.ARRAY:
            for index in range(ctype.count or 0):
                yield from self._same_values(ctype.inner, old, new, offset + index * ctype.inner.size)
        else:
            if not old.width:
                at, pairs = t.const(offset, WORD), zip(self._codes, (old, new), strict=True)
                old, new = (code.memories.load(memory, at, ctype.size) for code, memory in pairs)
            yield same_number(t, old, new, ctype)


def run_each(programs: Sequence[Program], bound: int, terms: Terms) -> list[Execution]:
    whole = terms.limit
    terms.limit = terms.work + (whole - terms.work) // _SHARE_FOR_RUNS
    try:
        return [Execution(program, bound).run() for program in programs]
    finally:
        terms.limit = whole


def same_number(t: Terms, old: Term, new: Term, ctype: CType) -> Term:
    """One NaN is as good as another."""
    if ctype.kind is not Kind.FLOAT or ctype.size > 8:
        return t.test("eq", old, new)
    return t.some(t.test("eq", old, new), t.negation(t.some(t.test("feq", old, old), t.test("feq", new, new))))


def _type_of(variable: str, plan: Plan) -> CType:
    unit = plan.scope.unit
    return unit.variables[variable].type if variable in unit.variables else unit.externals[variable].signature.type
