"""Calls: inlined where the callee is known, modelled where it is the C library's or a stub, and otherwise unknown."""

import re
from collections.abc import Sequence
from contextlib import suppress

from ocelot_lsp.frontend.ctype import CType, Kind
from ocelot_lsp.frontend.tree import Is, Node
from ocelot_lsp.frontend.unit import Function
from ocelot_lsp.inputs.stubs import Stub, Way
from ocelot_lsp.symbolic.logic.terms import Term
from ocelot_lsp.symbolic.lowering import library
from ocelot_lsp.symbolic.lowering.effects import Effect
from ocelot_lsp.symbolic.lowering.expressions import Expressions
from ocelot_lsp.symbolic.lowering.frame import Frame, passed_as
from ocelot_lsp.symbolic.lowering.interfaces import Target
from ocelot_lsp.symbolic.lowering.model import LibraryCall
from ocelot_lsp.symbolic.lowering.numbers import width_of
from ocelot_lsp.symbolic.lowering.replies import reply
from ocelot_lsp.symbolic.program import BasicBlock, End, Unsupported

_MAX_BLOCKS = 1500  # of a program that still takes in callees
_MAX_ADDED = 600  # blocks that one call may add
_DEEPEST = 8
_RECURSIONS = 3  # when looking for inputs. A proof holds for every call, so it need not follow one into itself.
_NO_RETURN = re.compile(rb"\b_Noreturn\b|__attribute__\s*\(\(\s*(__)?noreturn(__)?\s*\)\)")


