"""C source as plain text: what is code and what is not, and how it is indented."""

import re
from collections import Counter
from itertools import pairwise

from ocelot_lsp.frontend.lexemes import COMMENT, LITERAL

OWN_INDENT = "    "

_NOT_CODE = re.compile(f"{COMMENT}|{LITERAL}", re.DOTALL)
_CONDITIONAL = re.compile(r"^[ \t]*#[ \t]*(if|endif).*\n?", re.MULTILINE)


def masked(text: str) -> str:
    """Comments and literals become spaces, with any line ends inside them. Every character keeps its offset."""
    return _NOT_CODE.sub(lambda found: " " * len(found[0]), text)


def closing_endif(code: str, start: int) -> re.Match[str] | None:
    """Find the `#endif` line that closes the conditional which is open at `start`. The text has to be masked."""
    depth = 1
    for directive in _CONDITIONAL.finditer(code, start):
        depth += 1 if directive[1] == "if" else -1
        if not depth:
            return directive
    return None


def indent_of(text: str) -> str:
    """Return one level of the text's indentation, judged by the lines that follow an opening brace."""
    steps: Counter[str] = Counter()
    lines = [line for line in masked(text).split("\n") if line.strip() and line.lstrip()[0] != "#"]
    for above, line in pairwise(lines):
        outer, inner = (each[: len(each) - len(each.lstrip(" \t"))] for each in (above, line))
        if above.rstrip().endswith("{") and inner.startswith(outer) and 0 < len(inner) - len(outer) <= 8:
            steps[inner[len(outer) :]] += 1
    return steps.most_common(1)[0][0] if steps else OWN_INDENT


def reindented(text: str, indent: str) -> str:
    """Ocelot's own text with another level of indentation. What is aligned inside parentheses stays aligned."""
    if indent == OWN_INDENT:
        return text
    lines, code, at, depth, levels = [], masked(text), 0, 0, 0
    for line in text.split("\n"):
        own = (len(line) - len(line.lstrip(" "))) // len(OWN_INDENT)
        levels = min(levels, own) if depth else own
        lines.append(indent * levels + line[levels * len(OWN_INDENT) :])
        depth += code.count("(", at, at + len(line)) - code.count(")", at, at + len(line))
        at += len(line) + 1
    return "\n".join(lines)
