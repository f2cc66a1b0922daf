"""The C through which the runtime calls each operation."""

from collections.abc import Iterator

from ocelot_lsp.base.templates import Templates
from ocelot_lsp.frontend.ctype import CType, Kind
from ocelot_lsp.library.helpers import helper_texts
from ocelot_lsp.library.model.api import RESULT, Api, Duty, Operation, Parameter, Role, Size
from ocelot_lsp.library.model.inference import result_length


def driver_of(api: Api, templates: Templates) -> str:
    bodies = [list(_Thunk(operation).lines()) for operation in api.operations]
    allocates = any(callback.duty is Duty.ALLOCATE for callback in api.callbacks)
    used = "\n".join(
        [
            *(line for body in bodies for line in body),
            "item",
            "fail_allocations_after" if allocates else "",
            "calls_made",
        ]
    )
    helpers = helper_texts(used, api, templates, None)
    return templates.render("library_driver.c.j2", helpers=helpers.values(), bodies=bodies, allocates=allocates)


def _plain(ctype: CType) -> CType:
    return ctype.qualified(const=False)


def _word(value: str, ctype: CType) -> str:
    return f"ocelot_bits({value})" if ctype.kind is Kind.FLOAT else f"(unsigned long){value}"


class _Thunk:
    """Each parameter has the local `aN`, and its slot is `s[N]`."""

    def __init__(self, operation: Operation) -> None:
        self._operation = operation

    def lines(self) -> Iterator[str]:
        operation, result = self._operation, self._operation.result
        numbered = list(enumerate(operation.parameters))
        for at, each in numbered:
            yield from self._prepare(at, each)
        for at, each in numbered:
            yield from self._assign(at, each)
        call = operation.call([self._argument(at, each) for at, each in numbered if each.is_argument])
        if result.role is Role.NOTHING:
            yield f"{call};"
        elif result.type.kind is Kind.RECORD:
            yield f"{_plain(result.type).declare('*result')} = ocelot_variable(&s[{RESULT}], sizeof *result);"
            yield f"*result = {call};"
            yield f"s[{RESULT}].word = (unsigned long)result;"
        else:
            yield f"{result.type.declare('result')} = {call};"
            yield f"s[{RESULT}].word = {_word('result', result.type)};"
        for at, each in numbered:
            yield from self._read_back(at, each)
        if result.size is not Size.NONE:
            length = result_length(operation) if result.size is Size.LENGTH else None
            size = "strlen((const char *)result)" if result.is_string else "0"
            is_known = "result" if result.is_string else f"result && a{length}"
            if length is not None:
                size = f"a{length} ? *a{length} : {size}"
            yield f"if ({is_known}) shows(&s[{RESULT}], result, {size});"

    def _prepare(self, at: int, parameter: Parameter) -> Iterator[str]:
        slot, ctype, name = f"s[{at}]", _plain(parameter.type), f"a{at}"
        if parameter.role is Role.VARIABLE or parameter.is_by_address:
            target = _plain(ctype.inner if ctype.kind is Kind.POINTER else ctype)
            yield f"__typeof__({target.declare()}) *{name} = ocelot_variable(&{slot}, sizeof *{name});"
            if parameter.is_by_address:
                yield f"if ({name}) *{name} = {slot}.word;"
        elif parameter.role is Role.OBJECT and ctype.kind is Kind.RECORD:
            yield f"{ctype.declare('*' + name)} = (void *){slot}.word;"
        elif parameter.role is Role.INPUT and not parameter.holds_bytes and not parameter.is_list:
            array = _plain(ctype.inner).declare("*" + name)
            is_signed = ctype.inner.signed or not ctype.inner.is_integer
            yield f"{array} = ocelot_variable(&{slot}, ({slot}.size ?: 1) * sizeof *{name});"
            yield f"for (i = 0; i < {slot}.size; i++) {name}[i] = element(&{slot}, i, {is_signed:d});"
        elif parameter.role is not Role.FIXED:
            yield f"{ctype.declare(name)} = ({ctype.declare()})({self._value(slot, parameter)});"

    def _value(self, slot: str, parameter: Parameter) -> str:
        if parameter.callback:
            choices = "".join(
                f"{slot}.word == {at} ? (void *){name} : " for at, name in enumerate(parameter.functions, 1)
            )
            return f"{slot}.is_null ? NULL : {choices}(void *){parameter.callback.name}"
        if parameter.is_list:
            return f"ocelot_strings(&{slot})"
        if parameter.role is Role.ITEM:
            return f"{slot}.is_null ? NULL : item({slot}.word)"
        if parameter.role is Role.PATH:
            return f"{slot}.is_null ? NULL : ocelot_path({slot}.word)"
        return f"ocelot_real({slot}.word)" if parameter.role is Role.REAL else f"{slot}.word"

    def _assign(self, at: int, parameter: Parameter) -> Iterator[str]:
        if parameter.owner is not None:
            yield f"if (a{parameter.owner} && !s[{at}].is_kept) a{parameter.owner}->{parameter.name} = a{at};"
        elif parameter.start_of is not None:
            yield f"if (a{parameter.start_of}) *a{parameter.start_of} = a{at};"
        elif parameter.variable and parameter.role is Role.INPUT:
            yield f"supply(a{at}, s[{at}].size);"
        elif parameter.variable:
            yield f"{parameter.variable} = a{at};"

    def _argument(self, at: int, parameter: Parameter) -> str:
        if parameter.role is Role.FIXED:
            return parameter.expression
        if parameter.type.kind is Kind.RECORD:
            return f"*a{at}"
        return f"({parameter.type.declare()})a{at}" if parameter.role is Role.VARIABLE else f"a{at}"

    def _read_back(self, at: int, parameter: Parameter) -> Iterator[str]:
        slot, name = f"s[{at}]", f"a{at}"
        if parameter.role is Role.VARIABLE or parameter.is_by_address:
            is_struct = parameter.type.kind is Kind.RECORD or parameter.element.kind is Kind.RECORD
            word = f"(unsigned long){name}" if is_struct else _word("*" + name, parameter.element)
            yield f"if ({name}) {slot}.word = {word};"
            if parameter.size is Size.STRING:
                yield f"if ({name} && *{name}) shows(&{slot}, *{name}, strlen(*{name}));"
        elif parameter.size is not Size.NONE:
            element = "1" if parameter.holds_bytes else f"sizeof *{name}"
            owner = "" if parameter.owner is None else f" && a{parameter.owner}"
            yield f"if ({name}{owner}) shows_part(&{slot}, {name}, {self._size(at, parameter, element)}, {element});"

    def _size(self, at: int, parameter: Parameter, element: str) -> str:
        length = self._operation.length_of(at)
        match parameter.size:
            case Size.LENGTH:
                return f"a{length} ? *a{length} : 0"
            case Size.REMAINDER if length is not None:
                return f"s[{at}].size - a{parameter.owner}->{self._operation.parameters[length].name}"
            case Size.RESULT:
                return "result"
            case Size.STRING:
                is_input = parameter.role is Role.INPUT
                return f"strlen((const char *)a{at})" if is_input else f"string_size(a{at}, s[{at}].size)"
            case Size.USED:
                return f"used_size(a{at}, s[{at}].size, {element})"
        return f"s[{at}].size"
