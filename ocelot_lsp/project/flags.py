"""Compiler flags: sorted by the step that needs them, and cleaned of what would spoil Ocelot's builds."""

import os
import re
import shlex
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from ocelot_lsp.base.errors import OcelotError
from ocelot_lsp.base.files import read_text
from ocelot_lsp.project.output_flags import Flag as Flag
from ocelot_lsp.project.output_flags import without_output_flags

SECTIONS = ("-ffunction-sections", "-fdata-sections")  # so that the linker can leave out what no test reaches

_PATH_OPTIONS = ("-I", "-L", "-isystem", "-iquote", "-idirafter", "-include", "-imacros", "-isysroot", "--sysroot")
_JOINED = ("-D", "-U", "-l", *_PATH_OPTIONS)
_LONG_FORMS = {
    "--include": "-include",
    "--imacros": "-imacros",
    "--include-directory": "-I",
    "--define-macro": "-D",
    "--undefine-macro": "-U",
    "--std": "-std=",
}
PRECOMPILED_SUFFIXES = (".pch", ".gch")
_TAKE_ARGUMENT = frozenset(
    {*_JOINED, "-o", "-x", "-u", "-z", "-T", "-B", "-MF", "-MT", "-MQ", "-MJ", "-Xlinker", "-Xclang", "-Xassembler"}
    | {"-Xpreprocessor", "-target", "-arch", "--param", "-wrapper", "-mllvm", "-iprefix", "-include-pch", "-specs"}
    | {"-aux-info", "-dumpbase", "-dumpbase-ext", "-dumpdir", "--output", "--language", "--serialize-diagnostics"}
    | {"-serialize-diagnostics", "-dependency-file", "-dependency-dot", "-gen-cdb-fragment-path", "-index-store-path"}
    | {"-index-unit-output-path"}
)
# They belong in the user's build, but would change or slow the builds that Ocelot measures. A `-Wno-` stays, since some
# warnings are errors by default, and `-w` does not hide those.
_NOT_OURS = re.compile(
    r"-(O.*|g.*|W(?![lpa],|no-).*|w|pedantic.*|f(no-)?(sanitize|profile|analyzer|stack-prot).*"
    r"|static.*|(no-)?pie|f(no-)?(pie|PIE)|s|nostdlib|nostartfiles|nodefaultlibs"
    r"|f\w+-prefix-map=.*)$"
)
_LINKER = re.compile(r"-(l|L|Wl,.*|Xlinker|u|z|T.*|rdynamic|fuse-ld=.*|static.*|(no-)?pie)$")
_BOTH = re.compile(r"-(pthread|fopenmp.*|m(32|64|x32)|-sysroot)$")
_PREPROCESSOR = re.compile(r"-([DUI]|i[a-z-]+|Wp,.*|Xpreprocessor|nostdinc)$")
# None of these can make a compiler load or start a program, or write a file.
_HARMLESS = re.compile(
    r"-([DUI]|isystem|iquote|idirafter|include|imacros|std=\w+|ansi|pthread|nostdinc"
    r"|f(no-)?((un)?signed-char|short-enums|short-wchar|ms-extensions|builtin|freestanding))$"
)
_FLAG_IN_ITEM = re.compile(r"""\S(?:"[^"]*"|(?!\s+--?[A-Za-z]).)*""", re.DOTALL)
_RESPONSE_DEPTH = 8  # ends a response file that names itself


@dataclass(frozen=True)
class Flags:
    """Flags whose paths are absolute, so that they mean the same in every folder."""

    items: tuple[Flag, ...] = ()

    @staticmethod
    def parse(words: Sequence[str], folder: Path) -> "Flags":
        """Read `words` as `cc` would in `folder`."""
        flags = _group(_with_plain_includes(_expand(words, folder, _RESPONSE_DEPTH)))
        anchored = [_anchor(flag, folder) for flag in without_output_flags(flags)]
        return Flags(tuple(_with_headers_for_precompiled(anchored)))

    def __add__(self, other: "Flags") -> "Flags":
        return Flags(self.items + other.items)

    def where(self, keep: Callable[[Flag], object]) -> "Flags":
        return Flags(tuple(flag for flag in self.items if keep(flag)))

    def with_paths(self, spell: Callable[[str], str]) -> "Flags":
        has_path = (is_file(flag) or flag[0] in _PATH_OPTIONS for flag in self.items)
        pairs = zip(self.items, has_path, strict=True)
        return Flags(tuple((*flag[:-1], spell(flag[-1])) if is_path else flag for flag, is_path in pairs))

    def words(self, spell_path: Callable[[str], str] = str) -> list[str]:
        words: list[str] = []
        for flag, spelled in zip(self.items, self.with_paths(spell_path).items, strict=True):
            if flag[0] == "-include" and _is_precompiled_by_clang(flag[1]):
                # Given a plain -include, clang takes the precompiled file, and refuses it if any flag differs.
                words += ["-Xpreprocessor", "-include", "-Xpreprocessor", spelled[1]]
            elif flag[0] in _JOINED and len(flag[0]) == 2:
                words.append("".join(spelled))
            else:
                words += spelled
        return words

    @property
    def paths(self) -> list[str]:
        """The files and folders that they name."""
        return [flag[-1] for flag in self.items if is_file(flag) or flag[0] in _PATH_OPTIONS]

    @property
    def include_folders(self) -> list[Path]:
        return [Path(flag[1]) for flag in self.items if flag[0] in ("-I", "-iquote", "-isystem")]

    @property
    def compiling(self) -> "Flags":
        """All but the linker's flags."""
        return self.where(lambda flag: not is_file(flag) and not _LINKER.match(flag[0]))

    @property
    def ours(self) -> "Flags":
        """The flags without optimisation, warnings and instrumentation, which Ocelot chooses for its own builds."""
        return self.where(lambda flag: not _NOT_OURS.match(flag[0]))

    @property
    def preprocessed(self) -> "Flags":
        """What is left to say about text that has been through `cc -E`."""
        return self.compiling.where(lambda flag: not is_for_preprocessor(flag))

    @property
    def linking(self) -> "Flags":
        return self.where(lambda flag: is_file(flag) or _LINKER.match(flag[0]) or _BOTH.match(flag[0]))

    @property
    def harmless(self) -> "Flags":
        """What may be taken from a repository before the user has asked to run anything."""
        return self.where(lambda flag: _HARMLESS.match(flag[0]))


