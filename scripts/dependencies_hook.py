"""Gives Hatch the package's dependencies, and leaves Bitwuzla out where pip would fail on it.

A marker can tell the Python versions and the processors that Bitwuzla has wheels for. It cannot tell the C library or a
free-threaded Python, but an install from a clone or a git URL runs this hook on the user's own machine.
"""

import sys
import sysconfig

from hatchling.metadata.plugin.interface import MetadataHookInterface
from packaging.tags import platform_tags

_WHEELS_NEED = "manylinux_2_28_"  # glibc 2.28 or later


def _rules_out_wheels() -> bool:
    has_other_c_library = sys.platform == "linux" and not any(tag.startswith(_WHEELS_NEED) for tag in platform_tags())
    return has_other_c_library or bool(sysconfig.get_config_var("Py_GIL_DISABLED"))


class DependenciesHook(MetadataHookInterface):
    def update(self, metadata: dict[str, object]) -> None:
        solver = [] if _rules_out_wheels() else [self.config["solver"]]
        metadata["dependencies"] = [*self.config["dependencies"], *solver]
