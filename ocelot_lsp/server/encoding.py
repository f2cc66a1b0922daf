"""Turns a buffer's text into the bytes of its file, and back.

An editor does not say how it decoded a file, and Ocelot does not guess. Text is UTF-8. A saved line that is not valid
UTF-8 keeps its bytes for as long as the buffer has a line with the same ASCII in it.
"""

import codecs
import re
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass

from ocelot_lsp.base.files import decode, encode
from ocelot_lsp.server.text import reads_the_same

_LINE = re.compile(r"[^\r\n]+")
_NOT_ASCII = re.compile(r"[^\x00-\x7f]+")
_UNDECODED = re.compile(r"[\udc80-\udcff]")
_OTHER_SURROGATE = re.compile(r"[\ud800-\udc7f\udd00-\udfff]")  # half of a pair, which an edit can leave behind


@dataclass(frozen=True)
class Encoded:
    """A buffer as its file would hold it."""

    data: bytes
    shown: Mapping[str, str]  # how the editor shows each line that is not UTF-8

    def text_of(self, data: bytes) -> str:
        """Return other bytes for the same file, as the editor would show them."""
        text = _LINE.sub(lambda line: self.shown.get(line[0], line[0]), decode(data).removeprefix("\ufeff"))
        return _UNDECODED.sub("\ufffd", text)


def encode_buffer(text: str, saved: bytes | None) -> Encoded:
    """Return exactly the `saved` bytes if the buffer is unmodified."""
    saved_text, shown = decode(saved or b""), {}
    undecoded: dict[str, list[str]] = defaultdict(list)
    for line in filter(_UNDECODED.search, _LINE.findall(saved_text)):
        undecoded[_ascii_of(line)].append(line)

    def as_saved(line: re.Match[str]) -> str:
        if not (originals := undecoded.get(_ascii_of(line[0]))):
            return line[0]
        original = originals.pop(0) if len(originals) > 1 else originals[0]
        shown[original] = line[0]
        return original

    text = _OTHER_SURROGATE.sub("?", text.removeprefix("\ufeff"))
    if undecoded:
        text = _LINE.sub(as_saved, text)
    if saved is not None and reads_the_same(text, saved_text):
        return Encoded(saved, shown)
    mark = codecs.BOM_UTF8 if saved_text.startswith("\ufeff") else b""
    return Encoded(mark + encode(text), shown)


def _ascii_of(line: str) -> str:
    return _NOT_ASCII.sub("\ufffd", line)
