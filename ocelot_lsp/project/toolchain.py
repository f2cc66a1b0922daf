"""The compiler on this machine, and which of a project's flags it accepts."""

import os
import platform
import re
import shlex
import shutil
from dataclasses import dataclass
from pathlib import Path

from ocelot_lsp.base.cache import fetch, store
from ocelot_lsp.base.errors import OcelotError
from ocelot_lsp.base.process import run
from ocelot_lsp.base.scratch import scratch_folder
from ocelot_lsp.project.flags import Flag, Flags


@dataclass(frozen=True)
class Compiler:
    name: str  # as a build line spells it
    command: tuple[str, ...]

    @property
    def identity(self) -> str:
        """Changes when the compiler does."""
        path = Path(self.command[0]).resolve()
        status = path.stat()
        return f"{path} {status.st_size} {status.st_mtime_ns} {self.command[1:]}"


def find_compiler(name: str) -> Compiler | None:
    words = [name] if Path(name).is_file() else list(filter(None, name.split(" ")))
    path = shutil.which(words[0]) if words else None
    return Compiler(shlex.join([Path(path).name, *words[1:]]), (os.path.abspath(path), *words[1:])) if path else None  # noqa: PTH100


def require_compiler(name: str, origin: str) -> Compiler:
    if compiler := find_compiler(name):
        return compiler
    raise OcelotError(f"The C compiler '{name}', named by {origin}, was not found. Install it, or name another.")


def host_compiler() -> Compiler:
    if name := os.environ.get("CC"):
        return require_compiler(name, "CC")
    if compiler := next(filter(None, map(find_compiler, ("cc", "gcc", "clang"))), None):
        return compiler
    raise OcelotError("No C compiler was found. Install gcc or clang (on Debian: apt install gcc), or set CC.")


def builds_for_host(compiler: Compiler, flags: Flags) -> bool:
    targets = flags.where(lambda flag: re.match(r"--?target", flag[0]))
    command = [*compiler.command, *targets.words(), "-dumpmachine"]
    key = [compiler.identity, *command]
    answer = fetch(key) or run(command).output
    if answer:
        store(key, answer)
    machine = answer.decode(errors="replace")
    return machine.startswith(platform.machine()) and platform.system().lower() in machine


def compiles_alone(compiler: Compiler, flags: Flags, file: Path) -> bool:
    """Say whether a file has no error, and declares all that it calls."""
    options = [*flags.ours.compiling.words(), "-fsyntax-only", "-Werror=implicit-function-declaration"]
    with scratch_folder() as scratch:
        return run([*compiler.command, *options, "-x", "c", file], cwd=scratch, seconds=60).status == 0


def accepted(compiler: Compiler, flags: Flags) -> Flags:
    """Return the flags that `compiler` knows. A database may have been written for another one."""

    def accepts(items: tuple[Flag, ...]) -> bool:
        command = [*compiler.command, *Flags(items).words(), "-w", "-fsyntax-only", "-x", "c", os.devnull]
        key = ["accepts", compiler.identity, *command]
        if (status := fetch(key)) is not None:
            return status == b"0"
        with scratch_folder() as scratch:  # for a flag that makes the compiler write a file even so
            result = run(command, cwd=scratch)
        # A compiler that was killed, or had no disk, says nothing about the flags, so that is not remembered.
        names_a_flag = any(word.lstrip("-").partition("=")[0] in result.errors for word in Flags(items).words())
        if result.status == 0 or (result.status == 1 and names_a_flag):
            store(key, b"%d" % result.status)
        return result.status == 0

    doubtful = flags.compiling.where(lambda flag: flag not in flags.harmless.items or flag[0].startswith("-std"))
    if not doubtful.items or accepts(doubtful.items):
        return flags
    return flags.where(lambda flag: flag not in doubtful.items or accepts((flag,)))
