"""The variables in which a file keeps state between calls, and the API model of the functions that share them."""

from collections.abc import Iterable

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
    found = set()
    for node in (node for tree in unit.trees(unit.reach(functions)) for node in tree.walk()):
        is_change = node.kind is Is.ASSIGN or (node.kind is Is.UNARY and node.name[-2:] in ("++", "--", "&"))
        is_access = node.kind in (Is.INDEX, Is.PARENS, Is.CAST)
        handed_on = (child for child in node.children if child.bare.type.is_address and not is_access)
        found |= {_variable_behind(each) for each in (*node.children[:is_change], *handed_on)}
    return found - {""}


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
