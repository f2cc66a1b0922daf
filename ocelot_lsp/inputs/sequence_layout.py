"""The slots of a call sequence, which stand for `struct oc_sequence` of runtime/protocol.h."""

from collections.abc import Iterator
from dataclasses import replace

from ocelot_lsp.frontend.ctype import BYTE, CHAR, INT, LONG, CType, Kind, array_of, pointer_to, struct_of
from ocelot_lsp.inputs.api_model import ApiModel, ArgumentSource, Operation
from ocelot_lsp.inputs.scope import RESULT
from ocelot_lsp.inputs.slots import Aim, Choice, Domain, Home, Layout, Look, Region, Role, Slot, Store

PREAMBLE, SEQUEL = 1, 2  # regions
_MAX_STEPS = {PREAMBLE: 24, SEQUEL: 4}
_NULL_PICK, _LETTERS, _LARGEST = 4, 4, 1000
_DOUBLE = CType(Kind.FLOAT, "double", 8, signed=True, key="double")

_STEP, _STEP_RECORD = struct_of(
    "a step",
    [
        ("reals", array_of(_DOUBLE, 2)),
        ("numbers", array_of(INT, 4)),
        ("texts", array_of(CHAR, 16)),
        ("call", BYTE),
        ("picks", array_of(BYTE, 2)),
    ],
)
_SEQUENCE, _SEQUENCE_RECORD = struct_of(
    "a call sequence",
    [
        ("body", _STEP),
        ("preamble", pointer_to(_STEP)),
        ("preamble_count", LONG),
        ("sequel", pointer_to(_STEP)),
        ("sequel_count", LONG),
        (RESULT, LONG),
    ],
)
_AT = {field.name: field.bit_offset for record in (_STEP_RECORD, _SEQUENCE_RECORD) for field in record.fields}


def sequence_layout(api_model: ApiModel, plain: Layout) -> Layout:
    """`plain` is the target's own layout, whose constants are worth trying here too."""
    needed = len(api_model.target.taking(ArgumentSource.OBJECT))
    slots = list(_step(api_model, [api_model.target], 0, 0))
    regions = [Region("", "", _SEQUENCE, Home.FRAME, stride=_SEQUENCE.size)]
    for index, name in (PREAMBLE, "preamble"), (SEQUEL, "sequel"):
        least, most = 0, _MAX_STEPS[index]
        if index == PREAMBLE and api_model.has_objects:
            least, most = (1, most) if needed else (0, 0)
        elif index == PREAMBLE and api_model.first_call:
            least = 1
        at = Slot(name, 0, Domain.UNSIGNED, 0, 0, element=0, type=LONG, steps=(0, name), bit_offset=_AT[name])
        slots.append(replace(at, role=Role.POINTER, store=Store.POINTER, choices=(Choice(Aim.REGION, index),)))
        count = replace(at, path=f"{name}_count", low=least, high=most, role=Role.LENGTH, store=Store.INTEGER)
        slots.append(replace(count, sizes=index, weight=8, bit_offset=_AT[count.path]))
        shape = Region(name, name, _STEP, look=Look.ARRAY, stride=_STEP.size, least=least, capacity=_MAX_STEPS[index])
        regions.append(replace(shape, length=len(slots) - 1))
    regions[0] = replace(regions[0], slots=range(len(slots)))
    for index in PREAMBLE, SEQUEL:
        first = len(slots)
        slots += (s for at in range(_MAX_STEPS[index]) for s in _step(api_model, list(api_model.operations), index, at))
        regions[index] = replace(regions[index], slots=range(first, len(slots)), run=range(first, len(slots)))
    records = {_STEP.key: _STEP_RECORD, _SEQUENCE.key: _SEQUENCE_RECORD}
    # A field's range is often met by passing one of its bounds to the constructor.
    bounds = (bound for field in api_model.target.ranges.fields for bound in field.allowed.landmarks)
    small = tuple(number for number in dict.fromkeys((*plain.numbers, *bounds)) if abs(number) <= _LARGEST)
    return Layout(tuple(slots), tuple(regions), records, 4 * plain.step_limit, small, ())


def _step(api_model: ApiModel, operations: list[Operation], region: int, element: int) -> Iterator[Slot]:
    """Yield the slots of one step, for only the fields that one of the operations reads."""

    def slot(field: str, index: int, ctype: CType, low: float, high: float, role: Role = Role.VALUE) -> Slot:
        domain = Domain.SIGNED if low < 0 else Domain.UNSIGNED
        if ctype is _DOUBLE:
            domain = Domain.DOUBLE
        return Slot(
            f"{region}.{element}.{field}.{index}",
            region,
            domain,
            low,
            high,
            role,
            bounded=True,
            weight=2 if field == "texts" else 4,
            kin=1 + _AT[field] + index,
            store=Store.DOUBLE if ctype is _DOUBLE else Store.INTEGER,
            type=ctype,
            steps=(element, field, index),
            bit_offset=8 * (element * _STEP.size + index * ctype.size) + _AT[field],
            element=element,
        )

    def most(source: ArgumentSource) -> range:
        return range(max(len(operation.taking(source)) for operation in operations))

    if (region, element) == (PREAMBLE, 0) and api_model.first_call:
        first = api_model.operations.index(api_model.first_call)
        yield slot("call", 0, BYTE, first, first)
    elif region:
        yield slot("call", 0, BYTE, 0, len(api_model.operations) - 1)
    last_pick = _NULL_PICK - 1 if region else _NULL_PICK  # only the body may be given NULL
    yield from (slot("picks", index, BYTE, 0, last_pick) for index in most(ArgumentSource.OBJECT))
    yield from (slot("numbers", index, INT, -_LARGEST, _LARGEST) for index in most(ArgumentSource.NUMBER))
    for index in most(ArgumentSource.REAL):
        low, high = (-_LARGEST, _LARGEST) if region else _real_bounds(api_model.target, index)
        yield slot("reals", index, _DOUBLE, float(low), float(high))
    for text in most(ArgumentSource.TEXT):
        yield from (slot("texts", 8 * text + at, CHAR, 0, ord("~"), Role.TEXT) for at in range(_LETTERS))


def _real_bounds(target: Operation, index: int) -> tuple[float, float]:
    """Return the bounds of a real argument.

    The driver clamps a real to its range, so the search would learn nothing from values outside it.
    """
    allowed = target.ranges.numbers.get(target.taking(ArgumentSource.REAL)[index].name)
    if not allowed or allowed.members:
        return -_LARGEST, _LARGEST
    moderate = allowed.within(-_LARGEST, _LARGEST) or allowed
    return moderate.low, moderate.high
