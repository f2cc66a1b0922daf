"""Finds the functions through which a test can look at an object: its library's printer, or else its getters."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

from ocelot_lsp.frontend.ctype import CType, Kind, pointer_to
from ocelot_lsp.frontend.outline import Outline
from ocelot_lsp.frontend.tokens import words_in
from ocelot_lsp.frontend.unit import Signature, Unit
from ocelot_lsp.inputs.constructors import RELEASING, Library
from ocelot_lsp.inputs.first_parts import sizes_of_wholes
from ocelot_lsp.inputs.printers import printers_among
from ocelot_lsp.inputs.producers import Inspector, Inspectors, Passed, Passing, Routine, is_plain_result

_ASKING = frozenset({"get", "size", "len", "length", "count", "type", "kind", "name", "value"})
_UNSTEADY = frozenset({"cap", "capacity", "alloc", "allocated", "hash", "version", "memory", "refcount", "refs"})
_RELEASES = re.compile(f"(^({'|'.join(RELEASING)})|free|close)$")  # the last two may be run together with a prefix
_MAX_GETTERS = 4


def inspectors_for(unit: Unit, types: Sequence[CType], library: Library, barred: Collection[str]) -> Inspectors:
    """Return an inspector for each of these pointer types that has one. No function in `barred` is used."""
    found, first_parts = {}, sizes_of_wholes(unit, unit.signatures)
    for pointer in (each for each in types if each.kind is Kind.POINTER and each.inner.kind is Kind.RECORD):
        record = pointer.inner
        is_first_part = record.key in first_parts
        if record.key in found or not (is_first_part or _is_library_object(record, unit)):
            continue
        outlines = library.outlines({record.key.rpartition(" ")[2], *pointer.typedefs, *record.typedefs})
        offered = [(each, outline) for each, outline in _on_object(record, outlines) if each.name not in barred]
        offered.sort(key=lambda pair: -library.uses(pair[0].name))
        readers = printers = printers_among([each for each, _ in offered])[:1]
        if not readers and (is_first_part or _is_opaque(record, unit)):
            readers = [each for each, outline in offered if _is_getter(each, outline)][:_MAX_GETTERS]
        if readers:
            release = next((_routine(each, pointer, unit) for each, _ in offered if _releases(each)), None)
            routines = tuple(_routine(each, pointer, unit) for each in readers)
            found[record.key] = Inspector(routines, release, routines[0] if printers else None)
    return found


def _is_library_object(record: CType, unit: Unit) -> bool:
    """Say whether a struct is more than plain data, of which the fields say all."""
    known = unit.records.get(record.key)
    if record.is_stream or (known and known.system):
        return False
    fields = known.fields if known else ()
    has_links = any(each.type.kind is Kind.POINTER and each.type.inner.kind is Kind.RECORD for each in fields)
    return has_links or _is_opaque(record, unit)


def _is_opaque(record: CType, unit: Unit) -> bool:
    known = unit.records.get(record.key)
    return not known or known.in_source


def _on_object(record: CType, outlines: Sequence[Outline]) -> Iterator[tuple[Signature, Outline]]:
    """Yield the public functions that take such an object and nothing else."""
    for outline in outlines:
        for signature in outline.signatures.values():
            types = [parameter.type for parameter in signature.parameters]
            takes_object = len(types) == 1 and types[0].kind is Kind.POINTER and types[0].inner.key == record.key
            if takes_object and not signature.is_variadic:
                yield signature, outline


def _is_text(ctype: CType) -> bool:
    return ctype.kind is Kind.POINTER and ctype.inner.key == "char"


def _is_getter(signature: Signature, outline: Outline) -> bool:
    words, result = words_in(signature.name), signature.result
    is_plain = (result.is_integer and result.size <= 8) or (_is_text(result) and result.inner.const)
    only_reads = signature.name in outline.getters or signature.parameters[0].type.inner.const
    return (
        is_plain and (only_reads or words[-1] in _ASKING) and _UNSTEADY.isdisjoint(words) and not _releases(signature)
    )


def _releases(signature: Signature) -> bool:
    return _RELEASES.search(words_in(signature.name)[-1]) is not None and is_plain_result(signature.result)


def _routine(signature: Signature, pointer: CType, unit: Unit) -> Routine:
    """Describe a function in words that the source knows, since it may be another file's."""
    result = signature.result
    if result.is_integer and result.name not in unit.names:
        result = replace(result, name=result.key, enumerators=())
    taken = pointer_to(pointer.inner.qualified(const=signature.parameters[0].type.inner.const))
    prototype = "" if unit.mentions(signature.name) else result.declare(f"{signature.name}({taken.declare()});")
    return Routine(signature.name, result, (Passing("object", taken, Passed.OBJECT),), signature.name, prototype)
