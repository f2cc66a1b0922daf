"""The helpers and callbacks that tests of an API use. The runtime's driver gets the very same text."""

import re
from collections.abc import Iterator

from ocelot_lsp.base.templates import Templates
from ocelot_lsp.frameworks.syntax import Syntax
from ocelot_lsp.frontend.ctype import CType, Kind
from ocelot_lsp.frontend.tokens import tokenize
from ocelot_lsp.library.model import vocabulary
from ocelot_lsp.library.model.api import ITEM_COUNT, MEMORY, Api, Callback, Duty
from ocelot_lsp.library.model.callbacks import is_any_pointer, is_byte_pointer, resized_parameter
from ocelot_lsp.testcase.statements import Assert, AssertKind

# Each piece of templates/library_helpers.c.j2 with the names that it defines. A piece needs only those before it.
_PIECES = {
    "items": ("items", "context", "item"),
    "call_log": (
        "call_log",
        "log_text",
    ),
    "in_next_callback": ("in_next_callback", "nested", "make_nested_call"),
    "log_bytes": ("log_bytes",),
    "log_string": ("log_string",),
    "log_strings": ("log_strings",),
    "log_number": ("log_number",),
    "log_pointer": ("log_pointer",),
    "calls_made": ("calls_made",),
    "allocations": ("live_allocations", "may_allocate"),
    "failing_allocations": ("fail_allocations_after", "has_allocation_failed"),
    "supply": ("supply", "supplied", "supplied_size"),
    "made": ("made",),
    "append": ("append",),
    "fill_with_noise": ("fill_with_noise",),
    "write_utf16le": ("write_utf16le",),
    "write_utf16be": ("write_utf16be",),
    "copy_of": ("copy_of",),
    "copy_and_free": ("copy_and_free",),
    "temporary_folder": ("enter_temporary_folder", "leave_temporary_folder"),
    "write_file": ("write_file",),
}
# These are in templates/helpers.c.j2, which tests of single functions use too.
_SHARED_PIECES = {
    "fileno": ("fileno",),
    "stream_of": ("stream_of",),
    "contents_of": ("contents_of",),
    "start_capture": ("start_capture", "end_capture"),
}
HELPER_NAMES = frozenset(name for names in (*_PIECES.values(), *_SHARED_PIECES.values()) for name in names)


def helper_texts(code: str, api: Api, templates: Templates, syntax: Syntax | None) -> dict[str, str]:
    """Return the text of each helper that the code needs, by a name that it defines. The driver has no `syntax`."""

    def assert_not_null(pointer: str) -> str:
        return syntax.assertion_in_helper(Assert(AssertKind.NOT_NULL, pointer)) if syntax else f"(void)({pointer})"

    def assert_true(condition: str) -> str:
        return syntax.assertion_in_helper(Assert(AssertKind.TRUE, condition)) if syntax else f"(void)({condition})"

    is_cpp = syntax is not None and syntax.is_cpp
    used, texts = set(tokenize(code)), {}

    def add(key: str, template: str, **values: object) -> None:
        texts[key] = templates.render(
            template, assert_not_null=assert_not_null, assert_true=assert_true, **values
        ).strip("\n")
        used.update(re.findall(r"\w+", re.sub(r'/\*.*?\*/|"[^"\n]*"', "", texts[key])))

    nested = [api.named(each.nested) for each in api.operations if each.nested]
    for operation in reversed(nested):
        if f"call_{operation.name}" in used:
            types = [each.type.qualified(const=False).declare() for each in operation.parameters]
            arguments = [f"({ctype})nested.{part}" for ctype, part in zip(types, ("object", "number"), strict=False)]
            values = {
                "name": operation.name,
                "call": operation.call(arguments),
                "has_result": operation.result.type.is_integer,
            }
            add(f"call_{operation.name}", "library_helpers.c.j2", piece="nested_call", **values)
    for callback in reversed(api.callbacks):
        if used & {callback.name, callback.reply}:
            add(
                callback.name,
                "library_helpers.c.j2",
                piece="callback",
                **_callback_fields(callback, may_nest=bool(nested)),
            )
    release = api.types[MEMORY].release if MEMORY in api.types else "free"
    for piece, names in reversed(_PIECES.items()):
        if not used.isdisjoint(names):
            add(names[0], "library_helpers.c.j2", piece=piece, item_count=ITEM_COUNT, release=release, is_cpp=is_cpp)
    for piece, names in reversed(_SHARED_PIECES.items()):
        if not used.isdisjoint(names) and not (is_cpp and piece == "fileno"):
            add(names[0], "helpers.c.j2", kind=piece)
    return dict(reversed(texts.items()))


def _callback_fields(callback: Callback, *, may_nest: bool) -> dict[str, object]:
    ctype = callback.type
    names = [f"{name}_" if name in HELPER_NAMES else name for name in callback.parameter_names]
    typed = list(zip(names, ctype.parameters, strict=True))
    body = list(_BODIES[callback.duty](callback, typed))
    if may_nest and callback.duty is Duty.LISTEN:
        body.insert(len(body) - 1 if body[-1].startswith("return") else len(body), "make_nested_call();")
    mentioned = set(tokenize("\n".join(body)))
    declarations = [line for line in body if line.startswith(("void *", "size_t "))]
    ignored = [f"(void){name};" for name in names if name not in mentioned]
    return {
        "head": ctype.inner.declare(
            f"{callback.name}({ctype.parameter_list(each.declare(name) for name, each in typed)})"
        ),
        "reply": ctype.inner.qualified(const=False).declare(callback.reply) if callback.reply else "",
        "body": [
            *declarations,
            *([""] if declarations else []),
            *ignored,
            *(line for line in body if line not in declarations),
        ],
    }


