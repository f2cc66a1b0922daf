"""Runs the user's own `cc -E`, and keeps what its output tells about files, lines and macros."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple

from ocelot_lsp.base.errors import NothingToTest, OcelotError
from ocelot_lsp.base.files import decode, read
from ocelot_lsp.base.observer import Observer
from ocelot_lsp.base.process import Finished
from ocelot_lsp.frontend.origin import Origin
from ocelot_lsp.frontend.unity_parts import UnityPart, quoted_name
from ocelot_lsp.project.dates import DATE_MACROS, FIXED_DATE_FLAGS
from ocelot_lsp.project.dependencies import unquoted
from ocelot_lsp.project.flags import Flags
from ocelot_lsp.project.preprocessor import run_preprocessor
from ocelot_lsp.project.toolchain import Compiler
from ocelot_lsp.project.unity_builds import Includers

_DIRECTIVE = re.compile(
    rb'#(?<![^\n]#)(?: (\d+) "(.*)"([ \d]*)|define ([\w$]+)(.*)|undef ([\w$]+).*|include\w* (.*))$', re.MULTILINE
)
_FEATURE_MACRO = re.compile(r"_\w*SOURCE\w*|_\w+_BITS|_REENTRANT|__STDC_WANT_\w+|NDEBUG")
_INTERNAL_HEADER = re.compile(r"<(bits|asm|asm-generic|gnu)/")
_STANDARDS = {0: "89", 199901: "99", 201112: "11", 201710: "17", 201711: "2x"}
_PAGE = 1024  # bytes
_MISSING_HEADERS = 40  # how many to pass over when listing, at one run of the preprocessor each


class Unpreprocessable(OcelotError):
    def __init__(self, source: Path, complaint: str) -> None:
        advice = "Fix that first."
        if re.search(r"No such file|file not found", complaint):
            advice = "Pass its folder with -I after `--`, or add a compile_commands.json."
        super().__init__(f"Cannot preprocess {source.name}: {complaint}. {advice}")
        self.complaint = complaint


class Mark(NamedTuple):
    """A line marker: from `offset` on, the text comes from this line of this file."""

    offset: int
    line: int
    file: str
    depth: int  # 0 in the source itself
    system: bool
    header: str = ""  # for system text: the `<name>` that a program includes to get it


@dataclass(frozen=True)
class Preprocessed:
    text: bytes  # with line markers, and no other directive but #pragma
    marks: tuple[Mark, ...]
    macros: dict[str, str]  # the last definition of each, even if it was undefined later
    live_macros: frozenset[str]  # still defined at the end
    own_macros: frozenset[str]  # those of them that come from neither the compiler nor a system header
    feature_macros: tuple[tuple[str, str], ...]  # defined by the source before its first system header
    origin: Origin | None = None  # if this is the text of a host copy

    @property
    def by_clang(self) -> bool:
        return "__clang__" in self.macros

    @property
    def standard(self) -> str:
        """The `-std` that was in effect."""
        version = int(self.macros.get("__STDC_VERSION__", "0").strip().rstrip("L"))
        year = _STANDARDS[max(first for first in _STANDARDS if first <= version)]
        return ("c" if "__STRICT_ANSI__" in self.macros else "gnu") + year

    @cached_property
    def own_headers(self) -> frozenset[str]:
        """The files that it includes, other than the system's."""
        return frozenset(mark.file for mark in self.marks if mark.depth and not mark.system)

    def __hash__(self) -> int:
        return hash(self.text)

    def mark_at(self, offset: int) -> Mark:
        return self.marks[max(bisect_right(self.marks, (offset + 1,)) - 1, 0)]

    def line_of(self, offset: int) -> int:
        mark = self.mark_at(offset)
        return mark.line + self._lines_before(max(offset, mark.offset)) - self._lines_before(mark.offset)

    def _lines_before(self, offset: int) -> int:
        return self._lines_before_pages[offset // _PAGE] + self.text.count(b"\n", offset - offset % _PAGE, offset)

    @cached_property
    def _lines_before_pages(self) -> list[int]:
        return [0, *accumulate(self.text.count(b"\n", at, at + _PAGE) for at in range(0, len(self.text), _PAGE))]

    def spans(self, *, system: bool) -> Iterator[tuple[int, int]]:
        ends = [mark.offset for mark in self.marks[1:]] + [len(self.text)]
        return ((mark.offset, end) for mark, end in zip(self.marks, ends, strict=True) if mark.system == system)


def stand_in(source: Path, text: bytes, scratch: Path) -> Path:
    """Return a scratch file that holds an unsaved buffer and takes the source's name in messages."""
    path = scratch / "buffer" / source.name
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(b"#line 1 " + quoted_name(source) + b"\n" + text.removeprefix(b"\xef\xbb\xbf"))
    return path


def preprocess(
    compiler: Compiler, flags: Flags, source: Path, file: Path, observer: Observer | None, includers: Includers = ()
) -> Preprocessed:
    """`file` is the source, or its stand-in. A part of a unity build is read within its `includers`."""
    return read_output(preprocessor_output(compiler, flags, source, file, observer, includers))


def preprocessor_output(
    compiler: Compiler, flags: Flags, source: Path, file: Path, observer: Observer | None, includers: Includers = ()
) -> bytes:
    result = _run(compiler, flags, source, file, observer, includers)
    if result.status:
        raise Unpreprocessable(source, result.complaint)
    return result.output


def preprocess_leniently(
    compiler: Compiler,
    flags: Flags,
    source: Path,
    text: bytes,
    scratch: Path,
    observer: Observer | None = None,
    includers: Includers = (),
) -> Preprocessed:
    """Go on without each header that is missing, and past other errors.

    A saved text is read just as a generation reads it, so that one parse serves both.
    """
    is_saved = source.is_file() and read(source) == text
    if includers or is_saved:
        with suppress(Unpreprocessable, NothingToTest):
            file = source if is_saved else stand_in(source, text, scratch)
            return preprocess(compiler, flags, source, file, observer, includers)
    lines = text.split(b"\n")
    for _ in range(_MISSING_HEADERS):
        result = _run(compiler, flags, source, stand_in(source, b"\n".join(lines), scratch), observer)
        fatal = re.search(r"fatal error:.*", result.errors)
        if not fatal:
            break
        places = re.findall(rf"{re.escape(source.name)}:(\d+)[:,]", result.errors[: fatal.start()])
        if places and int(places[-1]) <= len(lines):
            lines[int(places[-1]) - 1] = b""
        else:
            flags = flags.where(lambda flag: flag[0] not in ("-include", "-imacros"))
    if not result.output:
        raise OcelotError(f"Cannot preprocess {source.name}: {result.complaint}. Check the flags.")
    return read_output(result.output)


def _run(
    compiler: Compiler, flags: Flags, source: Path, file: Path, observer: Observer | None, includers: Includers = ()
) -> Finished:
    options = ["-dD", "-dI", "-iquote", str(source.parent), *flags.ours.compiling.words(), *FIXED_DATE_FLAGS]
    if not includers:
        return run_preprocessor(compiler, options, file, observer)
    part = UnityPart(source, includers)
    result = run_preprocessor(compiler, [*options, *part.flags.words()], part.file_to_compile(file, flags), observer)
    if result.status:
        return result
    if (output := part.as_main_file(result.output, file)) is None:
        raise NothingToTest(f"With the project's flags, {includers[-1].name} does not include {source.name}.")
    return replace(result, output=output)


@lru_cache(maxsize=1)  # an editor lists the functions of a text, and then asks for its tests
def read_output(output: bytes) -> Preprocessed:
    """Take the definitions and includes out of the output of `-E -dD -dI`. Their lines stay, empty."""
    pieces: list[bytes] = []
    marks = [Mark(0, 1, "", 0, False)]
    macros: dict[str, str] = {}
    owned: dict[str, bool] = {}
    features: list[tuple[str, str]] = []
    opened = [(False, "")]  # for each open file: whether it is a system header, and the name to include it by
    past_features = False
    asked, taken, removed = "", 0, 0
    for match in _DIRECTIVE.finditer(output):
        line, file, flags, defined, definition, undefined, included = match.groups()
        if line:
            if b"1" in flags:
                system = b"3" in flags or opened[-1][0]
                past_features |= system and bool(asked)
                is_public = asked and not _INTERNAL_HEADER.match(asked)
                opened.append((system, asked if is_public else opened[-1][1]))
                asked = ""
            elif b"2" in flags and len(opened) > 1:
                opened.pop()
            marks.append(Mark(match.end() + 1 - removed, int(line), unquoted(file), len(opened) - 1, *opened[-1]))
            continue
        pieces.append(output[taken : match.start()])
        taken, removed = match.end(), removed + len(match[0])
        if defined:
            name = decode(defined)
            macros[name] = decode(definition)
            owned[name] = not opened[-1][0] and marks[-1].file != "<built-in>"
            if (
                owned[name]
                and not past_features
                and not marks[-1].file.startswith("<")
                and _FEATURE_MACRO.fullmatch(name)
            ):
                features.append((name, macros[name].strip()))
        elif undefined:
            owned.pop(decode(undefined), None)
        else:
            asked = "<" + decode(re.split(rb'[">]', included[1:])[0]) + ">"
    text = b"".join([*pieces, output[taken:]])
    own = frozenset(name for name, is_own in owned.items() if is_own and name not in DATE_MACROS)
    return Preprocessed(text, tuple(marks), macros, frozenset(owned), own, tuple(features))
