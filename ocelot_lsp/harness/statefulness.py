"""Whether code can change state that a worker cannot restore. If it can, each strict replay needs a fork."""

import re
from functools import lru_cache
from itertools import pairwise

from ocelot_lsp.base.files import decode
from ocelot_lsp.frontend.tokens import is_identifier, tokenize
from ocelot_lsp.frontend.tree import Is, Node
from ocelot_lsp.frontend.unit import Unit
from ocelot_lsp.inputs import libc

_PURE_BUILTIN = re.compile(r"__(bswap|uint)\w+|__builtin_(?!\w*(printf|put|write|ia32|jmp))\w+")
# Apart, and each starting with a literal, they are found many times faster.
_APART = tuple(map(re.compile, (rb"__thread\b", rb"_Thread_local\b", rb"thread_local\b", rb"section_?_? ?\( ?\"")))
_TYPE = re.compile(r"void|char|short|int|long|float|double|signed|unsigned|\w+_t")
_PLAIN_WORDS = frozenset({"const", "volatile", "return", "if", "else", "sizeof"})


def is_stateless(unit: Unit, name: str) -> bool:
    """Say whether an external function keeps no state between calls."""
    return unit.externals[name].system and libc.is_stateless(name)


def reaches_out(unit: Unit, node: Node) -> bool:
    if node.kind is Is.GLOBAL:
        return node.name not in unit.variables and not node.type.const
    if node.kind is Is.FUNCTION and node.name in unit.externals:
        return not is_stateless(unit, node.name)
    if node.kind is Is.FUNCTION and node.name not in unit.definitions:  # inline in a system header, or built in
        return not (_PURE_BUILTIN.fullmatch(node.name) or _is_closed(unit.preprocessed.text, node.name))
    return node.kind is Is.ASM


def keeps_state_apart(unit: Unit) -> bool:
    """Say whether a variable may lie outside .data and .bss."""
    return any(pattern.search(unit.preprocessed.text) for pattern in _APART)


@lru_cache(maxsize=8)
def _is_closed(text: bytes, name: str) -> bool:
    """Say whether the text of a function with no tree names nothing but its own parameters and locals."""
    found = re.search(rb"%b(?<![\w$]%b)\s*(\([^;{}()]*\)\s*\{[^{}]*\})" % ((re.escape(name.encode()),) * 2), text)
    tokens = tokenize(decode(found[1])) if found else []
    own = {token for before, token in pairwise(tokens) if _TYPE.fullmatch(before)}
    names = {token for token in tokens if is_identifier(token) and not _TYPE.fullmatch(token)} - _PLAIN_WORDS
    calls = any(token in own and after == "(" for token, after in pairwise(tokens))
    return bool(found) and names <= own and not calls