class Calls:
    def __init__(self, whole: Target) -> None:
        self._whole = whole
        self._code = whole.code
        self._scope = whole.plan.scope
        self._unit = whole.unit
        self._stack: list[str] = []
        self._effects: dict[str, Effect] = {}
        self._too_large: set[str] = set()

    def effect(self, call: Node) -> Effect:
        name = call.callee
        if name not in self._effects:
            self._effects[name] = Effect.ANY_CALL  # which also stands for a call of itself
            if function := self._definition(name):
                with suppress(Unsupported):
                    inside = self._whole.effects(function).of(function.body)
                    self._effects[name] = inside & Effect.ANY_CALL | Effect.SEQUENCES
            elif known := self._model(name):
                self._effects[name] = Effect.ANY_CALL if known.sets_errno and self._scope.uses_errno else known.effect
        return self._effects[name]

    def call(self, node: Node, expressions: Expressions) -> Term:
        code, name, (callee, *given) = self._code, node.callee, node.children
        if name == "__assert_fail" and code.is_accountable:
            code.end(End.FAULT)
            return code.terms.false
        if not name:
            pointer, *values = expressions.values(node.children)
        elif code.proving or self._unit.preprocessed.by_clang:
            values = expressions.values(given)
        else:
            values = expressions.values(given[::-1])[::-1]  # as gcc does
        call = LibraryCall(
            self._whole, name, [code.hold(value) for value in values], [each.type for each in given], node.type
        )
        if not name:
            return self._indirect(call, code.hold(pointer), callee.type)
        is_cast = callee.without(Is.PARENS).kind is not Is.FUNCTION and not name.startswith("__builtin_")
        result = None if is_cast else self._direct(call)
        if result is None:
            result = self._unknown(call, Effect.ANY_CALL if is_cast else self.effect(node))
        if not code.blind and self._never_returns(name):
            code.end(End.CLEAN)
        return result

    def inline(self, function: Function, arguments: Sequence[Term]) -> Term:
        self._stack.append(function.name)
        try:
            has_goals = function is self._scope.function and not self._code.is_accountable
            return Frame(self._whole, function, has_goals=has_goals).call(arguments)
        finally:
            self._stack.pop()

    def _direct(self, call: LibraryCall) -> Term | None:
        if function := self._definition(call.name):
            return self._inlined(function, call)
        if (stub := self._scope.stubs.get(call.name)) and not self._code.proving:
            return reply(call, stub)
        known = self._model(call.name)
        if not known or not call.fits(known.signature):
            self._effects[call.name] = Effect.ANY_CALL
            return None
        if not known.is_whole:
            self._code.go_beyond_model(f"calls {call.name}")
        result = known.apply(call)
        if known.sets_errno and self._code.proving:
            self._code.store(self._code.memory, self._whole.statics.errno, self._code.unknown(32))
        return result

    def _definition(self, name: str) -> Function | None:
        """Return a function's definition, unless the linker or the compiler could take another."""
        if name not in self._unit.functions:
            return None
        is_doubtful = name in self._code.dialect.replaceable or self._unit.definitions[name].inline_only
        return None if self._code.proving and (is_doubtful or library.find(name)) else self._unit.functions[name]

    def _model(self, name: str) -> library.FunctionModel | None:
        external = self._unit.externals.get(name)
        is_standard = external.system if external else name.startswith("__") and name not in self._unit.definitions
        return library.find(name) if is_standard and name not in self._scope.stubs else None

    def _inlined(self, function: Function, call: LibraryCall) -> Term | None:
        code, name, parameters = self._code, function.name, function.signature.parameters
        is_repeated = self._stack.count(name) > (0 if code.proving else _RECURSIONS)
        is_full = len(self._stack) > _DEEPEST or len(code.blocks) > _MAX_BLOCKS or name in self._too_large
        types = [passed_as(parameter.type) for parameter in parameters]
        matches = len(types) == len(call.types) and function.signature.result.identity == call.result.identity
        if code.blind or is_repeated or is_full or not matches or not all(map(_is_passed_as, call.types, types)):
            return None
        code.enter(entry := BasicBlock())
        size, modes = len(code.blocks), (code.blind, code.racing)
        with suppress(Unsupported):
            convert = self._whole.numbers.convert
            result = self.inline(function, list(map(convert, call.values, call.types, types)))
            if len(code.blocks) - size <= _MAX_ADDED or not code.proving:
                return result
        self._too_large.add(name)
        del code.blocks[size:]
        entry.steps, entry.edges, entry.end = [], [], None
        code.here, (code.blind, code.racing) = entry, modes
        return None

    def _unknown(self, call: LibraryCall, effect: Effect) -> Term:
        self._code.go_beyond_model(f"calls {call.name or 'a callback'}")
        if effect & Effect.WRITES:
            self._code.forget_memory()
        elif self._code.proving:
            self._code.store(self._code.memory, self._whole.statics.errno, self._code.unknown(32))
        return call.any_result()

    def _indirect(self, call: LibraryCall, pointer: Term, ctype: CType) -> Term:
        """Call through a pointer. In the search for inputs, that is one of the callbacks that a test can pass."""
        code, t = self._code, self._code.terms
        if code.proving:
            return self._unknown(call, Effect.ANY_CALL)
        identity = (ctype if ctype.kind is Kind.FUNCTION else ctype.inner).identity
        stubs: list[Stub] = [stub for stub in self._whole.plan.callbacks.stubs if stub.way is Way.CALLBACK]
        result, after = code.register(width_of(call.result)), BasicBlock()
        code.check(t.nonzero(pointer))
        for stub in (stub for stub in stubs if stub.signature.type.identity == identity):
            other = BasicBlock()
            code.jump_if(t.negation(t.test("eq", pointer, self._whole.statics.function(stub.function))), other)
            code.assign(result, reply(call, stub))
            code.jump(after)
            code.enter(other)
        code.assign(result, self._unknown(call, Effect.ANY_CALL))
        code.enter(after)
        return result

    def _never_returns(self, name: str) -> bool:
        """Say whether a function never returns.

        The parser's word for it is a guess, so the declaration is read again here.
        """
        external = self._unit.externals.get(name)
        if not external or external.returns:
            return False
        text = self._unit.preprocessed.text
        start = max(text.rfind(mark, 0, external.offset) for mark in (b";", b"}", b"{"))
        declaration = _NO_RETURN.sub(b"@", text[start + 1 : text.find(b";", external.offset)])
        while (flatter := re.sub(rb"\([^()]*\)", b"", declaration)) != declaration:
            declaration = flatter
        return b"@" in declaration and b"," not in declaration and name.encode() in declaration


def _is_passed_as(given: CType, parameter: CType) -> bool:
    """Say whether an argument arrives as the parameter expects it.

    Without a prototype nothing converts an argument, and only the promotions are undone.
    """
    if not (given.is_number and parameter.is_number):
        return given.kind is parameter.kind or (
            parameter.kind is Kind.POINTER and given.kind in (Kind.ARRAY, Kind.FUNCTION)
        )
    return (given.kind is Kind.FLOAT) == (parameter.kind is Kind.FLOAT) and given.size >= parameter.size
