"""All of a function's mutants in one copy of it, where `ocelot_is` switches one on (Untch et al., ISSTA 1993)."""

from collections import defaultdict
from collections.abc import Sequence

from ocelot_lsp.base.files import decode, encode
from ocelot_lsp.frontend.ctype import Kind
from ocelot_lsp.frontend.edits import Edits
from ocelot_lsp.frontend.mutants import Change, Mutant
from ocelot_lsp.frontend.tree import Is, Node
from ocelot_lsp.frontend.unit import Definition, Function

# A test is built without these checks, and a mutant that only overflows may well pass it. NULL crashes anyway.
_UNCHECKED = (
    b'__attribute__((no_sanitize("signed-integer-overflow", "shift", "float-cast-overflow", "null", "alignment"))) '
)


def copy_name(target: str, callee: str = "") -> str:
    return f"ocelot_mutated_{target}" if callee in ("", target) else f"ocelot_mutated_{target}_calls_{callee}"


def switch_mutants(target: Function, inside: str, edits: Edits) -> None:
    """Put in the target's mutants that lie inside one function."""
    numbered = enumerate(target.mutants)
    switch_each([(number, each) for number, each in numbered if (each.helper or target.name) == inside], edits)


def switch_each(mutants: Sequence[tuple[int, Mutant]], edits: Edits) -> None:
    """Put in mutants, each with its number.

    No operand is written twice, or the text would double with each level of an expression.
    """
    by_node: dict[Node, dict[Change, tuple[int, str]]] = defaultdict(dict)
    for number, mutant in mutants:
        if mutant.change in (Change.SWAP, Change.ARGUMENT, Change.STRING):
            _switch_value(mutant, number, edits)
        else:
            by_node[mutant.node][mutant.change] = number, mutant.operator
    for node, changes in by_node.items():
        if removal := changes.pop(Change.REMOVAL, None):
            edits.wrap(node, f"(ocelot_is({removal[0]}) ? (void)0 : (void)(", "))")
        if constant := changes.pop(Change.CONSTANT, None):
            doubles = node.type.kind is Kind.FLOAT and node.value
            edits.wrap(node, "((", f") {'* (1 +' if doubles else '+ ('} ocelot_is({constant[0]})))")
        if changes:
            _operators(node, list(changes.values()), edits)


def _switch_value(mutant: Mutant, number: int, edits: Edits) -> None:
    node, other = mutant.node, mutant.other
    if other:
        for old, new in (node, other), (other, node):
            edits.wrap(old, f"(ocelot_is({number}) ? ({decode(edits.text[new.start : new.end])}) : (", "))")
    elif mutant.change is Change.STRING:
        edits.wrap(node, f'(ocelot_is({number}) ? "?" : ', ")")
    elif node.type.is_address:
        edits.wrap(node, f"(ocelot_is({number}) ? 0 : (", "))")
    else:
        edits.wrap(node, "((", f") + ocelot_is({number}))")


def _operators(node: Node, changes: list[tuple[int, str]], edits: Edits) -> None:
    (number, new), (left, right) = changes[0], node.children
    a, b = f"ocelot_a{number}", f"ocelot_b{number}"
    if node.name in ("+", "-", "+=", "-="):
        ctype = "long" if left.type.is_address else right.type.key
        edits.wrap(right, f"(({ctype})(", f") * (1 - 2 * ocelot_is({number})))")
    elif node.name in ("==", "!="):
        edits.wrap(node, "((", f") != ocelot_is({number}))")
    elif node.name in ("&&", "||"):
        edits.wrap(node, f"__extension__({{ int {a} = !!(", "); })")
        edits.replace_operator(node, f"); {a} == (ocelot_is({number}) {'==' if new == '||' else '!='} 1) ? {a} : !!(")
    else:
        promote = "+" if left.type.is_number else ""
        choices = "".join(f"ocelot_is({each}) ? {a} {operator} {b} : " for each, operator in changes)
        edits.wrap(node, f"__extension__({{ __auto_type {a} = {promote}(", f"); {choices}{a} {node.name} {b}; }})")
        edits.replace_operator(node, f"); __auto_type {b} = {promote}(")


def prototypes_of_copies(target: Function) -> bytes:
    names = (target.name, *target.copied) if target.copied else ()
    return encode("".join(f"\nstatic __typeof__({name}) {copy_name(target.name, name)};" for name in names))


def renamed_copy(target: Function, function: Function, definition: Definition, edits: Edits) -> bytes:
    """Return a function's definition with the edits made. It calls the target's other copies, and no originals."""
    start = definition.name_offset
    edits.replace(start, start + len(function.name.encode()), copy_name(target.name, function.name))
    for node in function.body.walk():
        if node.callee in (target.name, *target.copied):
            callee = next(each for each in node.children[0].walk() if each.kind is Is.FUNCTION)
            edits.replace(callee.start, callee.end, copy_name(target.name, node.callee))
    return b"\n" + _UNCHECKED + edits.apply(definition.start, definition.end) + b"\n"
