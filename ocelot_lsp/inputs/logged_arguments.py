"""Decides how a stub logs each of its arguments, from their types and from what the source passes for them."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

from ocelot_lsp.frontend.ctype import UNSIGNED, CType, Kind, Record
from ocelot_lsp.frontend.tokens import words_in
from ocelot_lsp.frontend.tree import Is, Node
from ocelot_lsp.frontend.unit import Signature, Unit
from ocelot_lsp.inputs.buffer_bounds import Sibling, find_buffer_bounds
from ocelot_lsp.inputs.stubs import Logged, LoggedAs, Stub, Way, make_stub
from ocelot_lsp.inputs.usage import Facts

_MAX_FIELDS = 16
_ALLOCATING = re.compile(r"\w*(malloc|calloc|realloc)|z?alloc(ate)?")
_RELEASING = re.compile(r"z?free|dealloc(ate)?")
_TAKES_MODE = re.compile(r"open(at)?(64)?")


def with_logging(stub: Stub, unit: Unit, calls: Sequence[Node]) -> Stub:
    """Return the stub with what it logs. `calls` are the places where the source calls it."""
    if not stub.state:
        return stub
    if _is_allocator(stub):
        return replace(stub, is_allocator=True)
    parameters = stub.signature.parameters
    # A test checks a call by making it again, so it has to be able to write each argument.
    if any(each.type.is_va_list or each.type.kind is Kind.OTHER for each in parameters):
        return stub
    logged = [_argument(stub, position, unit, calls) for position in range(len(parameters))]
    if _is_like_printf(stub, calls):
        logged[-1] = replace(logged[-1], form=LoggedAs.FORMATTED, size="")
    elif stub.way is Way.REDIRECTED and _TAKES_MODE.fullmatch(stub.name):
        logged.append(Logged("mode", UNSIGNED, LoggedAs.MODE))
    return replace(stub, logged=tuple(logged))


def spy_on(signature: Signature) -> Stub:
    stub = make_stub(signature, Way.REDIRECTED)
    logged = tuple(Logged(each.name, each.type.decayed(), LoggedAs.POINTER) for each in stub.signature.parameters)
    return replace(stub, is_spy=True, outputs=(), logged=logged)


def calls_of(stub: Stub, nodes: Iterable[Node]) -> list[Node]:
    """Return the calls among the nodes that lead to the stub, or that may, if it is a callback."""
    calls = (node for node in nodes if node.kind is Is.CALL)
    if stub.way is not Way.CALLBACK:
        return [call for call in calls if call.callee == stub.name]
    types = stub.signature.type.identity, stub.signature.type.identity + "*"
    return [call for call in calls if not call.callee and call.children[0].type.identity in types]


def arguments_at(calls: Sequence[Node], position: int) -> list[Node]:
    return [call.children[position + 1] for call in calls if position + 1 < len(call.children)]


def _is_allocator(stub: Stub) -> bool:
    """Say whether it gives out or takes back plain memory. How often the code asks for that is its own affair."""
    words, signature = words_in(stub.pointer or stub.name), stub.signature
    if signature.result.identity == "void*":
        return any(map(_ALLOCATING.fullmatch, words))
    takes_memory = any(each.type.identity == "void*" for each in signature.parameters)
    return takes_memory and signature.result.kind is Kind.VOID and any(map(_RELEASING.fullmatch, words))


def _is_like_printf(stub: Stub, calls: Sequence[Node]) -> bool:
    parameters = stub.signature.parameters
    if not (stub.signature.type.variadic and parameters and parameters[-1].type.identity == "char*"):
        return False
    formats = [argument.bare.value for argument in arguments_at(calls, len(parameters) - 1)]
    has_conversion = any(isinstance(text, bytes) and b"%" in text for text in formats)
    return has_conversion or not {"fmt", "format"}.isdisjoint(words_in(parameters[-1].name))


def _argument(stub: Stub, position: int, unit: Unit, calls: Sequence[Node]) -> Logged:
    parameter = stub.signature.parameters[position]
    name, ctype = parameter.name, parameter.type.decayed()
    if ctype.is_number:
        return Logged(name, ctype, LoggedAs.NUMBER)
    if ctype.kind is Kind.RECORD:
        return Logged(name, ctype, LoggedAs.STRUCT, parts=_fields(ctype, f"{name}.", unit.records))
    target, by_address = ctype.inner, Logged(name, ctype, LoggedAs.POINTER)
    if _is_output(stub, name) or target.volatile or target.is_stream or target.kind is Kind.FUNCTION:
        return by_address
    if target.is_number and target.key != "char" and parameter.type.count:
        return Logged(name, ctype, LoggedAs.BYTES, f"{parameter.type.count} * sizeof *{name}")
    if size := _size_of_buffer(stub, position):
        return Logged(name, ctype, LoggedAs.BYTES, size)
    if target.key == "char":
        return Logged(name, ctype, LoggedAs.STRING)
    if not any(map(_is_address_of_local, arguments_at(calls, position))):
        return by_address  # it is a handle, or the caller's own object
    if target.is_number:
        return Logged(name, ctype, LoggedAs.OBJECT, parts=(Logged(f"*{name}", target, LoggedAs.NUMBER),))
    fields = _fields(target, f"{name}->", unit.records) if target.kind is Kind.RECORD else ()
    return Logged(name, ctype, LoggedAs.OBJECT, parts=fields) if fields else by_address


def _is_output(stub: Stub, name: str) -> bool:
    """Say whether the stub is meant to fill the argument, whose old content then means nothing."""
    return any(each.name == name and (each.is_cleared or stub.transfer_limit) for each in stub.outputs)


def _size_of_buffer(stub: Stub, position: int) -> str:
    """Return the C for the number of bytes behind a pointer, if other parameters give that."""
    siblings = [Sibling(each.name, each.type.decayed(), Facts(escapes={""})) for each in stub.signature.parameters]
    pointer, bound = siblings[position], find_buffer_bounds(siblings, fields=False).get(siblings[position].name)
    factors = [name for name in (bound.length, bound.scale) if name] if bound else []
    following = siblings[position + 1 : position + 2]
    if any("socklen_t" in each.type.typedefs and each.type.is_integer for each in following):
        return following[0].name  # a socket address is a struct of any of several types
    is_next = factors[:1] == [each.name for each in following]
    if pointer.type.inner.kind is Kind.VOID and not (is_next or pointer.name in "".join(factors)):
        factors = []  # a context often stands beside a buffer and its length
    if not factors and pointer.type.inner.identity in ("char", "unsigned char", "void"):
        factors = [each.name for each in following if _is_size(each.type)]
    element = pointer.type.inner
    if not factors or not (element.is_number or element.kind is Kind.VOID):
        return ""
    return " * ".join([*factors, f"sizeof *{pointer.name}"] if element.size > 1 else factors)


def _is_size(ctype: CType) -> bool:
    return ctype.is_integer and "size_t" in ctype.typedefs


def _is_address_of_local(argument: Node) -> bool:
    node = argument.bare
    return node.kind is Is.UNARY and node.name == "&" and node.children[0].bare.kind in (Is.LOCAL, Is.LITERAL)


def _fields(ctype: CType, prefix: str, records: Mapping[str, Record]) -> tuple[Logged, ...]:
    """Return the first fields of a struct, with those of the structs in it. A union has no sure field."""

    def walk(key: str, path: str) -> Iterator[Logged]:
        record = records.get(key)
        for member in record.fields if record and not record.is_union else ():
            name, own = path + member.name, member.type
            if own.kind is Kind.RECORD:
                yield from walk(own.key, f"{name}." if member.name else path)
            elif not member.name or member.name.startswith("__"):
                continue
            elif own.is_number:
                yield Logged(name, own, LoggedAs.NUMBER)
            elif own.is_address and own.inner.key == "char" and (own.inner.const or own.count):
                yield Logged(name, own, LoggedAs.STRING, f"sizeof {name}" if own.count else "")
            elif own.kind is Kind.POINTER:
                yield Logged(name, own, LoggedAs.POINTER)
            elif own.count and own.inner.is_number and not own.inner.volatile:
                yield Logged(name, own, LoggedAs.BYTES, f"sizeof {name}")

    return tuple(walk(ctype.key, prefix))[:_MAX_FIELDS]


def line_number_labels(stub: Stub, unit: Unit, sites: Sequence[Node]) -> list[str]:
    """Return the labels of the arguments for which these calls pass `__LINE__`."""
    found = []
    for position, logged in enumerate(stub.logged or ()):
        passed = [argument.bare for argument in arguments_at(sites, position)]
        is_line = [each.kind is Is.CONSTANT and each.value == unit.preprocessed.line_of(each.start) for each in passed]
        is_meant = len(passed) > 1 or "line" in logged.label.lower()
        if logged.form is LoggedAs.NUMBER and passed and all(is_line) and is_meant:
            found.append(logged.label)
    return found
