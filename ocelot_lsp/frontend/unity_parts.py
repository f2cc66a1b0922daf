"""Reads a part of a hand-written unity build within the file that includes it, but as if it were the main file."""

import os
import re
from dataclasses import dataclass
from pathlib import Path

from ocelot_lsp.base.files import read
from ocelot_lsp.project.dependencies import unquoted
from ocelot_lsp.project.flags import Flags
from ocelot_lsp.project.unity_builds import Includers, includes_in

_MARKER = re.compile(rb'^# \d+ "(.*)"([ \d]*)$', re.MULTILINE)


def quoted_name(path: Path) -> bytes:
    """Spell a path as `#line` and line markers do."""
    return b'"%b"' % os.fsencode(path).replace(b"\\", b"\\\\").replace(b'"', b'\\"').replace(b"\n", b"\\n")


@dataclass(frozen=True)
class UnityPart:
    source: Path
    includers: Includers

    @property
    def flags(self) -> Flags:
        """What a copy of an includer needs to find the files beside the original."""
        return Flags(tuple(("-iquote", str(file.parent)) for file in self.includers))

    def file_to_compile(self, file: Path, flags: Flags) -> Path:
        """Return the outermost includer. If `file` is a stand-in for the source, return a copy that leads to that."""
        if file == self.source:
            return self.includers[0]
        original, copy = self.source, file
        for number, includer in enumerate(reversed(self.includers)):
            text = bytearray(read(includer))
            for part, span in reversed(list(includes_in(includer, flags.include_folders))):
                if part == original:
                    text[span] = b'"../%b"' % os.fsencode(copy.relative_to(file.parents[1]))
            original, copy = includer, file.parents[1] / f"includer-{number}" / includer.name
            copy.parent.mkdir(exist_ok=True)
            copy.write_bytes(b"#line 1 %b\n%b" % (quoted_name(includer), bytes(text).removeprefix(b"\xef\xbb\xbf")))
        return copy

    def as_main_file(self, output: bytes, file: Path) -> bytes | None:
        """Rewrite the line markers of `cc -E`, so that the source seems to include the code before it and after it.

        Return None if the preprocessor did not come to the source, or to the `file` that stands in for it.
        """
        markers, opened, wanted = _MARKER.finditer(output), [b""], file.resolve()
        for entry in markers:
            if b"1" in entry[2] and Path(unquoted(entry[1])).resolve() == wanted:
                break
            _follow(entry, opened)
        else:
            return None
        inside = [entry[1]]
        leaving = next((marker for marker in markers if not _follow(marker, inside)), None)
        name = quoted_name(self.source)
        own = output[entry.end() : leaving.start() if leaving else None].replace(b'"%b"' % entry[1], name)
        pieces = [b'# 1 %b\n# 1 "%b" 1\n' % (name, opened[0]), output[: entry.start()]]
        pieces += (b'# 1 "%b" 2\n' % each for each in reversed(opened[:-1]))
        pieces += b"# 1 %b 2" % name, own
        if leaving:
            pieces += (b'# 1 "%b" 1\n' % each for each in opened)
            pieces += output[leaving.start() : leaving.start(2)], output[leaving.end() :], b"# 1 %b 2\n" % name
        return b"".join(pieces)


def _follow(marker: re.Match[bytes], opened: list[bytes]) -> bool:
    """Keep the names of the open files up to date. Return whether any is still open."""
    if b"1" in marker[2]:
        opened.append(marker[1])
    elif b"2" in marker[2]:
        opened.pop()
    if opened:
        opened[-1] = marker[1]
    return bool(opened)
