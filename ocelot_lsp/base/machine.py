"""Whether Ocelot can run on this machine, and what it lacks here.

This is the first module to be imported, on any system, so it imports nothing that only Linux has.
"""

import os
import sys
from functools import cache

NO_SOLVER = "The solver, Bitwuzla, is not installed"

_PROCESSORS = ("x86_64", "aarch64")
_SYSTEM_NAMES = {"darwin": "macOS", "win32": "Windows", "cygwin": "Windows", "msys": "Windows"}


def why_unsupported() -> str | None:
    """Return the message for a user whose machine Ocelot cannot run on, or None if it can."""
    if sys.platform != "linux":
        found = _SYSTEM_NAMES.get(sys.platform, sys.platform)
    elif os.uname().machine not in _PROCESSORS:
        found = f"Linux on {os.uname().machine}"
    elif sys.maxsize < 1 << 32:
        found = "a 32-bit system"
    else:
        return None
    return (
        f"Ocelot needs 64-bit Linux on x86-64 or Arm, and this is {found}."
        " Run it in a dev container, or on Windows in WSL 2. The steps are in docs/platforms.md in Ocelot's repository."
    )


@cache
def has_solver() -> bool:
    """Say whether Bitwuzla is installed. Ocelot is installed without it where it has no wheel."""
    from importlib.util import find_spec

    return find_spec("bitwuzla") is not None


def without_solver(consequence: str) -> str:
    """Return the note that tells a user what the lack of the solver has cost."""
    return f"{NO_SOLVER}, so {consequence}. `ocelot doctor` says how to get it."
