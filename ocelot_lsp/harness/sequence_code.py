"""The tables and the C by which a worker runs call sequences, and the calls that it reports back."""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import IntEnum
from typing import Any

from ocelot_lsp.frontend.ctype import CType, Kind
from ocelot_lsp.frontend.goals import BoundaryState, Goal
from ocelot_lsp.harness.range_code import condition_of, fitted, fitted_text, literal
from ocelot_lsp.inputs.api_model import ApiModel, Argument, ArgumentSource, Operation, OperationRole

_RECORD = "ocelot_record->"


class SequencePart(IntEnum):
    PREAMBLE = 0
    BODY = 1
    OBSERVING = 2
    RELEASING = 3


@dataclass(frozen=True)
class PlayedCall:
    """One call that a call sequence made. Objects count from 1, and 0 is NULL."""

    operation: Operation
    part: SequencePart
    values: tuple[int | float | bytes, ...]  # for each argument: an object, what was passed, or what was stored there
    made: int
    result: int | float | bytes | None
    is_done: bool


@dataclass(frozen=True)
class Dispatch:
    """The C of one case of the driver's switch."""

    name: str
    declarations: tuple[str, ...]
    arguments: str
    keeps: str  # what goes in front of the call
    afterwards: tuple[str, ...]
    settings: tuple[tuple[str, str], ...]  # these bring globals within their ranges, before a sequence's first call
    fitting: tuple[str, ...]  # and these the call's arguments, before its buffer is allocated
    conditions: tuple[str, ...]  # what the ranges ask of its objects and the globals


def sequence_key(function: str) -> str:
    """Return the driver's name for the target that plays a function's call sequences."""
    return f"{function} by calls"


def dispatch_of(operation: Operation) -> Dispatch:
    declarations, afterwards, result = [], [], operation.signature.result
    for argument in operation.arguments:
        if argument.source is ArgumentSource.NUMBER and argument.name not in operation.ranges.numbers:
            number = f"{_RECORD}numbers[{argument.index}]"
            declarations.append(f"{number} = {_fitted(number, argument.type)};")
        elif argument.source is ArgumentSource.OUTPUT:
            field = "real_outputs" if argument.type.inner.kind is Kind.FLOAT else "outputs"
            declarations.append(f"{argument.type.inner.key} ocelot_out{argument.index} = 0;")
            afterwards.append(f"{_RECORD}{field}[{argument.index}] = ocelot_out{argument.index};")
    keeps = ""
    if result.is_number:
        keeps = f"{_RECORD}{'real_result' if result.kind is Kind.FLOAT else 'result'} = "
    if result.kind is Kind.POINTER and result.inner.key == "char":
        keeps = "const char *ocelot_text = "
        afterwards.append(f"if (({_RECORD}result = !!ocelot_text)) __builtin_strncpy({_RECORD}bytes, ocelot_text, 39);")
        if not result.inner.const:
            afterwards.append("ocelot_free((void *)ocelot_text);")
    elif result.kind is Kind.POINTER:
        keeps = f"{_RECORD}made = (void *)" if operation.role is OperationRole.MAKES else f"{_RECORD}result = !!"
    passed, ranges = {argument.name: _passed(argument) for argument in operation.arguments}, operation.ranges
    return Dispatch(
        operation.name,
        tuple(declarations),
        ", ".join(passed.values()),
        keeps,
        tuple(afterwards),
        settings=tuple((name, literal(value)) for name, value in ranges.settings.items()),
        fitting=tuple(_fitting(operation)),
        conditions=tuple(condition_of(field, passed) for field in ranges.fields),
    )


def _fitting(operation: Operation) -> Iterator[str]:
    ranges = operation.ranges
    for argument in operation.arguments:
        if argument.source is ArgumentSource.TEXT and argument.name in ranges.texts:
            yield from fitted_text(f"{_RECORD}texts[{argument.index}]", ranges.texts[argument.name])
        elif argument.name in ranges.numbers:
            number = f"{_RECORD}{'reals' if argument.source is ArgumentSource.REAL else 'numbers'}[{argument.index}]"
            yield f"{number} = {fitted(number, ranges.numbers[argument.name])};"


def _fitted(number: str, ctype: CType) -> str:
    size = f"({number} < 0 ? -{number} : {number})"
    if ctype.is_truth:
        return f"!!{number}"
    if ctype.enumerators:
        return (
            f"(long[]){{{', '.join(str(value) for _, value in ctype.enumerators)}}}[{size} % {len(ctype.enumerators)}]"
        )
    return f"({ctype.key}){number if ctype.signed else size}"


