"""Finds the producers of a source's states and opaque types among the project's functions, by names and signatures.

A wrong guess can cost coverage but not soundness, since every input is run under the sanitizers.
"""

import re
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import islice, pairwise

from ocelot_lsp.frontend.ctype import CType, Kind, pointer_to
from ocelot_lsp.frontend.macros import Macros
from ocelot_lsp.frontend.outline import Outline
from ocelot_lsp.frontend.tokens import closing, join, split_arguments, unwrapped, words_in
from ocelot_lsp.frontend.unit import Parameter, Signature, Unit
from ocelot_lsp.inputs.producers import Passed, Passing, Producer, Routine, is_plain_result

MAKING = ("new", "create", "make", "alloc", "open", "init", "build", "setup")
_INITIALISING = ("init", "setup")
RELEASING = ("free", "delete", "destroy", "release", "close", "dispose", "unref", "deinit", "cleanup", "fini", "end")
_FEEDING = ("push", "add", "append", "insert", "put")
_ADDING = ("create", "new", "load")
_SETTING = ("set",)
_CONSUMING = ("parse", "feed", "write", "update", "process")
_LENGTH = re.compile(r"(?i)n|l|\w*(len|length|size)")
_OUTSIDE = re.compile(r"(?i)\w*(path|file|dir|url|host|device)\w*|fd")  # a made-up one would reach into the world
_POSITION = re.compile(r"(?i)\w*(idx|index|pos|offset)\w*")  # a made-up one is out of bounds
_STATE_POINTERS, _ENTANGLED_POINTERS = 4, 8
_DEEPEST = 3  # pointers from a parameter
_MAX_PRODUCERS, _MAX_FEEDING, _MAX_ADDING, _MAX_GETTERS, _MAX_VALUES = 2, 7, 3, 3, 3
_MAX_SETTERS, _MAX_PARTS = 6, 4

Producers = Mapping[str, tuple[Producer, ...]]  # by the key of their struct


@dataclass(frozen=True)
class Library:
    """What the project offers."""

    outlines: Callable[[Collection[str]], Sequence[Outline]]  # of the files that name a type; the source's comes first
    uses: Callable[[str], int]  # how often a name stands in the project


def is_set_up_by(producer: Producer, signature: Signature) -> bool:
    """Say whether the function does what the producer's own call does, and so must get a blank object."""
    return bool(producer.is_stored and producer.release) and _initialises(signature, producer.type.key)


def producers_for(unit: Unit, functions: Sequence[str], library: Library, barred: Collection[str]) -> Producers:
    """No function in `barred` is used."""
    finder = _Finder(unit, functions, library, barred)
    return {key: producers for key in finder.types if (producers := finder.producers(key))}


