"""What every fragment has to build: the suites, the files that they link, and the flags of each."""

import re
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path

from ocelot_lsp.base.errors import Cancelled, OcelotError
from ocelot_lsp.base.observer import Observer
from ocelot_lsp.base.process import cores
from ocelot_lsp.base.scratch import scratch_folder
from ocelot_lsp.ci.build_systems import BuildSystem
from ocelot_lsp.ci.suite_builder import Compilation, Parts, SuiteBuilder
from ocelot_lsp.ci.suites import Suite
from ocelot_lsp.project.database import Command
from ocelot_lsp.project.flags import Flag, Flags, is_c_file
from ocelot_lsp.project.project import Project
from ocelot_lsp.project.unused_macros import without_unused_macros

_MAX_NEEDED = ("-w", "-O0", "-fsanitize=address")  # such an object refers to all that any other build's does


@dataclass(frozen=True)
class Following:
    """How a file is compiled by a build system that can look up the flags of the project's own source."""

    source: Path  # whose flags it takes
    command: Command | None  # that source's, today
    extra: Flags  # what it needs on top of them
    fallback: Flags | None  # in place of them, for a source that this build system has never been seen to compile


@dataclass(frozen=True)
class Contents:
    project: Project
    suites: tuple[Parts, ...]
    names: dict[Compilation, str]  # each file to compile, under a name that suits any build system

    @property
    def packages(self) -> list[str]:
        return sorted({suite.framework.package for suite in self.suites} - {""})

    def build_folder(self, system: BuildSystem) -> Path | None:
        """Return the folder of the compilation database, if this build system wrote it."""
        database = self.project.database
        return database.path.parent if database and (database.path.parent / system.state_file).exists() else None

    def following(self, unit: Compilation, system: BuildSystem) -> Following | None:
        """Return None for a file that keeps today's flags: a framework's, or one that is built for another machine."""
        if not unit.origin:
            return None
        command = self.project.database.command_for(unit.origin) if self.project.database else None
        extra = self.without_recorded(unit.flags, unit)
        if not (command and self.build_folder(system)):
            return Following(unit.origin, None, extra, unit.flags.where(lambda flag: flag not in extra.items))
        return Following(command.file, command, extra, None)  # which for a header is a file that includes it

    def without_recorded(self, flags: Flags, unit: Compilation) -> Flags:
        """Remove the flags that come from the compilation database, except the one that switches assertions off."""
        project = self.project
        command = project.database.command_for(unit.origin) if project.database and unit.origin else None
        recorded = {*command.flags.items} if command else set()
        recorded -= {*project.configured.items, *project.requested.items, ("-w",)}
        return flags.where(lambda flag: flag not in recorded or _defines_ndebug(flag))


def contents_of(suites: Sequence[Suite], observer: Observer) -> Contents:
    with scratch_folder() as scratch, ThreadPoolExecutor(cores()) as pool:
        builder = SuiteBuilder(scratch, _MAX_NEEDED, observer)
        all_parts = tuple(pool.map(lambda suite: _parts(suite, builder), suites))
    names: dict[Compilation, str] = {}
    for unit in (*(parts.own for parts in all_parts), *(unit for parts in all_parts for unit in parts.others)):
        stem = re.sub(r"\W", "_", unit.file.stem, flags=re.ASCII)
        options = (stem if number == 1 else f"{stem}_{number}" for number in count(1))
        names[unit] = names.get(unit) or next(name for name in options if name not in names.values())
    return Contents(suites[0].project, all_parts, names)


def refuse(pattern: str, word: str, system: str) -> None:
    """Raise an error if a path or flag has a character that the build system cannot quote."""
    if odd := re.search(pattern, word):
        raise OcelotError(f"{system} cannot take {odd[0]!r} in {word!r}. Rename it, or use `ocelot run`.")


def _parts(suite: Suite, builder: SuiteBuilder) -> Parts:
    try:
        return _as_written(builder.parts(suite), suite.project)
    except Cancelled:
        raise
    except OcelotError as error:
        raise OcelotError(f"{suite.path}: {error}") from None


def _as_written(parts: Parts, project: Project) -> Parts:
    """Leave out the macros that a file does not use. Assertions stay on in a Release build, as the tests expect."""
    has_assertions = not any(map(_defines_ndebug, project.flags.items))
    framework = parts.framework

    def written(unit: Compilation) -> Compilation:
        if unit.host_copy is not None:
            return replace(unit, origin=None)
        flags = without_unused_macros(unit.flags, [unit.file], project.compiler, framework.flags)
        if has_assertions:
            flags += Flags((("-U", "NDEBUG"),))
        return replace(unit, flags=flags, origin=None if project.target else unit.origin)

    own, others = written(parts.own), tuple(map(written, parts.others))
    if not framework.package:  # so it is built with the tests
        own = replace(own, flags=own.flags + framework.flags.compiling)
        others += tuple(
            Compilation(Path(flag[0]), framework.flags.compiling) for flag in framework.flags.items if is_c_file(flag)
        )
    return Parts(own, others, parts.linking + framework.more_libraries, framework)


def _defines_ndebug(flag: Flag) -> bool:
    return flag[0] == "-D" and flag[1].partition("=")[0] == "NDEBUG"
