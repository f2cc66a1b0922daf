"""Where the old version comes from: another file, or a commit. Either gives a request to build it by."""

import tempfile
from collections.abc import Callable
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Protocol

from ocelot_lsp.base.errors import UsageError
from ocelot_lsp.base.workspace import Workspace
from ocelot_lsp.project.database import Command, Database
from ocelot_lsp.project.flags import Flags
from ocelot_lsp.project.history import OldTree, top_of
from ocelot_lsp.project.project import Project, open_project
from ocelot_lsp.project.settings import FILE_NAME
from ocelot_lsp.request.request import Request, Selection
from ocelot_lsp.request.resolver import existing_source


class Baseline(Protocol):
    name: str  # as the user knows it

    def request_for(self, new: Request) -> Request | None:
        """Return the request for the old version of the same source, or None if it had none."""

    def moved(self, old: Request, new: Request) -> tuple[Path, Path]:
        """Return what `__FILE__` starts with in the old version, and what stands for that in the new."""


class OtherFile:
    """It is built in its own project if it lies in another, and else in the place of the source."""

    def __init__(self, path: Path) -> None:
        self._path = existing_source(path, Workspace())
        self.name = path.name

    def request_for(self, new: Request) -> Request:
        project = new.project
        if self._path == project.source:
            raise UsageError(f"{self.name} would be compared with itself. Name the old version, or use --since HEAD.")
        own = open_project(self._path, project.requested, trusted=True)
        if own.root != project.root and (own.database or (own.root / FILE_NAME).exists()):
            linked = {project.root / name: own.root / name for name in project.settings.link}
            return _old_request(new, own, lambda file: linked.get(file, file))
        flags, database = project.flags + Flags((("-iquote", str(project.source.parent)),)), project.database
        if database and (command := database.command_for(project.source)):
            others = (each for each in database.commands if each.file not in (project.source, self._path))
            database = replace(database, commands=(replace(command, file=self._path), *others))
        return _old_request(
            new, replace(project, source=self._path, flags=flags, database=database, includers=()), Path
        )

    def moved(self, old: Request, new: Request) -> tuple[Path, Path]:
        return old.project.source, new.project.source


class Commit:
    """Its files are laid out in a scratch folder, and built with today's flags."""

    def __init__(self, reference: str, scratch: Path) -> None:
        self.name = reference
        tree_at = cache(lambda top: OldTree(top, reference, Path(tempfile.mkdtemp(dir=scratch)), is_whole=True))
        self._tree_around: Callable[[Path], OldTree] = cache(lambda folder: tree_at(top_of(folder)))

    def request_for(self, new: Request) -> Request | None:
        project, tree = new.project, self._tree_around(new.project.source.parent)
        if not (source := tree.place_of(project.source)).is_file():
            return None
        built = (each.file for each in project.database.commands) if project.database else ()
        tree.provide(file for file in (*built, *new.environment.link) if file not in tree.untracked)
        old = replace(
            project,
            source=source,
            includers=tuple(map(tree.place_of, project.includers)),
            database=project.database and _database_in(tree, project.database, project.source),
            flags=_flags_in(tree, project.flags, project.source),
            requested=_flags_in(tree, project.requested, project.source),
            configured=_flags_in(tree, project.configured, project.source),
        )
        return _old_request(new, old, tree.place_of)

    def moved(self, old: Request, new: Request) -> tuple[Path, Path]:
        tree = self._tree_around(new.project.source.parent)
        return tree.folder, tree.top


def _flags_in(tree: OldTree, flags: Flags, source: Path) -> Flags:
    """Today's folders come last, for what git does not hold, such as a generated header or a built library."""

    def place(path: str) -> str:
        moved = tree.place_of(path)
        return str(moved) if moved.exists() or Path(path).resolve() in tree.changed | tree.untracked else path

    todays = flags.where(lambda flag: flag[0] in ("-I", "-iquote", "-isystem", "-L"))
    later = tuple(("-L" if option == "-L" else "-idirafter", path) for option, path in todays.items)
    return flags.with_paths(place) + Flags((*later, ("-idirafter", str(source.parent))))


def _database_in(tree: OldTree, database: Database, source: Path) -> Database:
    """A C file that has been removed since is taken to have been built as the source is."""

    def moved(command: Command, file: Path) -> Command:
        words = _flags_in(tree, command.flags, file).words()
        return replace(command, file=tree.place_of(file), line=(command.compiler, *words))

    if database.for_all:
        return replace(database, for_all=moved(database.for_all, source))
    commands = [moved(command, command.file) for command in database.commands]
    if own := database.command_for(source):
        commands += (moved(own, file) for file in sorted(tree.changed) if file.suffix == ".c" and not file.exists())
    return replace(database, commands=tuple(commands))


def _old_request(new: Request, project: Project, place: Callable[[Path], Path]) -> Request:
    """The user's ranges speak of the new version, so the old one gets none."""
    environment = replace(
        new.environment,
        stub=(),
        standing_stubs=(*new.environment.stub, *new.environment.standing_stubs),
        link=tuple(place(file) for file in new.environment.link if place(file).is_file()),
    )
    selection = Selection(remembered=False, criteria=new.selection.criteria)
    return replace(new, project=project, environment=environment, selection=selection)
