"""What the API's structs are to a caller: handles, objects that it declares, or plain data that it fills in."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from ocelot_lsp.frontend.ctype import CType, Field, Kind
from ocelot_lsp.frontend.tokens import words_in
from ocelot_lsp.frontend.unit import Signature
from ocelot_lsp.library.code.flows import Fact, Place, Use
from ocelot_lsp.library.code.sources import LibraryCode
from ocelot_lsp.library.model import vocabulary


@dataclass
class Struct:
    type: CType
    members: tuple[Field, ...]  # none if callers cannot see them
    is_handle: bool = False  # the library allocates it
    initialisers: dict[str, int] = field(default_factory=dict)  # by function: the position of the parameter
    takers: set[str] = field(default_factory=set)  # the other functions that take it
    settable: tuple[Field, ...] = ()

    @property
    def name(self) -> str:
        return self.type.qualified(const=False).declare()

    @property
    def is_plain_data(self) -> bool:
        return not self.is_handle and not self.initialisers

    def object_type(self, function: str) -> str:
        """Return the type of object that a function takes or makes.

        One struct may serve several families of functions, each with its own initialiser, which must not be mixed.
        """
        if self.is_handle:
            return f"{self.name} *"
        families = {_family(name) for name in self.initialisers if vocabulary.says(name, vocabulary.INITIALISES)}
        has_own_functions = (any(_is_of(family, name) for name in self.takers) for family in families)
        if sum(has_own_functions) < 2:
            return self.name
        words = words_in(function)
        own = [family for family in families if _is_of(family, function)]
        nearest = min(families, key=lambda family: (-len({*family} & {*words}), len(family), family))
        family = max(own, key=len, default=nearest)
        return f"{self.name} for {' '.join(family)}"


def _family(initialiser: str) -> tuple[str, ...]:
    words = words_in(initialiser)
    return tuple(words[: next(at for at, word in enumerate(words) if word in vocabulary.INITIALISES)])


def _is_of(family: tuple[str, ...], function: str) -> bool:
    return tuple(words_in(function)[: len(family)]) == family


def record_behind(ctype: CType) -> CType | None:
    """Return the struct that a type is or points to, unless it is the C library's stream."""
    target = ctype.inner if ctype.kind is Kind.POINTER else ctype
    return target if target.kind is Kind.RECORD and not target.is_stream else None


def find_structs(signatures: Mapping[str, Signature], code: LibraryCode) -> dict[str, Struct]:
    structs: dict[str, Struct] = {}

    def struct_of(ctype: CType) -> Struct:
        record = code.headers.records.get(ctype.key)
        members = tuple(each for each in record.fields if each.name) if record else ()
        return structs.setdefault(ctype.key, Struct(ctype, members, is_handle=not record))

    for name, signature in signatures.items():
        if result := record_behind(signature.result):
            if signature.result.kind is Kind.POINTER:
                struct_of(result).is_handle = True
            else:
                struct_of(result).initialisers[name] = -1
        for position, ctype in enumerate(signature.type.parameters):
            if record := record_behind(ctype):
                struct = struct_of(record)
                if name not in struct.initialisers and _initialises(name, position, ctype, struct, code):
                    struct.initialisers[name] = position
                else:
                    struct.takers.add(name)
            elif ctype.kind is Kind.POINTER and (record := record_behind(ctype.inner)):
                struct_of(record).is_handle = True
    for struct in structs.values():
        if struct.is_handle:
            struct.initialisers.clear()
        else:
            struct.settable = _settable(struct, code)
    return structs


def _members(function: str, position: int, use: Use, code: LibraryCode) -> set[str]:
    return {fact.name for fact in code.flows.uses_of(Place("parameter", function, position)) if fact.use is use}


def _initialises(function: str, position: int, ctype: CType, struct: Struct, code: LibraryCode) -> bool:
    if ctype.kind is not Kind.POINTER or ctype.inner.const or not struct.members:
        return False
    names = {member.name for member in struct.members}
    assigned = names & _members(function, position, Use.SETS_MEMBER, code)
    if any(fact.use is Use.WRITE for fact in code.flows.uses_of(Place("parameter", function, position))):
        assigned = names
    if assigned and vocabulary.starts_a_word(function, vocabulary.INITIALISES):
        return True
    reads_none = names.isdisjoint(_members(function, position, Use.READS_MEMBER, code))
    is_release = vocabulary.says(function, (*vocabulary.RELEASES, "clear", "reset"))
    # A function of another object that starts by wiping this one is filling it, as `next_token(lexer, &token)` does.
    is_wiped = position > 0 and Fact(Use.WRITE) in code.flows.facts.get(Place("parameter", function, position), ())
    is_new = reads_none or is_wiped or vocabulary.says(function, vocabulary.MAKES)
    return 2 * len(assigned) >= len(names) and is_new and not is_release


def _settable(struct: Struct, code: LibraryCode) -> tuple[Field, ...]:
    """Return the members that callers are meant to set.

    Of plain data those are all. Of an object they are the buffers that no initialiser sets, with their lengths, and
    the callbacks that an initialiser reads.
    """
    if struct.is_plain_data:
        return struct.members
    assigned, read = set[str](), set[str]()
    for function, position in struct.initialisers.items():
        assigned |= _members(function, position, Use.SETS_MEMBER, code)
        read |= _members(function, position, Use.READS_MEMBER, code)
    found: list[Field] = []
    for member, following in zip(struct.members, (*struct.members[1:], None), strict=True):
        if member.type.kind is not Kind.POINTER:
            continue
        if member.type.inner.kind is Kind.FUNCTION and member.name in read:
            found.append(member)
        elif member.type.inner.is_byte and following and following.type.is_integer:
            is_owned = any(
                fact.use is Use.FREED for fact in code.flows.uses_of(Place("member", struct.type.key, member.name))
            )
            is_left = assigned.isdisjoint((member.name, following.name)) and bool(assigned)
            if is_left and not is_owned and vocabulary.is_length_name(following.name):
                found += member, following
    return tuple(found)
