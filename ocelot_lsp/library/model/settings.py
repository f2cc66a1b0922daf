"""The user's corrections to the model: the tables under [api] in ocelot.toml."""

from collections.abc import Container, Mapping
from dataclasses import dataclass, replace
from typing import Any

from ocelot_lsp.base.errors import UsageError, did_you_mean
from ocelot_lsp.frontend.ctype import Kind
from ocelot_lsp.library.code.headers import Constant
from ocelot_lsp.library.model.api import MAX_INPUT, RESULT, Api, Evidence, Operation, Parameter, Role, Size
from ocelot_lsp.library.model.helper_operations import can_be_nested
from ocelot_lsp.library.model.inference import with_sizes
from ocelot_lsp.project.table_fields import checked, one_of, setting, switch, text

DIRECTIONS = ("in", "out", "in-out")
_OWNERSHIPS = ("borrowed", "taken", "released", "owned")


def _is_pair(value: Any) -> bool:
    return type(value) is list and [type(each) for each in value] == [int, int] and value[0] <= value[1]


@dataclass(frozen=True)
class _ParameterKeys:
    direction: str = one_of(*DIRECTIONS)
    length_of: str | None = text()
    nullable: bool = switch(False)
    ownership: str = one_of(*_OWNERSHIPS)
    range: tuple[int, ...] = setting((), "the least and the greatest value, as in [0, 9]", _is_pair)
    values: tuple[int | str, ...] = setting(
        (),
        "a list of numbers and of names of constants",
        lambda value: type(value) is list and value != [] and all(type(each) in (int, str) for each in value),
    )
    path: bool = switch(False)


@dataclass(frozen=True)
class _FunctionKeys:
    skip: bool = switch(False)
    after: str | None = text()
    reentrant: bool = switch(False)
    success: tuple[int, ...] = setting((), "the least and the greatest result, as in [0, 0]", _is_pair)


def with_settings(
    api: Api, tables: Mapping[str, Any], constants: Mapping[str, int], known: Container[str], origin: str
) -> Api:
    """Apply the tables of the functions that these headers have.

    Another header's functions may be in the same file, so only a near miss that is not `known` is an error.
    """
    for name, table in tables.items():
        if not isinstance(table, dict):
            raise UsageError(f"{origin}: 'api.{name}' is {table!r}. Make it a table, under [api.{name}].")
        if name in api.index:
            api = _with_function(api, api.named(name), table, constants, f"{origin}, [api.{name}]")
        elif name not in known and (hint := did_you_mean(name, api.index)):
            raise UsageError(f"{origin}: the library has no function '{name}'.{hint}")
    return api


def _with_function(
    api: Api, operation: Operation, table: Mapping[str, Any], constants: Mapping[str, int], origin: str
) -> Api:
    own = checked(
        {key: value for key, value in table.items() if not isinstance(value, dict)}, _FunctionKeys, origin, "key"
    )
    slots = {each.name: at for at, each in enumerate(operation.parameters)} | {"result": RESULT}
    for name, keys in ((name, keys) for name, keys in table.items() if isinstance(keys, dict)):
        place, parameter = f"{origin}, {name}", operation.slot(slots.get(name, -1)) if name in slots else None
        if not parameter:
            raise UsageError(f"{origin}: there is no parameter '{name}'.{did_you_mean(name, slots)}")
        for key, value in checked(keys, _ParameterKeys, place, "key").items():
            changes = _changes(parameter, key, value, slots, constants)
            if changes is None:
                raise UsageError(f"{place}: '{key}' cannot be {value!r} for a {parameter.type.declare()}. Remove it.")
            parameter = parameter.changed(key, Evidence.SETTINGS, **changes)
        operation = operation.with_slot(slots[name], parameter)
    operation = with_sizes(_with_lengths(operation, origin))
    if after := own.get("after"):
        if after not in api.index or after == operation.name:
            raise UsageError(f"{origin}: 'after' names no other public function.{did_you_mean(after, api.index)}")
        operation = replace(operation, after=after)
    if own.get("reentrant") and not can_be_nested(operation):
        raise UsageError(
            f"{origin}: a callback can only call a function of an object and a number. Remove 'reentrant'."
        )
    operation = replace(operation, is_reentrant=own.get("reentrant", operation.is_reentrant))
    if own.get("success"):
        operation = replace(operation, success=own["success"], is_status=True)
    if own.get("skip"):
        operation = replace(operation, is_searched=False, only_reads=False)
        api = replace(api, skipped={**api.skipped, operation.name: "the settings skip it"})
    api = api.with_operation(operation)
    for each in operation.parameters:
        if each.releases and each.evidence.get("ownership") is Evidence.SETTINGS:
            api = api.with_release(each.object_type, operation.name, Evidence.SETTINGS)
    return api