class _Finder:
    def __init__(self, unit: Unit, functions: Sequence[str], library: Library, barred: Collection[str]) -> None:
        self._unit = unit
        self._library = library
        self._barred = barred
        self._macros = Macros(unit.preprocessed.macros)
        self._found: dict[str, tuple[Producer, ...]] = {}
        self._offered = cache(self._signatures_with)
        self._names: dict[str, set[str]] = {}
        self.types: dict[str, CType] = {}
        signatures = (unit.functions[name].signature for name in functions)
        pending = [(ctype, 0) for each in signatures for ctype in (each.result, *(p.type for p in each.parameters))]
        seen = set()
        for ctype, depth in pending:
            if ctype.kind is Kind.POINTER and ctype.inner.kind is Kind.RECORD and self._is_state(ctype.inner):
                self.types.setdefault(key := ctype.inner.key, ctype.inner.qualified(const=False))
                self._names.setdefault(key, {key.rpartition(" ")[2]}).update(ctype.typedefs, ctype.inner.typedefs)
            if ctype.is_address and depth < _DEEPEST:
                pending.append((ctype.inner, depth + 1))
            elif ctype.key in unit.records and ctype.key not in seen:
                seen.add(ctype.key)
                pending += ((field.type, depth) for field in unit.records[ctype.key].fields)

    def _pointers(self, ctype: CType) -> int:
        """Count the pointers in a struct, and in the structs inside it."""
        record = self._unit.records.get(ctype.key) if ctype.kind is Kind.RECORD else None
        fields = record.fields if record and not (record.is_union or record.system) else ()
        return sum(field.type.kind is Kind.POINTER or self._pointers(field.type) for field in fields)

    def _is_state(self, ctype: CType) -> bool:
        record = self._unit.records.get(ctype.key)
        is_own = ctype.nameable and not ctype.is_stream and not (record and (record.system or record.is_union))
        return is_own and (not ctype.size or self._pointers(ctype) >= _STATE_POINTERS)

    def producers(self, key: str) -> tuple[Producer, ...]:
        if key not in self._found:
            self._found[key] = ()  # an owner that leads back to this type is no use
            own = tuple(self._constructed(key))[:_MAX_PRODUCERS]
            is_doubtful = all(each.is_stored and not each.release for each in own)  # it may set up only some fields
            self._found[key] = (tuple(self._parts(key))[:1] if is_doubtful else ()) or own
        return self._found[key]

    def _signatures_with(self, key: str) -> list[tuple[Routine, Outline, Producer | None]]:
        """Return each function or macro that a test could call on such an object, its file, and the owner that it
        needs.
        """
        found = []
        for outline in self._library.outlines(self._names[key]):
            for signature in outline.signatures.values():
                types = (signature.result, *(parameter.type for parameter in signature.parameters))
                if signature.name not in self._barred and any(_points_to(ctype, key) for ctype in types):
                    options = (self._routine(each, signature.name, key) for each in (signature, *self._via(signature)))
                    found += [(routine, outline, owner) for routine, owner in filter(None, options)][-1:]
        return sorted(found, key=lambda each: -self._library.uses(each[0].name))

    def _via(self, signature: Signature) -> Iterator[Signature]:
        """Macros that supply some of a constructor's arguments, as one that passes the library's version does."""
        macros = self._macros
        for name in sorted(self._unit.preprocessed.own_macros) if _has_verb(signature.name, MAKING) else ():
            if signature.name in self._unit.preprocessed.macros[name] and macros.takes_arguments(name):
                body, formals = unwrapped(macros.body(name)), macros.parameters(name)
                if list(body[:2]) == [signature.name, "("] and closing(body, 1) == len(body) - 1:
                    given = [list(unwrapped(each)) for each in split_arguments(body[2:-1])]
                    if len(given) == len(signature.parameters) and all([formal] in given for formal in formals):
                        own = (replace(signature.parameters[given.index([each])], name=each) for each in formals)
                        yield Signature(name, signature.type, tuple(own))

    def _routine(self, signature: Signature, symbol: str, key: str) -> tuple[Routine, Producer | None] | None:
        arguments: list[Passing] = []
        owner = None
        for number, parameter in enumerate(signature.parameters, 1):
            ctype, name = parameter.type.decayed(), parameter.name or f"argument{number}"
            if _points_to(ctype, key):
                what = Passed.OBJECT
            elif _is_text(ctype, signature.parameters[number : number + 1]):
                what = Passed.TEXT
            elif _is_for_callback(ctype) and any(each.what is Passed.TEXT_LENGTH for each in arguments):
                what = Passed.NULL
            elif ctype.is_number and ctype.size <= 8:
                is_length = arguments and arguments[-1].what is Passed.TEXT and _LENGTH.fullmatch(name)
                what = Passed.TEXT_LENGTH if is_length else Passed.NUMBER
            elif ctype.kind is Kind.POINTER and ctype.inner.key in self.types and not owner:
                what = Passed.OWNER
                if not _has_verb(signature.name, MAKING) or not (
                    owner := next(iter(self.producers(ctype.inner.key)), None)
                ):
                    return None
            else:
                return None
            arguments.append(Passing(name, self._local(ctype), what))
        kinds = [each.what for each in arguments]
        is_modest = (
            kinds.count(Passed.OBJECT) <= (2 if _takes_part(signature, key) else 1)
            and kinds.count(Passed.NUMBER) <= _MAX_VALUES
        )
        if signature.type.variadic or not is_modest or any(_OUTSIDE.fullmatch(each.name) for each in arguments):
            return None
        result = signature.result
        if not (is_plain_result(result) or result.kind is Kind.POINTER):
            return None
        routine = Routine(signature.name, self._local(result), tuple(arguments), symbol)
        if symbol != signature.name:
            call = [signature.name, "(", *" , ".join(f"ocelot_{at}" for at in range(len(arguments))).split(), ")"]
            return replace(routine, expansion=join(self._macros.expand(call))), owner
        if symbol in self._macros or not self._unit.mentions(symbol):
            listed = ", ".join(each.type.declare(each.name) for each in arguments) or "void"
            routine = replace(routine, prototype=routine.result.declare(f"{symbol}({listed});"))
        return None if symbol in self._macros else (routine, owner)

    def _local(self, ctype: CType) -> CType:
        """Another file's type, in words that the source knows."""
        if ctype.kind is not Kind.POINTER:
            is_known = ctype.name in self._unit.names or ctype.name == "size_t"
            return ctype if is_known else replace(ctype, name=ctype.key, enumerators=())
        inner = ctype.inner
        if inner.key in self.types:
            return pointer_to(self.types[inner.key].qualified(const=inner.const))
        return pointer_to(replace(inner, name=inner.key)) if inner.key in ("char", "void") else ctype

    def _constructed(self, key: str) -> Iterator[Producer]:
        ctype, offered = self.types[key], self._offered(key)
        own = next(iter(self._library.outlines(())))
        allocating, initialising = [], []
        for routine, outline, owner in offered:
            takes_object = any(each.what is Passed.OBJECT for each in routine.arguments)
            if _has_verb(routine.name, MAKING) and _points_to(routine.result, key) and not takes_object:
                allocating.append((routine, outline, owner))
            elif _has_verb(routine.name, _INITIALISING) and not _has_verb(routine.name, RELEASING):
                is_fit = takes_object and ctype.size and is_plain_result(routine.result)
                initialising += [(routine, outline, owner)] if is_fit else []
        candidates = allocating or initialising
        if not allocating and any(_initialises(signature, key) for signature in own.signatures.values()):
            candidates = [each for each in candidates if each[1] is own]  # another file's would be of another kind
        families = set()
        constructors = [routine for routine, _, owner in allocating if not owner]
        for routine, outline, owner in sorted(candidates, key=lambda each: len(each[0].arguments)):
            release = self._release(key, routine)
            family = release.name if release and not allocating else routine.name
            if family not in families and (release or owner or not allocating):
                families.add(family)
                is_only_way = not owner and self._pointers(ctype) >= _ENTANGLED_POINTERS
                yield Producer(
                    ctype,
                    routine,
                    owner,
                    modifiers=self._modifiers(key, routine, constructors),
                    getters=self._getters(key),
                    release=release,
                    is_only_way=is_only_way,
                    initialised=outline.assigned_by(routine.symbol),
                    maintained=frozenset(member for part in outline.parts.values() for member in part.assigned),
                    callback_setters=self._callback_setters(key, own),
                )

    def _callback_setters(self, key: str, outline: Outline) -> dict[str, str]:
        """Return the file's functions that only store a function pointer in a field."""
        setters = {}
        for name, signature in outline.signatures.items():
            types = [each.type.decayed() for each in signature.parameters]
            takes_function = len(types) == 2 and types[1].is_address and types[1].inner.kind is Kind.FUNCTION
            if takes_function and _points_to(types[0], key) and len(assigned := outline.assigned_by(name)) == 1:
                setters[min(assigned)] = name
        return setters

    def _parts(self, key: str) -> Iterator[Producer]:
        """Yield the object that a constructor leaves in a field of another, if its file knows the type."""
        for other in (other for other in self.types if other != key and other in self._unit.records):
            for field in (field for field in self._unit.records[other].fields if _points_to(field.type, key)):
                knowing = {routine.name for routine, outline, _ in self._offered(other) if key in outline.records}
                for owner in self.producers(other):
                    if owner.constructor and owner.constructor.name in knowing and not owner.owner:
                        yield Producer(self.types[key], None, owner, field.name)

    def _on_object(self, key: str) -> list[tuple[Routine, Outline]]:
        return [
            (routine, outline)
            for routine, outline, owner in self._offered(key)
            if not owner and routine.arguments and routine.arguments[0].what is Passed.OBJECT
        ]

    def _release(self, key: str, constructor: Routine) -> Routine | None:
        """Return the function that releases what a constructor makes.

        Where there are several constructors, the names say which goes with which.
        """
        single = (routine for routine, _ in self._on_object(key) if len(routine.arguments) == 1)
        releasing = [each for each in single if _has_verb(each.name, RELEASING, whole=True)]
        stem = re.split("(?i)" + "|".join(MAKING), constructor.name)[0]
        kin = (each for each in releasing if each.name.startswith(stem) and len(words_in(each.name[len(stem) :])) == 1)
        return next(kin, None) or next((each for each in releasing if each.name[:3] == constructor.name[:3]), None)

    def _modifiers(self, key: str, constructor: Routine, constructors: Sequence[Routine]) -> tuple[Routine, ...]:
        """Return the calls that can follow a constructor. `constructors` are all those that allocate such an object."""

        def having(verbs: Sequence[str]) -> list[Routine]:
            return [
                routine
                for routine, _ in self._on_object(key)
                if _has_verb(routine.name, verbs)
                and (is_plain_result(routine.result) or routine.result.inner.key in ("char", "void", key))
                and not any(_POSITION.fullmatch(each.name) for each in routine.arguments)
                and not _is_for_another_kind(routine, constructor, constructors)
            ]

        joining = [each for each in having(_FEEDING) if [arg.what for arg in each.arguments].count(Passed.OBJECT) > 1]
        feeding = [each for each in having(_FEEDING) if each not in joining][:_MAX_FEEDING]
        parts = [each for each in constructors if len(each.arguments) <= 1 and not each.expansion][:_MAX_PARTS]
        modifiers = [*feeding, *(_with_part(each, part) for each in joining[:1] for part in parts)]
        # A test prefers the earlier ones, and a number tells one element from the next.
        modifiers.sort(
            key=lambda each: all(arg.what is not Passed.NUMBER or arg.type.is_truth for arg in each.arguments)
        )
        if feeding:
            modifiers += [
                each
                for each in having(_ADDING)
                if each not in (*feeding, *joining) and not _points_to(each.result, key)
            ][:_MAX_ADDING]
        if not constructors:  # the caller holds the struct, and gets it into each state only through calls
            consuming = (each for each in having(_CONSUMING) if any(arg.what is Passed.TEXT for arg in each.arguments))
            modifiers += [*islice(consuming, 1), *having(_SETTING)[:_MAX_SETTERS]]
        return tuple(dict.fromkeys(modifiers))

    def _getters(self, key: str) -> tuple[Routine, ...]:
        getters = (routine for routine, outline in self._on_object(key) if routine.name in outline.getters)
        return tuple(each for each in getters if len(each.arguments) == 1 and each.result.is_integer)[:_MAX_GETTERS]


