"""From files, folders and compilation databases to the sources and functions that are meant."""

import os
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from ocelot_lsp.base.errors import OcelotError, UsageError, did_you_mean
from ocelot_lsp.base.files import encode, read
from ocelot_lsp.frameworks.registry import is_test_program
from ocelot_lsp.output.report import counted
from ocelot_lsp.project.database import find_database, load_database
from ocelot_lsp.project.flags import Flags
from ocelot_lsp.project.project import find_root, open_project
from ocelot_lsp.project.settings import load_settings
from ocelot_lsp.project.sources import c_files_in

if TYPE_CHECKING:
    from ocelot_lsp.pipeline.function_list import FunctionInfo

_TEST_FOLDERS = frozenset({"test", "tests"})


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
        self.notes: list[str] = []

    def sources(self, paths: Sequence[Path]) -> list[Source]:
        chosen: dict[Path, Source] = {}
        for path in paths:
            if not (found := self._meant_by(path)):
                raise OcelotError(f"{path} holds no C source to test. Check the path, and what is excluded.")
            for source in found:
                chosen.setdefault(source.path.resolve(), source)
        return list(chosen.values())

    def _meant_by(self, path: Path) -> list[Source]:
        if path.is_dir():
            return [Source(file) for file in self._in_folder(path)]
        if path.suffix != ".json":
            return [Source(path)]
        database = load_database(path.resolve())
        files = (command.file for command in database.commands if "CMakeFiles" not in command.file.parts)
        return [Source(file, database=database.path) for file in files if self._is_wanted(file, find_root(file))]

    def _in_folder(self, folder: Path) -> list[Path]:
        """Return the sources of a folder.

        If the project's build compiles some of its files, the others are for other systems, or not in use.
        """
        files = [file for file in c_files_in(folder) if self._is_wanted(file.resolve(), folder.resolve())]
        root = find_root(inside := folder.resolve() / "any.c")
        named = load_settings(root).compile_commands
        path = root / named if named else find_database(inside)
        built = {command.file for command in load_database(path).commands} if path else set()
        if built.isdisjoint(file.resolve() for file in files):
            return files
        taken = [file for file in files if file.resolve() in built or self._is_included(file.resolve())]
        if left := len(files) - len(taken):
            self.notes.append(
                f"Left out: {counted(left, 'C file')} that the build does not compile. --include adds any."
            )
        return taken

    def _is_wanted(self, file: Path, top: Path) -> bool:
        root = find_root(file)
        include, exclude = self._patterns(root)
        if (include and not self._is_included(file)) or (exclude and exclude(os.path.relpath(file, root))):
            return False
        if not include and _TEST_FOLDERS.intersection(Path(os.path.relpath(file, top)).parts):
            return False
        return not (file.is_file() and os.access(file, os.R_OK) and is_test_program(read(file)))

    def _is_included(self, file: Path) -> bool:
        include = self._patterns(root := find_root(file))[0]
        return bool(include and include(os.path.relpath(file, root)))

    def _patterns_for(self, root: Path) -> tuple[Callable[[str], bool] | None, ...]:
        settings = load_settings(root)
        return _matcher([*settings.include, *self._include]), _matcher([*settings.exclude, *self._exclude])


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
