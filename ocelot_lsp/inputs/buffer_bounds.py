"""Which parameter or field gives the length, or the end, of which pointer."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from ocelot_lsp.frontend.ctype import CType, Kind
from ocelot_lsp.frontend.tokens import words_in
from ocelot_lsp.inputs.usage import Facts

_CAPACITY = {"cap", "capacity", "alloc", "allocated", "max"}
_SIZE = {"len", "length", "size", "sz", "siz", "bytes", "nbytes", "avail", "remaining"} | _CAPACITY
_COUNT = {"n", "num", "count", "cnt", "nb", "nr", "nmemb", "nel", "nelem", "nelems", "nitems", "argc"}
_POSITION = {"i", "j", "at", "idx", "index", "off", "offset", "pos", "position", "start", "from", "stride"}
_STRING = {"path", "filename", "name", "msg", "message", "label", "title", "url"}
_END = ("end", "limit", "stop", "last")
_START = {"start", "begin", "base", "buf", "buffer", "data", "first", "input", "text"}
_CURSOR = {"pos", "position", "cur", "curr", "current", "cursor", "p", "ptr", "pointer", "top", "head", "tail", "last"}


@dataclass(frozen=True)
class Sibling:
    name: str
    type: CType
    facts: Facts


@dataclass(frozen=True)
class BufferBound:
    length: str = ""
    scale: str = ""  # a second factor of the length
    end_of: str = ""  # this pointer marks the end of that one
    has_end: bool = False
    inside: str = ""  # this pointer is a position in that one's buffer
    positive: bool = False  # the length is the bound of a variable-length array
    is_command_line: bool = False  # this is the `argv` of `main`


def find_buffer_bounds(siblings: Sequence[Sibling], *, fields: bool) -> dict[str, BufferBound]:
    buffer_bounds = _positions(siblings, fields=fields)
    buffers = {buffer_bound.inside for buffer_bound in buffer_bounds.values()}
    siblings = [replace(s, facts=Facts(moved=True)) if s.name in buffers else s for s in siblings]
    pointers = [sibling for sibling in siblings if _may_be_array(sibling)]
    numbers = [s for s in siblings if s.type.kind is Kind.INTEGER and not s.type.enumerators and s.type.size <= 8]
    for pointer in pointers:
        if named := [number for number in numbers if _named_after(number.name, pointer.name)]:
            buffer_bounds.setdefault(pointer.name, BufferBound(_roomiest(named).name))
    unclaimed = [
        number
        for number in numbers
        if all(number.name != buffer_bound.length for buffer_bound in buffer_bounds.values())
    ]
    for pointer in pointers:
        if pointer.name not in buffer_bounds and (
            buffer_bound := _by_use(pointer, numbers, unclaimed, siblings, fields=fields)
        ):
            buffer_bounds[pointer.name] = buffer_bound
    return buffer_bounds


def _by_use(
    pointer: Sibling, numbers: list[Sibling], unclaimed: list[Sibling], siblings: Sequence[Sibling], *, fields: bool
) -> BufferBound | None:
    facts, element = pointer.facts, pointer.type.inner
    if not (facts.moved or facts.escapes or element.is_byte or pointer.type.kind is Kind.ARRAY):
        return None
    is_context = element.kind is Kind.VOID and facts.escapes == {""} and not (facts.moved or facts.casts)
    if is_context and not fields and _follows_callback(pointer, siblings):
        return None
    if element.key == "char" and fields and words_in(pointer.name)[-1] in _STRING and not facts.moved:
        return None
    is_string = element.key == "char" and element.const
    at = siblings.index(pointer)
    lengths = [n for n in unclaimed if is_length(n.name, counts=not (fields and element.key == "char"))]
    if is_string and facts.reach and not (facts.moved or facts.escapes):  # no length is needed for a fixed place
        lengths = [n for n in lengths if {*words_in(n.name)} <= _SIZE | _COUNT]
    if not (fields or is_string):  # a size_t just after a buffer is its length, whatever it is called
        following = (n for n in unclaimed if n in siblings[at + 1 : at + 2] and "size_t" in n.type.typedefs)
        lengths += [n for n in following if n not in lengths and not _POSITION.intersection(words_in(n.name))]
    after = [sibling for sibling in siblings[at + 1 : at + 3] if sibling in lengths]
    if len(after) == 2 and element.kind is Kind.VOID and not fields:
        return BufferBound(after[0].name, after[1].name)
    if after and after[0] is siblings[at + 1]:
        return BufferBound(_roomiest(after).name if fields else after[0].name)
    bounding = [number for number in numbers if number.facts.bounds & facts.indexes]
    if len(bounding) == 1 and (bounding[0] in lengths or not is_string):
        return BufferBound(bounding[0].name)
    if lengths and not is_string and (facts.moved or not fields):
        return BufferBound(min(lengths, key=lambda length: abs(siblings.index(length) - at - 0.6)).name)
    return None


def _follows_callback(pointer: Sibling, siblings: Sequence[Sibling]) -> bool:
    before = siblings[: siblings.index(pointer)][-1:]
    return any(
        each.type.decayed().kind is Kind.POINTER and each.type.decayed().inner.kind is Kind.FUNCTION for each in before
    )


def _positions(siblings: Sequence[Sibling], *, fields: bool) -> dict[str, BufferBound]:
    """Pointers of one type that walk one buffer: its start, its end, and among fields the positions between."""
    buffer_bounds: dict[str, BufferBound] = {}
    pointers = [sibling for sibling in siblings if sibling.type.kind is Kind.POINTER]
    for at, start in enumerate(pointers):
        alike = [
            p for p in pointers[at + 1 :] if p.type.identity == start.type.identity and p.name not in buffer_bounds
        ]
        if start.name in buffer_bounds or _end_rank(start.name) < len(_END):
            continue
        ends = (pointer for pointer in alike if _end_rank(pointer.name) < len(_END))
        end = min(ends, key=lambda pointer: _end_rank(pointer.name), default=None)
        is_start = fields and bool(_START.intersection(words_in(start.name)))
        cursors = [
            p
            for p in alike
            if is_start and p is not end and p.facts.moved and _CURSOR.intersection(words_in(p.name)[-1:])
        ]
        buffer_bounds |= {cursor.name: BufferBound(inside=start.name) for cursor in cursors}
        if end and (start.facts.moved or cursors):
            buffer_bounds[start.name], buffer_bounds[end.name] = (
                BufferBound(has_end=True),
                BufferBound(end_of=start.name),
            )
    return buffer_bounds


def _end_rank(name: str) -> int:
    """Return how surely the name says "the end": 0 is surest, and len(_END) is not at all."""
    words = [*words_in(name), name[-3:]]
    return next((rank for rank, word in enumerate(_END) if word in words), len(_END))


def _may_be_array(sibling: Sibling) -> bool:
    ctype = sibling.type
    if not ctype.is_address or ctype.count or ctype.inner.kind is Kind.FUNCTION or ctype.inner.is_stream:
        return False
    is_object = ctype.kind is Kind.POINTER and ctype.inner.kind is Kind.RECORD
    return not is_object or (sibling.facts.moved and ctype.inner.size > 0)


def is_capacity(name: str) -> bool:
    """Say whether a name speaks of the room in a buffer, as `size` and `max_len` do, and not of what it holds."""
    return any(word in _CAPACITY | {"sz", "avail"} or word.endswith(("size", "siz")) for word in words_in(name))


def is_length(name: str, *, counts: bool = True) -> bool:
    known = _SIZE | _COUNT if counts else _SIZE
    return any(word in known - {"max"} or word.endswith(("len", "size", "siz")) for word in words_in(name))


def _named_after(number: str, pointer: str) -> bool:
    """Say whether a number is named after a pointer, as `buf_len`, `lenres` and `nitems` are after `buf`, `res` and
    `items`.
    """
    number, pointer = number.lower().replace("_", ""), pointer.lower().replace("_", "")
    stems = {pointer, pointer.removesuffix("s")} - {""}
    rests = {
        rest for stem in stems for rest in (number.removeprefix(stem), number.removesuffix(stem)) if rest != number
    }
    return bool(rests & (_SIZE | _COUNT)) or (pointer, number) == ("argv", "argc")


def _roomiest(lengths: Sequence[Sibling]) -> Sibling:
    """Return the sibling that says how much memory there is, which is a capacity rather than a length."""
    return next((length for length in lengths if _CAPACITY.intersection(words_in(length.name))), lengths[0])
