"""Compiles the C runtime of a worker, which does not depend on the source under test."""

import mmap
from pathlib import Path

from ocelot_lsp.base.cache import cached
from ocelot_lsp.base.errors import OcelotError
from ocelot_lsp.base.observer import Observer
from ocelot_lsp.base.process import run
from ocelot_lsp.project.toolchain import Compiler
from ocelot_lsp.sandbox.support import LAUNCHER, require_glibc

RUNTIME = Path(__file__).parent / "runtime"

_FLAGS = ("-c", "-O2", "-std=gnu11", "-U_FORTIFY_SOURCE", "-fno-stack-protector", "-DOC_ONE_UNIT")


def folders_of(kind: str) -> list[Path]:
    """Return the folders that hold the sources and the headers of the fast worker, or of the strict one."""
    return [RUNTIME / "common", RUNTIME / kind]


def include_flags(kind: str) -> list[str]:
    """Return the flags that find the runtime's headers.

    Only quoted includes look in these folders, so no header of ours hides one of the system's.
    """
    return [f"-iquote{folder}" for folder in (*folders_of(kind), RUNTIME, LAUNCHER)]


def page_flag(page_size: int = mmap.PAGESIZE) -> str:
    """Return the flag that tells the runtime the size of a page. On Arm that is 4, 16 or 64 KB, by the kernel."""
    return f"-DOC_MACHINE_PAGE={page_size}"


def compile_runtime(kind: str, compiler: Compiler, scratch: Path, observer: Observer) -> Path:
    """Compile all of a worker's sources as one unit, for the reasons in runtime/common/base.h. Return the object."""
    unit, target = scratch / f"runtime-{kind}.c", scratch / f"runtime-{kind}.o"
    flags = [*_FLAGS, page_flag()]

    def make() -> bytes:
        sources = [path for folder in folders_of(kind) for path in sorted(folder.glob("*.c"))]
        unit.write_text("".join(f'#include "{path.parent.name}/{path.name}"\n' for path in sources))
        result = run(
            [*compiler.command, *flags, *include_flags(kind), unit, "-o", target], cwd=scratch, observer=observer
        )
        if result.status:
            require_glibc(compiler)
            raise OcelotError(
                f"The compiler cannot build Ocelot's runtime: {result.complaint}."
                " Ocelot needs gcc or clang on 64-bit Linux."
            )
        return target.read_bytes()

    texts = [path.read_bytes() for path in (*sorted(RUNTIME.rglob("*.[ch]")), LAUNCHER / "tally.h")]
    target.write_bytes(cached([kind, *flags, compiler.identity, *texts], make))
    return target