def _is_text(ctype: CType, following: Sequence[Parameter]) -> bool:
    if ctype.kind is not Kind.POINTER or not ctype.inner.const:
        return False
    has_length = any(each.type.is_integer and _LENGTH.fullmatch(each.name) for each in following)
    return ctype.inner.key == "char" or (ctype.inner.kind is Kind.VOID and has_length)


def _is_for_callback(ctype: CType) -> bool:
    return ctype.kind is Kind.POINTER and ctype.inner.kind in (Kind.FUNCTION, Kind.VOID)


def _takes_part(signature: Signature, key: str) -> bool:
    """Say whether a function makes its last argument a part of its first."""
    types = [parameter.type for parameter in signature.parameters]
    joins = len(types) > 1 and _points_to(types[0], key) and _points_to(types[-1], key) and not types[-1].inner.const
    return joins and _has_verb(signature.name, _FEEDING) and "reference" not in words_in(signature.name)


def _with_part(joining: Routine, part: Routine) -> Routine:
    own = (replace(each, name=f"part_{each.name}") for each in part.arguments)
    return replace(joining, arguments=(*joining.arguments[:-1], *own), part=part)


def _is_for_another_kind(modifier: Routine, constructor: Routine, constructors: Sequence[Routine]) -> bool:
    """`add_to_map` is not for what `new_list` makes, if there is a `new_map`."""
    kinds = [word for before, word in pairwise(words_in(modifier.name)) if before in ("to", "in", "into")][-1:]
    has_own = any(words_in(each.name)[-1:] == kinds for each in constructors)
    return bool(kinds) and has_own and words_in(constructor.name)[-1:] != kinds


def _initialises(signature: Signature, key: str) -> bool:
    is_named_so = _has_verb(signature.name, _INITIALISING) and not _has_verb(signature.name, RELEASING)
    return is_named_so and any(_points_to(parameter.type, key) for parameter in signature.parameters)


def _points_to(ctype: CType, key: str) -> bool:
    return ctype.kind is Kind.POINTER and ctype.inner.key == key


def _has_verb(name: str, verbs: Sequence[str], *, whole: bool = False) -> bool:
    """Say whether a name has one of the verbs.

    Unless it has to be a `whole` word, it may be run together with another, as in `newstate` or `bufinit`.
    """
    words = words_in(name)
    if whole:
        return not set(words).isdisjoint(verbs)
    return any(word.startswith(tuple(verbs)) or (word.endswith("init") and "init" in verbs) for word in words)
