"""Finds the `-D` flags that a source does not use. They may hold secrets, so no written file repeats them."""

import re
from collections.abc import Sequence
from pathlib import Path

from ocelot_lsp.base.cache import cached
from ocelot_lsp.base.process import run
from ocelot_lsp.project.dates import FIXED_DATE_FLAGS
from ocelot_lsp.project.dependencies import read_by_compiler
from ocelot_lsp.project.flags import Flag, Flags
from ocelot_lsp.project.toolchain import Compiler


def without_unused_macros(flags: Flags, files: Sequence[Path], compiler: Compiler, more: Flags | None = None) -> Flags:
    """Keep a macro if one of the `files` or their headers names it. They need the flags in `more` too."""
    unused = {flag for flag in flags.items if flag[0] == "-D"}
    for file in files:
        if unused:
            unused &= _unused_by(file, (flags + (more or Flags())).ours.compiling, compiler)
    return flags.where(lambda flag: flag not in unused)


def _unused_by(file: Path, flags: Flags, compiler: Compiler) -> set[Flag]:
    if not (read := read_by_compiler(compiler, flags, file)):
        return set()
    definitions = [flag for flag in flags.items if flag[0] == "-D"]

    def preprocessed(left_out: Sequence[Flag]) -> bytes:
        words = flags.where(lambda flag: flag not in left_out).words()
        return run([*compiler.command, "-E", "-P", "-w", *words, *FIXED_DATE_FLAGS, "-x", "c", file]).output

    def find() -> bytes:
        text = b"\n".join(path.read_bytes() for path in read.present)
        unnamed = [flag for flag in definitions if not _has_word(text, re.split(r"\W", flag[1])[0].encode())]
        # A name can also be pasted together, or stand in the value of another macro.
        if unnamed and preprocessed(unnamed) != (whole := preprocessed(())):
            unnamed = [flag for flag in unnamed if preprocessed([flag]) == whole]
        return bytes(flag in unnamed for flag in definitions)

    marks = cached(["unused macros", compiler.identity, *flags.words(), str(file), read.digest], find)
    return {flag for flag, is_unused in zip(definitions, marks, strict=True) if is_unused}


def _has_word(text: bytes, word: bytes) -> bool:
    """The word comes first in the pattern, which lets `re` skip through megabytes of headers."""
    return bool(re.search(rb"%b(?<=\b%b)\b" % (word, word), text))
