"""The fragment for CMake. It compiles each file with the properties of the target that ships it."""

import os
import re
import shlex
from pathlib import Path

from ocelot_lsp.base.templates import Templates
from ocelot_lsp.ci.build_systems import CMAKE
from ocelot_lsp.ci.fragments.contents import Contents, Following, refuse
from ocelot_lsp.ci.suite_builder import Compilation
from ocelot_lsp.compilation.build_commands import root_pattern
from ocelot_lsp.project.flags import Flags
from ocelot_lsp.project.project import is_of_the_machine

_TARGET = re.compile(r"CMakeFiles/([\w.+-]+)\.dir/")  # the folder of a target's objects


class CMakeFragment:
    default_name = "ocelot.cmake"
    _HERE, _BUILD = "\0HERE", "\0BUILD"  # no path has these

    def __init__(self, contents: Contents, path: Path) -> None:
        self._contents = contents
        self._root = contents.project.root
        self._path = path
        self._folder = path.parent
        build = contents.build_folder(CMAKE)
        self._build = build if build and not contents.project.source.is_relative_to(build) else None

    def texts(self) -> dict[Path, str]:
        return {self._path: Templates().render("fragment.cmake.j2", contents=self._contents, spell=self)}

    def usage(self) -> list[str]:
        build = shlex.quote(os.path.relpath(self._build, self._root)) if self._build else "build"
        return [
            "End the top CMakeLists.txt with:",
            "    enable_testing()",
            f'    include("{os.path.relpath(self._path, self._root)}")',
            f"Then run: cmake --build {build} && ctest --test-dir {build}",
        ]

    def following(self, unit: Compilation) -> Following | None:
        return self._contents.following(unit, CMAKE)

    def target(self, following: Following) -> str:
        """Return the name of the target whose flags the tests were written with, or nothing if that is not known."""
        found = _TARGET.search(str(following.command.line)) if following.command else None
        return found[1] if found else ""

    def path(self, path: Path) -> str:
        refuse(r'[\\"]', str(path), "CMake")
        return self._quoted(self._near(str(path)))

    def flags(self, flags: Flags) -> str:
        """CMake drops a repeated word, so an option and its argument stay together."""
        groups = (Flags((flag,)).words(self._near) for flag in flags.items)
        joined = (words[0] if len(words) == 1 else f'SHELL:{words[0]} "{_for_shell(words[1])}"' for words in groups)
        return "".join(f" {self._quoted(word)}" for word in joined)

    def arguments(self, flags: Flags) -> str:
        return "".join(f" {self._quoted(word)}" for word in flags.words(self._near))

    def options(self, flags: Flags) -> str:
        return self.flags(flags.where(lambda flag: flag[0].startswith("-") and not _is_ordered(flag[0])))

    def libraries(self, flags: Flags) -> str:
        return self.flags(flags.where(lambda flag: not flag[0].startswith("-") or _is_ordered(flag[0])))

    def _near(self, path: str) -> str:
        if not Path(path).is_absolute() or is_of_the_machine(path, self._root):
            return path
        base, mark = (
            (self._build, self._BUILD)
            if self._build and Path(path).is_relative_to(self._build)
            else (self._folder, self._HERE)
        )
        return f"{mark}/{os.path.relpath(path, base)}".removesuffix("/.")

    def _quoted(self, word: str) -> str:
        for folder in filter(None, (self._build, self._root)):  # as in the value of a macro
            word = root_pattern(folder).sub(self._near(str(folder)).replace("\\", r"\\"), word)
        refuse(r"[;\n\r]|\$[<(]|\[[^\]]*$|^[^\[]*\]", word.replace(self._HERE, "").replace(self._BUILD, ""), "CMake")
        text = re.sub(r'([\\"$])', r"\\\1", word)
        return (
            '"'
            + text.replace(self._HERE, "${CMAKE_CURRENT_LIST_DIR}").replace(self._BUILD, "${CMAKE_BINARY_DIR}")
            + '"'
        )


def _for_shell(word: str) -> str:
    return re.sub(r'([\\"])', r"\\\1", word)


def _is_ordered(option: str) -> bool:
    """Say whether it has to keep its place among the libraries."""
    return option == "-l" or option.startswith("-Wl,")
