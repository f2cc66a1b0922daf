"""`ocelot init`: gets a project's compilation database, and writes its first `ocelot.toml`."""

import json
import os
import shlex
import shutil
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from ocelot_lsp.base.errors import OcelotError, UsageError
from ocelot_lsp.base.files import encode
from ocelot_lsp.base.process import run
from ocelot_lsp.base.templates import Templates
from ocelot_lsp.base.workspace import Workspace
from ocelot_lsp.ci import build_systems
from ocelot_lsp.ci.build_systems import BUILD_SYSTEMS, CMAKE, MESON, BuildSystem
from ocelot_lsp.frameworks.framework import Framework
from ocelot_lsp.frameworks.registry import DEFAULT, framework_named
from ocelot_lsp.project.database import COMMANDS_FILE, FLAGS_FILE, find_database, load_database
from ocelot_lsp.project.flags import Flags
from ocelot_lsp.project.project import Project, find_root
from ocelot_lsp.project.settings import FILE_NAME, VERSION, Settings, load_settings
from ocelot_lsp.project.sources import c_files_in
from ocelot_lsp.project.toolchain import host_compiler
from ocelot_lsp.request.framework_choice import framework_of_own_tests

_MAX_LINES_OF_FAILURE = 12  # of what CMake or Meson printed


@dataclass(frozen=True)
class Initialized:
    root: Path
    system: BuildSystem | None
    line_to_run: str  # the user's part of getting a database; empty if there is one, or nothing can write one
    build_line: str  # builds what CMake or Meson has only configured
    failure: str  # what CMake or Meson said, if it could not configure the project


def initialize(folder: Path, system_name: str | None, framework: str | None, say: Callable[[str], None]) -> Initialized:
    """Set the project up, and tell each step to `say`. No file of the user's is changed."""
    if not folder.is_dir():
        raise OcelotError(f"{folder} is not a folder. Name the top folder of the project.")
    root = _root_around(folder.resolve())
    if not (sources := c_files_in(root)):
        raise OcelotError(f"{root} holds no C file. Run `ocelot init` in the top folder of a C project.")
    settings, asked = load_settings(root), framework_named(framework) if framework else None
    if asked and asked.syntax.is_cpp:
        raise UsageError(
            f"{asked.title} serves only `generate --api`. Pass --framework there, and choose another here."
        )
    system = BUILD_SYSTEMS[system_name] if system_name else build_systems.build_system_of(root)
    if system and not system.is_used_in(root):
        raise UsageError(f"{root} has no {system.files[0]}. Name the build system that the project uses.")
    say(f"Project: {root}" + (f", built with {system.title}" if system else ""))

    line = failure = ""
    if database := _existing_database(root, settings, system if system_name else None):
        say(f"Flags: from {os.path.relpath(database, root)}")
    elif system in (CMAKE, MESON):
        database, line, failure = _configure(system, root, settings, say)
    elif system:
        line = build_systems.recording_line(system, root)
    else:
        say(f"Flags: no build system was found. If the sources need any, list them under `flags` in {FILE_NAME}.")

    wanted = _with_framework(settings, root, sources, asked, say)
    if database and not settings.compile_commands and not _is_found_unaided(database, root):
        wanted = replace(wanted, compile_commands=os.path.relpath(database.parent, root))
    _write_settings(root, settings, wanted, say)
    build_line = ""
    if system in (CMAKE, MESON) and database and (line or (database.parent / system.state_file).exists()):
        build_line = build_systems.build_line(system, os.path.relpath(database.parent, root))
    return Initialized(root, system, line, build_line, failure)


def _root_around(folder: Path) -> Path:
    """Return the folder itself, unless it is a part of a project that starts further up."""
    top = find_root(folder / "any.c")
    if (top / FILE_NAME).exists():
        return top
    inside = [each for each in (folder, *folder.parents) if each.is_relative_to(top)]
    built = [each for each in inside if any(system.is_used_in(each) for system in BUILD_SYSTEMS.values())]
    root = built[0] if built else top
    while root.parent in built:
        root = root.parent
    return root