def is_file(flag: Flag) -> bool:
    return not flag[0].startswith("-")


def is_for_preprocessor(flag: Flag) -> bool:
    return bool(_PREPROCESSOR.match(flag[0]))


def is_warning(flag: Flag) -> bool:
    """Say whether a flag turns warnings on, or into errors."""
    return bool(re.match(r"-(W(?![lpa],|no-)|pedantic)", flag[0]))


def is_c_file(flag: Flag) -> bool:
    return is_file(flag) and flag[0].endswith(".c")


def split_words(text: str, origin: Path) -> list[str]:
    try:
        return shlex.split(text)
    except ValueError as error:
        raise OcelotError(f"{origin}: cannot split a command into words: {error}. Fix its quotes.") from None


def typed_words(items: Iterable[str]) -> list[str]:
    """Return the words of a list that should hold one in each item, where people also type `-I dir` or `-Wall -g`."""
    words = []
    for item in items:
        pieces = _FLAG_IN_ITEM.findall(item.strip()) if item.lstrip().startswith("-") else [item]
        for piece in pieces:
            option, *rest = piece.split(maxsplit=1) or [""]
            words += [option, *rest] if option in _TAKE_ARGUMENT else [piece.strip()]
    return words


def _expand(words: Sequence[str], folder: Path, depth: int) -> Iterator[str]:
    for word in words:
        if not word.startswith("@"):
            yield word
        elif depth == 0:
            raise OcelotError(f"The response file {word[1:]} includes itself. Remove the loop.")
        else:
            path = folder / word[1:]
            yield from _expand(split_words(read_text(path), path), folder, depth - 1)


def _with_plain_includes(words: Iterator[str]) -> Iterator[str]:
    """Unwrap `-Xclang -include -Xclang FILE` and its kin, by which CMake names a precompiled header."""
    for word in words:
        if word not in ("-Xclang", "-Xpreprocessor") or (passed := next(words, None)) is None:
            yield word
        elif passed in ("-include", "-include-pch"):
            next(words, None)
            yield passed
        else:
            yield from (word, passed)


def _with_headers_for_precompiled(flags: Sequence[Flag]) -> Iterator[Flag]:
    """Include the header in place of its precompiled form, which suits only the flags that it was made with."""
    for flag in flags:
        if flag[0] != "-include-pch":
            yield flag
            continue
        header = str(Path(flag[1]).with_suffix(""))
        if ("-include", header) not in flags:
            yield "-include", header


def _is_precompiled_by_clang(header: str) -> bool:
    for suffix in PRECOMPILED_SUFFIXES:
        with suppress(OSError), Path(header + suffix).open("rb") as stream:
            return stream.read(4) == b"CPCH"
    return False


def _group(words: Iterator[str]) -> Iterator[Flag]:
    for written in words:
        name, _, value = written.partition("=")
        word = _LONG_FORMS[name] + value if name in _LONG_FORMS else written
        if word in _TAKE_ARGUMENT:
            argument = next(words, None)
            if argument is None:
                raise OcelotError(f"The flag {word} lacks its argument. Add one after it.")
            yield word, argument
        elif word == "-std=":
            yield (word + next(words, ""),)
        elif option := next((option for option in _JOINED if word.startswith(option)), None):
            yield option, word[len(option) :].removeprefix("=" if option == "--sysroot" else "")
        elif word:
            yield (word,)


def _anchor(flag: Flag, folder: Path) -> Flag:
    if not is_file(flag) and flag[0] not in (*_PATH_OPTIONS, "-include-pch"):
        return flag
    path = folder / flag[-1]
    if flag[0] in ("-include", "-imacros") and not path.exists():
        return flag  # it is found on the include path
    return (*flag[:-1], os.path.normpath(path))
