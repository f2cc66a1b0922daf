"""Builds the two workers side by side: the fast one for searching, and the strict one that has the last word."""

import re
from collections.abc import Mapping, Sequence
from concurrent.futures import Executor, Future
from dataclasses import dataclass
from pathlib import Path

from ocelot_lsp.base.cache import cached
from ocelot_lsp.base.errors import OcelotError
from ocelot_lsp.base.observer import Observer
from ocelot_lsp.base.process import run
from ocelot_lsp.harness.driver import RUNTIME, Driver
from ocelot_lsp.harness.linking import SECTIONS, Linker, library_path
from ocelot_lsp.project.flags import Flags
from ocelot_lsp.project.project import Project
from ocelot_lsp.project.toolchain import accepted

_CHECKS = ("-fsanitize=undefined,float-cast-overflow", "-fsanitize-undefined-trap-on-error")
# The fast worker watches the operands of these, so the compiler must leave the calls in.
_WATCHED = (
    "strcmp",
    "strncmp",
    "strcasecmp",
    "strncasecmp",
    "memcmp",
    "strstr",
    "strchr",
    "strspn",
    "strcspn",
    "strpbrk",
)
_KINDS = {
    "fast": (*_CHECKS, *(f"-fno-builtin-{name}" for name in _WATCHED)),
    "strict": (*_CHECKS, "-fsanitize=address"),
}
# Or a run would see what the last one left on the stack, and a seed would not fix the search.
_FILL_LOCALS = Flags((("-ftrivial-auto-var-init=pattern",),))
_RUNTIME_FLAGS = ("-c", "-O2", "-w", "-std=gnu11", "-U_FORTIFY_SOURCE", "-fno-stack-protector")
AS_PREPROCESSED = ("-w", "-O0", "-undef", "-nostdinc", "-x", "c")  # the driver's part still uses macros


@dataclass(frozen=True)
class Program:
    fast: Path
    strict: Path
    driver: Driver
    environment: Mapping[str, str]


class Builder:
    """Creating one starts on the runtime, which does not depend on the source."""

    def __init__(self, project: Project, linker: Linker, scratch: Path, pool: Executor, observer: Observer) -> None:
        self._project = project
        self._linker = linker
        self._scratch = scratch
        self._pool = pool
        self._observer = observer
        self._runtimes = {kind: pool.submit(self._runtime, kind) for kind in _KINDS}
        self._filling = pool.submit(accepted, project.compiler, _FILL_LOCALS)

    def start(self, driver: Driver, files: Sequence[Path], *, by_clang: bool) -> dict[str, Future[Path]]:
        (self._scratch / "unit.c").write_bytes(driver.text)
        # A stub is called through a cast, which clang's check of function types would take for a fault.
        extra = ["-fno-sanitize=function"] if by_clang else []
        own = {"fast": self._filling.result().words(), "strict": []}
        return {
            kind: self._pool.submit(self._worker, kind, driver.text, [*options, *extra, *own[kind]], files)
            for kind, options in _KINDS.items()
        }

    def finish(self, driver: Driver, builds: Mapping[str, Future[Path]]) -> Program:
        return Program(builds["fast"].result(), builds["strict"].result(), driver, library_path(self._project))

    def _cc(self, arguments: Sequence[str | Path], failure: str) -> None:
        result = run([*self._project.compiler.command, *arguments], cwd=self._scratch, observer=self._observer)
        if result.status:
            raise OcelotError(failure.format(result.complaint))

    def _runtime(self, kind: str) -> Path:
        target = self._scratch / f"runtime-{kind}.o"

        def make() -> bytes:
            failure = "The compiler cannot build Ocelot's runtime: {}. Ocelot needs gcc or clang on 64-bit Linux."
            self._cc([*_RUNTIME_FLAGS, RUNTIME / f"{kind}.c", "-o", target], failure)
            return target.read_bytes()

        sources = [path.read_text() for path in sorted(RUNTIME.glob("*.[ch]"))]
        target.write_bytes(cached([kind, *_RUNTIME_FLAGS, self._project.compiler.identity, *sources], make))
        return target

    def _worker(self, kind: str, text: bytes, options: Sequence[str], files: Sequence[Path]) -> Path:
        unit, target = self._scratch / f"unit-{kind}.o", self._scratch / kind
        flags = self._project.flags.ours.preprocessed.words()
        failure = f"Cannot compile {self._project.source.name}: {{}}. Mend that first."
        arguments = ["-c", "-pipe", *flags, *options, *SECTIONS, *AS_PREPROCESSED, "unit.c"]

        def make() -> bytes:
            self._cc([*arguments, "-o", unit], failure)
            return unit.read_bytes()

        unit.write_bytes(cached([self._project.compiler.identity, *arguments, text], make))
        others = [self._linker.compile(file, options) for file in (*self._linker.flagged_files, *files)]
        runtime = self._runtimes[kind].result()
        wraps = sorted(set(re.findall(rb"__wrap_(\w+)", runtime.read_bytes())))
        sanitizer = ["-fsanitize=address"] if kind == "strict" else []
        wrapping = [f"-Wl,--wrap={name.decode()}" for name in wraps]
        result = self._linker.link([runtime, unit, *others, "-no-pie", *sanitizer, *wrapping], target)
        if result.status:
            lacks_runtime = "asan" in result.complaint
            advice = (
                "Install the compiler's sanitizer runtime (libasan, or libclang-rt-dev)."
                if lacks_runtime
                else "Check the flags."
            )
            raise OcelotError(f"Cannot link {self._project.source.name}: {result.complaint}. {advice}")
        return target
