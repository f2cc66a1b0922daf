"""`--changed-since`: the functions whose preprocessed code differs from a commit's, and all that call them."""

import os
import re
import tempfile
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import cache
from pathlib import Path

from ocelot_lsp.base.errors import OcelotError
from ocelot_lsp.base.files import decode, read
from ocelot_lsp.base.process import cores
from ocelot_lsp.base.scratch import scratch_folder
from ocelot_lsp.batch.selection import Source
from ocelot_lsp.firmware.target_text import preprocessor_for
from ocelot_lsp.frameworks.registry import is_test_program
from ocelot_lsp.frontend.fingerprints import Fingerprints, fingerprints_of
from ocelot_lsp.frontend.parse import parse
from ocelot_lsp.frontend.preprocess import Preprocessed, Unpreprocessable, preprocess, preprocess_leniently
from ocelot_lsp.frontend.tokens import identifiers
from ocelot_lsp.project.database import load_database
from ocelot_lsp.project.environment import include_flags
from ocelot_lsp.project.flags import Flags, is_c_file
from ocelot_lsp.project.history import OldTree, top_of
from ocelot_lsp.project.project import Project, open_project
from ocelot_lsp.project.settings import FILE_NAME, load_settings
from ocelot_lsp.project.unity_builds import Includers

_LINE_MARKER = re.compile(rb'^# \d+ ".*', re.MULTILINE)


def changed_since(
    reference: str, sources: Sequence[Source], flags: Sequence[str], link: Sequence[str | Path] = ()
) -> list[Source]:
    """Compare the files as they are now with the commit at which HEAD left `reference`.

    A change also counts if it is in a file that the sources may be linked with, such as those in `link`.
    """
    given, load = Flags.parse(flags, Path.cwd()), cache(load_database)
    with scratch_folder() as scratch, ThreadPoolExecutor(cores()) as pool:
        tree_at = cache(lambda top: OldTree(top, reference, Path(tempfile.mkdtemp(dir=scratch))))
        tree_around = cache(lambda folder: tree_at(top_of(folder)))
        files: dict[Path, _File] = {}
        for source in sources:
            project = open_project(source.path.resolve(), given, trusted=True, named=source.database, load=load)
            files[project.source] = _File(project, tree_around(project.source.parent), scratch)
        for file in {(each.project.root, each.project.database): each for each in files.values()}.values():
            for path in _linkable(file.project, link):
                other = replace(file.project, source=path, flags=file.project.flags_for(path), includers=())
                files.setdefault(path, _File(other, file.tree, scratch))
        list(pool.map(_File.compare, files.values()))
        spread: set[str] = set()
        while names := {name for file in files.values() for name in file.changed_exports} - spread:
            spread |= names
            list(pool.map(_File.add_users, files.values(), [names] * len(files)))

    chosen = []
    for source in sources:
        changed = files[source.path.resolve()].changed_functions
        asked = set(source.functions) or set(changed) - {"main"}
        if wanted := [name for name in changed if name in asked]:
            chosen.append(replace(source, functions=tuple(wanted)))
    return chosen


def _linkable(project: Project, link: Sequence[str | Path]) -> list[Path]:
    paths = [*map(Path, link), *(project.root / name for name in project.settings.link)]
    paths += (Path(flag[0]) for flag in project.flags.items if is_c_file(flag))
    if project.database:
        paths += (command.file for command in project.database.commands)
    return [path.resolve() for path in paths if path.is_file() and not is_test_program(read(path))]


