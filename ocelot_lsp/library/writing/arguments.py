"""The variables of one test, and the C for the arguments of its calls."""

import re
from collections.abc import Collection, Iterator

from ocelot_lsp.frontend.ctype import CHAR, POINTER_SIZE, CType, Kind, pointer_to
from ocelot_lsp.frontend.tokens import words_in
from ocelot_lsp.library.model.api import RESULT, Api, Operation, Parameter, Role, Size
from ocelot_lsp.library.program import Argument, Program, Purpose, Source, Value
from ocelot_lsp.library.writing import values
from ocelot_lsp.library.writing.variables import Namer
from ocelot_lsp.testcase import literals
from ocelot_lsp.testcase.statements import Assign, Call, Declare, Statement

PATHS = ('"first.tmp"', '"second.tmp"')  # as in runtime/world.c
TEXT = pointer_to(CHAR.qualified(const=True))
LONGEST_PASSED = 255  # bytes of an input that a test hands to a helper


class Arguments:
    def __init__(
        self, api: Api, program: Program, namer: Namer, named: Collection[Value], passed: Collection[Value]
    ) -> None:
        """`named` are the values that need a variable although their own call could do without.

        `passed` are the inputs that become parameters, when the statements are those of a helper.
        """
        self._api = api
        self._program = program
        self._namer = namer
        self._named = named
        self._passed = passed
        self.passing: dict[str, str] = {}  # the declaration of each parameter, and this program's argument for it
        self._types: dict[Value, CType] = {}  # of the expression that a variable's name is
        self.names: dict[Value, str] = {}
        self.sizes: dict[Value, str] = {}  # of the bytes in a buffer
        self.declarations: list[Declare] = []
        self._used: set[str] = set()

    def operation(self, step: int) -> Operation:
        return self._api.operations[self._program[step].operation]

    def parameter(self, value: Value) -> Parameter:
        parameter = self.operation(value.step).slot(value.slot)
        assert parameter
        return parameter

    def new_name(self, wishes: list[str]) -> str:
        self._used.add(name := self._namer.unique(wishes, self._used))
        return name

    def name(self, value: Value, ctype: CType) -> str:
        wishes = self._namer.wishes(self.operation(value.step), value.slot)
        made = Value(value.step, RESULT)
        if value in self._passed and len(self._passed) > 1 and self.parameter(made).role is Role.OBJECT:
            wishes = [*(f"{role}_text" for role in self._roles_of(made)), "text", *wishes]
        if value.slot == RESULT and self._program[value.step].arguments and self.parameter(value).role is Role.OBJECT:
            wishes = [*self._roles_of(value), *wishes]
        self.names[value], self._types[value] = self.new_name(wishes), ctype
        return self.names[value]

    def _roles_of(self, value: Value) -> list[str]:
        """Return what the last call that takes this object calls it, if that says more than its type does."""
        for at, step in reversed(list(enumerate(self._program))):
            if value in step.values_used and step.purpose == Purpose.BODY:
                name = self.operation(at).parameters[step.arguments.index(Argument.of(value))].name
                if name in self._namer.varieties:
                    is_named_like_it = name in words_in(self.operation(at).name)
                    return [name] if is_named_like_it and not self._namer.variety(self.operation(value.step)) else []
                if len(self.operation(at).with_role(Role.OBJECT)) > 1:
                    return [] if name.startswith("argument") else [name]
        return []

    def reference(self, value: Value, wanted: CType) -> str:
        """Return the expression that passes an earlier value as this type."""
        name, own = self.names[value], self._types[value]
        if own.kind is Kind.RECORD:
            return name if wanted.kind is Kind.RECORD else f"&{name}"
        if own.kind is not Kind.POINTER or wanted.kind is not Kind.POINTER:
            return name
        loses_const = own.inner.const and not wanted.inner.const
        is_other = own.identity != wanted.identity and wanted.inner.kind is not Kind.VOID
        return f"({wanted.qualified(const=False).declare()}){name}" if loses_const or is_other else name

    def call(self, at: int, before: list[Statement]) -> str:
        """Return the call of a step, and add to `before` what has to come first."""
        step, operation = self._program[at], self.operation(at)
        order = sorted(range(len(step.arguments)), key=lambda slot: operation.parameters[slot].role is Role.LENGTH)
        texts = {slot: self._argument(Value(at, slot), before) for slot in order}
        before += self._assignments(at, texts)
        call = operation.call([texts[slot] for slot, each in enumerate(operation.parameters) if each.is_argument])
        return re.sub(r"^\((\w+)\)->", r"\1->", re.sub(r"^\(&(\w+)\)->", r"\1.", call))

    def _assignments(self, at: int, texts: dict[int, str]) -> Iterator[Statement]:
        step, operation = self._program[at], self.operation(at)
        for slot, (parameter, argument) in enumerate(zip(operation.parameters, step.arguments, strict=True)):
            measured = argument if parameter.buffer is None else step.arguments[parameter.buffer]
            if (
                parameter.owner is not None
                and measured.source != Source.KEPT
                and step.arguments[parameter.owner].is_given
            ):
                yield Assign(self.member(at, parameter.owner, parameter.name), texts[slot])
            elif parameter.variable and parameter.role is Role.INPUT:
                yield Call(f"supply({texts[slot]}, {self.sizes[Value(at, slot)]})")
            elif (
                parameter.variable
                and any(
                    each.callback and each.callback.reply == parameter.variable and given.is_given and not given.number
                    for each, given in zip(operation.parameters, step.arguments, strict=True)
                )
            ) or (parameter.variable and self._is_passed_earlier(parameter.variable, at)):
                yield Assign(parameter.variable, texts[slot])

    def _is_passed_earlier(self, reply: str, before: int) -> bool:
        earlier = (each for step in range(before) for each in self.operation(step).parameters)
        return any(each.callback and each.callback.reply == reply for each in earlier)

    def _struct_in(self, at: int, slot: int) -> Value:
        return self._program[at].arguments[slot].value or Value(at, slot)

    def member(self, at: int, owner: int, name: str) -> str:
        struct = self._struct_in(at, owner)
        return f"{self.names[struct]}{'.' if self._types[struct].kind is Kind.RECORD else '->'}{name}"

    def _argument(self, value: Value, before: list[Statement]) -> str:
        step, parameter = self._program[value.step], self.parameter(value)
        argument = step.arguments[value.slot]
        if parameter.role is Role.FIXED:
            return parameter.expression
        if argument.source == Source.KEPT:
            self._adopt_kept_buffer(value, parameter)
        if not argument.is_given:
            self.sizes.setdefault(value, "0")
            return "NULL"
        if earlier := argument.value:
            self.sizes[value] = self.sizes.get(earlier, "")
            self.names[value], self._types[value] = self.names[earlier], self._types[earlier]
            return self.reference(earlier, parameter.type)
        match parameter.role:
            case Role.INPUT:
                return self._input(value, parameter, argument, before)
            case Role.OUTPUT:
                element = values.element_of(parameter, is_text=False)
                name = self.name(value, _pointer_like(parameter, element))
                self.declarations.append(Declare(element.declare(f"{name}[{max(argument.number, 1)}]"), "{0}"))
                self.sizes[value] = (
                    f"sizeof {name}" if argument.number and parameter.holds_bytes else str(argument.number)
                )
                return name
            case Role.LENGTH | Role.VARIABLE:
                return self._variable(value, parameter, before)
        return self._scalar(parameter, argument, is_in_loop=step.rounds > 1)

    def _scalar(self, parameter: Parameter, argument: Argument, *, is_in_loop: bool) -> str:
        if parameter.callback:
            return (parameter.callback.name, *parameter.functions)[argument.number]
        if parameter.role is Role.PATH:
            return PATHS[argument.number]
        if parameter.role is Role.ITEM and parameter.limits[1]:
            return f"item({argument.number}{' + i' if is_in_loop else ''})"
        if parameter.role is Role.ITEM:
            return "context"
        if parameter.role is Role.REAL:
            return literals.real(values.as_real(argument.number, parameter.type), parameter.type)
        return values.number(argument.number, parameter, parameter.type)

    def _input(self, value: Value, parameter: Parameter, argument: Argument, before: list[Statement]) -> str:
        if value in self._passed:
            return self._passed_input(value, parameter, argument, before)
        is_spelled_twice = self.operation(value.step).pattern.count(f"{{{value.slot}}}") > 1
        needs_name = parameter.is_list or is_spelled_twice or value in self._named
        if values.can_stand_inline(argument, parameter) and not needs_name:
            self.sizes[value] = str(argument.size)
            return literals.string(argument.data)
        name = self.name(value, parameter.type)
        declaration, filling, self.sizes[value] = values.input_variable(name, argument, parameter)
        self.declarations.append(declaration)
        before += filling
        return name

    def _passed_input(self, value: Value, parameter: Parameter, argument: Argument, before: list[Statement]) -> str:
        """Make an input a parameter of the helper that is being written. The call gets a copy if it needs one."""
        wide = values.utf16_of(argument.data)
        data, is_copied = wide[1] if wide else argument.data, bool(wide) or not parameter.element.const
        element = values.element_of(parameter, is_text=True)
        name = text = self.name(value, _pointer_like(parameter, element) if is_copied else TEXT)
        if is_copied:
            text = self.new_name(["characters" if wide else "original"])
        self.passing[f"const char *{text}"], size = literals.string(data), f"strlen({text})"
        if b"\0" in data:
            size = self.new_name(["size"])
            self.passing[f"size_t {size}"] = str(len(data))
        if is_copied:
            self.declarations.append(Declare(element.declare(f"{name}[{LONGEST_PASSED + 1}]"), '""'))
            before.append(Call(f"write_utf16{wide[0]}({name}, {text})" if wide else f"memcpy({name}, {text}, {size})"))
        self.sizes[value] = f"2 * {size}" if wide else size
        return self.reference(value, parameter.type)

    def _variable(self, value: Value, parameter: Parameter, before: list[Statement]) -> str:
        """Return a length, or the address of a new variable."""
        start = "0" if parameter.buffer is None else self.sizes[Value(value.step, parameter.buffer)]
        if parameter.role is Role.LENGTH and not parameter.is_by_address:
            is_narrowed = (
                Value(value.step, parameter.buffer or 0) in self._passed and parameter.type.size < POINTER_SIZE
            )
            cast = f"({parameter.type.qualified(const=False).declare()})" if is_narrowed else ""
            return f"{cast}({start})" if cast and " " in start else cast + start
        operation, step = self.operation(value.step), self._program[value.step]
        first = next(
            (step.arguments[at].value for at, each in enumerate(operation.parameters) if each.start_of == value.slot),
            None,
        )
        ctype = (parameter.element if parameter.type.kind is Kind.POINTER else parameter.type).qualified(const=False)
        if first and self._types[first].declare() == ctype.declare():  # the call changes that very variable
            self.names[value], self._types[value] = self.names[first], ctype
            return f"&{self.names[value]}"
        name = self.name(value, ctype)
        zero = {Kind.RECORD: "{0}", Kind.POINTER: "NULL"}.get(ctype.kind, "0")
        is_known = start.isdigit() or start.startswith("sizeof")
        self.declarations.append(
            Declare(ctype.declare(name), start if is_known and parameter.buffer is not None else zero)
        )
        if first or not is_known:
            before.append(Assign(name, self.reference(first, ctype) if first else start))
        return f"&{name}" if parameter.type.kind is Kind.POINTER else name

    def _adopt_kept_buffer(self, value: Value, parameter: Parameter) -> None:
        """A member that is left alone still points into the buffer of the last step that set it."""
        if parameter.role is not Role.OUTPUT or parameter.owner is None:
            return
        struct = self._struct_in(value.step, parameter.owner)
        for step in reversed(range(value.step)):
            for slot, each in enumerate(self.operation(step).parameters):
                is_same = (
                    each.name == parameter.name
                    and each.owner is not None
                    and self._struct_in(step, each.owner) == struct
                )
                if is_same and (earlier := Value(step, slot)) in self.names:
                    self.names[value], self._types[value] = self.names[earlier], self._types[earlier]
                    return

    def produced_size(self, value: Value) -> str:
        """Return the expression for how many bytes a call has left in a buffer, if the test can work that out."""
        parameter, operation = self.parameter(value), self.operation(value.step)
        length = operation.length_of(value.slot)
        if parameter.size is Size.REMAINDER and length is not None and parameter.owner is not None:
            left = self.member(value.step, parameter.owner, operation.parameters[length].name)
            return f"sizeof {self.names[value]} - {left}"
        if parameter.size is Size.LENGTH and length is not None:
            return self.names.get(Value(value.step, length), "0")
        if parameter.size is Size.STRING:
            return f"strlen({'' if parameter.element.key == 'char' else '(const char *)'}{self.names[value]})"
        return self.names.get(Value(value.step, RESULT), "") if parameter.size is Size.RESULT else ""


def _pointer_like(parameter: Parameter, element: CType) -> CType:
    return CType(Kind.POINTER, size=parameter.type.size, target=element)
