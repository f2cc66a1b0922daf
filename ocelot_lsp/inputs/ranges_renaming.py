"""Follows the renaming of a function or a parameter in the ranges file. Only the name changes in any line."""

import re
from dataclasses import replace

from ocelot_lsp.frontend.lexemes import LITERAL
from ocelot_lsp.inputs.ranges_file import RangesFile, code_of

# What stands before the C in a line. A dismissal starts with the kind of its finding.
_KEYWORD = re.compile(r"\s*(?:dismiss\s*:[^:]*:|(?:assume|reject|justify)\s*:)?")
_NAMES_STUBS = re.compile(r"\s*(?:ignore|unordered)\s*:")
_REASON = re.compile(r"\s+because\s")


def with_function_renamed(file: RangesFile, old: str, new: str) -> RangesFile:
    """Give the function's heading the new name. A heading of that name with nothing under it makes way."""
    lines = file.lines[:]
    for name, line in file.headings:
        if name == old:
            lines[line] = re.sub(_word(old), lambda _: new, lines[line])
    if lines == file.lines:
        return file
    own = [at for at in range(len(lines)) if file.function_at(at) == new]
    if not any(lines[at].strip() for at in own[1:]):
        lines = [line for at, line in enumerate(lines) if at not in own]
    return replace(file, text="".join(lines))


def with_parameter_renamed(file: RangesFile, function: str, old: str, new: str) -> RangesFile:
    """Rename a parameter in the function's lines, and in the signature beside its heading."""
    lines, headings = file.lines[:], {line for _, line in file.headings}
    for at, line in enumerate(lines):
        if file.function_at(at) != function or _NAMES_STUBS.match(line):
            continue
        start, end = next(_KEYWORD.finditer(line)).end(), len(code_of(line))
        if at in headings:
            start, end = end, len(line)
        elif reason := _REASON.search(line, start, end):
            end = reason.start()
        lines[at] = line[:start] + renamed(line[start:end], old, new) + line[end:]
    return replace(file, text="".join(lines))


def renamed(code: str, old: str, new: str) -> str:
    """Rename a variable in C or in a path. Literals, fields and the names of called functions stay."""
    pattern = rf"(?P<kept>{LITERAL}|(?:->|(?<!\.)\.(?!\.))\s*[\w$]+)|{_word(old)}(?!\s*\()"
    return re.sub(pattern, lambda found: found["kept"] or new, code)


def _word(name: str) -> str:
    return rf"(?<![\w$]){re.escape(name)}(?![\w$])"
