"""The words of a source, from which the search builds its byte strings."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from ocelot_lsp.frontend.ctype import Kind
from ocelot_lsp.frontend.tree import Is, Node
from ocelot_lsp.frontend.unit import Function, Variable

_LONGEST = 40  # bytes; a longer string is a message
_STREAM_MODES = (b"r", b"w", b"a", b"rb", b"wb", b"r+", b"w+")


@dataclass
class Words:
    tables: dict[str, list[bytes]] = field(default_factory=dict)  # by variable
    in_code: dict[str, list[bytes]] = field(default_factory=dict)  # by function
    titles: dict[str, list[bytes]] = field(default_factory=dict)  # by function: the names that tables list it under

    def add_function(self, name: str, function: Function, nodes: Sequence[Node], text: bytes) -> None:
        words = list(_strings(nodes))
        words += (bytes([node.value]) for node in nodes if _is_character(node, text) and isinstance(node.value, int))
        for low, _ in (label for goal in function.goals for label in goal.labels):
            if isinstance(low.value, int) and 0 < low.value < 256 and text.startswith(b"'", low.start):
                words.append(bytes([low.value]))
        if any(node.callee.startswith(("fopen", "fdopen")) for node in nodes):
            words += _STREAM_MODES
        self.in_code[name] = _distinct(words)
        for node in nodes:
            if node.kind is Is.STATIC and node.children:
                self.tables[f"{name}.{node.name}"] = _distinct(_strings(list(node.walk())))

    def add_variable(self, name: str, variable: Variable, prefix: str) -> None:
        """`prefix` is what makes the file's static names unique."""
        nodes = list(variable.initialiser.walk()) if variable.initialiser else []
        self.tables[name] = _distinct(_strings(nodes))
        for row in (node for node in nodes if node.kind is Is.INITIALISER):
            cells = [cell.bare for cell in row.children]
            for listed in (cell.name for cell in cells if cell.kind is Is.FUNCTION):
                for function in listed, prefix + listed:
                    self.titles.setdefault(function, []).extend(_strings(cells))


def _distinct(words: Iterable[bytes]) -> list[bytes]:
    return list(dict.fromkeys(words))


def _is_character(node: Node, text: bytes) -> bool:
    is_byte = node.kind is Is.CONSTANT and isinstance(node.value, int) and 0 < node.value < 256
    return is_byte and text[node.start : node.end].lstrip(b"(").startswith(b"'")


def _strings(nodes: Sequence[Node]) -> Iterator[bytes]:
    """Yield the string literals, and the arrays of characters that are spelled out one by one."""
    for node in nodes:
        word = b""
        if node.kind is Is.STRING and isinstance(node.value, bytes):
            word = node.value
        elif node.kind is Is.INITIALISER and node.type.kind is Kind.ARRAY and node.type.inner.is_byte:
            values = [cell.value for cell in node.children]
            word = bytes(value % 256 for value in values if isinstance(value, int)).removesuffix(b"\0")
            if len(word) > 8 and not word.decode("latin-1").isprintable():  # a table of numbers
                continue
        if 0 < len(word) <= _LONGEST and word.count(b" ") < 2 and not word.endswith((b".c", b".h")):
            yield word
