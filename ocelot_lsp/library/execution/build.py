"""Builds the three workers: a fast one for the search, a strict one with the sanitizers, and one with the mutants."""

import re
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from enum import Enum
from itertools import accumulate
from pathlib import Path

from ocelot_lsp.base.cache import cached, digest, own_version
from ocelot_lsp.base.errors import OcelotError
from ocelot_lsp.base.files import encode
from ocelot_lsp.base.observer import Observer
from ocelot_lsp.base.process import run
from ocelot_lsp.library.code.probes import FIRST
from ocelot_lsp.library.code.sources import LibraryCode, SourceCode
from ocelot_lsp.project.flags import Flags, is_c_file
from ocelot_lsp.project.toolchain import accepted
from ocelot_lsp.request.library_request import LibraryRequest
from ocelot_lsp.sandbox.support import LAUNCHER

RUNTIME = Path(__file__).parents[1] / "runtime"


class Build(Enum):
    FAST = "fast"
    STRICT = "strict"
    MUTANTS = "mutants"


_SANITIZERS = "-fsanitize=address,undefined,float-cast-overflow"
_WATCHED = [
    f"-fno-builtin-{name}"
    for name in ("strcmp", "strncmp", "strcasecmp", "strncasecmp", "memcmp", "strstr", "malloc", "free")
]
_COMMON = ("-w", "-fno-pie", "-fno-common", "-U_FORTIFY_SOURCE")
_OPTIONS = {
    Build.FAST: ("-O1", "-fstack-protector-strong", *_WATCHED),
    Build.STRICT: ("-O0", "-gdwarf-4", "-g1", _SANITIZERS, "-fno-sanitize-recover=all"),
    Build.MUTANTS: ("-O0",),
}
_IF_KNOWN = {
    Build.FAST: ("-ftrivial-auto-var-init=pattern",),  # or a run would see what the last one left on the stack
    Build.STRICT: ("-fno-sanitize=function", "-ftrivial-auto-var-init=pattern"),
    Build.MUTANTS: ("-ftrivial-auto-var-init=zero",),
}
# No test should make these calls: they reach outside its folder, wait, or change the whole process.
_FORBIDDEN = """
    system popen fork vfork execl execlp execv execvp execve rename tmpnam mkstemp mkstemp64 mkdtemp mkdir rmdir chdir
    opendir openat openat64 creat creat64 dlopen sleep usleep nanosleep signal sigaction alarm setenv putenv unsetenv
    pthread_create socket atexit glob glob64 scandir scandir64 ftw ftw64 nftw nftw64 wordexp
""".split()  # noqa: SIM905
_GIVING_UP = ("exit", "_exit", "_Exit", "abort", "__assert_fail")
# The runtime restores all that the linker puts between the first and the last of these.
_MARKS = ("start", "of_driver", "end")


