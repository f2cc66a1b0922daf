"""Files that add the suites to a CMake or a Make build."""

import os
import re
import shlex
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import count
from pathlib import Path

from ocelot_lsp.base.cache import digest
from ocelot_lsp.base.errors import Cancelled, OcelotError
from ocelot_lsp.base.files import check_writable, decode, encode
from ocelot_lsp.base.observer import Observer
from ocelot_lsp.base.process import cores
from ocelot_lsp.base.scratch import scratch_folder
from ocelot_lsp.base.workspace import Workspace
from ocelot_lsp.ci.suite_builder import Compilation, Parts, SuiteBuilder
from ocelot_lsp.ci.suites import Suite
from ocelot_lsp.compilation.build_commands import from_root, quoted, root_pattern
from ocelot_lsp.project.flags import Flags, is_c_file
from ocelot_lsp.project.project import Project, is_of_the_machine
from ocelot_lsp.project.unused_macros import without_unused_macros

_NAMES = {"cmake": "ocelot.cmake", "make": "ocelot.mk"}
_SEAL = re.compile(r"(.*)# ocelot:end v1 (\w+)\s*", re.DOTALL)
_MAX_NEEDED = ("-w", "-O0", "-fsanitize=address")  # such an object refers to all that any other build's does


def write_fragment(system: str, suites: Sequence[Suite], output: Path | None, observer: Observer) -> tuple[Path, str]:
    """Write the fragment, and return its path and how to use it."""
    project, workspace = suites[0].project, Workspace()
    path = output.resolve() if output else project.root / project.settings.tests / _NAMES[system]
    check_writable(path)
    if (old := workspace.read(path)) and not _is_untouched(decode(old)):
        raise OcelotError(f"{path} was edited, or is not Ocelot's, so it was left alone. Remove it, or name another.")
    with scratch_folder() as scratch, ThreadPoolExecutor(cores()) as pool:
        builder = SuiteBuilder(scratch, _MAX_NEEDED, observer)
        all_parts = list(pool.map(lambda suite: _parts(suite, builder), suites))
    dialect = (_CMake if system == "cmake" else _Make)(project, path)
    names: dict[Compilation, str] = {}
    for unit in (*(parts.own for parts in all_parts), *(unit for parts in all_parts for unit in parts.others)):
        stem = re.sub(r"\W", "_", unit.file.stem, flags=re.ASCII)
        options = (stem if number == 1 else f"{stem}_{number}" for number in count(1))
        names[unit] = names.get(unit) or next(name for name in options if name not in names.values())
    packages = sorted({parts.framework.package for parts in all_parts} - {""})
    text = builder.templates.render(
        f"fragment.{system}.j2",
        suites=all_parts,
        names=names,
        packages=packages,
        spell=dialect,
        given=project.requested.compiling,
    )
    if not workspace.write(path, old, encode(f"{text}# ocelot:end v1 {_checksum(text)}\n")):
        raise OcelotError(f"{path} changed during the run, and was left alone. Try again.")
    return path, dialect.usage


def _parts(suite: Suite, builder: SuiteBuilder) -> Parts:
    try:
        return _as_written(builder.parts(suite), suite.project)
    except Cancelled:
        raise
    except OcelotError as error:
        raise OcelotError(f"{suite.path}: {error}") from None


def _as_written(parts: Parts, project: Project) -> Parts:
    """Leave out the macros that a file does not use. Assertions stay on in a Release build, as the tests expect."""
    has_assertions = not any(flag[0] == "-D" and flag[1].partition("=")[0] == "NDEBUG" for flag in project.flags.items)

    framework = parts.framework

    def written(unit: Compilation) -> Compilation:
        if unit.host_copy is not None:
            return unit
        flags = without_unused_macros(unit.flags, [unit.file], project.compiler, framework.flags)
        return replace(unit, flags=flags + Flags((("-U", "NDEBUG"),)) if has_assertions else flags)

    own, others = written(parts.own), tuple(map(written, parts.others))
    if not framework.package:  # so it is built with the tests
        own = replace(own, flags=own.flags + framework.flags.compiling)
        others += tuple(
            Compilation(Path(flag[0]), framework.flags.compiling) for flag in framework.flags.items if is_c_file(flag)
        )
    return Parts(own, others, parts.linking + framework.more_libraries, framework)


def _checksum(text: str) -> str:
    return digest(text.replace("\r\n", "\n"))[:8]


def _is_untouched(text: str) -> bool:
    sealed = _SEAL.fullmatch(text)
    return bool(sealed and sealed[2] == _checksum(sealed[1]))


def _refuse(pattern: str, word: str, system: str) -> None:
    if odd := re.search(pattern, word):
        raise OcelotError(f"{system} cannot take {odd[0]!r} in {word!r}. Rename it, or use `ocelot run`.")


class _Make:
    def __init__(self, project: Project, path: Path) -> None:
        self._root = project.root
        self._near: Callable[[str], str] = lambda path: from_root(path, project.root)
        self.usage = f"In {project.root}, run: make -f {shlex.quote(self._near(str(path)))} ocelot-test"

    def path(self, path: Path) -> str:
        _refuse(r"[:;=|%\\]", near := self._near(str(path)), "Make")  # the compiler's rules of dependencies name it
        return self._word(near)

    def flags(self, flags: Flags) -> str:
        return "".join(f" {self._word(word)}" for word in flags.words(self._near))

    def mark(self, unit: Compilation) -> str:
        """Return a checksum of the flags for an object's name, so that new flags make a new object."""
        return digest(self.path(unit.file), self.flags(unit.flags))[:6]

    def _word(self, word: str) -> str:
        _refuse(r"[\n\r]", word, "Make")
        return quoted(word, self._root, '"$PWD"').replace("$", "$$")


class _CMake:
    _HERE, _BUILD = "\0HERE", "\0BUILD"  # no path has these

    def __init__(self, project: Project, path: Path) -> None:
        self._root = project.root
        self._folder = path.parent
        build = project.database.path.parent if project.database else None
        self._build = (
            build
            if build and (build / "CMakeCache.txt").exists() and not project.source.is_relative_to(build)
            else None
        )
        self.usage = f'End CMakeLists.txt with enable_testing() and include("{os.path.relpath(path, project.root)}")'

    def path(self, path: Path) -> str:
        _refuse(r'[\\"]', str(path), "CMake")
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
        _refuse(r"[;\n\r]|\$[<(]|\[[^\]]*$|^[^\[]*\]", word.replace(self._HERE, "").replace(self._BUILD, ""), "CMake")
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
