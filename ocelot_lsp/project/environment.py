"""What the user's environment changes in a build, although no flag says so."""

import os
import resource
from pathlib import Path

from ocelot_lsp.project.flags import Flags, is_file

_INCLUDE_VARIABLES = {"CPATH": "-I", "C_INCLUDE_PATH": "-isystem"}  # each with the option that it acts as
_LIBRARY_VARIABLES = ("LIBRARY_PATH", "LD_LIBRARY_PATH")
_TOOL_VARIABLES = (
    "COMPILER_PATH",
    "GCC_EXEC_PREFIX",
    "CCC_OVERRIDE_OPTIONS",
    "PKG_CONFIG_PATH",
    "PKG_CONFIG_LIBDIR",
    "PKG_CONFIG_SYSROOT_DIR",
    "LD_PRELOAD",
)
_LIMITS = (
    resource.RLIMIT_AS,
    resource.RLIMIT_CPU,
    resource.RLIMIT_DATA,
    resource.RLIMIT_FSIZE,
    resource.RLIMIT_NOFILE,
    resource.RLIMIT_NPROC,
    resource.RLIMIT_STACK,
)


def include_flags() -> Flags:
    """Return the flags that would do what CPATH and C_INCLUDE_PATH do."""
    pairs = _INCLUDE_VARIABLES.items()
    return Flags(tuple((option, str(folder)) for name, option in pairs for folder in _folders_in(name)))


def library_folders() -> list[Path]:
    return [folder for name in _LIBRARY_VARIABLES for folder in _folders_in(name)]


def library_path(flags: Flags) -> dict[str, str]:
    """Return the environment in which a program finds the shared libraries that the flags name."""
    folders = [flag[1] for flag in flags.items if flag[0] == "-L"]
    folders += (str(Path(flag[0]).parent) for flag in flags.items if is_file(flag))
    folders += map(str, _folders_in("LD_LIBRARY_PATH"))
    return {"LD_LIBRARY_PATH": ":".join(folders)} if folders else {}


def build_environment() -> str:
    """Describe the variables that steer the compiler, the linker and pkg-config, for the key of a cached result."""
    return repr((include_flags(), library_folders(), [os.environ.get(name) for name in _TOOL_VARIABLES]))


def resource_limits() -> str:
    """Describe the limits that `ulimit` sets. A run that failed under them says nothing about a run without them."""
    return repr([resource.getrlimit(limit)[0] for limit in _LIMITS])


def _folders_in(variable: str) -> list[Path]:
    """Return the folders in a variable such as CPATH.

    An empty entry stands for the current folder, as it does for the compiler.
    """
    value = os.environ.get(variable)
    return [Path(entry).absolute() for entry in value.split(":")] if value else []
