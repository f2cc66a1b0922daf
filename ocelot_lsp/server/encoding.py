"""Buffers are text and files are bytes. An editor does not say how it decoded a file, so the file has to tell."""

import codecs
from contextlib import suppress
from dataclasses import dataclass

from ocelot_lsp.server.text import reads_the_same


@dataclass(frozen=True)
class Encoded:
    """A buffer as its file would hold it."""

    data: bytes
    codec: str

    def text_of(self, data: bytes) -> str:
        """Return other bytes for the same file, as the editor would show them."""
        return data.decode(self.codec, "replace")


def encode_buffer(text: str, saved: bytes | None) -> Encoded:
    """Exactly the `saved` bytes if the buffer is unmodified, and else the text in their encoding."""
    candidates = _codecs_of(saved or b"")
    for codec in candidates:
        for errors in ("replace", "surrogateescape"):
            with suppress(UnicodeError):
                if saved is not None and reads_the_same(text, saved.decode(codec, errors)):
                    return Encoded(saved, codec)
    for codec in candidates:
        with suppress(UnicodeError):
            return Encoded(text.removeprefix("\ufeff").encode(codec, "surrogateescape"), codec)
    return Encoded(text.encode("utf-8", "replace"), "utf-8")


def _codecs_of(saved: bytes) -> tuple[str, ...]:
    """Return what an editor may have read the file as, the likeliest first."""
    if saved.startswith(codecs.BOM_UTF8):
        return ("utf-8-sig",)
    if saved.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return ("utf-16",)
    try:
        saved.decode("utf-8")
    except UnicodeDecodeError:
        return ("latin-1", "cp1252", "utf-8")
    return ("utf-8",)
