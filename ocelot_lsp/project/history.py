"""A git repository's files as they were at an earlier commit, laid out in a scratch folder for the preprocessor."""

import os
import re
import threading
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path

from ocelot_lsp.base.errors import UsageError
from ocelot_lsp.base.files import decode, read
from ocelot_lsp.base.process import run

_DIFF = ("diff", "--raw", "--no-abbrev", "--no-ext-diff", "--no-renames", "--ignore-submodules=untracked", "-z")
_ABSENT, _LINK, _SUBMODULE = b":000000", b":120000", b":160000"  # a file's old mode, as `git diff --raw` gives it
_BUILD_FILE = re.compile(r"CMakeLists\.txt|meson\.build|configure\.ac|(GNUm|M|m)akefile.*|.*\.(cmake|mk)")
_WORD = re.compile(r"(?:-D)?(\w+)")


def top_of(folder: Path) -> Path:
    """Return the top of the working tree that holds the folder."""
    return Path(os.fsdecode(_git(folder, "rev-parse", "--show-toplevel")).removesuffix("\n"))


def committed_text(file: Path) -> bytes | None:
    """Return the file as HEAD has it, or None if git does not know it."""
    result = run(["git", "-C", file.parent, "cat-file", "blob", f"HEAD:./{file.name}"])
    return None if result.status else result.output


class OldTree:
    """The commit at which HEAD left a reference. Files that have not changed since are only links to today's."""

    def __init__(self, top: Path, reference: str, folder: Path, *, is_whole: bool = False) -> None:
        """Unless it `is_whole`, it is left empty if nothing has changed."""
        self.top = top
        self.folder = folder
        self._lock = threading.Lock()
        advice = f"Check '{reference}'; a shallow clone may lack it."
        base = _git(top, "merge-base", "--end-of-options", reference, "HEAD", advice=advice).decode().strip()
        fields = _git(top, *_DIFF, base, "--").split(b"\0")[:-1]
        rows = {top / os.fsdecode(name): row.split() for row, name in zip(fields[::2], fields[1::2], strict=True)}
        self.changed = set(rows)
        self.untracked = self._listed("--others", "--exclude-standard")
        for path, (mode, _, blob, *_) in rows.items():
            if mode not in (_ABSENT, _SUBMODULE):
                self._restore(path, _git(top, "cat-file", "blob", blob.decode()), is_link=mode == _LINK)
        if self.changed or self.untracked or is_whole:
            self.provide(path for path in self._listed("--cached") if path.is_symlink() or path.is_file())

    @cached_property
    def edited_build_words(self) -> tuple[set[str], set[str]]:
        """The words on the lines that the build files have lost, and on those that they have gained."""
        removed, added = set[str](), set[str]()
        for path in self.changed:
            if _BUILD_FILE.fullmatch(path.name) and path.stem != "ocelot":  # Ocelot's fragments only repeat flags
                old, new = _lines_of(self.place_of(path)), _lines_of(path)
                removed.update(_WORD.findall(" ".join(old - new)))
                added.update(_WORD.findall(" ".join(new - old)))
        return removed, added

    def place_of(self, path: str | Path) -> Path:
        """Return where a file or folder lies in the old tree. One from outside the repository stays where it is."""
        real = Path(path).resolve()
        is_inside = Path(path).is_absolute() and real.is_relative_to(self.top)
        return self.folder / real.relative_to(self.top) if is_inside else Path(path)

    def provide(self, files: Iterable[Path]) -> None:
        """Take these files to have been as they are now, unless git says that they changed.

        This supplies what git does not hold, such as generated headers and the files of submodules.
        """
        with self._lock:
            for file in files:
                self._link(file.parent.resolve() / file.name)

    def _link(self, file: Path) -> None:
        if not file.is_relative_to(self.top):
            return
        place = self.folder / file.relative_to(self.top)
        if os.path.lexists(place) or not self.changed.isdisjoint((file, *file.parents)):
            return
        place.parent.mkdir(parents=True, exist_ok=True)
        if file.is_symlink():  # it has to lead to the old version of its target
            place.symlink_to(self.place_of(file))
            if file.is_file():
                self._link(file.resolve())
        else:
            place.symlink_to(file)

    def _restore(self, path: Path, content: bytes, *, is_link: bool) -> None:
        place = self.folder / path.relative_to(self.top)
        place.parent.mkdir(parents=True, exist_ok=True)
        if is_link:
            place.symlink_to(os.fsdecode(content))
        else:
            place.write_bytes(content)

    def _listed(self, *options: str) -> set[Path]:
        names = _git(self.top, "ls-files", "-z", *options).split(b"\0")[:-1]
        return {self.top / os.fsdecode(name) for name in names}


def _lines_of(file: Path) -> set[str]:
    return set(decode(read(file)).splitlines()) if file.is_file() else set()


def _git(folder: Path, *arguments: str, advice: str = "It needs sources that are in a git repository.") -> bytes:
    result = run(["git", "-C", folder, *arguments])
    if result.status:
        raise UsageError(f"Cannot read the earlier version: git {arguments[0]} failed: {result.complaint}. {advice}")
    return result.output
