"""Everything known about how to compile one source: its root, settings, compiler and flags."""

import os
import re
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path

from ocelot_lsp.project import toolchain
from ocelot_lsp.project.database import COMMANDS_FILE, FLAGS_FILE, Command, Database, find_database, load_database
from ocelot_lsp.project.dialect import UNSIGNED_CHAR, char_of_target, flags_in_effect, made_explicit
from ocelot_lsp.project.flags import Flags
from ocelot_lsp.project.settings import FILE_NAME, Settings, load_settings
from ocelot_lsp.project.sources import INLINE_GUARD
from ocelot_lsp.project.toolchain import Compiler

_ROOT_MARKS = (FILE_NAME, ".git", ".hg", COMMANDS_FILE, f"build/{COMMANDS_FILE}", FLAGS_FILE, "project.yml")
_BUILD_FILES = ("CMakeLists.txt", "meson.build", "configure.ac", "Makefile")


@dataclass(frozen=True)
class Project:
    source: Path
    root: Path
    settings: Settings
    database: Database | None
    compiler: Compiler
    flags: Flags  # all that the source needs
    requested: Flags  # those of them that came with the request
    configured: Flags  # and those from the settings
    foreign: bool = False  # the database was written for a compiler that cannot be used here
    notes: tuple[str, ...] = ()
    dialect: Flags = field(default_factory=Flags)  # those of the flags that spell out what the compiler has answered
    has_other_sizes: bool = False  # a basic type may have another size on the target than here

    def flags_for(self, file: Path) -> Flags:
        """Return the flags of another file of the project."""
        command = self.database.command_for(file) if self.database else None
        return _usable(command, self.compiler, self.foreign) + self.configured + self.requested + self.dialect

    def with_framework(self, name: str | None, path: str | os.PathLike[str] | None) -> "Project":
        """Return the project with a caller's choices over those of its settings."""
        folder = str(Path(path).resolve()) if path else self.settings.framework_path
        settings = replace(self.settings, framework=name or self.settings.framework, framework_path=folder)
        return replace(self, settings=settings)


def find_root(source: Path) -> Path:
    """Return the nearest folder that marks a project, else the top of a run of build files, else the source's own."""
    folders = [folder for folder in source.parents if folder != Path.home()]
    for marks in ((FILE_NAME,), _ROOT_MARKS):
        for folder in folders:
            if any((folder / mark).exists() for mark in marks):
                return folder
            if (folder / ".git").exists():
                break
    root = None
    for folder in folders[:-1]:
        if any((folder / name).exists() for name in _BUILD_FILES):
            root = folder
        elif root or folder != source.parent:
            break
    return root or source.parent


def is_of_the_machine(path: str | Path, root: Path) -> bool:
    """Say whether an absolute path names an installed header or library, and nothing of the project's."""
    return str(path).startswith(("/usr/", "/opt/", "/lib")) and not Path(path).is_relative_to(root)


def open_project(
    source: Path,
    given: Flags,
    *,
    trusted: bool,
    named: Path | None = None,
    load: Callable[[Path], Database] = load_database,
) -> Project:
    """Find out how a source is compiled.

    Unless `trusted`, nothing that the repository names is run, and only its harmless flags are used. A compilation
    database that is `named` goes before the project's own.
    """
    root = find_root(source)
    settings = load_settings(root)
    path = named or (root / settings.compile_commands if settings.compile_commands else find_database(source))
    database = load(path) if path else None
    command = database.command_for(source) if database else None
    configured = Flags.parse(settings.flags, root)
    if not trusted:
        compiler = toolchain.host_compiler()
        flags = toolchain.accepted(compiler, (_own(command) + configured).harmless)
        return Project(source, root, settings, database, compiler, flags + given, given, configured)

    compiler, foreign, notes = _choose_compiler(root, settings, command)
    flags = _usable(command, compiler, foreign)
    if command and (dropped := _own(command).where(lambda flag: flag not in flags.items).words()):
        notes.append(f"These flags of the project do not suit {compiler.name} and were dropped: {' '.join(dropped)}.")
    flags += configured + given
    dialect, has_other_sizes = Flags(), False
    if foreign and command and command.compiler:
        cross = toolchain.find_compiler(command.compiler)
        dialect = char_of_target(cross, Path(command.compiler).name, _own(command) + configured + given)
        has_other_sizes = not cross or _sizes_differ(cross, command.flags, compiler, flags)
    dialect += made_explicit(flags + dialect, flags_in_effect(compiler, flags + dialect))
    return Project(
        source,
        root,
        settings,
        database,
        compiler,
        flags + dialect,
        given,
        configured,
        foreign=foreign,
        notes=tuple(notes),
        dialect=dialect,
        has_other_sizes=has_other_sizes,
    )


def _sizes_differ(cross: Compiler, cross_flags: Flags, host: Compiler, host_flags: Flags) -> bool:
    there, here = flags_in_effect(cross, cross_flags), flags_in_effect(host, host_flags)
    return bool(toolchain.differing_types(cross, cross_flags, host) or (there ^ here) - {UNSIGNED_CHAR})


def _own(command: Command | None) -> Flags:
    """Return a command's flags without the macro of inline tests, since the entry may be the one that builds those."""
    flags = command.flags if command else Flags()
    return flags.where(lambda flag: not (flag[0] == "-D" and flag[1].startswith(INLINE_GUARD)))


def _usable(command: Command | None, compiler: Compiler, foreign: bool) -> Flags:
    flags = _own(command)
    return toolchain.accepted(compiler, toolchain.without_target_flags(flags) if foreign else flags)


def _choose_compiler(root: Path, settings: Settings, command: Command | None) -> tuple[Compiler, bool, list[str]]:
    """Return the compiler, whether it stands in for one of another machine, and what to tell the user."""
    chosen = None
    if name := settings.compiler:
        chosen = toolchain.require_compiler(str(root / name) if "/" in name else name, FILE_NAME)
    elif os.environ.get("CC") or not command or not command.compiler:
        chosen = toolchain.host_compiler()
    if not command or not command.compiler:
        return chosen or toolchain.host_compiler(), False, []
    named = toolchain.find_compiler(command.compiler)
    if named and toolchain.builds_for_host(named, command.flags):
        return chosen or named, False, []

    host, label = chosen or toolchain.host_compiler(), Path(command.compiler).name
    if not named:
        foreign = not re.fullmatch(r"(cc|gcc|clang)(-[\d.]+)?", label)
        caveat = " The sizes of its types could not be compared, so nothing is proved." if foreign else ""
        return host, foreign, [f"The project's compiler {label} is not installed, so {host.name} was used.{caveat}"]
    differences = "; ".join(toolchain.differing_types(named, command.flags, host))
    caveat = f" Types differ, so nothing is proved: {differences}." if differences else ""
    return host, True, [f"{label} builds for another machine, so {host.name} was used.{caveat}"]
