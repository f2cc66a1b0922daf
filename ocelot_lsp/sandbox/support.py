"""Builds the C that confinement needs: the launcher, and an object to link into confined programs."""

import os
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ocelot_lsp.base.cache import cached, own_version
from ocelot_lsp.base.errors import OcelotError
from ocelot_lsp.base.process import run
from ocelot_lsp.base.templates import Templates
from ocelot_lsp.project.toolchain import Compiler
from ocelot_lsp.sandbox.system_calls import HIDDEN, PERMITTED, RULES

LAUNCHER = Path(__file__).parent / "launcher"


@dataclass(frozen=True)
class Support:
    launcher: Path
    object: Path
    has_landlock: bool
    has_supervisor: bool


def build_support(compiler: Compiler, scratch: Path) -> Support:
    """Build the launcher and the object. Raise an error if this kernel has no way to confine a program."""
    folder = Path(tempfile.mkdtemp(dir=scratch))

    def compiled(arguments: Sequence[str | Path]) -> bytes:
        result = run([*compiler.command, "-std=gnu11", "-w", *arguments, "-o", "built"], cwd=folder)
        if result.status:
            require_glibc(compiler)
            raise OcelotError(
                f"The compiler cannot build Ocelot's sandbox: {result.complaint}."
                " Install the kernel's headers (on Debian: apt install linux-libc-dev)."
            )
        return (folder / "built").read_bytes()

    def launcher() -> bytes:
        tables = Templates().render("system_calls.c.j2", permitted=PERMITTED, hidden=HIDDEN, rules=RULES)
        (folder / "tables.c").write_text(tables)
        return compiled([f"-I{LAUNCHER}", "tables.c", *sorted(LAUNCHER.glob("*.c"))])

    key, source = [own_version(), compiler.identity], LAUNCHER.parent / "tmpfile.c"
    (folder / "tmpfile.o").write_bytes(cached(["tmpfile", *key], lambda: compiled(["-c", "-fPIC", source])))
    guards = _install_and_ask(folder / "launcher", cached(["launcher", *key], launcher))
    if not guards:
        raise OcelotError(
            "This kernel cannot confine the code under test, so none was run."
            " Ocelot needs Linux 5.7 or later, and a container must permit seccomp filters."
        )
    return Support(folder / "launcher", folder / "tmpfile.o", "landlock" in guards, "supervisor" in guards)


def require_glibc(compiler: Compiler) -> None:
    """Raise an error if the compiler builds for another C library. Ask this when Ocelot's own C does not compile."""
    macros = run([*compiler.command, "-E", "-dM", "-include", "stdio.h", "-x", "c", os.devnull])
    if macros.status == 0 and b"#define __GLIBC__ " not in macros.output:
        raise OcelotError(
            f"Ocelot's runtime needs glibc, and {compiler.name} builds for another C library, such as musl."
            " Set CC to a compiler for glibc, or use the dev container in docs/platforms.md in Ocelot's repository."
        )


def _install_and_ask(launcher: Path, content: bytes) -> list[str]:
    """Write the launcher, and return the guards that it finds in the kernel.

    Another process makes the file, since a thread that forks while it is open here would keep it from being run.
    """
    draft = launcher.with_suffix(".draft")
    draft.write_bytes(content)
    result = run(["/bin/sh", "-c", 'install "$1" "$2" && exec "$2"', "sh", draft, launcher])
    if result.status:
        raise OcelotError(f"Cannot start a program: {result.complaint}. Set TMPDIR to a folder where programs can run.")
    return result.output.decode().split()
