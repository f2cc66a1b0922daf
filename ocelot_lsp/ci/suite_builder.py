"""Compiles suites as the user's build would, and finds the other files of the project that each needs."""

import re
import tempfile
import threading
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from ocelot_lsp.base.cache import digest
from ocelot_lsp.base.errors import OcelotError
from ocelot_lsp.base.files import write_atomically
from ocelot_lsp.base.observer import Observer
from ocelot_lsp.base.process import run
from ocelot_lsp.base.templates import Templates
from ocelot_lsp.ci.suites import Suite
from ocelot_lsp.compilation.build_commands import BuildCommands
from ocelot_lsp.compilation.linker import Linker
from ocelot_lsp.firmware import host_copy
from ocelot_lsp.frameworks.framework import Framework
from ocelot_lsp.output.block_options import block_options_of
from ocelot_lsp.project.flags import SECTIONS, Flags, is_c_file, is_for_preprocessor, is_warning
from ocelot_lsp.project.toolchain import Compiler

# These flags add branches of their own, rename the sources in gcov's notes, or move or filter its counts.
_SPOILS_COVERAGE = re.compile(r"-f((no-)?sanitize|profile-|coverage-|(file|debug)-(prefix-map|compilation-dir))")


@dataclass(frozen=True)
class Compilation:
    file: Path
    flags: Flags
    host_copy: bytes | None = field(default=None, repr=False)  # that a suite includes, or that stands for a source
    is_suite: bool = False
    origin: Path | None = None  # the source of the project whose flags it has


@dataclass(frozen=True)
class Parts:
    own: Compilation
    others: tuple[Compilation, ...]
    linking: Flags  # without the framework's
    framework: Framework


class SuiteBuilder:
    """A file that many suites need is compiled once. Any thread may use it."""

    def __init__(self, scratch: Path, options: Sequence[str], observer: Observer) -> None:
        self.scratch = scratch
        self.objects = Path(tempfile.mkdtemp(dir=scratch))
        self.templates = Templates()
        self._options = options  # for each compilation and each link
        self._observer = observer
        self._lock = threading.Lock()
        self._locks: dict[Path, threading.Lock] = defaultdict(threading.Lock)

    def parts(self, suite: Suite) -> Parts:
        form = suite.form()
        project = form.project
        framework, extra = form.framework, form.build_commands(()).extra
        flags = project.flags + extra
        own = Compilation(suite.path, flags.compiling, is_suite=True, origin=project.source)
        if form.includes_host_copy:
            own_flags = _for_copy(project.flags) + extra.compiling + Flags((("-D", host_copy.MACRO),))
            own = replace(own, flags=own_flags, host_copy=suite.host_copy())
        recorded = (suite.path.parent / name for block in form.existing.blocks for name in block_options_of(block).link)
        asked = {file.resolve(): None for file in (*recorded, *(project.root / name for name in project.settings.link))}
        folder = Path(tempfile.mkdtemp(dir=self.scratch))
        linker = Linker(project, folder, self.templates, self._observer)
        coverage = [word for word in self._options if word == "--coverage"]
        program: list[str | Path] = [self._with_framework(own, framework), *coverage]
        program += framework.library_flags(folder).linking.words()
        linkage = linker.completing(program, [file for file in asked if file.is_file() and file != project.source])
        build_commands = BuildCommands(project, framework, (*linker.flagged_files, *linkage.files))
        linking = flags.where(lambda flag: flag in flags.linking.items or flag[0].startswith(("-f", "--coverage")))
        others = []
        for file in build_commands.files:
            its_flags = build_commands.flags_of(file) + extra.where(lambda flag: flag[0] != "-D")
            unit = Compilation(file, its_flags, origin=file)
            if file != project.source and (copy := linker.others.copy_of(file)):
                unit = Compilation(file, _for_copy(unit.flags) + Flags((("-w",),)), copy.text, origin=file)
            others.append(unit)
        return Parts(own, tuple(others), linking.where(lambda flag: not is_c_file(flag)), framework)

    def compiled(self, unit: Compilation, compiler: Compiler) -> Path:
        flags = for_coverage(unit.flags) if "--coverage" in self._options else unit.flags
        file = unit.file
        if unit.host_copy is not None:
            write_atomically(copy := self.objects / digest(unit.host_copy) / host_copy.FILE_NAME, unit.host_copy)
            file, flags = (file, flags + Flags((("-I", str(copy.parent)),))) if unit.is_suite else (copy, flags)
        arguments = ["-c", *flags.words(), *self._options, *SECTIONS, str(file)]
        target = self.objects / f"{digest(*compiler.command, *arguments)}.o"
        with self._lock:
            lock = self._locks[target]
        with lock:
            if not target.exists():
                self._cc(compiler, [*arguments, "-o", str(target)])
        return target

    def _with_framework(self, unit: Compilation, framework: Framework) -> Path:
        return self.compiled(replace(unit, flags=unit.flags + framework.flags.compiling), framework.project.compiler)

    def linked(self, parts: Parts, more: Sequence[Path]) -> Path:
        """Return a program that the framework's `run` can run."""
        framework, folder = parts.framework, Path(tempfile.mkdtemp(dir=self.scratch))
        compiler, libraries = (
            framework.project.compiler,
            framework.library_flags(folder) + framework.runner_flags(folder),
        )
        objects = [
            self._with_framework(parts.own, framework),
            *(self.compiled(unit, compiler) for unit in parts.others),
        ]
        flags = [*parts.linking.words(), *self._options, "-Wl,--gc-sections", *libraries.words(), "-lm"]
        # Older sanitizers crash at random in a position-independent program, where the kernel spreads addresses widely.
        if any(word.startswith("-fsanitize=") for word in flags):
            flags.append("-no-pie")
        self._cc(compiler, [*map(str, (*objects, *more)), *flags, "-o", str(target := objects[0].with_suffix(""))])
        return target

    def _cc(self, compiler: Compiler, arguments: Sequence[str]) -> None:
        if (result := run([*compiler.command, *arguments], cwd=self.scratch, observer=self._observer)).status:
            raise OcelotError(f"it does not build: {result.complaint}. Fix that, or generate it again.")


def _for_copy(flags: Flags) -> Flags:
    """A copy is preprocessed already, and the project's warnings are for the code that people wrote."""
    needed = (flag for flag in flags.compiling.items if flag[-1] == "main=other_main" or not is_for_preprocessor(flag))
    return Flags(tuple(flag for flag in needed if not is_warning(flag)))


def for_coverage(flags: Flags) -> Flags:
    """Remove the flags that would change what gcov reports. `__FILE__` keeps the value that the project gives it."""
    items = ((flag[0].replace("-ffile-prefix-map=", "-fmacro-prefix-map="), *flag[1:]) for flag in flags.items)
    return Flags(tuple(flag for flag in items if not _SPOILS_COVERAGE.match(flag[0])))