def _changes(
    parameter: Parameter, key: str, value: Any, slots: Mapping[str, int], constants: Mapping[str, int]
) -> dict[str, Any] | None:
    """Return the fields that a setting changes, or None if it does not suit the parameter."""
    is_pointer, role = parameter.type.kind is Kind.POINTER, parameter.role
    is_buffer = is_pointer and (parameter.element.is_number or parameter.element.kind is Kind.VOID)
    is_number = role is Role.NUMBER or (role is Role.LENGTH and not is_pointer)
    number = {"role": Role.NUMBER, "buffer": None}
    if (
        key == "direction"
        and is_buffer
        and parameter.name != "result"
        and not (parameter.element.const and value != "in")
    ):
        size = Size.WHOLE if value == "in-out" else Size.NONE
        return {
            "role": Role.OUTPUT if value == "out" else Role.INPUT,
            "size": size,
            "object_type": "",
            "limits": (0, MAX_INPUT),
        }
    if key == "length_of" and value in slots and (parameter.element if is_pointer else parameter.type).is_integer:
        return {"role": Role.LENGTH, "buffer": slots[value], "choices": ()}
    if key == "nullable" and is_pointer:
        return {"nullable": value}
    if key == "path" and parameter.holds_bytes:
        return (
            {"role": Role.PATH, "limits": (0, 1)}
            if value
            else {"role": Role.INPUT, "is_string": True, "limits": (0, MAX_INPUT)}
        )
    if key == "ownership" and parameter.object_type:
        if role is Role.OBJECT and parameter.name != "result":
            return None if value == "owned" else {"takes": value == "taken", "releases": value == "released"}
        return {"is_borrowed": value == "borrowed"} if value in ("borrowed", "owned") else None
    low, high = parameter.type.limits() if is_number else (0, -1)
    if key == "range" and low <= value[0] and value[1] <= high:
        return {
            **number,
            "limits": value,
            "choices": tuple(each for each in parameter.choices if value[0] <= each.value <= value[1]),
        }
    if key == "values" and all(isinstance(each, int) or each in constants for each in value):
        choices = tuple(
            Constant("", each) if isinstance(each, int) else Constant(each, constants[each]) for each in value
        )
        values = [each.value for each in choices]
        if low <= min(values) and max(values) <= high:
            return {
                **number,
                "choices": choices,
                "is_closed": True,
                "has_flags": False,
                "limits": (min(values), max(values)),
            }
    return None


def _with_lengths(operation: Operation, origin: str) -> Operation:
    """Bring the buffers into line with the lengths, after either has changed."""
    for each in operation.parameters:
        buffer = None if each.buffer is None else operation.slot(each.buffer)
        if buffer and buffer.role not in (Role.INPUT, Role.OUTPUT):
            raise UsageError(f"{origin}: {each.name} is the length of {buffer.name}, so give that a 'direction'.")
        if buffer and each.buffer is not None:
            most = min(MAX_INPUT, (each.element if each.is_by_address else each.type).limits()[1])
            operation = operation.with_slot(each.buffer, replace(buffer, is_string=False, limits=(0, most)))
    return operation
