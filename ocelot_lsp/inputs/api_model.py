"""A C API model as a state machine: the public functions that make, change, observe and release one type of object."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from itertools import pairwise

from ocelot_lsp.frontend.ctype import CType, Kind
from ocelot_lsp.frontend.tokens import words_in
from ocelot_lsp.frontend.tree import Is, Node
from ocelot_lsp.frontend.unit import Signature, Unit
from ocelot_lsp.inputs import libc
from ocelot_lsp.inputs.allowed import CallRanges
from ocelot_lsp.inputs.capacities import is_growing_capacity
from ocelot_lsp.inputs.printers import is_printer, printers_among

_MAKES = {"new", "create", "make", "alloc", "open", "init", "build"}
_INITIALISES = {"init", "initialise", "initialize", "setup"}
_RELEASES = {"free", "delete", "destroy", "release", "close", "dispose", "unref", "deinit", "cleanup", "fini"}
_TAKES_IN = {"add", "append", "insert", "push", "attach", "prepend", "put"}
_OBSERVES = {"get", "is", "has", "size", "len", "length", "count", "empty", "full", "peek", "capacity", "contains"}
_LENGTH = re.compile(r"(?i)n|\w*(len|length|size|count|capacity|cap|bytes)")
_MAX_OF_A_ROLE, _MAX_GETTERS = 16, 3


class OperationRole(Enum):
    MAKES = auto()
    CHANGES = auto()
    OBSERVES = auto()
    RELEASES = auto()


class ArgumentSource(Enum):
    """Where an argument comes from, in a `struct oc_call`."""

    OBJECT = auto()
    STORAGE = auto()  # for the object that the call initialises
    NUMBER = auto()
    REAL = auto()
    TEXT = auto()
    TEXT_LENGTH = auto()
    OUTPUT = auto()  # a number that the call stores
    BUFFER = auto()  # of as many elements as the next argument says


_ROOM = {
    ArgumentSource.OBJECT: 2,
    ArgumentSource.NUMBER: 4,
    ArgumentSource.REAL: 2,
    ArgumentSource.TEXT: 2,
    ArgumentSource.OUTPUT: 2,
    ArgumentSource.BUFFER: 1,
}


@dataclass(frozen=True)
class Argument:
    name: str
    type: CType
    source: ArgumentSource
    index: int  # among those of its source


@dataclass(frozen=True)
class Operation:
    signature: Signature
    role: OperationRole
    arguments: tuple[Argument, ...]
    consumes: bool = False  # its second object becomes a part of the first
    ranges: CallRanges = field(default_factory=CallRanges)

    @property
    def name(self) -> str:
        return self.signature.name

    def taking(self, source: ArgumentSource) -> list[Argument]:
        return [argument for argument in self.arguments if argument.source is source]


@dataclass(frozen=True)
class ApiModel:
    """The calls that can build and observe the object of one target. Its operations are in the order of their roles."""

    type: CType
    operations: tuple[Operation, ...]
    target: Operation
    getters: tuple[Operation, ...] = ()  # they are called after the target in every test
    is_opaque: bool = False  # only the source knows its fields

    def having(self, role: OperationRole) -> list[Operation]:
        return [operation for operation in self.operations if operation.role is role]

    def producer_for(self, operation: Operation) -> int:
        """`add_to_array` is for what `new_array` makes, if there are other producers. -1 if its name does not say."""
        words, producers = words_in(operation.name), self.having(OperationRole.MAKES)
        kinds = [word for before, word in pairwise(words) if before in ("to", "in", "into", "from")]
        return next((at for at, each in enumerate(producers) if words_in(each.name)[-1:] == kinds[-1:]), -1)

    @property
    def has_objects(self) -> bool:
        """If it has none, its state is in the file's variables."""
        return bool(self.having(OperationRole.MAKES))

    @property
    def first_call(self) -> Operation | None:
        """What has to come before the target of a model without objects."""
        found = next((each for each in self.having(OperationRole.CHANGES) if _words(each.name) & _INITIALISES), None)
        return None if self.has_objects or found == self.target else found

    @property
    def calls(self) -> tuple[Operation, ...]:
        """A static target is none of the operations."""
        return self.operations if self.target in self.operations else (*self.operations, self.target)


def api_model_of(target: str, unit: Unit) -> ApiModel | None:
    """Guess the target's API model from signatures and names alone.

    `confirmed` has the last word, once the bodies have been read.
    """
    signature = unit.signatures.get(target)
    types = (signature.result, *(parameter.type for parameter in signature.parameters)) if signature else ()
    for ctype in (each.inner for each in types if each.kind is Kind.POINTER and each.inner.kind is Kind.RECORD):
        public = (each for name, each in unit.signatures.items() if name in unit.exported)
        related = (each for each in public if _has_object_of(ctype, each))
        operations = list(filter(None, (_operation(each, ctype) for each in related)))
        allocating = [
            each for each in operations if each.role is OperationRole.MAKES and not each.taking(ArgumentSource.STORAGE)
        ]
        producers = [each for each in allocating if _words(each.name) & _MAKES] or allocating
        producers = producers or [each for each in operations if each.role is OperationRole.MAKES]
        own = _operation(unit.signatures[target], ctype)
        if producers and own and not ctype.is_stream and (own.role is not OperationRole.MAKES or own in producers):
            others = sorted(
                (each for each in operations if each.role is not OperationRole.MAKES), key=lambda each: each.role.value
            )
            return ApiModel(ctype.qualified(const=False), (*producers, *others), own)
    return None


