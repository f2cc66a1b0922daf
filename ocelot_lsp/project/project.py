"""Everything known about how to compile one source: its root, settings, compiler and flags."""

import os
import platform
import re
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path

from ocelot_lsp.base.errors import UsageError
from ocelot_lsp.project import toolchain
from ocelot_lsp.project.database import COMMANDS_FILE, FLAGS_FILE, Command, Database, find_database, load_database
from ocelot_lsp.project.dialect import flags_in_effect, made_explicit
from ocelot_lsp.project.flags import Flags, typed_words
from ocelot_lsp.project.settings import FILE_NAME, Settings, load_settings
from ocelot_lsp.project.sources import INLINE_GUARD
from ocelot_lsp.project.target import FAMILIES, Target, for_host, processor_flags, target_of, triple_of
from ocelot_lsp.project.toolchain import Compiler
from ocelot_lsp.project.unity_builds import Includers, includers_nearby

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
    notes: tuple[str, ...] = ()
    dialect: Flags = field(default_factory=Flags)  # those of the flags that spell out what the compiler has answered
    target: Target | None = None  # if the code is built for another machine, or with a C library of its own
    is_trusted: bool = True
    includers: Includers = ()  # if the source is a part of a hand-written unity build

    @property
    def main_file(self) -> Path:
        """The file that the compiler is given in order to compile the source."""
        return self.includers[0] if self.includers else self.source

    def flags_for(self, file: Path) -> Flags:
        """Return the flags with which the host's compiler builds another file of the project."""
        if self.target:
            return toolchain.accepted(self.compiler, for_host(self.target_flags_for(file))) + self.dialect
        command = self.database.command_for(file) if self.database else None
        return toolchain.accepted(self.compiler, _own(command)) + self.configured + self.requested + self.dialect

    def target_flags_for(self, file: Path) -> Flags:
        """Return the flags with which the project's own build compiles a file."""
        flags = _own(self.database.command_for(file) if self.database else None) + self.configured
        return (flags if self.is_trusted else flags.harmless + processor_flags(flags)) + self.requested

    def with_assertions(self) -> "Project":
        """Return the project as it is built without NDEBUG."""
        keeping = Flags((("-U", "NDEBUG"),))
        configured = self.configured + keeping if self.target else self.configured
        return replace(self, flags=self.flags + keeping, configured=configured)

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
    configured = Flags.parse(typed_words(settings.flags), root)
    target = _find_target(settings, command, _own(command) + configured + given, trusted=trusted)
    if not trusted:
        compiler = toolchain.host_compiler()
        flags = toolchain.accepted(compiler, (_own(command) + configured).harmless) + given
        notes = list[str]()
    else:
        compiler, notes = _choose_compiler(root, settings, command, target)
        flags = _own(command) if target else toolchain.accepted(compiler, _own(command))
        if dropped := _own(command).where(lambda flag: flag not in flags.items).words():
            listed = " ".join(dropped)
            notes.append(f"These flags of the project do not suit {compiler.name} and were dropped: {listed}.")
        flags += configured + given
    dialect = Flags()
    if target:
        flags, dialect = toolchain.accepted(compiler, for_host(flags)), target.host_dialect
    elif trusted:
        dialect = made_explicit(flags, flags_in_effect(compiler, flags))
    return Project(
        source,
        root,
        settings,
        database,
        compiler,
        flags + dialect,
        given,
        configured,
        notes=tuple(notes),
        dialect=dialect,
        target=target,
        is_trusted=trusted,
        includers=_includers_of(source, root, database, compiler, flags),
    )


def _includers_of(source: Path, root: Path, database: Database | None, compiler: Compiler, flags: Flags) -> Includers:
    """Without a database, a unity file may be only another way to build, so it counts if the source needs it."""
    if database and database.commands:
        return database.includers_of(source)
    includers = includers_nearby(source, root) if source.suffix == ".c" else ()
    return includers if includers and not toolchain.compiles_alone(compiler, flags, source) else ()


def _own(command: Command | None) -> Flags:
    """Return a command's flags without the macro of inline tests, since the entry may be the one that builds those."""
    flags = command.flags if command else Flags()
    return flags.where(lambda flag: not (flag[0] == "-D" and flag[1].startswith(INLINE_GUARD)))


def _find_target(settings: Settings, command: Command | None, flags: Flags, *, trusted: bool) -> Target | None:
    """Return the machine that the source is built for, or None if the host's compiler can take it as it stands."""
    path = command.compiler if command else ""
    name, named = Path(path).name, toolchain.find_compiler(path) if trusted and path else None
    if named and not toolchain.builds_for_host(named, flags):
        return target_of(name, named, flags)
    if settings.target:
        if not triple_of(settings.target, Flags()):
            raise UsageError(f"{FILE_NAME}: the target '{settings.target}' is not known. Use one of {FAMILIES}.")
        name = f"{settings.target}-gcc"
        return target_of(name, toolchain.find_compiler(name) if trusted and "/" not in name else None, flags)
    if triple_of("", flags):
        return target_of(name or "cc", None, flags)
    is_for_host = named or re.fullmatch(rf"({platform.machine()}-\S*linux\S*-)?(cc|gcc|clang)(-[\d.]+)?|", name)
    if not is_for_host and (trusted or triple_of(name, flags)):
        return target_of(name, None, flags)
    if trusted and ("-nostdinc",) in flags.items:
        return target_of(name or "cc", named or toolchain.host_compiler(), flags)
    return None


def _choose_compiler(
    root: Path, settings: Settings, command: Command | None, target: Target | None
) -> tuple[Compiler, list[str]]:
    """Return the compiler that builds the tests, and what to tell the user."""
    chosen = None
    if name := settings.compiler:
        chosen = toolchain.require_compiler(str(root / name) if "/" in name else name, FILE_NAME)
    elif os.environ.get("CC") or not command or not command.compiler:
        chosen = toolchain.host_compiler()
    named = toolchain.find_compiler(command.compiler) if command and command.compiler else None
    if named and not target:
        return chosen or named, []
    host = chosen or toolchain.host_compiler()
    if target and not target.is_known:
        return host, [
            f"The project's compiler {target.name} is not installed, so the types are this machine's, and nothing is"
            f" proved. Install it, or set 'target' in {FILE_NAME} to one of {FAMILIES}."
        ]
    if command and command.compiler and not named:
        way = f"the types and macros of {target.triple} were" if target else f"{host.name} was"
        return host, [f"The project's compiler {Path(command.compiler).name} is not installed, so {way} used."]
    return host, []
