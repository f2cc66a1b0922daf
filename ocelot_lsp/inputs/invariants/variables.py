"""The values that invariants speak of: a function's parameters, their fields, its globals and its result."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from enum import Enum, auto

from ocelot_lsp.frontend.ctype import INT, LONG, CType, Kind
from ocelot_lsp.frontend.tree import Is
from ocelot_lsp.frontend.unit import Function, Unit
from ocelot_lsp.inputs.buffer_bounds import Sibling, find_buffer_bounds
from ocelot_lsp.inputs.usage import (
    Facts,
    Place,
    Scans,
    Usage,
    field_place,
    global_place,
    local_place,
    result_place,
)

RESULT = "result"
_MAX_FIELDS, _MAX_VARIABLES = 10, 48


class Measure(Enum):
    VALUE = auto()
    FIELD = auto()
    POINTEE = auto()
    IS_SET = auto()  # 1 unless the pointer, or with a field that field, is NULL
    LENGTH = auto()  # of a string
    SORTED = auto()  # 1 if the array is ascending


@dataclass(frozen=True)
class TracedVariable:
    root: str  # a parameter, a global, or RESULT
    measure: Measure
    type: str
    place: Place
    field: str = ""
    count: str = ""  # the parameter that holds an array's length
    is_new: bool = False  # its value when the function returns
    can_change: bool = False
    is_unsigned: bool = False

    def spelled(self, root: str, count: str = "") -> str:
        member = f"{root[1:]}.{self.field}" if root[:1] == "&" else f"{root}->{self.field}"
        return {
            Measure.VALUE: root,
            Measure.FIELD: member,
            Measure.POINTEE: root[1:] if root[:1] == "&" else f"*{root}",
            Measure.IS_SET: f"({member if self.field else root} != NULL)",
            Measure.LENGTH: f"strlen({root})",
            Measure.SORTED: f"sorted({root}, {count})",
        }[self.measure]

    @property
    def text(self) -> str:
        return self.spelled(self.root, self.count)

    @property
    def key(self) -> tuple[str, bool]:
        """The same in any parse."""
        return self.text, self.is_new


def variables_of(function: Function, unit: Unit) -> list[TracedVariable]:
    """Return the variables that invariants can speak of, the old values first.

    Nothing is read through a pointer that the function does not go through itself.
    """
    usage = Usage(Scans(unit), unit.reach([function.name]))
    parameters = [each for each in function.signature.parameters if each.name and each.name != RESULT]
    siblings = [Sibling(each.name, each.type, usage[local_place(each.offset)]) for each in parameters]
    buffer_bounds, old, new = find_buffer_bounds(siblings, fields=False), [], []
    for parameter, sibling in zip(parameters, siblings, strict=True):
        length = buffer_bounds[parameter.name].length if parameter.name in buffer_bounds else ""
        place, facts = local_place(parameter.offset), sibling.facts
        for variable in _behind(parameter.name, parameter.type.decayed(), place, facts, length, usage, unit):
            if variable.measure is Measure.VALUE or not variable.can_change or facts.read:
                old.append(variable)
            if variable.can_change and "free" not in facts.escapes:
                new.append(replace(variable, is_new=True))
    for name in dict.fromkeys(node.name for node in usage.nodes(Is.GLOBAL) if node.name in unit.variables):
        definition, ctype = unit.definitions[function.name], unit.variables[name].type
        is_visible = name.encode() in unit.preprocessed.text[: definition.start] and all(
            name != p.name for p in parameters
        )
        if _is_measurable(ctype) and not ctype.const and is_visible:
            variable = _number(name, Measure.VALUE, ctype, global_place(name))
            old.append(replace(variable, can_change=usage.own(global_place(name)).assigned))
            if old[-1].can_change:
                new.append(replace(old[-1], is_new=True))
    result, place = function.signature.result, result_place(function.name)
    is_made = result.kind is Kind.POINTER and result.inner.kind is Kind.RECORD
    results = _behind(RESULT, result, place, Facts(read=is_made), "", usage, unit)
    new += (replace(each, is_new=True) for each in results if each.measure is not Measure.FIELD or each.can_change)
    return [*old[: _MAX_VARIABLES // 2], *new[-_MAX_VARIABLES // 2 :]]


def _is_measurable(ctype: CType) -> bool:
    return ctype.is_number and ctype.size <= 8 and not ctype.volatile


def _number(root: str, measure: Measure, ctype: CType, place: Place, field: str = "") -> TracedVariable:
    return TracedVariable(root, measure, ctype.key, place, field, is_unsigned=ctype.is_integer and not ctype.signed)


def _behind(
    root: str, ctype: CType, place: Place, facts: Facts, length: str, usage: Usage, unit: Unit
) -> Iterator[TracedVariable]:
    if _is_measurable(ctype):
        yield _number(root, Measure.VALUE, ctype, place)
    if ctype.kind is not Kind.POINTER:
        return
    inner = ctype.inner
    yield _number(root, Measure.IS_SET, INT, place)
    if not (facts.read or facts.written):
        return
    if inner.key == "char" and inner.const and not length and not facts.reach:
        yield replace(_number(root, Measure.LENGTH, LONG, place.deeper()), is_unsigned=True)
    elif _is_measurable(inner) and length and not inner.is_byte:
        yield replace(_number(root, Measure.SORTED, INT, place.deeper()), count=length, can_change=facts.written)
    elif _is_measurable(inner) and not (length or facts.moved or inner.key == "char"):
        yield replace(_number(root, Measure.POINTEE, inner, place.deeper()), can_change=facts.written)
    elif inner.kind is Kind.RECORD and not length and (record := unit.records.get(inner.key)) and not record.system:
        for field in [each for each in record.fields if each.name and not record.is_union][:_MAX_FIELDS]:
            own, measure = field_place(inner.key, field.name), Measure.FIELD if field.type.is_number else Measure.IS_SET
            if _is_measurable(field.type) or field.type.kind is Kind.POINTER:
                variable = _number(root, measure, field.type if field.type.is_number else INT, own, field.name)
                yield replace(variable, can_change=usage.own(own).assigned and not inner.const)
