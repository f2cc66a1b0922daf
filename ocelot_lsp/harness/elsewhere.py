"""A second strict worker, as it would be built on another day in another checkout.

Replays in it show the results that come from `__DATE__`, or from a `-D` flag that holds the project's path.
"""

import os
import re
from collections.abc import Sequence
from pathlib import Path

from ocelot_lsp.project.dates import DATE_MACROS, FIXED_DATE, OTHER_DATE
from ocelot_lsp.project.flags import Flags
from ocelot_lsp.project.project import Project

_OTHER_ROOT = "/another/checkout/of/it"
_DATE_MACRO = re.compile("|".join(DATE_MACROS).encode())


def text_elsewhere(text: bytes, project: Project) -> bytes:
    """Return the preprocessed text with other dates and paths."""
    for old, new in zip(FIXED_DATE, OTHER_DATE, strict=True):
        text = text.replace(old.encode(), new.encode())
    for _, definition in _with_root(project.flags, project.root).items:
        value = definition.partition("=")[2].strip('"')
        moved = value.replace(str(project.root), _OTHER_ROOT)
        text = text.replace(os.fsencode(f'"{value}"'), os.fsencode(f'"{moved}"'))
    return text


def options_elsewhere(file: Path, project: Project) -> Sequence[str]:
    """Return the further options of a linked file, or none if it would come out the same."""
    text = file.read_bytes()
    paths = _with_root(project.flags_for(file), project.root)
    paths = paths.where(lambda flag: os.fsencode(flag[1].partition("=")[0]) in text)
    options = [f"-D{definition.replace(str(project.root), _OTHER_ROOT)}" for _, definition in paths.items]
    if _DATE_MACRO.search(text):
        options += (f"-D{name}={value}" for name, value in zip(DATE_MACROS, OTHER_DATE, strict=True))
    return options


def _with_root(flags: Flags, root: Path) -> Flags:
    return flags.where(lambda flag: flag[0] == "-D" and f"{root}/" in flag[1].rstrip('"') + "/")
