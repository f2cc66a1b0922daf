"""How a comparison looks at the values that a call leaves.

Each version has a table of views. An index means the same value in both, though its size and offset may differ.
"""

from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple

from ocelot_lsp.frontend.ctype import VOID, CType

HIDDEN = 0  # the index of the view that sees nothing


class ViewKind(IntEnum):
    NOTHING = 0
    SIGNED = 1
    UNSIGNED = 2
    REAL = 3
    CHARACTER = 4  # several of them are a string, which ends at its terminator
    POINTER = 5
    FUNCTION = 6  # a pointer to one
    ARRAY = 7  # one of size 0 runs to the end of its object
    RECORD = 8
    WORDS = 9  # the bytes of a union


class Part(NamedTuple):
    name: str
    view: int
    bit_offset: int
    width: int


class View(NamedTuple):
    kind: ViewKind
    type: CType = VOID
    inner: int = HIDDEN  # of a pointer or an array
    parts: tuple[Part, ...] = ()


@dataclass(frozen=True)
class Views:
    table: tuple[View, ...]
    of_regions: tuple[int, ...]  # of each one's element, and for the frame of the result
    has_errno: bool
