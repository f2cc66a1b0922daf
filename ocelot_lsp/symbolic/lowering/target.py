"""What the lowering of one target shares among all the functions that it inlines."""

from ocelot_lsp.frontend.unit import Function
from ocelot_lsp.inputs.plan import Plan
from ocelot_lsp.symbolic.logic.terms import Term, Terms
from ocelot_lsp.symbolic.lowering.calls import Calls
from ocelot_lsp.symbolic.lowering.code import Code
from ocelot_lsp.symbolic.lowering.dialect import Dialect, audit
from ocelot_lsp.symbolic.lowering.effects import Effects
from ocelot_lsp.symbolic.lowering.numbers import Numbers
from ocelot_lsp.symbolic.lowering.places import Places
from ocelot_lsp.symbolic.lowering.statics import Statics
from ocelot_lsp.symbolic.program import BasicBlock, End, Jump, Program, Unsupported

_NODE_WORK = 8


class LoweredTarget:
    def __init__(self, plan: Plan, terms: Terms, dialect: Dialect, *, proving: bool, code: Code | None = None) -> None:
        if proving and dialect.obstacle:
            raise Unsupported(dialect.obstacle)
        self.plan = plan
        self.unit = plan.scope.unit
        self.code = code or Code(terms, dialect, proving=proving)
        self.numbers = Numbers(self.code)
        self.places = Places(self.code, self.unit)
        self.statics: Statics = Statics(self.code, self.unit)
        self.calls = Calls(self)
        self._effects: dict[str, Effects] = {}

    def effects(self, function: Function) -> Effects:
        if function.name not in self._effects:
            self.code.terms.spend(_NODE_WORK * sum(1 for _ in function.body.walk()))
            audit(function, self.unit, self.code.dialect)
            self._effects[function.name] = Effects(function, self.unit.preprocessed.text, self.calls.effect)
        return self._effects[function.name]

    def program(self, memory: Term, arguments: list[Term], *, assuming: bool) -> Program:
        """Return a call of the target. With `assuming`, only runs that meet the preconditions get that far."""
        code, scope, entered = self.code, self.plan.scope, BasicBlock()
        if assuming and scope.assumption:
            code.check(code.terms.nonzero(self.calls.inline(self.unit.functions[scope.assumption], arguments)))
        code.leave(Jump(code.terms.true, entered, goal=0))
        code.enter(entered)
        result = self.calls.inline(scope.function, arguments)
        code.end(End.CLEAN)
        return Program(code.terms, code.memories, code.blocks, {code.memory: memory}, result)
