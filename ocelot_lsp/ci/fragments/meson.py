"""The fragment for Meson.

A meson.build cannot ask a target for its flags. So each test is a script that finds them in the build folder's
compilation database, and builds and runs one suite.
"""

import os
import shlex
from pathlib import Path
from pprint import pformat

from ocelot_lsp.base.errors import UsageError
from ocelot_lsp.base.templates import Templates
from ocelot_lsp.ci.build_systems import MESON
from ocelot_lsp.ci.fragments.contents import Contents, refuse
from ocelot_lsp.ci.suite_builder import Compilation, Parts
from ocelot_lsp.compilation.build_commands import root_pattern
from ocelot_lsp.project.flags import Flags
from ocelot_lsp.project.project import is_of_the_machine

_SCRIPT = "run_suite.py"
_ROOT, _BUILD = "@SOURCE_ROOT@", "@BUILD_ROOT@"  # the script puts the folders of its own checkout in their place


class MesonFragment:
    default_name = "ocelot/meson.build"

    def __init__(self, contents: Contents, path: Path) -> None:
        self._contents = contents
        self._root = contents.project.root
        self._build = contents.build_folder(MESON)
        self._path = path
        if path.name != "meson.build" or self._root not in path.parent.parents:
            raise UsageError(
                "Meson reads only a meson.build in a folder of the project. Name one, as in t/meson.build."
            )
        refuse(r"['\\\n]", os.path.relpath(path.parent, self._root), "Meson")

    def texts(self) -> dict[Path, str]:
        templates, names = Templates(), self._contents.names
        suites = {names[suite.own]: self._suite(suite) for suite in self._contents.suites}
        script = templates.render(
            "fragment.meson.py.j2",
            root=repr(os.path.relpath(self._root, self._path.parent)),
            files=pformat({name: self._file(unit) for unit, name in names.items()}, width=120, sort_dicts=False),
            suites=pformat(suites, width=120, sort_dicts=False),
        )
        return {
            self._path: templates.render("fragment.meson.j2", names=suites, script=_SCRIPT),
            self._path.with_name(_SCRIPT): script,
        }

    def usage(self) -> list[str]:
        build = shlex.quote(os.path.relpath(self._build, self._root)) if self._build else "build"
        return [
            "End the top meson.build with:",
            f"    subdir('{os.path.relpath(self._path.parent, self._root)}')",
            f"Then run: meson compile -C {build} && meson test -C {build}",
        ]

    def _file(self, unit: Compilation) -> dict[str, object]:
        entry: dict[str, object] = {"path": self._portable_path(str(unit.file))}
        if following := self._contents.following(unit, MESON):
            entry |= {"like": self._portable_path(str(following.source)), "flags": self._words(following.extra)}
            if following.fallback is not None:
                entry["fallback"] = self._words(following.fallback)
        else:
            entry["flags"] = self._words(unit.flags)
        if unit.host_copy is not None:
            entry["host_copy"] = self._words(self._contents.project.requested.compiling)
        return entry

    def _suite(self, suite: Parts) -> dict[str, object]:
        return {
            "files": [self._contents.names[unit] for unit in (suite.own, *suite.others)],
            "package": suite.framework.package,
            "linking": self._words(self._contents.without_recorded(suite.linking, suite.own)),
        }

    def _words(self, flags: Flags) -> list[str]:
        words = flags.words(self._portable_path)
        for folder, mark in (self._build, _BUILD), (self._root, _ROOT):  # as in the value of a macro
            words = [root_pattern(folder).sub(mark, word) if folder else word for word in words]
        return words

    def _portable_path(self, path: str) -> str:
        if not Path(path).is_absolute() or is_of_the_machine(path, self._root):
            return path
        if self._build and Path(path).is_relative_to(self._build):
            return f"{_BUILD}/{os.path.relpath(path, self._build)}"
        return f"{_ROOT}/{os.path.relpath(path, self._root)}"
