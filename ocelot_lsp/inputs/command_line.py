"""The words that `main` may find in its `argv`: the program's name, and the options that the code parses."""

import re
from pathlib import Path

from ocelot_lsp.base.files import encode
from ocelot_lsp.frontend.ctype import Kind
from ocelot_lsp.frontend.tree import Is, Node
from ocelot_lsp.inputs.scope import FunctionScope

_MAX_OPTIONS = 64
_SHORT_OPTIONS_AT = 2  # among the arguments of getopt
_OPTION = re.compile(rb"--?[\w-]+=?")


def command_line_parameters(scope: FunctionScope) -> tuple[str, str] | None:
    """Return the names of `argc` and `argv`, if the function is a `main` that has them."""
    if scope.function.name != "main" or len(scope.parameters) < 2:
        return None
    (count, _), (vector, ctype), *_ = scope.parameters
    return (count, vector) if ctype.is_address and ctype.inner.kind is Kind.POINTER else None


def program_name(scope: FunctionScope) -> bytes:
    start = scope.unit.definitions[scope.function.name].start
    return encode(Path(scope.unit.preprocessed.mark_at(start).file).stem)


def options_of(scope: FunctionScope) -> list[bytes]:
    """Return the options that the code gives to getopt, and the strings of its own that look like options."""
    calls = (call for call in scope.usage.nodes(Is.CALL) if call.callee.startswith("getopt"))
    lists = [
        text for call in calls for argument in call.children[1:][_SHORT_OPTIONS_AT:][:1] for text in _strings(argument)
    ]
    options = [b"-" + letter for text in lists for letter in re.findall(rb"[A-Za-z0-9?]", text)]
    for node in (node for tree in scope.unit.trees(scope.unit.reach([scope.function.name])) for node in tree.walk()):
        if node.kind is Is.INITIALISER and node.type.key == "struct option":
            options += (b"--" + name for name in _strings(node))
        elif node.kind is Is.STRING and isinstance(node.value, bytes) and _OPTION.fullmatch(node.value):
            options.append(node.value)
    return list(dict.fromkeys(options))[:_MAX_OPTIONS]


def _strings(tree: Node) -> list[bytes]:
    return [node.value for node in tree.walk() if node.kind is Is.STRING and isinstance(node.value, bytes)]
