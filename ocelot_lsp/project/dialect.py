"""Asks a compiler what its basic types are like. A flag can be spelled in too many ways, or hidden in a wrapper."""

import re
import tempfile
from collections.abc import Set
from pathlib import Path

from ocelot_lsp.base.cache import fetch, store
from ocelot_lsp.base.process import run
from ocelot_lsp.project.flags import Flags
from ocelot_lsp.project.toolchain import Compiler

UNSIGNED_CHAR, SIGNED_CHAR, SHORT_ENUMS = "-funsigned-char", "-fsigned-char", "-fshort-enums"
# Each flag, and an expression that is true where it is in effect.
_EFFECTS = {
    UNSIGNED_CHAR: "(char)-1 > 0",
    SHORT_ENUMS: "sizeof(enum { one }) < sizeof(int)",
    "-fshort-wchar": "sizeof(L'a') < 4",
    "-fpack-struct": "sizeof(struct { char a; short b; }) == 3",
}
_OF_TYPES = re.compile(r"-f(no-)?((un)?signed-char|short-enums|short-wchar|pack-struct)$")


def flags_in_effect(compiler: Compiler, flags: Flags) -> frozenset[str]:
    """Return those of the flags that change basic types whose effect the compiler shows."""
    asked = flags.ours.compiling.where(lambda flag: not re.match(r"-([DUI]|i[a-z]+)$", flag[0])).words()
    key = ["dialect", compiler.identity, *asked, *_EFFECTS.values()]
    if (known := fetch(key)) is not None:
        return frozenset(known.decode().split())
    with tempfile.TemporaryDirectory(prefix="ocelot-") as folder:
        lines = (f"char ocelot_{at}[({test}) ? -1 : 1];\n" for at, test in enumerate([*_EFFECTS.values(), "1"]))
        Path(folder, "ask.c").write_text("".join(lines))
        errors = run([*compiler.command, *asked, "-w", "-fsyntax-only", "ask.c"], cwd=Path(folder)).errors
    refused = {int(line) for line in re.findall(r"(?m)^ask\.c:(\d+):.*error", errors)}
    found = [flag for line, flag in enumerate(_EFFECTS, 1) if line in refused]
    if len(_EFFECTS) + 1 in refused:  # the last line always fails, which shows that the compiler got so far
        store(key, " ".join(found).encode())
    return frozenset(found)


def stated_flags(flags: Flags, usual: Set[str] = frozenset()) -> set[str]:
    """Return the flags that change basic types and that `flags` leave on, given those that are on by default."""
    stated = set(usual)
    for word, *_ in flags.where(lambda flag: _OF_TYPES.match(flag[0])).items:
        name = word.replace("-fno-signed-", "-funsigned-").replace(SIGNED_CHAR, "-fno-unsigned-char")
        stated = stated - {name.replace("-fno-", "-f")} if name.startswith("-fno-") else stated | {name}
    return stated


def made_explicit(flags: Flags, in_effect: frozenset[str]) -> Flags:
    """Return the flags to add, so that the plain ones among `flags` say what is `in_effect`."""
    stated = stated_flags(flags)
    if any(flag[0].startswith("-fpack-struct=") for flag in flags.items):
        in_effect -= {"-fpack-struct"}
    denied = (flag.replace("-f", "-fno-", 1) for flag in sorted(stated - in_effect))
    return Flags(tuple((flag,) for flag in (*sorted(in_effect - stated), *denied)))