def confirmed(api_model: ApiModel, unit: Unit, text: bytes, *, must_be_seen: bool = True) -> ApiModel | None:
    """Remove the operations that need stubs or that print, and getters of a capacity that the target grows.

    Return None if the target is among them, or if its effect `must_be_seen` and no call can observe it.
    """

    def shows_only_capacity(operation: Operation) -> bool:
        is_getter = operation.role is OperationRole.OBSERVES and operation != api_model.target
        fields = fields_of(api_model, unit, [operation.name]) if is_getter else set()
        return bool(fields) and all(is_growing_capacity(field, unit, api_model.target.name) for field in fields)

    usable = [each for each in api_model.operations if is_usable(each.name, unit) and not shows_only_capacity(each)]
    roles = {role: [each for each in usable if each.role is role][:_MAX_OF_A_ROLE] for role in OperationRole}
    roles[OperationRole.RELEASES] = (
        [api_model.target] if api_model.target.role is OperationRole.RELEASES else roles[OperationRole.RELEASES][:1]
    )
    written = fields_of(api_model, unit, [api_model.target.name], written=True)
    simple = (
        each for each in roles[OperationRole.OBSERVES] if len(each.arguments) == 1 and each.signature.result.is_number
    )
    getters = [each for each in simple if written & fields_of(api_model, unit, [each.name])][:_MAX_GETTERS]
    printers = printers_among([each.signature for each in usable if each != api_model.target])[:1]
    if printer := [each for each in usable if each.signature in printers and each.role is OperationRole.OBSERVES]:
        getters = printer if written else []
        roles[OperationRole.OBSERVES] = list(dict.fromkeys([*printer, *roles[OperationRole.OBSERVES]]))
    roles[OperationRole.MAKES].sort(key=lambda each: not _makes_object_for(each, api_model.target))
    is_seen = api_model.target.role in (OperationRole.OBSERVES, OperationRole.RELEASES)
    is_seen = is_seen or bool(roles[OperationRole.OBSERVES])
    if api_model.target.role is OperationRole.CHANGES and written and _is_setter(api_model.target, unit):
        answering = (each for each in usable if each != api_model.target and _answers(each))
        is_seen = is_seen and any(written & fields_of(api_model, unit, [each.name]) for each in answering)
    if not (roles[OperationRole.MAKES] and (is_seen or not must_be_seen) and is_usable(api_model.target.name, unit)):
        return None
    tag = re.escape(api_model.type.key.removeprefix("struct ").encode())
    return replace(
        api_model,
        operations=tuple(each for own in roles.values() for each in own),
        getters=() if api_model.target.role is OperationRole.RELEASES else tuple(getters),
        is_opaque=bool(re.search(rb"\bstruct\s+%b\s*\{" % tag, text)),
    )


def is_usable(function: str, unit: Unit) -> bool:
    """Say whether a sequence can call the function, which then needs no stub and prints nothing."""
    reach = unit.reach([function])
    has_errors = not reach or any(unit.functions[name].error for name in reach if name in unit.functions)
    return not has_errors and all(map(_is_harmless, unit.externals_of(reach)))


def members_in(api_model: ApiModel, unit: Unit, names: Sequence[str]) -> Iterator[tuple[Node, Node | None]]:
    """Yield each use of a field in all that the functions reach, and the node that changes it there, if one does."""
    return (each for each in unit.gathered(names, _members) if each[0].value == api_model.type.key)


def _members(tree: Node) -> list[tuple[Node, Node | None]]:
    changing = (node for node in tree.walk() if node.kind is Is.ASSIGN or node.name[-2:] in ("++", "--"))
    changes = {node.children[0].without(Is.PARENS): node for node in changing}
    return [(node, changes.get(node)) for node in tree.walk() if node.kind is Is.MEMBER]


def _makes_object_for(producer: Operation, target: Operation) -> bool:
    """`new_map` makes what `add_to_map` is for, and what a parameter that is called `map` is."""
    kinds = [word for before, word in pairwise(words_in(target.name)) if before in ("to", "in", "into", "from")]
    kinds += (argument.name for argument in target.taking(ArgumentSource.OBJECT)[:1])
    return words_in(producer.name)[-1:] == kinds[:1]


