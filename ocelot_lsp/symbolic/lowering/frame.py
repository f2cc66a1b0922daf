"""One call of one function: its locals and its statements."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from ocelot_lsp.frontend.ctype import CType, Kind, pointer_to
from ocelot_lsp.frontend.goals import GoalKind
from ocelot_lsp.frontend.tree import Is, Node
from ocelot_lsp.frontend.unit import Function
from ocelot_lsp.symbolic.logic.terms import Term
from ocelot_lsp.symbolic.lowering.expressions import Expressions
from ocelot_lsp.symbolic.lowering.interfaces import Target
from ocelot_lsp.symbolic.lowering.numbers import width_of
from ocelot_lsp.symbolic.lowering.places import Lvalue
from ocelot_lsp.symbolic.program import BasicBlock, Jump, Unsupported


def passed_as(ctype: CType) -> CType:
    return pointer_to(ctype.inner) if ctype.kind is Kind.ARRAY else ctype.decayed()


class Frame:
    def __init__(self, whole: Target, function: Function, *, has_goals: bool) -> None:
        self.whole = whole
        self.effects = whole.effects(function)
        self.has_goals = has_goals
        self._function = function
        self._code = whole.code
        goals = function.goals if has_goals else ()
        self.true_goals = {goal.subject: goal.id for goal in goals if goal.kind is GoalKind.TRUE}
        self._default_goals = {goal.subject: goal.id for goal in goals if goal.kind is GoalKind.DEFAULT}
        self._case_goals = {low: goal.id for goal in goals if goal.is_branch for low, _ in goal.labels}
        self._locals: dict[object, Lvalue] = {}
        self._labels: dict[object, BasicBlock] = defaultdict(BasicBlock)  # by name, and for a switch's labels by node
        self._breaks: list[BasicBlock] = []
        self._continues: list[BasicBlock] = []
        self._returned = BasicBlock()
        result = function.signature.result
        self._result = self._code.register(width_of(result), is_float=result.kind is Kind.FLOAT)
        self._expressions = Expressions(self)

    def call(self, arguments: Sequence[Term]) -> Term:
        """Lower a call of the function. The arguments have the parameters' types."""
        code, places = self._code, self.whole.places
        for parameter, value in zip(self._function.signature.parameters, arguments, strict=True):
            places.write(self._declare(parameter.offset, parameter.name, passed_as(parameter.type)), value)
        self.run(self._function.body)
        code.assign(self._result, code.terms.fresh("unknown", self._result.width))
        code.enter(self._returned)
        if not set(self._labels.values()) <= set(code.blocks):
            raise Unsupported("has a label that is not understood")
        return self._result

    def local(self, key: object) -> Lvalue:
        if static := self.effects.statics.get(key):
            return Lvalue(static.type, self._code.memory, self.whole.statics.static_local(static))
        if key not in self._locals:
            raise Unsupported("uses a variable that is not understood")
        return self._locals[key]

    def _declare(self, key: object, name: str, ctype: CType) -> Lvalue:
        self._locals[key] = self.whole.places.local(name, ctype, exposed=key in self.effects.exposed)
        return self._locals[key]

    def run(self, node: Node) -> None:
        code, expressions = self._code, self._expressions
        match node.kind, node.children:
            case Is.BLOCK, statements:
                for statement in statements:
                    self.run(statement)
            case Is.DECLARE, initialisers:
                place = self._declare(node.value, node.name, node.type)
                if initialisers:
                    expressions.initialise(place, initialisers[0])
                else:
                    self.whole.places.forget(place)
            case Is.IF, _:
                self._if(node)
            case Is.WHILE, (condition, body):
                self._loop(condition, body, None)
            case Is.FOR, (start, condition, step, body):
                self.run(start)
                self._loop(condition, body, step)
            case Is.DO, (body, condition):
                head, after = BasicBlock(), BasicBlock()
                _check_head(condition)
                code.enter(head)
                self._body(body, after)
                expressions.decide(condition, head, after)
                code.enter(after)
            case Is.SWITCH, (subject, body):
                self._switch(subject, body)
            case Is.CASE | Is.DEFAULT | Is.LABEL, (*_, statement):
                code.enter(self._labels[node.name or node])
                self.run(statement)
            case Is.GOTO, () if node.name:
                code.jump(self._labels[node.name])
            case Is.BREAK | Is.CONTINUE, _ if targets := self._breaks if node.kind is Is.BREAK else self._continues:
                code.jump(targets[-1])
            case Is.RETURN, values:
                result = self._function.signature.result
                value = expressions.converted(values[0], result) if values else self.whole.places.any_value(result)
                code.assign(self._result, value)
                code.jump(self._returned)
            case Is.ASM, _:
                if b"goto" in self.whole.unit.preprocessed.text[node.start : node.end]:
                    raise Unsupported("uses asm goto")
                code.forget_memory()
            case Is.GOTO, _:
                raise Unsupported("uses a computed goto")
            case Is.STATIC | Is.NOTHING, _:
                pass
            case _:
                expressions.value(node)

    def _if(self, node: Node) -> None:
        code, after = self._code, BasicBlock()
        while node.kind is Is.IF:  # a chain of `else if` can be longer than Python's stack
            if len(node.children) != 3:
                raise Unsupported("has an `if` that is not understood")
            then, otherwise = BasicBlock(), BasicBlock()
            self._expressions.decide(node.children[0], then, otherwise)
            code.enter(then)
            self.run(node.children[1])
            code.jump(after)
            code.enter(otherwise)
            node = node.children[2]
        self.run(node)
        code.enter(after)

    def _loop(self, condition: Node, body: Node, step: Node | None) -> None:
        code, head, inside, after = self._code, BasicBlock(), BasicBlock(), BasicBlock()
        _check_head(condition, step)
        code.enter(head)
        self._expressions.decide(condition, inside, after)
        code.enter(inside)
        self._body(body, after)
        if step:
            self.run(step)
        code.jump(head)
        code.enter(after)

    def _body(self, body: Node, after: BasicBlock) -> None:
        again = BasicBlock()
        self._breaks.append(after)
        self._continues.append(again)
        self.run(body)
        self._breaks.pop()
        self._continues.pop()
        self._code.enter(again)

    def _switch(self, subject: Node, body: Node) -> None:
        code, t, after = self._code, self._code.terms, BasicBlock()
        value, is_signed = code.hold(self._expressions.value(subject)), subject.type.signed
        edges, otherwise = [], after
        for label in _labels_of(body):
            if label.kind is Is.DEFAULT:
                otherwise = self._labels[label]
                continue
            low, high = label.children[0].value, label.children[-2].value
            if not (isinstance(low, int) and isinstance(high, int) and 32 <= value.width <= 64):
                raise Unsupported("has a switch that is not understood")
            matches = t.within(value, low, high, signed=is_signed)
            edges.append(Jump(matches, self._labels[label], self._case_goals.get(label.children[0]), (value,)))
        unmatched = t.every(*(t.negation(edge.condition) for edge in edges))
        code.leave(*edges, Jump(unmatched, otherwise, self._default_goals.get(subject), (value,)))
        self._breaks.append(after)
        self.run(body)
        self._breaks.pop()
        code.enter(after)


def _check_head(*parts: Node | None) -> None:
    if any(node.kind in (Is.BREAK, Is.CONTINUE) for part in parts if part for node in part.walk()):
        raise Unsupported("has a break or continue in the head of a loop, on which compilers differ")


def _labels_of(body: Node) -> Iterator[Node]:
    pending = [body]
    while pending:
        node = pending.pop()
        if node.kind in (Is.CASE, Is.DEFAULT):
            yield node
        pending += reversed(node.children) if node.kind is not Is.SWITCH else ()