_Typed = list[tuple[str, CType]]


def _listening(callback: Callback, typed: _Typed) -> Iterator[str]:
    yield f'log_text("{callback.name}");'
    lengths = set()
    for at, (name, ctype) in enumerate(typed):
        length, length_type = typed[at + 1] if at + 1 < len(typed) else ("", ctype)
        has_length = length_type.is_integer and ("size_t" in length_type.typedefs or vocabulary.is_length_name(length))
        is_context = vocabulary.says(name, vocabulary.CONTEXT) and is_any_pointer(ctype)
        if name in lengths:
            continue
        if (is_byte_pointer(ctype) or (is_any_pointer(ctype) and not is_context)) and (
            has_length or (length_type.is_integer and ctype.inner.key == "unsigned char")
        ):
            lengths.add(length)
            yield f"log_bytes({name}, (size_t){length});"
        elif is_byte_pointer(ctype) and ctype.inner.key == "char":
            yield f"log_string({name});"
        elif ctype.kind is Kind.POINTER and is_byte_pointer(ctype.inner) and ctype.inner.inner.const and not has_length:
            yield f"log_strings((const char *const *){name});"
        elif ctype.is_integer:
            yield f"log_number((long){name});"
        elif ctype.kind is Kind.POINTER and ctype.inner.kind is not Kind.FUNCTION:
            yield f"log_pointer({name});"
    yield r'log_text("\n");'
    if callback.type.inner.kind is not Kind.VOID:
        yield f"return {callback.reply or 0};"


def _allocating(callback: Callback, typed: _Typed) -> Iterator[str]:
    sizes = [name for name, ctype in typed if ctype.is_integer]
    at = resized_parameter(callback.type)
    if at is None:
        size = " * ".join([f"(size_t){sizes[0]}", *sizes[1:]]) if sizes[1:] else sizes[0]
        yield f"return may_allocate(1) ? malloc({size}) : NULL;"
        return
    block, size = typed[at][0], sizes[-1]
    yield f"if ({size} == 0) {{"
    yield f"    live_allocations -= {block} != NULL;"
    yield f"    free({block});"
    yield "    return NULL;"
    yield "}"
    yield f"return may_allocate({block} == NULL) ? realloc({block}, {size}) : NULL;"


def _items(typed: _Typed) -> list[str]:
    return [name for name, ctype in typed if is_any_pointer(ctype)]


def _freeing(callback: Callback, typed: _Typed) -> Iterator[str]:
    yield f"live_allocations -= {_items(typed)[-1]} != NULL;"
    yield f"free({_items(typed)[-1]});"


def _comparing(callback: Callback, typed: _Typed) -> Iterator[str]:
    numbers = [f"*(const int *){name}" for name in _items(typed)]
    if callback.duty is Duty.HASH:
        yield f"return ({callback.type.inner.declare()}){numbers[0]};"
    else:
        yield f"return {numbers[0]} {'==' if callback.duty is Duty.EQUAL else '-'} {numbers[1]};"


def _classifying(callback: Callback, typed: _Typed) -> Iterator[str]:
    yield f"return {typed[0][0]} == ';';"


def _supplying(callback: Callback, typed: _Typed) -> Iterator[str]:
    """Hand out all of the input at the first call, or as much as fits, and then nothing."""
    result = callback.type.inner
    counts = [
        name
        for name, ctype in typed
        if ctype.kind is Kind.POINTER and ctype.inner.is_integer and not ctype.inner.is_byte
    ]
    places = [
        (name, ctype.inner) for name, ctype in typed if ctype.kind is Kind.POINTER and is_byte_pointer(ctype.inner)
    ]
    buffers = [name for name, ctype in typed if is_byte_pointer(ctype) or is_any_pointer(ctype)]
    sizes = [name for name, ctype in typed if ctype.is_integer]
    if places or result.kind is Kind.POINTER:
        yield "size_t amount = supplied_size;"
        yield "supplied_size = 0;"
    else:
        buffer = next((name for name, ctype in typed if is_byte_pointer(ctype)), "") or next(
            (name for name in buffers if not vocabulary.says(name, vocabulary.CONTEXT)), buffers[-1]
        )
        room = " * ".join(f"(size_t){name}" for name in sizes[:2])
        yield f"size_t amount = supplied_size < {room} ? supplied_size : {room};"
        yield f"memcpy({buffer}, supplied, amount);"
        yield "supplied += amount;"
        yield "supplied_size -= amount;"
    for name, ctype in places[:1]:
        yield f"*{name} = ({ctype.declare()})supplied;"
    for name in counts[:1]:
        yield f"*{name} = amount;"
    if result.kind is Kind.POINTER:
        yield f"return amount ? ({result.declare()})supplied : NULL;"
    else:
        yield "return 1;" if counts else f"return ({result.declare()})amount;"


_BODIES = {
    Duty.LISTEN: _listening,
    Duty.ALLOCATE: _allocating,
    Duty.FREE: _freeing,
    Duty.COMPARE: _comparing,
    Duty.EQUAL: _comparing,
    Duty.HASH: _comparing,
    Duty.CLASSIFY: _classifying,
    Duty.SUPPLY: _supplying,
}