def _existing_database(root: Path, settings: Settings, asked: BuildSystem | None) -> Path | None:
    """Return a database that lists a C file. Bear writes an empty one for a build that had nothing to do."""
    if settings.compile_commands:
        named = root / settings.compile_commands
        candidates = [named / COMMANDS_FILE if named.is_dir() else named]
    else:
        near = (folder / COMMANDS_FILE for folder in build_systems.folders_near(root))
        candidates = [root / COMMANDS_FILE, root / "build" / COMMANDS_FILE, root / FLAGS_FILE, *near]
        for other in (system for system in (CMAKE, MESON) if asked and system is not asked):
            candidates = [path for path in candidates if not (path.parent / other.state_file).exists()]
    present = (path for path in candidates if path.is_file())
    return next((path for path in present if path.name == FLAGS_FILE or load_database(path).commands), None)


def _is_found_unaided(database: Path, root: Path) -> bool:
    found = find_database(root / "any.c")
    if found and found.is_relative_to(root):
        return found == database
    return database.parent in (root, root / "build")


def _configure(
    system: BuildSystem, root: Path, settings: Settings, say: Callable[[str], None]
) -> tuple[Path, str, str]:
    """Have CMake or Meson write a database. Return its path, the line that is left to run, and why it failed."""
    build = build_systems.build_folder_for(system, root)
    if settings.compile_commands:
        named = root / settings.compile_commands
        named = named.parent if named.name == COMMANDS_FILE else named
        if not named.exists() or (named / system.state_file).exists():
            build = named
    database, is_configured = build / COMMANDS_FILE, (build / system.state_file).exists()
    near = os.path.relpath(build, root)
    line = shlex.join(build_systems.configure_command(system, ".", near, is_configured=is_configured))
    if not shutil.which(system.tool):
        return database, line, ""
    say(f"Running: {line}")
    finished = run(build_systems.configure_command(system, str(root), str(build), is_configured=is_configured))
    if finished.status or not database.is_file():
        output = finished.errors.strip() or finished.output.decode(errors="replace").strip()
        return database, line, "\n".join(output.splitlines()[-_MAX_LINES_OF_FAILURE:])
    say(f"Flags: from {os.path.relpath(database, root)}")
    return database, "", ""


def _with_framework(
    settings: Settings, root: Path, sources: list[Path], asked: type[Framework] | None, say: Callable[[str], None]
) -> Settings:
    """Return the settings with the framework that is asked for, or else the one that the project uses."""
    project = Project(sources[0], root, settings, None, host_compiler(), Flags(), Flags(), Flags())
    tests = [file for file in sources if any(word in str(file.relative_to(root)).lower() for word in ("test", "check"))]
    if asked:
        chosen, reason = asked, ""
    elif settings.framework:
        chosen, reason = framework_named(settings.framework), ""
    elif used := framework_of_own_tests(project, tests):
        chosen, reason = used, ", which the project uses already"
    else:
        chosen, reason = DEFAULT, ", which is the default"
    say(f"Framework: {chosen.title}{reason}")
    # PlatformIO keeps a framework's sources in a hidden folder, where Ocelot would not look.
    copy = next(root.glob(f".pio/libdeps/*/{chosen.title}/src"), None)
    if copy and not settings.framework_path:
        settings = replace(settings, framework_path=os.path.relpath(copy, root))
    try:
        _ = chosen(replace(project, settings=settings)).flags
    except OcelotError as error:
        say(f"  {error}")
    return replace(settings, framework=chosen.name)


def _write_settings(root: Path, old: Settings, wanted: Settings, say: Callable[[str], None]) -> None:
    """Write `ocelot.toml`, or if there is one, say which lines it lacks."""
    keys = [key for key in ("compile_commands", "framework", "framework_path") if getattr(wanted, key)]
    lines = {key: f"{key} = {json.dumps(getattr(wanted, key), ensure_ascii=False)}" for key in keys}
    path = root / FILE_NAME
    text = Templates().render("ocelot.toml.j2", version=VERSION, lines=lines.values())
    if not os.path.lexists(path) and Workspace().write(path, None, encode(text)):
        say(f"Wrote {FILE_NAME}")
        return
    old = replace(old, framework=old.framework or DEFAULT.name)
    lacking = [line for key, line in lines.items() if getattr(old, key) != getattr(wanted, key)]
    say(f"{FILE_NAME} exists, and was left as it is." + (" Put this at its top:" if lacking else ""))
    for line in lacking:
        say(f"    {line}")
