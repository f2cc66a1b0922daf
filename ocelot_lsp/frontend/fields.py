"""Finds the field of a struct that lies at an offset."""

from collections.abc import Callable, Mapping

from ocelot_lsp.frontend.ctype import CType, Kind, Record


def path_to(
    offset: int, ctype: CType, records: Mapping[str, Record], is_wanted: Callable[[CType], bool]
) -> tuple[str | int, ...] | None:
    """Return the fields and indexes that lead to the outermost wanted part that starts at this byte of an object."""
    steps: list[str | int] = []
    while offset or not is_wanted(ctype):
        if ctype.kind is Kind.ARRAY and ctype.inner.size:
            index, offset = divmod(offset, ctype.inner.size)
            ctype = ctype.inner
            steps.append(index)
            continue
        fields = records[ctype.key].fields if ctype.kind is Kind.RECORD and ctype.key in records else ()
        member = next((each for each in fields if 0 <= offset - each.bit_offset // 8 < each.type.size), None)
        if not member or member.width:
            return None
        ctype, offset = member.type, offset - member.bit_offset // 8
        steps += [member.name] if member.name else []
    return tuple(steps)
