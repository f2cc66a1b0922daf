"""Expressions: their values, the objects that they name, and the goals on their conditions."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from ocelot_lsp.frontend.cfg import wrapped_condition
from ocelot_lsp.frontend.ctype import INT, CType, Kind
from ocelot_lsp.frontend.tree import Is, Node, depends_on_optimiser
from ocelot_lsp.symbolic.logic.terms import WORD, Term
from ocelot_lsp.symbolic.lowering.effects import Effect
from ocelot_lsp.symbolic.lowering.interfaces import InlinedCall
from ocelot_lsp.symbolic.lowering.members import find_field, parts_of
from ocelot_lsp.symbolic.lowering.numbers import element_size, promoted, width_of
from ocelot_lsp.symbolic.lowering.places import Lvalue
from ocelot_lsp.symbolic.program import BasicBlock, Jump, Unsupported

_LVALUES = (Is.LOCAL, Is.GLOBAL, Is.MEMBER, Is.INDEX, Is.LITERAL, Is.STRING)
_SELECTIONS = (b"_Generic", b"__builtin_choose_expr")

Operand = tuple[Node, Callable[[], Any]]


class Expressions:
    def __init__(self, frame: InlinedCall) -> None:
        self._frame = frame
        self._effects = frame.effects
        self._code, self._terms = frame.whole.code, frame.whole.code.terms
        self._numbers, self._places = frame.whole.numbers, frame.whole.places
        self._unit, self._text = frame.whole.unit, frame.whole.unit.preprocessed.text

    def decide(self, node: Node, yes: BasicBlock, no: BasicBlock) -> None:
        """This takes a condition apart as the CFG does."""
        code, node = self._code, node.without(Is.PARENS)
        first = node.children[0] if node.children else node
        if node in self._frame.true_goals:
            self._atom(node, yes, no)
        elif node.kind is Is.NOTHING:
            code.jump(yes)
        elif node.kind is Is.UNARY and node.name == "!":
            self.decide(first, no, yes)
        elif node.kind is Is.BINARY and node.name in ("&&", "||"):
            rest = BasicBlock()
            self.decide(first, *((rest, no) if node.name == "&&" else (yes, rest)))
            code.enter(rest)
            self.decide(node.children[1], yes, no)
        elif node.kind is Is.BINARY and node.name == ",":
            self.value(first)
            self.decide(node.children[1], yes, no)
        elif node.kind is Is.CHOICE and all(arm.type.identity == node.type.identity for arm in node.children[1:]):
            arms = BasicBlock(), BasicBlock()
            self.decide(first, *arms)
            for block, arm in zip(arms, node.children[1:], strict=True):
                code.enter(block)
                self.decide(arm, yes, no)
        elif (wrapped := wrapped_condition(node)) and all(hint.kind is Is.CONSTANT for hint in node.children[2:]):
            self.decide(wrapped, *((no, yes) if node.kind is Is.BINARY and node.name == "==" else (yes, no)))
        else:
            self._atom(node, yes, no)

    def _atom(self, node: Node, yes: BasicBlock, no: BasicBlock) -> None:
        if node.is_comparison:
            operands = tuple(self.values(node.children))
            truth = self._numbers.compare(node.name, operands[0], operands[1], node.children[0].type)
        else:
            operands = (self._evaluate(node),)
            truth = self._numbers.truth(operands[0], node.type)
        self._fork(node, truth, operands, yes, no)

    def _fork(self, node: Node, truth: Term, operands: tuple[Term, ...], yes: BasicBlock, no: BasicBlock) -> None:
        if (goal := self._frame.true_goals.get(node)) is None:
            self._code.branch(truth, yes, no)
        else:
            self._code.leave(
                Jump(truth, yes, goal, operands), Jump(self._terms.negation(truth), no, goal + 1, operands)
            )

    def value(self, node: Node) -> Term:
        value = self._evaluate(node)
        if node in self._frame.true_goals:  # however a goal's condition is met, its goals are on edges
            value, after = self._code.hold(value), BasicBlock()
            self._fork(node, self._numbers.truth(value, node.type), (value,), after, after)
            self._code.enter(after)
        return value

    def converted(self, node: Node, ctype: CType) -> Term:
        return self._numbers.convert(self.value(node), node.type, ctype)

    def values(self, nodes: Sequence[Node]) -> list[Term]:
        return self._unordered(
            [(node, partial(self.value, node)) for node in nodes], list(map(self._effects.of, nodes))
        )

    def _unordered(self, operands: Sequence[Operand], effects: Sequence[Effect]) -> list[Any]:
        """Evaluate operands so that what follows holds in whatever order a compiler takes them."""
        code = self._code
        if not code.proving or not any(effect > Effect.READS for effect in effects):
            return [evaluate() for _, evaluate in operands]
        races = False
        for at, ((node, _), effect) in enumerate(zip(operands, effects, strict=True)):
            others = [
                other for index, (other, _) in enumerate(operands) if index != at and other.kind is not Is.CONSTANT
            ]
            rest = Effect.NONE
            for other in (*effects[:at], *effects[at + 1 :]):
                rest |= other
            assigned = self._effects.assigned(node) if effect & Effect.ASSIGNS else set()
            clashes = assigned and any(n.kind is Is.LOCAL and n.value in assigned for o in others for n in o.walk())
            if clashes or (effect & Effect.JUMPS and any(other.bare.kind is not Is.LOCAL for other in others)):
                raise Unsupported("depends on the order in which operands are evaluated")
            touches = effect & Effect.WRITES and rest & (Effect.READS | Effect.WRITES)
            races |= bool(touches and (effect | rest) & Effect.SEQUENCES)
        before, results = (code.blind, code.racing), []
        for at, (_, evaluate) in enumerate(operands):
            is_ahead = self._frame.has_goals and any(effect & Effect.DECIDES for effect in effects[at + 1 :])
            code.blind, code.racing = before[0] or races or is_ahead, before[1] or races
            results.append(evaluate())
        code.blind, code.racing = before
        if races:
            code.forget_memory()
        return results

    def _evaluate(self, node: Node) -> Term:
        t, numbers, first = self._terms, self._numbers, node.children[0] if node.children else node
        if node.kind in _LVALUES or (node.kind is Is.UNARY and node.name == "*"):
            place = self.place(node)
            decays = self._effects.is_array(node) or place.type.kind is Kind.FUNCTION
            if place.type.kind is Kind.VOID:
                return t.false
            return self._places.address(place) if decays else self._places.read(place)
        match node.kind, node.name:
            case Is.CONSTANT, _:
                return self._constant(node)
            case Is.FUNCTION, _:
                return self._frame.whole.statics.function(node.name)
            case Is.PARENS, _:
                return self.value(first)
            case Is.CAST, _:
                return self.converted(first, node.type)
            case Is.UNARY, _:
                return self._unary(node, first)
            case Is.BINARY, "&&" | "||":
                return self._chosen(INT, partial(self.decide, node), lambda: t.const(1, 32), lambda: t.const(0, 32))
            case Is.BINARY, ",":
                self.value(first)
                return self.value(node.children[1])
            case Is.BINARY, _:
                a, b = self.values(node.children)
                if node.is_comparison:
                    return t.resize(numbers.compare(node.name, a, b, first.type), width_of(node.type))
                return numbers.operate(node.name, a, b, first.type, node.children[1].type)
            case Is.ASSIGN, _:
                return self._assign(node, *node.children)
            case Is.CHOICE, _:
                then, otherwise = (partial(self.converted, arm, node.type) for arm in node.children[1:])
                return self._chosen(node.type, partial(self.decide, first), then, otherwise)
            case Is.ELVIS, _:
                value = self._code.hold(self._evaluate(first))
                fork = partial(self._fork, first, numbers.truth(value, first.type), (value,))
                kept = partial(numbers.convert, value, first.type, node.type)
                return self._chosen(node.type, fork, kept, partial(self.converted, node.children[1], node.type))
            case Is.CALL, _:
                return self._frame.whole.calls.call(node, self)
            case Is.STATEMENTS, _ if len(node.children) == 1 and first.kind is Is.BLOCK:
                return self._statements(node, first.children)
        return self._unmodelled(node)

    def _constant(self, node: Node) -> Term:
        if not isinstance(node.value, int | float):
            raise Unsupported("has a constant that is not understood")
        text = self._text[node.start : node.end]
        is_cut = node.type.size > 8 and not (text.isdigit() and len(text) < 19)  # the parser gives 64 bits
        if self._code.proving and (is_cut or depends_on_optimiser(text)):
            return self._places.any_value(node.type)
        return self._numbers.constant(node.value, node.type)

    def _unary(self, node: Node, operand: Node) -> Term:
        t, numbers = self._terms, self._numbers
        match node.name:
            case "&":
                is_function = operand.bare.kind is Is.FUNCTION
                return self.value(operand) if is_function else self._places.address(self.place(operand))
            case "+":
                return self.value(operand)
            case "-":
                return numbers.negated(self.value(operand), node.type)
            case "~":
                return t.negation(self.value(operand))
            case "!":
                return t.resize(t.negation(numbers.truth(self.value(operand), operand.type)), width_of(node.type))
            case "++" | "--" | "x++" | "x--":
                place = self.place(operand)
                step_type = promoted(place.type, place.width) if place.type.is_number else INT
                old, new = self._update(place, node.name[-1], numbers.constant(1, step_type), step_type)
                return old if node.name[0] == "x" else new
        raise Unsupported(f"uses {node.name}")

    def _assign(self, node: Node, target: Node, source: Node) -> Term:
        effects = self._effects
        left = effects.of_place(target) if node.name == "=" else effects.of(target)
        operands: list[Operand] = [(target, partial(self.place, target)), (source, partial(self.value, source))]
        place, value = self._unordered(operands, [left, effects.of(source)])
        if node.name == "=":
            return self._places.write(place, self._numbers.convert(value, source.type, place.type))
        return self._update(place, node.name[:-1], value, source.type)[1]

    def _update(self, place: Lvalue, operator: str, operand: Term, operand_type: CType) -> tuple[Term, Term]:
        """Return the old value and the new. The parser has given the operand the type in which to compute."""
        numbers, common = self._numbers, operand_type if place.type.is_number else place.type
        common = promoted(place.type, place.width) if operator in ("<<", ">>") else common
        old = self._code.hold(self._places.read(place))
        if place.type.volatile and self._code.proving:  # an atomic wraps around
            return old, self._places.write(place, self._places.any_value(place.type))
        result = numbers.operate(operator, numbers.convert(old, place.type, common), operand, common, operand_type)
        return old, self._places.write(place, numbers.convert(result, common, place.type))

    def _chosen(
        self, ctype: CType, decide: Callable[[BasicBlock, BasicBlock], None], *arms: Callable[[], Term]
    ) -> Term:
        code, blocks, after = self._code, (BasicBlock(), BasicBlock()), BasicBlock()
        result = code.register(width_of(ctype), is_float=ctype.kind is Kind.FLOAT)
        decide(*blocks)
        for block, arm in zip(blocks, arms, strict=True):
            code.enter(block)
            code.assign(result, arm())
            code.jump(after)
        code.enter(after)
        return result

    def _statements(self, node: Node, statements: Sequence[Node]) -> Term:
        has_value = node.type.kind is not Kind.VOID
        for statement in statements[: -1 if has_value else None]:
            self._frame.run(statement)
        return self._code.hold(self.converted(statements[-1], node.type)) if has_value else self._terms.false

    def _unmodelled(self, node: Node) -> Term:
        is_selection = self._text.startswith(_SELECTIONS, node.start)
        if is_selection and len(node.children) == 1:
            return self.converted(node.children[0], node.type)
        is_expression = node.kind in (Is.OTHER, Is.VA_ARG) and not is_selection
        if not is_expression or self._effects.of(node) & (Effect.DECIDES | Effect.JUMPS):
            raise Unsupported("has an expression that is not understood")
        if node.children or node.type.kind is not Kind.INTEGER:
            self._code.forget_memory()
        return self._places.any_value(node.type)

    def place(self, node: Node) -> Lvalue:
        code, statics, first = self._code, self._frame.whole.statics, node.children[0] if node.children else node
        match node.kind:
            case Is.PARENS:
                return self.place(first)
            case Is.LOCAL:
                return self._frame.local(node.value)
            case Is.GLOBAL:
                return Lvalue(node.type, code.memory, statics.variable(node.name, node.type))
            case Is.STRING:
                return Lvalue(node.type, code.memory, statics.string(node))
            case Is.UNARY if node.name == "*":
                return self._behind(self.value(first), node.type)
            case Is.MEMBER:
                return self._member(node, first)
            case Is.INDEX:
                return self._element(node)
            case Is.LITERAL:
                place = self._places.local("a literal", node.type, exposed=node in self._effects.exposed)
                self.initialise(place, first)
                return place
            case kind if node.type.kind is Kind.RECORD and kind is not Is.OTHER:
                return Lvalue(node.type, code.hold(self.value(node)), self._terms.null)
        raise Unsupported("has an lvalue that is not understood")

    def _behind(self, pointer: Term, ctype: CType) -> Lvalue:
        pointer = self._code.hold(pointer)
        conditions = (self._terms.nonzero(pointer),) if self._code.dialect.null_faults and self._code.proving else ()
        return Lvalue(ctype, self._code.memory, pointer, conditions=conditions)

    def _member(self, node: Node, base: Node) -> Lvalue:
        whole = self._behind(self.value(base), base.type.inner) if base.type.is_address else self.place(base)
        field = find_field(self._unit.records, whole.type.key, node)
        if not field:
            raise Unsupported(f"uses the member {node.name}, which is not understood")
        ctype = _as_volatile_as(node.type, whole.type, field.type)
        return self._places.part(whole, ctype, field.bit_offset, field.width)

    def _element(self, node: Node) -> Lvalue:
        t, effects = self._terms, self._effects
        base, index = node.children if node.children[0].type.is_address else reversed(node.children)
        if not base.type.is_address:
            raise Unsupported("takes an element of a vector")
        is_array = effects.is_array(base) and base.without(Is.PARENS).kind is not Is.OTHER
        find = partial(self.place, base) if is_array else lambda: self._behind(self.value(base), node.type)
        whole: Lvalue
        whole, position = self._unordered(
            [(base, find), (index, partial(self.value, index))],
            [effects.of_place(base) if is_array else effects.of(base), effects.of(index)],
        )
        position = self._code.hold(t.resize(position, WORD, signed=index.type.signed))
        if is_array and base.type.count:
            inside = (t.test("ult", position, base.type.count),)
            if self._has_firm_end(base):
                whole = whole._replace(conditions=whole.conditions + inside)
            elif whole.register is not self._code.memory:
                whole = whole._replace(hopes=whole.hopes + inside)
        assert whole.address
        address = t.offset(whole.address, t.binary("mul", position, element_size(base.type)))
        element: Lvalue = whole._replace(type=_as_volatile_as(node.type, whole.type), address=address)
        return element

    def _has_firm_end(self, array: Node) -> bool:
        """Say whether an array surely ends where its type says.

        An array at the end of a struct, or one that is defined elsewhere, may be longer than it says.
        """
        array = array.without(Is.PARENS)
        if array.kind is Is.MEMBER:
            record = self._unit.records.get(str(array.value))
            return bool(record and not record.is_union and record.fields[-1].name != array.name)
        return array.kind in (Is.LOCAL, Is.STRING) or (array.kind is Is.GLOBAL and array.name in self._unit.variables)

    def initialise(self, place: Lvalue, initialiser: Node) -> None:
        t, places = self._terms, self._places
        try:
            parts = list(parts_of(self._unit, place.type, initialiser))
        except Unsupported:
            if self._effects.of(initialiser) > Effect.READS:
                raise
            self._code.go_beyond_model("has an initialiser that is not understood")
            places.forget(place)
            return
        given = [part for part in parts if part.type.kind is not Kind.ARRAY]
        values = self.values([part.value for part in given])
        if place.type.kind in (Kind.ARRAY, Kind.RECORD):
            places.forget(place)
            places.clear(place)
        for part, value in zip(given, values, strict=True):
            inner = places.part(place, part.type, part.bit_offset, part.width)
            places.write(inner, self._numbers.convert(value, part.value.type, part.type))
        for part in (part for part in parts if part.type.kind is Kind.ARRAY):
            inner, text = (
                places.part(place, part.type, part.bit_offset),
                self._frame.whole.statics.characters(part.value),
            )
            assert inner.address
            self._code.copy(
                inner.register, inner.address, t.const(min(part.type.size, part.value.type.size), WORD), text, t.null
            )


def _as_volatile_as(ctype: CType, *around: CType) -> CType:
    """Return the type of a part of this object.

    A part of a volatile object is volatile, even where the parser has lost that qualifier.
    """
    return replace(ctype, volatile=True) if any(each.volatile for each in around) else ctype
