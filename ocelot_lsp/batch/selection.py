"""From files, folders and compilation databases to the sources and functions that are meant."""

import os
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import takewhile
from pathlib import Path
from typing import TYPE_CHECKING

from ocelot_lsp.base.errors import OcelotError, UsageError, did_you_mean
from ocelot_lsp.base.files import encode, read
from ocelot_lsp.frameworks.registry import is_test_program
from ocelot_lsp.output.markers import PRELUDE, begin_marker
from ocelot_lsp.project.database import find_database, load_database
from ocelot_lsp.project.flags import Flags
from ocelot_lsp.project.project import find_root, open_project
from ocelot_lsp.project.settings import load_settings
from ocelot_lsp.project.sources import c_files_in
from ocelot_lsp.project.unity_builds import is_generated

if TYPE_CHECKING:
    from ocelot_lsp.pipeline.function_list import FunctionInfo

_TEST_FOLDERS = frozenset({"test", "tests"})
_NOT_C = "for being in another language than C"
_NOT_BUILT = "for not being in the build (--include adds any)"
_MAX_NAMED_IN_FOLDER = 3


@dataclass(frozen=True)
class Source:
    path: Path
    functions: tuple[str, ...] = ()  # empty for all
    database: Path | None = None  # if it was named by one

    def list(self, flags: Sequence[str]) -> list["FunctionInfo"]:
        from ocelot_lsp.pipeline.function_list import list_functions

        text = read(self.path)
        given = Flags.parse(flags, Path.cwd())
        return list_functions(open_project(self.path.resolve(), given, trusted=False, named=self.database), text, None)


class Selector:
    """A file that is named is always taken. The patterns are those of .gitignore, from the project's root."""

    def __init__(self, include: Sequence[str] = (), exclude: Sequence[str] = ()) -> None:
        self._include = include
        self._exclude = exclude
        self._patterns = cache(self._patterns_for)
        self._skipped: dict[Path, str] = {}  # with the reason
        self._taken: set[Path] = set()

    @property
    def notes(self) -> list[str]:
        """A sentence for each reason why files were skipped, which names those files."""
        skipped = {file: reason for file, reason in self._skipped.items() if file not in self._taken}
        notes = []
        for reason in dict.fromkeys(skipped.values()):
            files = [file for file in skipped if skipped[file] == reason]
            notes.append(f"Left out {reason}: {', '.join(_names_of(files))}.")
        return notes

    def sources(self, paths: Sequence[Path]) -> list[Source]:
        chosen: dict[Path, Source] = {}
        for path in paths:
            if not (found := self._meant_by(path)):
                advice = " ".join(self.notes) or "Check the path."
                raise OcelotError(f"{path} holds no C source to test. {advice}")
            for source in found:
                chosen.setdefault(source.path.resolve(), source)
        self._taken |= chosen.keys()
        return list(chosen.values())

    def _meant_by(self, path: Path) -> list[Source]:
        if path.is_dir():
            return [Source(file) for file in self._in_folder(path)]
        if path.suffix != ".json":
            return [Source(path)]
        database = load_database(path.resolve())
        self._skipped |= dict.fromkeys(database.not_c, _NOT_C)
        files = (file for file in database.sources if self._is_wanted(file, find_root(file)))
        return [Source(file, database=database.path) for file in files]

    def _in_folder(self, folder: Path) -> list[Path]:
        """Return the sources of a folder.

        If the project's build compiles some of its files, the others are for other systems, or not in use.
        """
        files = [file for file in c_files_in(folder) if self._is_wanted(file.resolve(), folder.resolve())]
        root = find_root(inside := folder.resolve() / "any.c")
        named = load_settings(root).compile_commands
        path = root / named if named else find_database(inside)
        built = set(load_database(path).sources) if path else set()
        if built.isdisjoint(file.resolve() for file in files):
            return files
        unbuilt = [file for file in map(Path.resolve, files) if file not in built and not self._is_included(file)]
        self._skipped |= dict.fromkeys(unbuilt, _NOT_BUILT)
        return [file for file in files if file.resolve() not in self._skipped]

    def _is_wanted(self, file: Path, top: Path) -> bool:
        """Note why a file is not wanted, unless Ocelot or the build system wrote it."""
        text = read(file) if file.is_file() and os.access(file, os.R_OK) else b""
        if "CMakeFiles" in file.parts or is_generated(file):
            return False
        if (reason := self._reason_to_skip(file, top, text)) and encode(begin_marker(PRELUDE)) not in text:
            self._skipped[file] = reason
        return not reason

    def _reason_to_skip(self, file: Path, top: Path, text: bytes) -> str:
        root = find_root(file)
        include, exclude = self._patterns(root)
        if include and not self._is_included(file):
            return "for matching no pattern of `include`"
        if exclude and exclude(os.path.relpath(file, root)):
            return "for matching a pattern of `exclude`"
        if is_test_program(text):
            return "for holding tests"
        if not include and _TEST_FOLDERS.intersection(Path(os.path.relpath(file, top)).parts):
            return "for being in a folder of tests (--include adds any)"
        return ""

    def _is_included(self, file: Path) -> bool:
        include = self._patterns(root := find_root(file))[0]
        return bool(include and include(os.path.relpath(file, root)))

    def _patterns_for(self, root: Path) -> tuple[Callable[[str], bool] | None, ...]:
        settings = load_settings(root)
        return _matcher([*settings.include, *self._include]), _matcher([*settings.exclude, *self._exclude])


def _names_of(files: Sequence[Path]) -> list[str]:
    """Name the files from the current folder. If they are all of a folder's many C files, name that."""
    meant = set(files)

    @cache
    def is_whole(folder: Path) -> bool:
        inside = [file for file in files if folder in file.parents]
        return len(inside) > _MAX_NAMED_IN_FOLDER and meant.issuperset(c_files_in(folder))

    names = []
    for file in files:
        folders = list(
            takewhile(is_whole, (folder for folder in file.parents if folder not in (Path.cwd(), *Path.cwd().parents)))
        )
        names.append(f"{os.path.relpath(folders[-1])}/" if folders else os.path.relpath(file))
    return list(dict.fromkeys(names))


def _matcher(patterns: Sequence[str]) -> Callable[[str], bool] | None:
    if not patterns:
        return None
    from pathspec import GitIgnoreSpec

    try:
        return GitIgnoreSpec.from_lines(
            pattern.removeprefix(".") if pattern[:2] == "./" else pattern for pattern in patterns
        ).match_file
    except ValueError as error:
        raise UsageError(f"Bad pattern: {error}. Write it as in .gitignore, such as 'vendor/' or '*_win.c'.") from None


def with_functions(sources: Sequence[Source], names: Sequence[str], flags: Sequence[str]) -> list[Source]:
    """Return the sources that define any of the functions."""
    if len(sources) == 1 or not names:
        return [replace(source, functions=tuple(names)) for source in sources]

    def defined(some: Iterable[Source]) -> dict[Source, set[str]]:
        return {source: {function.name for function in source.list(flags)} for source in some}

    found = defined(source for source in sources if any(encode(name) in read(source.path) for name in names))
    if not set(names) <= set().union(*found.values()):  # a macro may put the name together
        found = defined(sources)
    everything = set().union(*found.values())
    if unknown := next((name for name in names if name not in everything), None):
        hint = did_you_mean(unknown, everything) or " `ocelot list FILE` shows a file's functions."
        raise UsageError(f"None of these files defines a function '{unknown}'.{hint}")
    chosen = (replace(source, functions=tuple(name for name in names if name in found[source])) for source in found)
    return [source for source in chosen if source.functions]
