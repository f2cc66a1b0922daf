"""The program for proofs: the target as any caller could call it, or any caller that keeps to the user's limits."""

from ocelot_lsp.frontend.ctype import Kind
from ocelot_lsp.frontend.tree import Is
from ocelot_lsp.inputs.slots import Aim, Home, Layout, Look, Slot, Store
from ocelot_lsp.symbolic.logic.terms import MEMORY, WORD, Term
from ocelot_lsp.symbolic.lowering.frame import passed_as
from ocelot_lsp.symbolic.lowering.numbers import width_of
from ocelot_lsp.symbolic.lowering.target import LoweredTarget
from ocelot_lsp.symbolic.program import Program, Unsupported
from ocelot_lsp.symbolic.slots import allowed


def for_any_caller(whole: LoweredTarget, *, limited: bool = False) -> Program:
    memory, arguments = any_call(whole)
    if limited:
        if any(node.name == whole.plan.scope.function.name for node in whole.plan.scope.usage.nodes(Is.FUNCTION)):
            raise Unsupported("calls itself, perhaps with other arguments")
        assume_ranges(whole, memory, arguments)
    return whole.program(memory, arguments, assuming=limited)


def any_call(whole: LoweredTarget) -> tuple[Term, list[Term]]:
    """Return a memory and arguments of which nothing is known."""
    t = whole.code.terms
    memory, arguments = t.symbol(MEMORY), []
    whole.code.memories.old.add(memory)
    for parameter in whole.plan.scope.function.signature.parameters:
        ctype = passed_as(parameter.type)
        symbol = t.symbol(1 if ctype.kind is Kind.BOOL else width_of(ctype), parameter)
        whole.code.memories.old.add(symbol)
        arguments.append(t.resize(symbol, 8) if ctype.kind is Kind.BOOL else symbol)
    return memory, arguments


def assume_ranges(whole: LoweredTarget, memory: Term, arguments: list[Term]) -> None:
    names = (name for name, _ in whole.plan.scope.parameters)
    _Ranges(whole, memory).assume(dict(zip(names, arguments, strict=False)))


class _Ranges:
    """The ranges on arguments, on single objects behind them and on globals. Leaving a range out is always safe."""

    def __init__(self, whole: LoweredTarget, memory: Term) -> None:
        self._whole = whole
        self._layout: Layout = whole.plan.layout
        self._memory = memory

    def assume(self, arguments: dict[str, Term]) -> None:
        for slot in (self._layout.slots[index] for index in self._layout.regions[0].slots):
            if len(slot.steps) == 2 and slot.steps[0] == 0 and slot.steps[1] in arguments:
                self._limit(slot, arguments[str(slot.steps[1])])
        variables = self._whole.unit.variables
        for index, region in enumerate(self._layout.regions) if not self._whole.plan.scope.keeps_state else ():
            if region.home is Home.GLOBAL and region.name in variables:
                self._object(index, self._whole.statics.variable(region.name, region.type))

    def _object(self, region: int, address: Term) -> None:
        code = self._whole.code
        for slot in (self._layout.slots[index] for index in self._layout.regions[region].slots):
            if slot.store and slot.element == 0 and slot.guard < 0 and not slot.width and slot.type.size <= 8:
                at = code.terms.offset(address, slot.bit_offset // 8)
                self._limit(slot, code.memories.load(self._memory, at, slot.type.size))

    def _limit(self, slot: Slot, value: Term) -> None:
        code, ranges = self._whole.code, self._whole.plan.scope.ranges
        if slot.store is not Store.POINTER:
            if slot.bounded and value.width <= WORD and any(limit.names(slot.path) for limit in ranges):
                code.check(allowed(code.terms, slot, value))
            return
        for limit in (limit for limit in ranges if limit.null is not None and limit.names(slot.path)):
            code.check(code.terms.test("eq", value, 0) if limit.null else code.terms.nonzero(value))
        own = [choice.region for choice in slot.choices if choice.aim is Aim.REGION and not choice.alias]
        region = self._layout.regions[own[0]] if len(own) == 1 else None
        if region and region.path == slot.path and region.look is Look.OBJECT and slot.choices[0].aim is not Aim.KEEP:
            self._object(own[0], value)
