"""Decides what the library wants from each kind of callback, and names the function that the tests pass for it."""

from collections.abc import Collection
from itertools import count

from ocelot_lsp.frontend.ctype import CType, Kind
from ocelot_lsp.frontend.tokens import words_in
from ocelot_lsp.library.model import vocabulary
from ocelot_lsp.library.model.api import Callback, Duty

_NAMES = {
    Duty.COMPARE: "compare_items",
    Duty.EQUAL: "items_are_equal",
    Duty.HASH: "hash_of_item",
    Duty.CLASSIFY: "is_semicolon",
}


def is_any_pointer(ctype: CType) -> bool:
    return ctype.kind is Kind.POINTER and ctype.inner.kind is Kind.VOID


def is_byte_pointer(ctype: CType) -> bool:
    return ctype.kind is Kind.POINTER and ctype.inner.is_byte


def _allocates(function: CType, name: str) -> bool:
    sizes = [each for each in function.parameters if each.is_integer]
    is_plain = all(each.is_integer or is_any_pointer(each) for each in function.parameters)
    is_named = "alloc" in name.lower() or any("size_t" in each.typedefs for each in sizes)
    return is_any_pointer(function.inner) and 0 < len(sizes) <= 2 and is_plain and is_named


def _supplies(function: CType, name: str) -> bool:
    pointers = [each.inner for each in function.parameters if each.kind is Kind.POINTER]
    if is_byte_pointer(function.inner):
        return any(each.is_integer and not each.is_byte for each in pointers)
    if function.inner.is_integer and any(is_byte_pointer(each) and not each.inner.const for each in pointers):
        return any(each.kind is Kind.POINTER and not each.const for each in pointers) and len(function.parameters) <= 2
    has_buffer = any((each.is_byte or each.kind is Kind.VOID) and not each.const for each in pointers)
    has_size = any(each.is_integer for each in function.parameters)
    return function.inner.is_integer and has_buffer and has_size and "read" in name.lower()


def _duty_of(function: CType, name: str, *, has_allocator: bool) -> Duty:
    parameters, result = function.parameters, function.inner
    items = [each for each in parameters if is_any_pointer(each)]
    if _allocates(function, name):
        return Duty.ALLOCATE
    if (
        has_allocator
        and result.kind is Kind.VOID
        and items
        and any(word in name.lower() for word in ("free", "dealloc"))
    ):
        return Duty.FREE
    if result.is_integer and len(items) == 2 and vocabulary.says(name, ("equal", "equals", "eq")):
        return Duty.EQUAL
    if result.is_integer and len(items) >= 2 and any(word in name.lower() for word in ("cmp", "compar")):
        return Duty.COMPARE
    if result.is_integer and items and "hash" in name.lower():
        return Duty.HASH
    if result.is_integer and len(parameters) == 1 and parameters[0].is_byte:
        return Duty.CLASSIFY
    return Duty.SUPPLY if _supplies(function, name) else Duty.LISTEN


class Callbacks:
    """Gives one function to all the parameters that have the same type and the same purpose."""

    def __init__(self, prefix: str, pointers: Collection[tuple[str, CType]], taken: Collection[str]) -> None:
        """`pointers` are all the API's pointers to functions, with their names. `taken` are the library's own names."""
        self._prefix = prefix
        self._has_allocator = any(_allocates(ctype.inner, f"{ctype.name} {name}") for name, ctype in pointers)
        self._taken = set(taken)
        self._known: dict[tuple[str, str], Callback] = {}

    def for_parameter(self, function: str, name: str, pointer: CType) -> Callback:
        ctype = pointer.inner
        title = pointer.name or ctype.name or name or function
        duty = _duty_of(ctype, f"{title} {name or function}", has_allocator=self._has_allocator)
        wanted = _NAMES.get(duty) or self._name_for(duty, title, ctype)
        key = wanted, ctype.identity + str([each.declare() for each in ctype.parameters])
        if key not in self._known:
            names = (wanted if number == 1 else f"{wanted}_{number}" for number in count(1))
            self._taken.add(unique := next(each for each in names if each not in self._taken))
            self._known[key] = Callback(unique, ctype, duty, _parameter_names(ctype))
        return self._known[key]

    def _name_for(self, duty: Duty, title: str, ctype: CType) -> str:
        if duty is Duty.FREE:
            return "counted_free"
        if duty is Duty.ALLOCATE:
            return "counted_realloc" if resized_parameter(ctype) is not None else "counted_alloc"
        words = [word for word in words_in(title) if word not in vocabulary.CALLBACK_NOISE]
        if len(words) > 1 and words[0] == self._prefix:
            del words[0]
        digits = title[len(title.rstrip("0123456789")) :]
        return ("supply_" if duty is Duty.SUPPLY else "on_") + ("_".join(words) or "call") + digits


def resized_parameter(allocator: CType) -> int | None:
    """Return the position of the block that an allocator resizes. One pointer before two sizes is only a context."""
    pointers = [at for at, each in enumerate(allocator.parameters) if is_any_pointer(each)]
    sizes = [each for each in allocator.parameters if each.is_integer]
    names = allocator.parameter_names
    if len(pointers) == 1 and (len(sizes) == 2 or (names and vocabulary.says(names[pointers[0]], vocabulary.CONTEXT))):
        return None
    return pointers[-1] if pointers else None


def _parameter_names(function: CType) -> tuple[str, ...]:
    given = function.parameter_names or ("",) * len(function.parameters)
    names = [name or _name_by_type(ctype) for name, ctype in zip(given, function.parameters, strict=True)]
    return tuple(f"{name}{at + 1}" if names.count(name) > 1 else name for at, name in enumerate(names))


def _name_by_type(ctype: CType) -> str:
    if "size_t" in ctype.typedefs:
        return "size"
    if ctype.kind is Kind.POINTER:
        return "text" if ctype.inner.is_byte else "pointer"
    return "value"
