"""`ocelot doctor`: tries each thing that a generation needs, and says how to fix what fails."""

import platform
import shutil
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from importlib.metadata import version
from pathlib import Path

from ocelot_lsp.base.errors import OcelotError
from ocelot_lsp.base.machine import NO_SOLVER, has_solver
from ocelot_lsp.base.observer import Observer
from ocelot_lsp.base.process import run
from ocelot_lsp.base.scratch import scratch_folder
from ocelot_lsp.base.templates import Templates
from ocelot_lsp.base.workspace import Workspace
from ocelot_lsp.exploration.strategies import strategy_named
from ocelot_lsp.firmware.target_text import preprocessor_for
from ocelot_lsp.frameworks.framework import Framework
from ocelot_lsp.frameworks.registry import FRAMEWORKS, framework_for
from ocelot_lsp.output.report import require_tests
from ocelot_lsp.pipeline.generation import run_generation
from ocelot_lsp.project.flags import Flags
from ocelot_lsp.project.project import Project, find_root, open_project
from ocelot_lsp.project.settings import FILE_NAME
from ocelot_lsp.project.toolchain import host_compiler
from ocelot_lsp.request.request import DEFAULT_STRATEGY, Output, Request, Search
from ocelot_lsp.sandbox.support import build_support

_MAX_SOURCES = 8  # of a folder, that are compiled with their flags
_SECONDS = 60
_WHERE_FLAGS_GO = f"Have your build write a compile_commands.json, or add `flags` to {FILE_NAME}."


@dataclass(frozen=True)
class Result:
    subject: str
    passed: bool | None  # None if it could not be tried, or if Ocelot can do without it
    text: str  # what was found; for a failure, the fix too


def check_up(
    place: Path, sources: Sequence[Path], given: Flags, framework: str | None = None, framework_path: Path | None = None
) -> Iterator[Result]:
    """`place` is a source or a folder, and `sources` are the C files that it stands for."""
    with scratch_folder() as scratch:
        yield from _Checkup(place, sources, given, scratch).results(framework, framework_path)


