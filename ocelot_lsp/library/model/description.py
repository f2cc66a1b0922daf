"""The API model as text, in the form of the settings that correct it."""

import json
from collections.abc import Iterator

from ocelot_lsp.base.text import printable
from ocelot_lsp.frontend.ctype import Kind
from ocelot_lsp.library.model.api import ANY_NUMBER, Api, Evidence, Operation, Parameter, Role, Size


def describe(api: Api) -> str:
    """Return TOML, each line of which can be copied into ocelot.toml and changed there."""
    lines = []
    for name, kind in api.types.items():
        makers = [each.name for each in api.operations if any(name == given for _, given in each.objects_given)]
        lines.append(f"# {name} is made by {', '.join(makers) or 'nothing'}.")
        if kind.release:
            lines.append(f"# {name} is released by {kind.release} (from {kind.evidence.value}).")
    for operation in api.operations:
        if operation.declaration:
            lines += "", f"[api.{operation.name}]", *_entries(operation)
    lines += ["", *(f"# {name} gets no test: {reason}." for name, reason in api.skipped.items())]
    return "\n".join(printable(line) for line in lines).strip() + "\n"


def _entries(operation: Operation) -> Iterator[str]:
    if not operation.is_searched:
        yield "skip = true"
    if operation.is_reentrant:
        yield "reentrant = true"
    if operation.after:
        yield f'after = "{operation.after}"'
    if operation.result.role is Role.NUMBER and operation.success != ANY_NUMBER:
        yield f"success = {list(operation.success)}"
    for parameter in (*operation.parameters, operation.result):
        if parameter.variable or parameter.start_of is not None:
            continue
        if remark := _remark(operation, parameter):
            yield f"# {parameter.name} {remark}."
        for key, value in _keys(operation, parameter):
            evidence = parameter.evidence.get(key) or parameter.evidence.get("role", Evidence.TYPE)
            yield f"{parameter.name}.{key} = {json.dumps(value)}  # from {evidence.value}"


def _remark(operation: Operation, parameter: Parameter) -> str:
    if parameter.owner is not None:
        return f"is a member of {operation.parameters[parameter.owner].name}, which the caller sets"
    if parameter.callback:
        return f"is a callback, for which tests pass {parameter.callback.name}"
    if parameter.role is Role.VARIABLE:
        return f"gets a new {parameter.object_type}" if parameter.object_type else "gets a value"
    if parameter.role is Role.FIXED:
        return f"is always {parameter.expression}"
    names = [each.name for each in parameter.choices if each.name]
    if names and not parameter.is_closed and parameter is not operation.result:
        return f"may be any number, such as {', '.join(names)}"
    return ""


def _keys(operation: Operation, parameter: Parameter) -> Iterator[tuple[str, object]]:
    is_result = parameter is operation.result
    if parameter.role is Role.OUTPUT:
        yield "direction", "out"
    elif parameter.role is Role.INPUT and not parameter.is_list:
        yield "direction", "in" if parameter.size is Size.NONE else "in-out"
    elif parameter.role is Role.PATH:
        yield "path", True
    if parameter.buffer is not None:
        yield "length_of", operation.parameters[parameter.buffer].name
    if parameter.type.kind is Kind.POINTER and parameter.is_argument and not is_result:
        yield "nullable", parameter.nullable
    if "ownership" in parameter.evidence:
        yield "ownership", _ownership(parameter, is_given=is_result or parameter.role is Role.VARIABLE)
    if parameter.role is Role.NUMBER and not is_result:
        if parameter.is_closed:
            yield "values", [each.name or each.value for each in parameter.choices]
        elif "range" in parameter.evidence:
            yield "range", list(parameter.limits)


def _ownership(parameter: Parameter, *, is_given: bool) -> str:
    if is_given:
        return "borrowed" if parameter.is_borrowed else "owned"
    if parameter.releases:
        return "released"
    return "taken" if parameter.takes else "borrowed"
