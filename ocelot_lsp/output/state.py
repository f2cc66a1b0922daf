"""The state that tests would share if they ran in one process, and which of it a set-up function can put back."""

from collections.abc import Collection, Iterator

from ocelot_lsp.frontend.ctype import CType, Kind
from ocelot_lsp.frontend.tree import Is, Node
from ocelot_lsp.frontend.unit import Unit
from ocelot_lsp.inputs import libc
from ocelot_lsp.inputs.stub_set import StubSet

_CHANGING = frozenset({"++", "--", "x++", "x--", "&"})


def changeable_variables(unit: Unit, reach: Collection[str], mentioned: Collection[str] = ()) -> list[str]:
    """Return the source's variables that the code in `reach` may write, or that a test mentions and so may set."""
    written = {name for tree in unit.trees(reach) for name in _written_in(tree)}
    names = (name for name in unit.variables if name in written or name in mentioned)
    return [name for name in names if not is_constant(unit.variables[name].type)]


def has_lasting_effects(unit: Unit, reach: Collection[str], stub_set: StubSet, *, others_have_state: bool) -> bool:
    """Say whether the code may change something that a test cannot put back, or may end the process."""
    nodes = (node for tree in unit.trees(reach) for node in tree.walk())
    if any(node.kind is Is.STATIC and not is_constant(node.type) for node in nodes):
        return True
    real = [name for name in unit.externals_of(reach) if name not in stub_set.stubs]
    of_library = [name for name in real if unit.externals[name].system or libc.defines(name)]
    if not all(map(libc.leaves_no_trace, of_library)) or (others_have_state and real != of_library):
        return True
    # To put a pointer back would lose the memory that it owns.
    may_allocate = real != of_library or any(name in libc.ALLOCATORS for name in real)
    return may_allocate and any(_may_point(unit.variables[name].type) for name in changeable_variables(unit, reach))


def _written_in(tree: Node) -> Iterator[str]:
    for node in tree.walk():
        is_passed_on = node.kind not in (Is.INDEX, Is.CAST, Is.PARENS)
        places = [child for child in node.children if is_passed_on and _is_array_as_pointer(child)]
        if node.kind is Is.ASSIGN or (node.kind is Is.UNARY and node.name in _CHANGING):
            places.append(node.children[0])
        if node.kind is Is.ASM or (node is tree and _is_array_as_pointer(node)):
            places += node.children
        roots = (place.without(Is.PARENS, Is.CAST, Is.MEMBER, Is.INDEX) for place in places)
        yield from (root.name for root in roots if root.kind is Is.GLOBAL)


def _is_array_as_pointer(node: Node) -> bool:
    return node.bare.type.kind is Kind.ARRAY


def _element_of(ctype: CType) -> CType:
    while ctype.kind is Kind.ARRAY:
        ctype = ctype.inner
    return ctype


def is_constant(ctype: CType) -> bool:
    return ctype.const or _element_of(ctype).const


def _may_point(ctype: CType) -> bool:
    return _element_of(ctype).kind in (Kind.POINTER, Kind.RECORD)
