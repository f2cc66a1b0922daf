"""Probes that hand over a function's variables each time that it returns: to a file, or to the invariants' check."""

from collections.abc import Sequence
from typing import Any

from ocelot_lsp.frontend.ctype import Kind
from ocelot_lsp.frontend.edits import Edits, is_fragile
from ocelot_lsp.frontend.tree import Is, Node
from ocelot_lsp.frontend.unit import Function
from ocelot_lsp.inputs.invariants.invariant import ENTRY, Invariant
from ocelot_lsp.inputs.invariants.variables import RESULT, Measure, TracedVariable

_SIGNS = {"<": 1, "==": 2, ">": 4, "<=": 3, ">=": 6, "!=": 5}  # as OC_BELOW, OC_ZERO and OC_ABOVE
_MISSING = '__builtin_nanl("")'


def exits_of(function: Function) -> list[Node]:
    """Return its return statements, and then its body, whose end it may run off."""
    return [*(node for node in function.body.walk() if node.kind is Is.RETURN), function.body]


def trace(function: Function, variables: Sequence[TracedVariable], number: int, edits: Edits) -> None:
    """Add probes that hand over the variables at each return.

    The function may assign to its parameters, so it is their first values that lead to the new ones.
    """
    if not variables or is_fragile(function.body):
        return
    parameters = {parameter.name for parameter in function.signature.parameters}
    roots = dict.fromkeys(name for each in variables for name in (each.root, each.count) if name in parameters)
    copies = {name: f"ocelot_given_{name}" for name in roots} | {RESULT: "ocelot_result"}
    values = [f"ocelot_seen[{at}] = {_reading(each, copies)}; " for at, each in enumerate(variables)]
    entry = "".join(text for text, each in zip(values, variables, strict=True) if not each.is_new)
    declared = "".join(f"__auto_type {copies[name]} = {name}; " for name in roots)
    result = function.signature.result

    def leaving(exit_number: int, *, has_result: bool) -> str:
        texts = (
            text if has_result or each.root != RESULT else f"ocelot_seen[{at}] = {_MISSING}; "
            for at, (text, each) in enumerate(zip(values, variables, strict=True))
            if each.is_new
        )
        return f"{''.join(texts)}ocelot_values({number}, {exit_number}, ocelot_seen, {len(variables)}); "

    *returns, body = exits_of(function)
    ending = leaving(len(returns), has_result=False) if result.kind is Kind.VOID else ""
    edits.wrap(body, f"{{ long double ocelot_seen[{len(variables)}]; {declared}{entry}", f" {ending}}}")
    for at, node in enumerate(returns):
        if not node.children:
            edits.replace(
                node.start, node.start, f"if (__extension__({{ {leaving(at, has_result=False)}0; }})) ; else "
            )
        elif result.is_number or result.kind is Kind.POINTER:
            kept = f"{result.key if result.is_number else result.qualified(const=False).declare()}"
            before = f"__extension__({{ __typeof__({kept}) ocelot_result = ("
            edits.wrap(node.children[0], before, f"); {leaving(at, has_result=True)}ocelot_result; }})")


def _reading(variable: TracedVariable, copies: dict[str, str]) -> str:
    root = copies.get(variable.root, variable.root)
    if variable.measure is Measure.SORTED:
        count = copies[variable.count]
        loop = f"for (long ocelot_at = 1; ocelot_at < (long){count}; ocelot_at++)"
        test = f"{loop} ocelot_all &= {root}[ocelot_at - 1] <= {root}[ocelot_at];"
        return f"{root} && {count} > 1 ? __extension__({{ int ocelot_all = 1; {test} ocelot_all; }}) : {_MISSING}"
    text = variable.spelled(root).replace("NULL)", "0)").replace("strlen(", "__builtin_strlen(")
    is_direct = variable.measure in (Measure.VALUE, Measure.IS_SET) and not variable.field
    return text if is_direct else f"{root} ? (long double){text} : {_MISSING}"


def write_invariants(table: Any, invariants: Sequence[Invariant], variables: Sequence[TracedVariable]) -> None:
    """Write the invariants into a `struct oc_layout`."""
    positions = {variable.key: at for at, variable in enumerate(variables)}
    table.invariant_count = len(invariants)
    table.entry_invariants = sum(1 << at for at, each in enumerate(invariants) if each.exit == ENTRY)
    table.invariants = [
        {
            "exit": each.exit,
            "variables": [*(positions[variable.key] for variable in (each.left, *each.right)), -1, -1][:3],
            "factors": [1, -each.factor, {"+": -1, "-": 1, "*": 0}[each.operator]],
            "constant": -each.constant,
            "signs": _SIGNS[each.sign],
            "multiplies": each.operator == "*",
        }
        for each in invariants
    ]