class _File:
    """One C file, and what has changed in it. It is parsed only if that can be anything."""

    def __init__(self, project: Project, tree: OldTree, scratch: Path) -> None:
        self.project = project
        self.tree = tree
        self.changed_exports: set[str] = set()
        self._scratch = Path(tempfile.mkdtemp(dir=scratch))
        self._changed: set[str] = set()
        self._words: set[str] = set()
        self._fingerprints: Fingerprints | None = None
        self._compiler, flags = preprocessor_for(project, project.source, None)
        self._flags = Flags(tuple(map(self._as_own, (flags + include_flags()).items)))

    @property
    def changed_functions(self) -> list[str]:
        functions = self._fingerprints.functions if self._fingerprints else ()
        return [name for name in functions if name in self._changed]

    def compare(self) -> None:
        """Find what differs in the file's own preprocessed text."""
        if not (self.tree.changed or self.tree.untracked):
            return
        new = self._preprocessed(self.project.source, self._flags, self.project.includers)
        self._words = identifiers(decode(b" ".join(new.text[start:end] for start, end in new.spans(system=False))))
        old = self._old_version(new)
        moved = os.fsencode(self.tree.folder), os.fsencode(self.tree.top)
        if old and _code_of(old).replace(*moved) == _code_of(new):
            return
        before = self._parsed(old, moved) if old else None
        self._fingerprints = self._parsed(new)
        self._add(self._fingerprints.changed_from(before))
        if before:  # the callers of a function that is gone now get another, or a stub
            self.changed_exports |= before.exported - self._fingerprints.exported

    def add_users(self, names: set[str]) -> None:
        """Take what leads to these functions and variables, which have changed in other files."""
        if self._words & names:
            if not self._fingerprints:
                self._fingerprints = self._parsed(
                    self._preprocessed(self.project.source, self._flags, self.project.includers)
                )
            self._add(names - self._fingerprints.private)

    def _add(self, names: set[str]) -> None:
        assert self._fingerprints
        self._changed = self._fingerprints.with_users(self._changed | names)
        self.changed_exports |= self._changed & self._fingerprints.exported

    def _old_version(self, new: Preprocessed) -> Preprocessed | None:
        """Return None if the file is new, or if its flags may have been others."""
        tree, source = self.tree, self.project.source
        if source in tree.untracked or self._has_new_flags():
            return None
        files = {Path(mark.file) for mark in new.marks if mark.file.startswith("/")}
        untracked = {file for file in files if file.resolve() in tree.untracked}
        if any(path.suffix == ".in" and path.stem in {file.name for file in files} for path in tree.changed):
            return None  # the template of a generated header has changed
        tree.provide(files - untracked)
        if not (old_source := tree.place_of(source)).is_file():
            return None
        flags = self._old_flags().with_paths(lambda path: str(tree.place_of(path)))
        if untracked:
            try:
                preprocess(self._compiler, flags, old_source, old_source, None)
            except Unpreprocessable:  # the old code needs them too, so they are generated and not new
                tree.provide(untracked)
        return self._preprocessed(old_source, flags, tuple(map(tree.place_of, self.project.includers)))

    def _old_flags(self) -> Flags:
        """Return the flags that the source had before.

        A generated database has no history, so take each macro that an edited line of a build file names as new.
        """
        removed, added = self.tree.edited_build_words
        defined = {flag: re.split("[=(]", flag[1])[0] for flag in self._flags.items if flag[0] == "-D"}
        restored = tuple(("-D", name) for name in sorted(removed - added - {*defined.values()}) if name.isupper())
        return self._flags.where(lambda flag: defined.get(flag) not in removed | added) + Flags(restored)

    def _has_new_flags(self) -> bool:
        project, tree = self.project, self.tree
        if project.database and project.database.path in tree.changed:
            return True
        if project.root / FILE_NAME not in tree.changed:
            return False
        try:
            return load_settings(tree.place_of(project.root)).flags != project.settings.flags
        except OcelotError:
            return True

    def _as_own(self, flag: tuple[str, ...]) -> tuple[str, ...]:
        """Turn a flag that names system headers into one that names ordinary ones.

        The parser skips system headers, but those in the repository can change as any other.
        """
        if flag[0] in ("-isystem", "-idirafter") and Path(flag[1]).resolve().is_relative_to(self.tree.top):
            return "-I", flag[1]
        return flag

    def _preprocessed(self, source: Path, flags: Flags, includers: Includers) -> Preprocessed:
        scratch = Path(tempfile.mkdtemp(dir=self._scratch))
        return preprocess_leniently(self._compiler, flags, source, read(source), scratch, includers=includers)

    def _parsed(self, preprocessed: Preprocessed, moved: tuple[bytes, bytes] = (b"", b"")) -> Fingerprints:
        return fingerprints_of(parse(lambda: preprocessed, self._flags, ()), moved)


def _code_of(preprocessed: Preprocessed) -> bytes:
    return _LINE_MARKER.sub(b"", preprocessed.text)
