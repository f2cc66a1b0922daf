"""The requirements that the comments of a suite's tests name."""

import re

from ocelot_lsp.frontend.lexemes import COMMENT, LITERAL
from ocelot_lsp.output.written import tests_in

_NAME = r"\w(?:[\w.:/~#-]*\w)?"
_NUMBERED = rf"(?=[\w.:/~#-]*\d){_NAME}"
_KEYWORD = r"(?i:[@\\](?:req|requirements?|verifies|satisfies)\b[ \t:{(]*|\brequirements?:[ \t]*)"
_TAGS = re.compile(
    rf"{_KEYWORD}({_NAME}(?:,[ \t]*{_NAME}|[ \t]+(?:and[ \t]+)?{_NUMBERED})*)"
    rf"|(?<![\w)\]])\[([A-Z]+[-_]{_NUMBERED}(?:,[ \t]*{_NUMBERED})*)\]"
    rf"|\b(REQ-{_NUMBERED})"
)
_COMMENT_OR_LITERAL = re.compile(f"({COMMENT})|{LITERAL}", re.DOTALL)


def requirements_in(suite: str) -> dict[str, list[str]]:
    """Return the tags in the comments above and inside each test, by the test's name."""
    found = {}
    for test in tests_in(suite):
        comments = "\n".join(each[1] or "" for each in _COMMENT_OR_LITERAL.finditer(suite, test.start, test.end))
        lists = ("".join(groups) for groups in _TAGS.findall(comments))
        names = (name for each in lists for name in re.findall(_NAME, each) if name != "and")
        found[test.name] = list(dict.fromkeys(names))
    return found
