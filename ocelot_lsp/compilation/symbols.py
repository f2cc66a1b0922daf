"""The symbols of an object file, as `nm` lists them."""

import os
from collections.abc import Iterable, Mapping
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from ocelot_lsp.base.cache import cached
from ocelot_lsp.base.errors import OcelotError
from ocelot_lsp.base.process import run


class Symbol(NamedTuple):
    kind: str  # nm's letter
    type: str  # as ELF has it, such as FUNC
    section: str

    @property
    def is_defined(self) -> bool:
        return self.section != "*UND*"

    @property
    def is_global(self) -> bool:
        return self.kind.isupper() or self.kind in ("i", "u")


def symbols_of(file: Path) -> Mapping[str, Symbol]:
    """Return the symbols that an object defines or needs, by name."""

    def listing() -> bytes:
        result = run(["nm", "--target=elf64-little", "--format=sysv", file])  # with no target, it loads slow plugins
        if result.status:
            raise OcelotError(f"nm failed: {result.complaint}.")
        return result.output

    return _symbols_in(cached(["symbols", file.read_bytes()], listing))


@lru_cache(maxsize=256)
def _symbols_in(listing: bytes) -> Mapping[str, Symbol]:
    lines = os.fsdecode(listing).splitlines()
    rows = ([cell.strip() for cell in line.split("|")] for line in lines)
    return {row[0]: Symbol(row[2], row[3], row[-1]) for row in rows if len(row) > 2}


def names_starting_with(prefixes: str | tuple[str, ...], files: Iterable[Path]) -> set[str]:
    return {name for file in files for name in symbols_of(file) if name.startswith(prefixes)}
