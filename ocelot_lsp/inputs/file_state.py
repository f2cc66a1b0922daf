"""The variables in which a file keeps state between calls, and the API model of the functions that share them."""

from collections.abc import Iterable, Sequence

from ocelot_lsp.frontend.ctype import CType, Kind
from ocelot_lsp.frontend.tree import Is, Node
from ocelot_lsp.frontend.unit import Unit
from ocelot_lsp.inputs.api_model import ApiModel, Operation, OperationRole, arguments_of, is_usable
from ocelot_lsp.inputs.producers import is_plain_result

_NO_OBJECT = CType(Kind.RECORD, key="the state of a file")
_MAX_OPERATIONS = 32


def variables_of(unit: Unit, functions: Iterable[str]) -> set[str]:
    """Return the variables that the functions can reach, and that are not const."""
    nodes = (node for tree in unit.trees(unit.reach(functions)) for node in tree.walk())
    return {node.name for node in nodes if node.kind is Is.GLOBAL and not node.type.const}


def written_by(unit: Unit, functions: Iterable[str]) -> set[str]:
    """Return the variables that the functions may change: by name, or through an address that they take."""
    nodes = [node for tree in unit.trees(unit.reach(functions)) for node in tree.walk()]
    found, lent = set(), _lent_for_reading(nodes, unit)
    for node in (node for node in nodes if node not in lent):
        is_change = node.kind is Is.ASSIGN or (node.kind is Is.UNARY and node.name[-2:] in ("++", "--", "&"))
        is_access = node.kind in (Is.INDEX, Is.PARENS, Is.CAST)
        handed_on = (child for child in node.children if _is_data_pointer(child.bare.type) and not is_access)
        found |= {_variable_behind(each) for each in (*node.children[:is_change], *handed_on) if each not in lent}
    return found - {""}


def _is_data_pointer(ctype: CType) -> bool:
    return ctype.is_address and ctype.inner.kind is not Kind.FUNCTION


def _lent_for_reading(nodes: Sequence[Node], unit: Unit) -> set[Node]:
    """Return the arguments that give a struct's address to a pointer to const, if nothing can write through that."""
    lent: set[Node] = set()
    for callee, *arguments in (node.children for node in nodes if node.kind is Is.CALL):
        function = unit.functions.get(callee.name) if callee.kind is Is.FUNCTION else None
        for parameter, argument in zip(function.signature.parameters if function else (), arguments, strict=False):
            if argument.name == "&" and parameter.type.is_address and parameter.type.inner.const:
                lent |= {argument} if argument.kind is Is.UNARY and _is_flat(parameter.type.inner, unit) else set()
    pointers = [node for node in nodes if node.type.is_address and node not in lent]
    writable = {node.type.inner.key for node in pointers if not node.type.inner.const}
    cast = (node.children[0].type for node in nodes if node.kind is Is.CAST)
    writable |= {ctype.inner.key for ctype in cast if ctype.is_address}
    return {argument for argument in lent if argument.type.inner.key not in writable}


def _is_flat(ctype: CType, unit: Unit) -> bool:
    """Say whether it is a struct that leads to no other data."""
    fields = unit.records[ctype.key].fields if ctype.key in unit.records else ()
    types = [field.type for field in fields]
    return bool(types) and all(each.is_number or (each.is_address and not _is_data_pointer(each)) for each in types)


def _variable_behind(node: Node) -> str:
    root = node.without(Is.PARENS, Is.CAST, Is.MEMBER, Is.INDEX, Is.UNARY)
    return root.name if root.kind is Is.GLOBAL and not root.type.const else ""


def sharing_state_with(target: str, unit: Unit) -> list[str]:
    """Return the public functions that share a written variable with the target, or with another of them."""
    public = {name: variables_of(unit, [name]) for name in unit.signatures if name in unit.exported and name != "main"}
    written = written_by(unit, public)
    state = public.get(target, set()) & written
    while more := {each for own in public.values() if own & state for each in own & written} - state:
        state |= more
    return [name for name, own in public.items() if own & state]


def file_model_of(target: str, functions: Iterable[str], unit: Unit) -> ApiModel | None:
    """Return a model of those of the functions that a sequence can call. It has no object, and so no constructor."""
    found = filter(None, (_operation(name, unit) for name in functions))
    operations = sorted(found, key=lambda each: each.role.value)[:_MAX_OPERATIONS]
    own = next((each for each in operations if each.name == target), None)
    if not own or len(operations) < 2 or operations[0].role is not OperationRole.CHANGES:
        return None
    return ApiModel(_NO_OBJECT, tuple(operations), own)


def _operation(name: str, unit: Unit) -> Operation | None:
    signature = unit.signatures[name]
    arguments, result = arguments_of(signature, _NO_OBJECT), signature.result
    is_text = result.kind is Kind.POINTER and result.inner.key == "char" and result.inner.const
    if arguments is None or signature.is_variadic or not (is_plain_result(result) or is_text):
        return None
    role = OperationRole.CHANGES if written_by(unit, [name]) else OperationRole.OBSERVES
    return Operation(signature, role, arguments) if is_usable(name, unit) else None
