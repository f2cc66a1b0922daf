"""From the strict worker's code addresses to lines."""

import os
import re
import shutil
from collections.abc import Sequence
from pathlib import Path

from ocelot_lsp.base.observer import Observer
from ocelot_lsp.base.process import run

_PROGRAM_END = 1 << 32  # libraries lie far above


def lines_at(program: Path, addresses: Sequence[int], observer: Observer) -> list[tuple[str, int]]:
    """Return the name of the file, without its folder, and the line, for those addresses that have one."""
    own = [hex(address) for address in addresses if address < _PROGRAM_END]
    if not own or not shutil.which("addr2line"):
        return []
    listing = run(["addr2line", "-e", program, *own], observer=observer).output
    return [(os.fsdecode(name), int(line)) for name, line in re.findall(rb"(?m)([^/\n]+):(\d+)(?: \(.*)?$", listing)]