def _is_setter(operation: Operation, unit: Unit) -> bool:
    """Say whether it has no loop and no array, and at most returns a status."""
    nodes = list(unit.functions[operation.name].body.walk())
    results = (node.children[0].bare for node in nodes if node.kind is Is.RETURN and node.children)
    is_plain = not any(node.kind in (Is.INDEX, Is.WHILE, Is.DO, Is.FOR) for node in nodes)
    return is_plain and all(result.kind is Is.CONSTANT for result in results)


def _answers(operation: Operation) -> bool:
    """Say whether a call on an existing object gives something that a test can assert."""
    has_outputs = operation.taking(ArgumentSource.OUTPUT) or operation.taking(ArgumentSource.BUFFER)
    return operation.role is not OperationRole.MAKES and bool(operation.signature.result.size or has_outputs)


def fields_of(api_model: ApiModel, unit: Unit, names: Sequence[str], *, written: bool = False) -> set[str]:
    return {node.name for node, change in members_in(api_model, unit, names) if change or not written}


def _is_harmless(external: str) -> bool:
    return libc.is_stateless(external) or external in libc.ALLOCATORS or external in ("free", "__assert_fail", "abort")


def _words(name: str) -> set[str]:
    return set(words_in(name))


def _points_to(ctype: CType, record: CType) -> bool:
    return ctype.kind is Kind.POINTER and ctype.inner.identity == record.identity


def _has_object_of(record: CType, signature: Signature) -> bool:
    """This rules out most functions quickly."""
    key = record.key
    return any(
        each.is_address and each.inner.key == key
        for each in (signature.result, *(p.type for p in signature.parameters))
    )


def _operation(signature: Signature, record: CType) -> Operation | None:
    words, result, arguments = _words(signature.name), signature.result, arguments_of(signature, record)
    if arguments is None or signature.type.variadic:
        return None
    objects = [argument for argument in arguments if argument.source is ArgumentSource.OBJECT]
    is_plain = result.kind is Kind.VOID or (result.is_number and result.size <= 8)
    if not objects:
        return Operation(signature, OperationRole.MAKES, arguments) if _points_to(result, record) else None
    if words & _INITIALISES and is_plain and objects == [arguments[0]] and not words & _RELEASES:
        return Operation(
            signature, OperationRole.MAKES, (replace(objects[0], source=ArgumentSource.STORAGE), *arguments[1:])
        )
    if words & _RELEASES:
        return (
            Operation(signature, OperationRole.RELEASES, arguments) if len(arguments) == 1 and not result.size else None
        )
    is_text = (
        result.kind is Kind.POINTER and result.inner.key == "char" and (result.inner.const or is_printer(signature))
    )
    if all(each.type.inner.const for each in objects) or (words & _OBSERVES and len(objects) == 1 and result.size):
        return Operation(signature, OperationRole.OBSERVES, arguments) if is_plain or is_text else None
    consumes = len(objects) == 2 and not objects[1].type.inner.const
    takes_in = bool(words & _TAKES_IN) and "reference" not in words
    if (consumes and not takes_in) or not (is_plain or (takes_in and _points_to(result, record))):
        return None  # who owns what afterwards is not known
    return Operation(signature, OperationRole.CHANGES, arguments, consumes)


def arguments_of(signature: Signature, record: CType) -> tuple[Argument, ...] | None:
    arguments: list[Argument] = []
    parameters = signature.parameters
    for at, parameter in enumerate(parameters):
        ctype, following = parameter.type.decayed(), parameters[at + 1 : at + 2]
        has_length = any(each.type.kind is Kind.INTEGER and _LENGTH.fullmatch(each.name) for each in following)
        if (
            arguments
            and arguments[-1].source is ArgumentSource.TEXT
            and ctype.is_integer
            and _LENGTH.fullmatch(parameter.name)
        ):
            arguments.append(Argument(parameter.name, ctype, ArgumentSource.TEXT_LENGTH, arguments[-1].index))
            continue
        source = _source(ctype, record, has_length=has_length)
        index = sum(argument.source is source for argument in arguments)
        if not source or index == _ROOM[source] or not parameter.name:
            return None
        arguments.append(Argument(parameter.name, ctype, source, index))
    return tuple(arguments)


def _source(ctype: CType, record: CType, *, has_length: bool) -> ArgumentSource | None:
    if ctype.is_number:
        if ctype.size > 8:
            return None
        return ArgumentSource.NUMBER if ctype.is_integer else ArgumentSource.REAL
    if ctype.kind is not Kind.POINTER or _points_to(ctype, record):
        return ArgumentSource.OBJECT if ctype.kind is Kind.POINTER else None
    inner = ctype.inner
    is_bytes = inner.is_byte or inner.kind is Kind.VOID
    if inner.const:
        return ArgumentSource.TEXT if inner.key == "char" or (is_bytes and has_length) else None
    if has_length and (is_bytes or (inner.is_number and inner.size <= 8)):
        return ArgumentSource.BUFFER
    return ArgumentSource.OUTPUT if inner.is_number and inner.size <= 8 and inner.key != "char" else None
