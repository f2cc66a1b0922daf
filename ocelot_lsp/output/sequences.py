"""The statements of a sequence: calls that prepare, the target's call, calls that observe, and releases."""

import re

from ocelot_lsp.frontend.ctype import BYTE, CType, Kind, array_of, pointer_to
from ocelot_lsp.frontend.tree import Node
from ocelot_lsp.harness.sequence_code import PlayedCall, SequencePart
from ocelot_lsp.inputs.api_model import Argument, ArgumentSource, OperationRole
from ocelot_lsp.inputs.printers import is_printer
from ocelot_lsp.inputs.scope import FunctionScope
from ocelot_lsp.output.assertions import number_assertions
from ocelot_lsp.output.single_call import NOTHING_CHANGES
from ocelot_lsp.output.speller import Speller
from ocelot_lsp.suite.cases import Case, Expect, Observation, Where
from ocelot_lsp.testcase import literals, statements
from ocelot_lsp.testcase.statements import Assert, AssertKind, Assign, Declare, Statement

_LONGEST_TEXT = 39  # that `struct oc_call` keeps


class SequenceWriter:
    def __init__(self, case: Case, scope: FunctionScope, speller: Speller) -> None:
        assert scope.api_model
        self._case = case
        self._api_model = scope.api_model
        self._speller = speller
        self._used: set[str] = set()
        self._target = next((call for call in case.calls if call.part is SequencePart.BODY), case.calls[-1])
        self._objects: dict[int, str] = {0: "NULL"}
        self.declarations: list[Statement] = []
        self.setup: list[Statement] = []
        self.body: list[Statement] = []
        self.cleanup: list[Statement] = []
        for name, value in self._api_model.target.ranges.settings.items():
            self.declarations.append(Assign(name, speller.number(value, scope.unit.variables[name].type)))
        for call in case.calls:
            self._write(call)
        if not (case.title or any(isinstance(each, Assert) for each in self.body)):
            self.body.append(NOTHING_CHANGES)

    def _fresh(self, wanted: str) -> str:
        wanted = wanted.strip("_") or "value"
        wanted = (
            f"the_{wanted}"
            if wanted in self._speller.reserved or wanted in self._speller.syntax.local_names
            else wanted
        )
        name, number = wanted, 1
        while name in self._used or name in self._speller.reserved:
            number += 1
            name = f"{wanted}{number}"
        self._used.add(name)
        return name

    def _name_for(self, serial: int) -> str:
        """Name an object. An object is called as the parameter that it is passed for, the target's before any other."""
        for call in (self._target, *self._case.calls):
            for argument, value in zip(call.operation.arguments, call.values, strict=True):
                if argument.source in (ArgumentSource.OBJECT, ArgumentSource.STORAGE) and value == serial:
                    return self._fresh(argument.name)
        return self._fresh(re.sub(r"^struct |_t$", "", self._api_model.type.name).lower())

    def _write(self, call: PlayedCall) -> None:
        operation, is_checked = call.operation, call.part in (SequencePart.BODY, SequencePart.OBSERVING)
        lines = {SequencePart.PREAMBLE: self.setup, SequencePart.RELEASING: self.cleanup}.get(call.part, self.body)
        checks: list[Statement] = []
        passed = [self._argument(call, at, checks) for at in range(len(call.values))]
        text, result = f"{operation.name}({', '.join(passed)})", operation.signature.result
        if is_printer(operation.signature) and not result.inner.const and call.result:
            text = f"freed_later({text})"
        pattern = self._case.pattern if call is self._target else None
        names = dict(zip((argument.name for argument in operation.arguments), passed, strict=True))
        if operation.role is OperationRole.MAKES and result.kind is Kind.POINTER and (call.made or not call.is_done):
            name = self._objects[call.made or -1] = self._name_for(call.made or -1)
            before, after = pattern.statements(names, name, self._fresh) if pattern else ([], [])
            is_first = call.part is SequencePart.PREAMBLE and not self.setup
            declaration = Declare(pointer_to(self._api_model.type).declare(name), text)
            (self.declarations if is_first else lines).extend([*before, declaration])
            if is_checked and call.is_done and not self._is_printed_next(call):
                lines.append(Assert(AssertKind.NOT_NULL, name))
            lines += after
        elif pattern:
            name = self._fresh("result") if result.size else ""
            before, after = pattern.statements(names, name, self._fresh)
            calling = Declare(result.qualified(const=False).declare(name), text) if name else statements.Call(text)
            lines += *before, calling, *after
        elif not (is_checked and call.is_done) or self._case.title:
            lines.append(statements.Call(text))
        elif result.size:
            known = self._case.checks if call is self._target else ()
            lines += *self._asserted(text, call.result, result, known), *checks
        else:
            lines += statements.Call(text), *checks

    def _is_printed_next(self, call: PlayedCall) -> bool:
        """The assertion on an object's printed form makes it needless to say that there is an object."""
        later = self._case.calls[self._case.calls.index(call) + 1 :]
        return bool(later) and is_printer(later[0].operation.signature) and isinstance(later[0].result, bytes)

    def _argument(self, call: PlayedCall, at: int, checks: list[Statement]) -> str:
        argument, value = call.operation.arguments[at], call.values[at]
        match argument.source, value:
            case ArgumentSource.OBJECT, int(serial):
                return self._objects[serial]
            case ArgumentSource.STORAGE, int(serial):
                self.declarations.append(Declare(self._api_model.type.declare(name := self._name_for(serial)), "{0}"))
                self._objects[serial] = f"&{name}"
                return f"&{name}"
            case ArgumentSource.TEXT, bytes(text):
                cast = "" if argument.type.inner.key in ("char", "void") else f"({argument.type.declare()})"
                return cast + literals.string(text)
            case ArgumentSource.OUTPUT, _:
                self.declarations.append(Declare(argument.type.inner.declare(name := self._fresh(argument.name)), "0"))
                checks += self._asserted(name, value, argument.type.inner)
                return f"&{name}"
            case ArgumentSource.BUFFER, bytes(data):
                return self._buffer(argument, int(call.values[at + 1]), data, checks)
        assert not isinstance(value, bytes)
        return self._speller.number(value, argument.type)

    def _buffer(self, argument: Argument, count: int, data: bytes, checks: list[Statement]) -> str:
        element, name = argument.type.inner if argument.type.inner.size else BYTE, self._fresh(argument.name)
        self.declarations.append(Declare(array_of(element, max(count, 1)).declare(name), "{0}"))
        if written := data[: count * element.size].rstrip(b"\0"):
            checks.append(Assert(AssertKind.BYTES, name, literals.string(written), str(len(written))))
        return name

    def _asserted(self, actual: str, value: object, ctype: CType, known: tuple[Observation, ...] = ()) -> list[Assert]:
        if isinstance(value, bytes):
            if len(value) < _LONGEST_TEXT:
                return [Assert(AssertKind.STRING, actual, literals.string(value))]
            return [Assert(AssertKind.BYTES, actual, literals.string(value), str(len(value)))]
        if not ctype.is_number:
            return [Assert(AssertKind.NOT_NULL if value else AssertKind.NULL, actual)]
        assert isinstance(value, int | float)
        constants: tuple[Node, ...] = known[0].constants if known else ()
        check = Observation(Where(1), Expect.NUMBER, value, ctype, constants, drift=0.0)
        return number_assertions(check, actual, self._speller)