class Builder:
    def __init__(self, request: LibraryRequest, code: LibraryCode, scratch: Path, observer: Observer) -> None:
        self._request = request
        self._compiler = request.project.compiler
        self._code = code
        self._scratch = scratch
        self._observer = observer

    def objects(self, build: Build) -> list[Path]:
        """Return the library's own objects."""
        sources = self._code.sources
        counts = (len(source.mutants if build is Build.MUTANTS else source.goals) for source in sources)
        firsts = dict(zip((source.path for source in sources), accumulate(counts, initial=0), strict=False))
        largest_first = sorted(sources, key=lambda source: -len(source.goals))
        with ThreadPoolExecutor(self._request.jobs) as pool:
            made = {each.path: pool.submit(self._object, each, firsts[each.path], build) for each in largest_first}
        return [made[source.path].result() for source in sources]

    def worker(self, build: Build, driver: str) -> Path:
        with ThreadPoolExecutor(1) as pool:
            runtime = pool.submit(self._runtime)
            objects = self.objects(build)
        start, middle, end = (self._mark(name) for name in _MARKS)
        program = self._scratch / f"{build.value}-{digest(driver)[:8]}"
        wrapped = {*re.findall(r"\b__(?:wrap|real)_(\w+)", self._runtime_text()), *_FORBIDDEN, *_GIVING_UP}
        command: list[str | Path] = [start, *objects, middle, self._driver(driver, build), end, runtime.result()]
        command += (f"-Wl,--wrap={name}" for name in sorted(wrapped))
        command += (f"-Wl,--defsym=__wrap_{name}=ocelot_forbidden" for name in _FORBIDDEN)
        command += (f"-Wl,--defsym=__wrap_{name}=ocelot_gives_up" for name in _GIVING_UP)
        command += [_SANITIZERS] if build is Build.STRICT else []
        result = self.link(command, program)
        if result:
            raise OcelotError(
                f"The library does not link: {result}. Give all its sources, and its libraries after `--`."
            )
        return program

    def link(self, inputs: Sequence[str | Path], target: Path) -> str:
        """Link a program with the project's libraries. Return the linker's complaint, or nothing."""
        libraries = self._request.project.flags.ours.linking.where(lambda flag: not is_c_file(flag)).words()
        command = [*self._compiler.command, "-no-pie", *inputs, *libraries, "-lm", "-o", target]
        result = run(command, cwd=self._scratch, observer=self._observer)
        return result.complaint if result.status else ""

    def _options(self, build: Build) -> list[str]:
        optional = accepted(self._compiler, Flags(tuple((flag,) for flag in _IF_KNOWN[build]))).words()
        return [*_COMMON, *_OPTIONS[build], *optional]

    def _object(self, source: SourceCode, first: int, build: Build) -> Path:
        head = (RUNTIME / "probes.h").read_text() + f"enum {{ {FIRST} = {first} }};\n"
        if build is Build.MUTANTS:
            text = encode(f"{head}#define ocelot_is(number) ocelot_is({FIRST} + (number))\n") + source.mutated
        else:
            text = encode(head) + source.probed
        options = [*source.flags.ours.preprocessed.words(), *self._options(build), "-undef", "-nostdinc"]
        return self._compiled(source.path.name, text, options)

    def _driver(self, text: str, build: Build) -> Path:
        flags = self._request.project.flags.ours.compiling.where(lambda flag: not flag[0].startswith(("-std", "-ansi")))
        headers = [word for header in self._request.headers for word in ("-include", str(header))]
        options = [*flags.words(), *headers, f"-iquote{RUNTIME}", *_COMMON]
        options += [_SANITIZERS, "-fno-sanitize=float-cast-overflow"] if build is Build.STRICT else []
        return self._compiled("the calls of the API", encode(text), options, self._code.headers.unit.preprocessed.text)

    def _mark(self, name: str) -> Path:
        text = f"char ocelot_data_{name}[16] = {{1}};\nchar ocelot_bss_{name}[16];\n"
        return self._compiled(name, text.encode(), _COMMON)

    def _runtime_text(self) -> str:
        return "".join(path.read_text() for path in sorted(RUNTIME.glob("*.c")))

    def _runtime(self) -> Path:
        text = "".join(f'#include "{path.name}"\n' for path in sorted(RUNTIME.glob("*.c")))
        options = [*_COMMON, "-O2", "-std=gnu11", "-fno-stack-protector", "-DOC_ONE_UNIT", *_WATCHED]
        return self._compiled(
            "Ocelot's runtime", text.encode(), [*options, f"-iquote{RUNTIME}", f"-iquote{LAUNCHER}"], own_version()
        )

    def _compiled(self, title: str, text: bytes, options: Sequence[str], *more_key: str | bytes) -> Path:
        key = [self._compiler.identity, *options, text, *more_key]
        source = self._scratch / f"{digest(*key)}.c"
        target = source.with_suffix(".o")

        def make() -> bytes:
            source.write_bytes(text)
            result = run(
                [*self._compiler.command, "-c", *options, source.name], cwd=self._scratch, observer=self._observer
            )
            if result.status:
                raise OcelotError(f"Cannot compile {title}: {result.complaint}. Check that it builds with these flags.")
            return target.read_bytes()

        if not target.exists():
            target.write_bytes(cached(key, make))
        return target