class _Checkup:
    def __init__(self, place: Path, sources: Sequence[Path], given: Flags, scratch: Path) -> None:
        resolved = [source.resolve() for source in sources]
        self._sources = [source for source in resolved if not _is_of_inner_project(source, place.resolve())] or resolved
        self._source = next(iter(self._sources), place.resolve() / "none.c")
        self._given = given
        self._scratch = scratch
        self._templates = Templates()
        self._project: Project
        self._passed: set[str] = set()

    def results(self, framework: str | None, framework_path: Path | None) -> Iterator[Result]:
        steps: Sequence[tuple[str, Callable[[], str], tuple[str, ...]]] = (
            ("system", self._system, ()),
            ("project", partial(self._settings, framework, framework_path), ("system",)),
            ("compiler", self._compiler, ("project",)),
            ("sandbox", self._sandbox, ("compiler",)),
            ("sanitizers", self._sanitizers, ("compiler",)),
            ("framework", self._framework, ("compiler",)),
            ("flags", self._flags, ("compiler",)),
            ("generation", self._generation, ("sandbox", "sanitizers", "framework")),
        )
        for subject, step, needs in steps:
            if lacking := [need for need in needs if need not in self._passed]:
                yield Result(subject, None, f"it needs '{lacking[0]}' to pass")
                continue
            try:
                result = Result(subject, True, step())
                self._passed.add(subject)
            except OcelotError as error:
                result = Result(subject, False, str(error))
            yield result
        yield _solver()

    def _system(self) -> str:
        compiler = host_compiler()
        if not shutil.which("nm"):
            raise OcelotError("nm was not found. Install binutils (on Debian: apt install binutils).")
        return f"Linux on {platform.machine()}; {compiler.name} lists functions"

    def _settings(self, framework: str | None, framework_path: Path | None) -> str:
        project = open_project(self._source, self._given, trusted=True).with_framework(framework, framework_path)
        self._project = project
        strategy_named(project.settings.strategy or DEFAULT_STRATEGY)
        database = f"flags from {project.database.path}" if project.database else "no compilation database"
        return " ".join([f"{project.root}, with {database}.", *project.notes]).removesuffix(".")

    def _compiler(self) -> str:
        self._try("plain", Flags(), "Install the C library's headers (on Debian: apt install libc6-dev).")
        printed = run([*self._project.compiler.command, "--version"], seconds=_SECONDS).output.decode(errors="replace")
        return next(iter(printed.splitlines()), self._project.compiler.name)

    def _sandbox(self) -> str:
        support = build_support(self._project.compiler, self._scratch)
        if not support.has_landlock:
            return (
                "seccomp, but Landlock is missing, so code that writes a file gets no test."
                " It needs Linux 5.13, with landlock in the lsm= boot option"
            )
        if not support.has_supervisor:
            return (
                "Landlock and seccomp, but seccomp's user notification is missing, so code that writes a file"
                " gets no test. A container or WSL's mirrored networking may be using it,"
                " or kernel.yama.ptrace_scope is above 1"
            )
        return "Landlock and seccomp confine the code under test"

    def _sanitizers(self) -> str:
        self._try(
            "plain",
            Flags((("-fsanitize=address,undefined",), ("-fsanitize-undefined-trap-on-error",), ("-no-pie",))),
            "Install the sanitizer runtime (on Debian: apt install libclang-rt-dev for clang; gcc brings libasan).",
            "Lift any `ulimit -v`, unset LD_PRELOAD, and try `sysctl vm.mmap_rnd_bits=28`.",
        )
        return "AddressSanitizer and UBSan build and run"

    def _framework(self) -> str:
        """Try the one that new tests get. The others are needed only by those who choose them."""
        chosen = framework_for(self._project)
        headers = "".join(f"#include {header}\n" for header in chosen.syntax.headers)
        text = self._templates.render("checkup.c.j2", kind="framework", headers=headers, symbol=chosen.symbol)
        advice = f"Reinstall {chosen.title}"
        if chosen.package:
            advice += f" (on Debian: apt install --reinstall {chosen.debian_package}), or fix PKG_CONFIG_PATH"
        self._try_text(text, chosen.flags, f"{advice}.", "Add the folder of its library to LD_LIBRARY_PATH.")
        others = (_state_of(each(self._project)) for each in FRAMEWORKS.values() if each.name != chosen.name)
        return " ".join([f"{chosen.title} {chosen.version}.", *others]).removesuffix(".")

    def _flags(self) -> str:
        database = self._project.database
        built = {command.file for command in database.commands} if database else set()
        sources = [source for source in self._sources if source in built] or self._sources
        tried = sources[:: -(-len(sources) // _MAX_SOURCES) or 1]
        for source in tried:
            project = open_project(source, self._given, trusted=True)
            compiler, flags = preprocessor_for(project, source, None)
            step = "-E" if project.target else "-fsyntax-only"  # only a host copy of such a source is compiled
            command = [*compiler.command, *flags.ours.compiling.words(), "-w", step]
            if (result := run([*command, "-x", "c", source], cwd=self._scratch, seconds=_SECONDS)).status:
                raise OcelotError(
                    f"{result.complaint}. If it builds for you, Ocelot lacks its flags. {_WHERE_FLAGS_GO}"
                )
        libraries = self._project.flags.ours.linking.where(lambda flag: flag[0].startswith("-"))
        self._try("plain", libraries, "Install the libraries that the flags name, or give their folder with -L.", None)
        return f"{len(tried)} of {len(sources)} sources tried, which compile" if sources else "no C source to try"

    def _generation(self) -> str:
        (source := self._scratch / "subject.c").write_text(self._templates.render("checkup.c.j2", kind="subject"))
        bare = replace(
            self._project, source=source, database=None, flags=Flags(), requested=Flags(), notes=(), target=None
        )
        request = Request(
            project=bare, search=Search(reuse=False), output=Output(test_file=self._scratch / "test_subject.c")
        )
        report = run_generation(request, Observer(), Workspace()).report
        require_tests(report)
        return f"a sample got {report.functions[0].summary}"

    def _try(self, kind: str, flags: Flags, to_build: str, to_run: str | None = "") -> None:
        self._try_text(self._templates.render("checkup.c.j2", kind=kind), flags, to_build, to_run)

    def _try_text(self, text: str, flags: Flags, to_build: str, to_run: str | None) -> None:
        """Build a small program, and run it unless `to_run` is None. Those two are the advice if a step fails."""
        (self._scratch / "try.c").write_text(text)
        compiler = self._project.compiler
        built = run(
            [*compiler.command, "try.c", *flags.words(), "-lm", "-o", "try"], cwd=self._scratch, seconds=_SECONDS
        )
        if built.status:
            raise OcelotError(f"{compiler.name} cannot build a small program: {built.complaint}. {to_build}")
        if to_run is None:
            return
        ran = run([self._scratch / "try"], cwd=self._scratch, env={"ASAN_OPTIONS": "detect_leaks=0"}, seconds=_SECONDS)
        if ran.status:
            advice = to_run or "Set TMPDIR to a folder where programs can run."
            raise OcelotError(f"A small program fails to run: {ran.complaint}. {advice}")


def _is_of_inner_project(source: Path, place: Path) -> bool:
    """Say whether a folder below `place` holds the source and has settings of its own."""
    root = find_root(source)
    return place in root.parents and (root / FILE_NAME).exists()


def _solver() -> Result:
    """Its lack is no failure, since Ocelot generates tests without it."""
    if has_solver():
        return Result("solver", True, f"Bitwuzla {version('bitwuzla')}")
    return Result(
        "solver",
        None,
        f"{NO_SOLVER}. Ocelot generates tests without it, but proves fewer branches dead, and misses some that need"
        " an exact input, such as a checksum. Bitwuzla has wheels for Python 3.11 to 3.14 on glibc 2.28 or later,"
        " so install Ocelot again with one of those: pipx install --force --python python3.14 .",
    )


def _state_of(framework: Framework) -> str:
    try:
        found = framework.flags and framework.version
    except OcelotError as error:
        return f"For --framework {framework.name}: {error}"
    return f"{framework.title} {found} is here too."
