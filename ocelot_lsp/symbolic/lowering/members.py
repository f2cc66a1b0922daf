"""Where the parts of a struct, a union or an array are, and which of them an initialiser sets."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import NamedTuple

from ocelot_lsp.base.files import decode
from ocelot_lsp.frontend.ctype import CType, Field, Kind, Record
from ocelot_lsp.frontend.tree import Is, Node
from ocelot_lsp.frontend.unit import Unit
from ocelot_lsp.symbolic.program import Unsupported

_DESIGNATOR = re.compile(rb"\.\s*(\w+)\s*=|\[[^][.]*\]\s*=")
_MAX_RUNS = 64


class InitialisedPart(NamedTuple):
    type: CType
    bit_offset: int
    width: int  # of a bit-field
    value: Node


def find_field(records: Mapping[str, Record], key: str, member: Node) -> Field | None:
    """Find a field through any anonymous members. Its offset is from the start of the record `key`."""
    is_anonymous = not member.name or "(" in member.name
    for field in records[key].fields if key in records else ():
        is_it = not field.name and field.type.key == member.type.key if is_anonymous else field.name == member.name
        if is_it:
            return field
        if not field.name and (inner := find_field(records, field.type.key, member)):
            ctype = replace(inner.type, volatile=True) if field.type.volatile else inner.type
            return Field(inner.name, ctype, field.bit_offset + inner.bit_offset, inner.width)
    return None


def has_volatile_part(records: Mapping[str, Record], ctype: CType) -> bool:
    fields = records[ctype.key].fields if ctype.kind is Kind.RECORD and ctype.key in records else ()
    parts = [ctype.inner] if ctype.kind is Kind.ARRAY else [field.type for field in fields]
    return ctype.volatile or any(has_volatile_part(records, part) for part in parts)


def steady_runs(records: Mapping[str, Record], ctype: CType) -> list[range]:
    """Return the bytes that a copy surely carries over: no padding, and nothing volatile. It may leave others out."""
    if ctype.volatile or ctype.kind is Kind.OTHER or (ctype.kind is Kind.FLOAT and ctype.size > 8):
        return []
    if ctype.kind is Kind.ARRAY:
        inner = steady_runs(records, ctype.inner)
        if inner == [range(ctype.inner.size)]:
            return [range(ctype.size)]
        parts = [(index * ctype.inner.size, inner) for index in range(min(ctype.count or 0, _MAX_RUNS))]
    elif ctype.kind is Kind.RECORD:
        fields = records[ctype.key].fields if ctype.key in records else ()
        parts = [(field.bit_offset // 8, steady_runs(records, field.type)) for field in fields if not field.width]
    else:
        return [range(ctype.size)]
    runs: list[range] = []
    for start, stop in sorted((at + run.start, at + run.stop) for at, inner in parts for run in inner):
        if runs and start <= runs[-1].stop:
            runs[-1] = range(runs[-1].start, max(stop, runs[-1].stop))
        else:
            runs.append(range(start, stop))
    return runs[:_MAX_RUNS]


def zeroed_runs(records: Mapping[str, Record], ctype: CType) -> list[range]:
    """Return the bytes that are surely zero where an initialiser names no value. A union may be left half set."""
    return [] if _holds_union(records, ctype) else steady_runs(records, ctype)


def _holds_union(records: Mapping[str, Record], ctype: CType) -> bool:
    if ctype.kind is Kind.ARRAY:
        return _holds_union(records, ctype.inner)
    record = records.get(ctype.key) if ctype.kind is Kind.RECORD else None
    return bool(record and (record.is_union or any(_holds_union(records, field.type) for field in record.fields)))


def parts_of(unit: Unit, ctype: CType, value: Node, at: int = 0, width: int = 0) -> Iterator[InitialisedPart]:
    """Yield the parts of an initialiser.

    Each is a scalar, a whole struct, or a string for an array, and no two overlap.
    """
    if value.kind is not Is.INITIALISER:
        if ctype.kind is Kind.ARRAY and value.without(Is.PARENS).kind is Is.STRING:
            yield InitialisedPart(ctype, at, 0, value.without(Is.PARENS))
        elif ctype.kind is Kind.ARRAY or (ctype.kind is Kind.RECORD and value.type.key != ctype.key):
            raise Unsupported("leaves braces out of an initialiser")
        else:
            yield InitialisedPart(ctype, at, width, value)
    elif len(value.children) == 1 and value.children[0].kind is Is.CONSTANT and _is_zero(value.children[0]):
        if ctype.kind not in (Kind.ARRAY, Kind.RECORD):
            yield InitialisedPart(ctype, at, width, value.children[0])
    elif ctype.kind is Kind.RECORD or (ctype.kind is Kind.ARRAY and not _is_braced_string(ctype, value)):
        yield from _listed(unit, ctype, value, at)
    elif len(value.children) == 1:
        yield from parts_of(unit, ctype, value.children[0], at, width)
    else:
        raise Unsupported("has an unusual initialiser")


def _is_zero(constant: Node) -> bool:
    return str(constant.value) in ("0", "0.0") and constant.type.size <= 8


def _is_braced_string(ctype: CType, value: Node) -> bool:
    return ctype.inner.is_integer and any(item.without(Is.PARENS).kind is Is.STRING for item in value.children)


def _listed(unit: Unit, ctype: CType, value: Node, at: int) -> Iterator[InitialisedPart]:
    record = unit.records.get(ctype.key) if ctype.kind is Kind.RECORD else None
    names = [field.name for field in record.fields] if record else []
    position, taken = 0, set[int]()
    for item in value.children:
        if is_designated(item):
            designator = _DESIGNATOR.match(unit.preprocessed.text, item.start)
            name, index = designator[1] if designator else None, item.children[0].value
            if name and decode(name) in names:
                position = names.index(decode(name))
            elif designator and not name and item.children[0].kind is Is.CONSTANT and isinstance(index, int):
                position = index
            else:
                raise Unsupported("has an unusual designator")
            item = item.children[-1]
        if position in taken or position >= (len(names) or ctype.count or 0) or (record and record.is_union and taken):
            raise Unsupported("has an unusual initialiser")
        taken.add(position)
        if record:
            field = record.fields[position]
            yield from parts_of(unit, field.type, item, at + field.bit_offset, field.width)
        else:
            yield from parts_of(unit, ctype.inner, item, at + 8 * position * ctype.inner.size)
        position += 1


def is_designated(item: Node) -> bool:
    return item.kind is Is.OTHER and item.type.kind is Kind.VOID and bool(item.children)
