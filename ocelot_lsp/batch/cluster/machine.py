"""What must be the same on a worker as here, for its tests to be the same: Ocelot, the compiler, and the libraries."""

import platform
import shutil
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from importlib.metadata import version
from pathlib import Path

from ocelot_lsp.base.cache import own_version
from ocelot_lsp.base.errors import OcelotError
from ocelot_lsp.base.machine import has_solver
from ocelot_lsp.base.process import run
from ocelot_lsp.project.dependencies import Snapshot
from ocelot_lsp.project.toolchain import Compiler

_ALWAYS = ("libc.so.6", "libm.so.6")
_ABSENT = "missing"


@dataclass(frozen=True)
class Needs:
    compilers: tuple[Compiler, ...]  # see `portable`
    libraries: tuple[str, ...]  # as -l names them
    frameworks: tuple[tuple[str, str], ...]  # the name in pkg-config of each, and its title
    files: tuple[str, ...]  # headers and libraries of the machine


def portable(compiler: Compiler) -> Compiler:
    """Return the compiler as another machine should look for it.

    One that is found on PATH here is looked for on PATH there.
    """
    path, *arguments = compiler.command
    return (
        replace(compiler, command=(Path(path).name, *arguments)) if shutil.which(Path(path).name) == path else compiler
    )


def installed(compiler: Compiler) -> Compiler:
    """Find a compiler that `portable` has named on this machine."""
    return replace(compiler, command=(shutil.which(compiler.command[0]) or compiler.command[0], *compiler.command[1:]))


def facts_of(needs: Needs) -> dict[str, str]:
    """Describe this machine. Those that explain the most come first."""
    facts = {
        "system": f"{platform.system()} on {platform.machine()}",
        "Ocelot": f"{version('ocelot-lsp')} ({own_version()[:8]})",
        "libclang": version("libclang"),
        "bitwuzla": version("bitwuzla") if has_solver() else "not installed",
    }
    for compiler in needs.compilers:
        facts[f"compiler {compiler.name}"] = _first_line([*installed(compiler).command, "--version"])
    for package, title in needs.frameworks:
        facts[title] = _first_line(["pkg-config", "--modversion", package])
    if _ABSENT in facts.values():
        return facts
    for file in (*_ALWAYS, *(f"lib{name}.{suffix}" for name in sorted(needs.libraries) for suffix in ("so", "a"))):
        places = (_first_line([*installed(each).command, f"-print-file-name={file}"]) for each in needs.compilers)
        facts[file] = _content(place for place in places if place.startswith("/"))
    return facts | {file: _content([file]) for file in needs.files}


def difference(here: Mapping[str, str], there: Mapping[str, str]) -> str:
    """Return the first difference in words, or nothing.

    A static library that only one side has beside the shared one is none.
    """
    for name, ours in here.items():
        is_spare = name.endswith(".a") and here.get(f"{name[:-2]}.so", _ABSENT) != _ABSENT
        if (theirs := there.get(name, _ABSENT)) != ours and not is_spare:
            return f"its {name} is {theirs}, and this machine's is {ours}"
    return ""


def _first_line(command: list[str]) -> str:
    try:
        result = run(command, seconds=60)
    except OcelotError:
        return _ABSENT
    return _ABSENT if result.status else result.output.decode(errors="replace").partition("\n")[0]


def _content(files: Iterable[str]) -> str:
    contents = sorted({content[:8] for _, content in Snapshot.of(files).files if content})
    return f"of checksum {' '.join(contents)}" if contents else _ABSENT
