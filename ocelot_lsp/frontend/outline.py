"""What a file defines, in short: enough to call its functions, and to tell which of them an edit has changed."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from ocelot_lsp.base.cache import digest
from ocelot_lsp.base.files import decode
from ocelot_lsp.frontend.lexemes import STRING
from ocelot_lsp.frontend.tokens import identifiers
from ocelot_lsp.frontend.unit import Signature, Unit

_MARKER = re.compile(rb'# (\d+) "')
ASSERTION_PLACE = re.compile(rb'"[^"]*", \d+, (?=__extension__ __PRETTY_FUNCTION__|__PRETTY_FUNCTION__|__func__)')
_IMPLICIT = re.compile(rb"(?:__attribute(?:__)?\s*\(\(|\[\[)[^;{]*(?:constructor|destructor|section|alias|ifunc)[^;{]*")
_CALL = re.compile(r"\b(\w+)\s*\(")
_ASSIGNED_MEMBER = re.compile(r"(?:->|\.)\s*(\w+)\s*\)*\s*(?:(?:[-+*/%&|^]|<<|>>)?=(?!=)|\+\+|--)")
_ONLY_READS = re.compile(rb"\{\s*return\b(?:[^;=+\-\w]|\w+\b(?!\s*\()|->|[=!<>]=|\+(?!\+)|-(?!-))*+;\s*\}")


@dataclass(frozen=True)
class OutlineEntry:
    """A function or a variable."""

    digest: str  # the same wherever in the file it stands
    mentions: frozenset[str]
    calls: frozenset[str] = frozenset()
    assigned: frozenset[str] = frozenset()  # the names of the members that it gives a value


@dataclass(frozen=True)
class Outline:
    context: str  # a digest of all that is no part: types, declarations and the system's headers
    parts: Mapping[str, OutlineEntry]
    exported: frozenset[str]
    signatures: Mapping[str, Signature]  # of the exported functions
    getters: frozenset[str]  # those of them that only return an expression, which has no call and no assignment
    records: frozenset[str]  # that its signatures lead to, and whose fields it sees
    implicit: frozenset[str]  # the parts that act although no code names them, such as constructors and linker tables

    def assigned_by(self, function: str) -> frozenset[str]:
        """Return the members that a function assigns, by itself or through the functions of this file that it calls."""
        reach = [function] if function in self.parts else []
        for name in reach:
            reach += [each for each in self.parts[name].calls if each in self.parts and each not in reach]
        return frozenset(member for name in reach for member in self.parts[name].assigned)


def outline_of(unit: Unit, names: Iterable[str] | None = None) -> Outline:
    """Return the outline of a unit. With `names`, only those definitions get a part."""
    text, context, done = unit.preprocessed.text, [], 0
    for start, end in sorted(unit.extents.values()):
        context.append(text[done:start])
        done = max(done, end)
    rest = re.sub(rb'(?m)^# \d+ ".*', b"", b"\n".join([*context, text[done:]]))
    public = {name: each for name, each in unit.signatures.items() if name in unit.exported}
    bodies = ((name, text[unit.definitions[name].body_start : unit.definitions[name].end]) for name in public)
    return Outline(
        digest(b" ".join(rest.split())),
        {name: _part(unit, name) for name in (unit.extents if names is None else names)},
        unit.exported,
        public,
        frozenset(name for name, body in bodies if _ONLY_READS.fullmatch(body)),
        frozenset(unit.records),
        _implicit(unit),
    )


def _implicit(unit: Unit) -> frozenset[str]:
    """Find the names in each declaration with such an attribute, which may stand apart from the definition."""
    text, words = unit.preprocessed.text, set[str]()
    for match in _IMPLICIT.finditer(text):
        start = max(text.rfind(b";", 0, match.start()), text.rfind(b"}", 0, match.start())) + 1
        words |= identifiers(decode(text[start : match.end()]))
    return frozenset(words & unit.extents.keys())


def _part(unit: Unit, name: str) -> OutlineEntry:
    start, end = unit.extents[name]
    first = line = unit.preprocessed.line_of(start)
    rows = []
    for row in unit.preprocessed.text[start:end].split(b"\n"):
        if marker := _MARKER.match(row):
            line = int(marker[1])
            continue
        rows += [b"%d %b" % (line - first, ASSERTION_PLACE.sub(b"", row.strip()))] if row.strip() else []
        line += 1
    code = re.sub(rf"{STRING}|(?:->|\.)\s*\w+".encode(), b"", b"\n".join(rows))
    calls, assigned = (frozenset(each.findall(decode(b"\n".join(rows)))) for each in (_CALL, _ASSIGNED_MEMBER))
    return OutlineEntry(digest(*rows), frozenset(identifiers(decode(code))), calls, assigned)
