"""Turns the calls of a function that the source itself defines to a stub. Its own tests still call the real one."""

from collections.abc import Collection, Mapping

from ocelot_lsp.firmware.basic_types import respelled
from ocelot_lsp.firmware.rewriter import Rewriter
from ocelot_lsp.frontend.tree import Is


def redirect_calls(names: Collection[str], rewriter: Rewriter, renamed: Mapping[str, str]) -> dict[str, str]:
    """Return the functions that are stubbed, by the names of their stubs. `renamed` are the types with new names."""
    unit, stubbed = rewriter.unit, {}
    for name in sorted(unit.functions.keys() & {*names}):
        uses = [
            node for user, node in rewriter.nodes() if node.kind is Is.FUNCTION and node.name == name and user != name
        ]
        if not uses:
            continue
        stubbed[stub := f"stub_{name}"] = name
        signature = unit.functions[name].signature
        parameters = (each.type.decayed().declare(each.name, exactly=True) for each in signature.parameters)
        head = signature.result.declare(f"{stub}({signature.type.parameter_list(parameters)})", exactly=True)
        first = min(node.start for node in uses)
        start = _start_around(first, rewriter)
        rewriter.replace(start, start, f"{respelled(head, rewriter.model, renamed)}; ")
        for node in uses:
            rewriter.replace(node.start, node.end, stub)
    return stubbed


def _start_around(offset: int, rewriter: Rewriter) -> int:
    """Return the start of the definition that holds an offset."""
    return next(start for start, end in rewriter.unit.extents.values() if start <= offset < end)
