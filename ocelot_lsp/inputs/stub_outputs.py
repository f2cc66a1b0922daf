"""Finds the outputs that a stub has to fill even when a test gives it nothing to write there."""

from dataclasses import replace

from ocelot_lsp.frontend.tokens import words_in
from ocelot_lsp.frontend.tree import Is, Node
from ocelot_lsp.frontend.unit import Function, Unit
from ocelot_lsp.inputs import libc
from ocelot_lsp.inputs.stubs import Stub, Way

_DELIVERING = {"read", "recv", "receive", "rx", "fetch", "load", "peek", "random", "gethostname"}


def with_cleared_outputs(stub: Stub, unit: Unit) -> Stub:
    """Return the stub with zeros for the outputs that it cannot fill.

    The real function would fill these, so zeros take the place of the garbage that correct code would read.
    """
    if stub.transfer_limit:
        return stub  # its result says how much it has filled
    names = [parameter.name for parameter in stub.signature.parameters]
    calls = [
        (function, node)
        for function in (unit.functions.values() if stub.outputs else ())
        for node in function.body.walk()
        if node.callee == stub.name
    ]

    def is_cleared(name: str, form: str) -> bool:
        if form == "array" and _DELIVERING.intersection(words_in(stub.name)):
            return True
        if stub.way is Way.REDIRECTED:
            return stub.name in libc.FILLS_STRUCT
        return bool(calls) and all(_is_unset(function, call, names.index(name)) for function, call in calls)

    return replace(
        stub, outputs=tuple(replace(each, is_cleared=is_cleared(each.name, each.form)) for each in stub.outputs)
    )


def _is_unset(function: Function, call: Node, position: int) -> bool:
    """Say whether the argument is a local with no initialiser, which nothing mentions before the call."""
    if position + 1 >= len(call.children):
        return False
    argument = call.children[position + 1].bare
    local = argument.children[0].bare if argument.kind is Is.UNARY and argument.name == "&" else argument
    if local.kind is not Is.LOCAL:
        return False
    own = [node for node in function.body.walk() if node.kind in (Is.DECLARE, Is.LOCAL) and node.value == local.value]
    outside = [node for node in own if node.start < call.start]
    return [(node.kind, node.children) for node in outside] == [(Is.DECLARE, ())]
