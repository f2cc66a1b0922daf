"""Brace initialisers from an object's leaves: designated for structs, positional for arrays, zeros left out."""

import re
from collections.abc import Callable, Sequence
from itertools import groupby

from ocelot_lsp.frontend.ctype import Kind
from ocelot_lsp.inputs.slots import Aim, Choice
from ocelot_lsp.inputs.values import Leaf
from ocelot_lsp.testcase import literals
from ocelot_lsp.testcase.lines import WIDTH

_LONGEST_GAP = 4  # zeros that are written out before an array turns to designators


def is_zero(leaf: Leaf) -> bool:
    if isinstance(leaf.value, Choice):
        return leaf.value.aim is Aim.NULL
    return leaf.value == 0 and not literals.is_negative_zero(leaf.value)


def bytes_of(leaves: Sequence[Leaf], depth: int) -> bytes:
    """Return the content of an array of bytes whose index is step `depth`, without the zeros at its end."""
    values = {leaf.steps[depth]: leaf.value & 0xFF for leaf in leaves if isinstance(leaf.value, int)}
    size = max((index for index in values if isinstance(index, int)), default=-1) + 1
    return bytes(values.get(index, 0) for index in range(size)).rstrip(b"\0")


def initialiser(leaves: Sequence[Leaf], depth: int, spell: Callable[[Leaf], str]) -> str:
    """Return the initialiser of the object that the first `depth` steps of all the leaves lead to."""
    if len(leaves) == 1 and len(leaves[0].steps) == depth:
        return spell(leaves[0])
    are_characters = all(leaf.type.key == "char" and leaf.steps[depth:] == leaf.steps[-1:] for leaf in leaves)
    if leaves and are_characters and isinstance(leaves[0].steps[-1], int) and literals.is_text(bytes_of(leaves, depth)):
        return literals.string(bytes_of(leaves, depth))
    groups = [(step, list(group)) for step, group in groupby(leaves, lambda leaf: leaf.steps[depth])]
    shown = [(step, group) for step, group in groups if any(_is_worth_showing(leaf, spell) for leaf in group)]
    if not shown:
        return "{0}"
    last = shown[-1][0]
    if (
        isinstance(last, int)
        and last < _LONGEST_GAP * len(shown) + 4
        and all(step == at for at, (step, _) in enumerate(groups))
    ):
        short = len(groups) <= _LONGEST_GAP and len(leaves) == len(groups)
        return braces([initialiser(group, depth + 1, spell) for _, group in (groups if short else groups[: last + 1])])
    designators = (f"[{step}]" if isinstance(step, int) else f".{step}" for step, _ in shown)
    return braces(
        [
            f"{name} = {initialiser(group, depth + 1, spell)}"
            for name, (_, group) in zip(designators, shown, strict=True)
        ]
    )


def _is_worth_showing(leaf: Leaf, spell: Callable[[Leaf], str]) -> bool:
    """Say whether a value needs writing. A zero does if it has a name, or says which member of a union is meant."""
    if not is_zero(leaf):
        return True
    has_name = leaf.type.enumerators or (leaf.type.kind is Kind.INTEGER and spell(leaf).isidentifier())
    return isinstance(leaf.steps[-1], str) and bool(leaf.in_union or has_name)


def braces(items: Sequence[str]) -> str:
    if any(re.fullmatch(r"0x\w\w", item) for item in items):  # bytes read best in one base
        items = [f"0x{int(item):02X}" if item.isdigit() else item for item in items]
    line = f"{{{', '.join(items)}}}"
    if len(line) <= WIDTH - 36 and "\n" not in line:
        return line
    rows = [""]
    packed = not any(item.startswith((".", "{")) for item in items)
    for item in items:
        if rows[-1] and not (packed and len(rows[-1]) + len(item) < WIDTH - 16):
            rows.append("")
        rows[-1] += f" {item}," if rows[-1] else f"{item},"
    return "{\n" + "".join(f"    {row.replace(chr(10), chr(10) + '    ')}\n" for row in rows) + "}"