def _passed(argument: Argument) -> str:
    index = argument.index
    return {
        ArgumentSource.OBJECT: f"{_RECORD}objects[{index}]",
        ArgumentSource.STORAGE: f"{_RECORD}made",
        ArgumentSource.NUMBER: f"({argument.type.key}){_RECORD}numbers[{index}]",
        ArgumentSource.REAL: f"{_RECORD}reals[{index}]",
        ArgumentSource.TEXT: f"(void *){_RECORD}texts[{index}]",
        ArgumentSource.TEXT_LENGTH: f"({argument.type.key})__builtin_strlen({_RECORD}texts[{index}])",
        ArgumentSource.OUTPUT: f"(void *)&ocelot_out{index}",
        ArgumentSource.BUFFER: f"{_RECORD}buffer",
    }[argument.source]


def state_probes(api_model: ApiModel, goals: tuple[Goal, ...], first_goal: int) -> tuple[list[str], list[str]]:
    """Return the probes before the target's call, and those after it.

    An object with room for one is too small to tell much.
    """
    before, after, own = [], [], f"(({api_model.type.declare()} *){_RECORD}objects[0])->"
    for goal, state in (
        (goal.id + first_goal, goal.detail) for goal in goals if isinstance(goal.detail, BoundaryState)
    ):
        value, old = own + state.field, f"{_RECORD}states[{state.number}]"
        if state.limit is None:
            before.append(f"{old} = {value};")
            after.append(f"ocelot_aim({goal}, (long){value} < {old}, OCELOT_LESS, 1, {value}, {old});")
        else:
            limit = own + state.limit if isinstance(state.limit, str) else str(state.limit)
            end = f"{limit} - {state.below}"
            is_roomy = f" && {limit} > 1" if state.limit else ""
            before.append(f"ocelot_aim({goal}, {value} == {end}{is_roomy}, OCELOT_EQUAL, 1, {value}, {end});")
    return before, after


def write_api_model(table: Any, api_model: ApiModel | None) -> None:
    """Write the operations into a `struct oc_layout`."""
    table.operation_count = len(api_model.calls) if api_model else 0
    if not api_model:
        return
    calls, producers, modifiers = (
        api_model.calls,
        api_model.having(OperationRole.MAKES),
        api_model.having(OperationRole.CHANGES),
    )
    table.operations = [_row(operation) | {"producer": api_model.producer_for(operation)} for operation in calls]
    table.producer_count, table.modifier_count = len(producers), len(modifiers)
    is_changing = api_model.target.role in (OperationRole.MAKES, OperationRole.CHANGES)
    table.follower_count = len(modifiers) + len(api_model.having(OperationRole.OBSERVES)) if is_changing else 0
    table.getters, table.getter_count = list(map(calls.index, api_model.getters)), len(api_model.getters)
    table.body = calls.index(api_model.target)
    table.destructor = next((at for at, each in enumerate(calls) if each.role is OperationRole.RELEASES), -1)
    table.object_size = api_model.type.size if producers and producers[0].taking(ArgumentSource.STORAGE) else 0


def _row(operation: Operation) -> dict[str, int]:
    pairs = zip(operation.arguments, operation.arguments[1:], strict=False)
    buffer, length = next((pair for pair in pairs if pair[0].source is ArgumentSource.BUFFER), (None, None))
    return {
        "object_count": len(operation.taking(ArgumentSource.OBJECT)),
        "makes": operation.role is OperationRole.MAKES,
        "consumes": operation.consumes,
        "buffer_length": length.index if length else -1,
        "element_size": buffer.type.inner.size or 1 if buffer else 0,
    }


def call_of(record: Any, api_model: ApiModel, ffi: Any) -> PlayedCall:
    operation, data = api_model.calls[record.operation], ffi.buffer(record.bytes)[:]

    def typed(whole: int, real: float, ctype: CType) -> int | float:
        if ctype.kind is Kind.FLOAT:
            return real
        return whole if ctype.signed else whole % (1 << 64)

    def value(argument: Argument) -> int | float | bytes:
        index, ctype = argument.index, argument.type
        match argument.source:
            case ArgumentSource.OBJECT:
                return int(record.serials[index])
            case ArgumentSource.NUMBER | ArgumentSource.REAL:
                return typed(record.numbers[index], record.reals[index % 2], ctype)
            case ArgumentSource.TEXT | ArgumentSource.TEXT_LENGTH:
                text: bytes = ffi.string(record.texts[index])
                return text if argument.source is ArgumentSource.TEXT else len(text)
            case ArgumentSource.OUTPUT:
                return typed(record.outputs[index], record.real_outputs[index], ctype.inner)
        return bytes(data) if argument.source is ArgumentSource.BUFFER else int(record.made_serial)

    result = operation.signature.result
    is_text = result.kind is Kind.POINTER and result.inner.key == "char" and record.result
    returned = data.partition(b"\0")[0] if is_text else typed(record.result, record.real_result, result)
    values = tuple(map(value, operation.arguments))
    return PlayedCall(
        operation,
        SequencePart(record.part),
        values,
        record.made_serial,
        returned if result.size else None,
        bool(record.is_done),
    )
