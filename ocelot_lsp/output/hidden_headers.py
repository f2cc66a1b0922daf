"""How a test file reaches a header of the framework or the C library, when one of the project's has the same name."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from ocelot_lsp.base.files import decode, read
from ocelot_lsp.project.project import Project

_GUARD = re.compile(r"#\s*if(?:ndef|\s*!\s*defined)[\s(]*(\w+)")
_MARKER_OR_INCLUDE = re.compile(r'^# \d+ "(.*)"([ \d]*)$|^#include [<"]([^">]+)', re.MULTILINE)


@dataclass(frozen=True)
class Header:
    path: str
    needs: tuple[str, ...]  # the names of all that it includes, each after those that that one includes


def headers_in(output: str) -> dict[str, Header]:
    """Return the headers in the output of `cc -E -dI`, by the name that includes each."""
    headers: dict[str, Header] = {}
    opened: list[tuple[str, str, list[str]]] = [("", "", [])]
    asked = ""
    for file, flags, included in _MARKER_OR_INCLUDE.findall(output):
        if included:
            asked = included
            if asked in headers:  # its guard may keep the compiler from reading it again
                opened[-1][2].extend((*headers[asked].needs, asked))
        elif "1" in flags:
            opened.append((asked, file, []))
            asked = ""
        elif "2" in flags and len(opened) > 1:
            name, path, needs = opened.pop()
            opened[-1][2].extend((*needs, name))
            if name:
                headers.setdefault(name, Header(path, tuple(dict.fromkeys(filter(None, needs)))))
    return headers


@dataclass(frozen=True)
class HiddenHeaders:
    """For each hidden header, the lines that include it: `<../include/time.h>` is found where `<time.h>` belongs."""

    lines: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    needs: Mapping[str, tuple[str, ...]] = field(default_factory=dict)

    @staticmethod
    def of(project: Project, headers: Mapping[str, Header]) -> "HiddenHeaders":
        searched = [Path(flag[1]) for flag in project.flags.items if flag[0] in ("-I", "-isystem")]
        lines = {}
        for name, header in headers.items():
            real = Path(header.path)
            folders = searched
            if not header.path.startswith("/usr/") and "/" not in name:  # a copy of a framework is included in quotes
                folders = [*searched, *(Path(flag[1]) for flag in project.flags.items if flag[0] == "-iquote")]
            own = next((folder / name for folder in folders if (folder / name).is_file()), None)
            if own and _hides(own, real):
                guards = _guard_of(own) & _guard_of(real)
                lines[name] = (
                    *(f"#undef {guard}" for guard in guards),
                    f"#include <{_roundabout(real, name, searched)}> /* and not the project's own {name} */",
                )
        return HiddenHeaders(lines, {name: header.needs for name, header in headers.items()})

    def include_lines(self, headers: Iterable[str]) -> list[str]:
        """Return the lines that include these headers, which are given with their brackets or quotes."""
        lines: list[str] = []
        for header in headers:
            name = header[1:-1]
            for needed in self.needs.get(name, ()):
                lines += self.lines.get(needed, ())
            lines += self.lines.get(name, [f"#include {header}"])
        return list(dict.fromkeys(lines))


def _hides(own: Path, real: Path) -> bool:
    """A wrapper that leads on to the real header hides nothing, and neither does another copy of it."""
    text = read(own)
    if not real.is_file() or b"include_next" in text:
        return False
    real_text = read(real)
    own_words, real_words = (set(re.findall(rb"\w+", each)) for each in (text, real_text))
    return len(own_words & real_words) < len(real_words) / 2


def _guard_of(header: Path) -> set[str]:
    return set(_GUARD.findall(decode(read(header)))[:1])


def _roundabout(real: Path, name: str, searched: list[Path]) -> str:
    """Return a name that leaves the header's own folder and enters it again, and so misses the project's folders."""
    parts = real.resolve().parents[name.count("/")].parts[1:]
    names = ["/".join([*[".."] * count, *parts[-count:], name]) for count in range(1, len(parts) + 1)]
    return next((each for each in names if not any((folder / each).exists() for folder in searched)), str(real))
