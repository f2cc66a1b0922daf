"""The build systems that `ocelot init` knows, and how each of them writes a compilation database."""

import os
import shlex
import shutil
from dataclasses import dataclass
from itertools import chain, count
from pathlib import Path


@dataclass(frozen=True)
class BuildSystem:
    name: str  # as `--build-system` takes it
    title: str
    files: tuple[str, ...]  # one of these stands at the top of a project that uses it
    tool: str  # the program that writes the database
    installation: str  # the command that installs that program
    fragment: str  # the kind of fragment that adds the suites to it
    state_file: str = ""  # marks a folder that it has configured

    def is_used_in(self, folder: Path) -> bool:
        return any((folder / name).is_file() for name in self.files)

    def configured_folder(self, root: Path) -> Path | None:
        """Return the folder that was configured last, if there is one in the project."""
        if not self.state_file:
            return None
        folders = (folder for folder in folders_near(root) if os.access(folder / self.state_file, os.R_OK))
        return max(folders, key=lambda folder: (folder / self.state_file).stat().st_mtime, default=None)


CMAKE = BuildSystem("cmake", "CMake", ("CMakeLists.txt",), "cmake", "apt install cmake", "cmake", "CMakeCache.txt")
MESON = BuildSystem("meson", "Meson", ("meson.build",), "meson", "apt install meson", "meson", "meson-private")
AUTOTOOLS = BuildSystem(
    "autotools",
    "Autotools",
    ("configure.ac", "configure.in", "configure"),
    "bear",
    "apt install bear",
    "make",
    "config.status",
)
MAKE = BuildSystem("make", "Make", ("GNUmakefile", "makefile", "Makefile"), "bear", "apt install bear", "make")
PLATFORMIO = BuildSystem("platformio", "PlatformIO", ("platformio.ini",), "pio", "pipx install platformio", "make")

# In order of preference. A PlatformIO project may have a CMakeLists.txt, and all of the others may write a Makefile.
BUILD_SYSTEMS = {system.name: system for system in (PLATFORMIO, CMAKE, MESON, AUTOTOOLS, MAKE)}


def folders_near(root: Path) -> list[Path]:
    """Return the places where people build: the root, its folders, and theirs. Another project's are left out."""

    def inner(folder: Path) -> list[Path]:
        children = (child for child in sorted(folder.glob("[!.]*")) if os.access(child, os.X_OK))
        return [child for child in children if child.is_dir() and not _is_source_folder(child)]

    return [root, *inner(root), *(folder for parent in inner(root) for folder in inner(parent))]


def _is_source_folder(folder: Path) -> bool:
    return any(system.is_used_in(folder) for system in (PLATFORMIO, CMAKE, MESON, AUTOTOOLS))


def build_system_of(root: Path) -> BuildSystem | None:
    """Of several, prefer the one that the user has configured, and then one whose program is installed."""
    used = [system for system in BUILD_SYSTEMS.values() if system.is_used_in(root)]
    if PLATFORMIO in used:
        return PLATFORMIO
    configured = (system for system in used if system.configured_folder(root))
    installed = (system for system in used if shutil.which(system.tool))
    return next(chain(configured, installed, used), None)


def build_folder_for(system: BuildSystem, root: Path) -> Path:
    """Return the folder that is configured already, or else one that holds nothing of the user's."""
    names = chain(["build", f"build-{system.name}"], (f"build-{system.name}-{number}" for number in count(2)))
    free = (root / name for name in names if _is_free(root / name))
    return system.configured_folder(root) or next(free)


def _is_free(folder: Path) -> bool:
    return not os.path.lexists(folder) or (folder.is_dir() and not any(folder.iterdir()))


def configure_command(system: BuildSystem, source: str, build: str, *, is_configured: bool) -> list[str]:
    """Return the command with which CMake or Meson writes a database, and builds nothing."""
    if system is CMAKE:
        return ["cmake", "-S", source, "-B", build, "-DCMAKE_EXPORT_COMPILE_COMMANDS=ON"]
    return ["meson", "setup", *(["--reconfigure"] if is_configured else []), build, source]


def build_line(system: BuildSystem, build: str) -> str:
    """Return the shell line that builds a folder which CMake or Meson has configured."""
    return shlex.join(["cmake", "--build", build] if system is CMAKE else ["meson", "compile", "-C", build])


def recording_line(system: BuildSystem, root: Path) -> str:
    """Return the shell line that builds the project and records its commands. It runs in the project's root."""
    if system is PLATFORMIO:
        return "pio run -t compiledb"
    if system is MAKE:
        return "bear -- make -B"
    # With -B, Automake's rules would configure the project again and again.
    if folder := system.configured_folder(root):
        make = "make" if folder == root else f"make -C {shlex.quote(str(folder.relative_to(root)))}"
        return f"{make} clean && bear -- {make}"
    if (root / "configure").is_file():
        return "./configure && bear -- make"
    return "autoreconf -i && ./configure && bear -- make"
