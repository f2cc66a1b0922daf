"""Finds where each external symbol comes from: the flags and libc, another file of the project, or a stub."""

import hashlib
import os
import re
import shutil
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from ocelot_lsp.base.cache import cached
from ocelot_lsp.base.errors import Cancelled, OcelotError
from ocelot_lsp.base.files import encode
from ocelot_lsp.base.observer import Observer
from ocelot_lsp.base.process import Finished, run
from ocelot_lsp.base.templates import Templates
from ocelot_lsp.inputs import libc
from ocelot_lsp.project.flags import Flag, is_file
from ocelot_lsp.project.project import Project

SECTIONS = ("-ffunction-sections", "-fdata-sections")
_UNDEFINED = re.compile(r"undefined reference to [`']([^']+)'|undefined symbol: (\S+)")


@dataclass(frozen=True)
class Linkage:
    files: tuple[Path, ...]  # other C files to build with, apart from those among the flags
    missing: frozenset[str]  # symbols that only the source itself or a stub can supply


def is_c_file(flag: Flag) -> bool:
    return is_file(flag) and flag[0].endswith(".c")


def has_main(file: Path) -> bool:
    return bool(re.search(rb"\bmain\s*\([^;{]*\)[^;{]*\{", file.read_bytes()))


def library_path(project: Project) -> dict[str, str]:
    """The environment in which a program finds the shared libraries that the flags name."""
    folders = [
        flag[1] if flag[0] == "-L" else str(Path(flag[0]).parent)
        for flag in project.flags.items
        if flag[0] == "-L" or is_file(flag)
    ]
    return (
        {"LD_LIBRARY_PATH": ":".join([*folders, *filter(None, [os.environ.get("LD_LIBRARY_PATH")])])} if folders else {}
    )


class Linker:
    def __init__(self, project: Project, scratch: Path, templates: Templates, observer: Observer) -> None:
        self._project = project
        self._scratch = scratch
        self._templates = templates
        self._observer = observer
        self._defined: dict[Path, frozenset[str]] = {}
        flagged = (Path(flag[0]) for flag in project.flags.items if is_c_file(flag))
        self.flagged_files = tuple(file for file in flagged if file.resolve() != project.source)

    def compile(self, file: Path, options: Sequence[str] = ()) -> Path:
        """An object for another file of the project."""
        target = self._scratch / f"{hashlib.sha256(encode(f'{file} {options}')).hexdigest()[:16]}.o"
        if not target.exists():
            flags = self._project.flags_for(file).ours.compiling.words() + ["-Dmain=other_main"] * has_main(file)
            arguments = ["-w", *SECTIONS, *flags, *options, "-x", "c", str(file)]

            def output_of(*mode: str | Path) -> bytes:
                result = self._cc([*mode, *arguments])
                if result.status:
                    raise OcelotError(f"Cannot compile {file}: {result.complaint}. Mend it, or stub what it defines.")
                return result.output or target.read_bytes()

            key: list[str | bytes] = [self._project.compiler.identity, *arguments, output_of("-E")]
            target.write_bytes(cached(key, lambda: output_of("-c", "-o", target)))
        return target

    def link(self, inputs: Sequence[str | Path], target: Path) -> Finished:
        flags = self._project.flags.ours.linking.where(lambda flag: not is_c_file(flag)).words()
        command = [*inputs, "-o", target, "-Wl,--gc-sections", *flags, "-lm"]
        if shutil.which("ld.gold"):  # several times faster, but it knows fewer options and formats
            result = self._cc(["-fuse-ld=gold", *command])
            if not result.status or _UNDEFINED.search(result.errors):
                return result
        return self._cc(command)

    def resolve(
        self, symbols: Collection[str], asked: Sequence[Path], stubbed: Collection[str], own: Collection[str]
    ) -> Linkage:
        """`asked` are linked in any case. The source defines `own`, and stubs will define `stubbed`."""
        files = list(dict.fromkeys(asked))
        if not files and not self.flagged_files and all(map(libc.defines, symbols)):
            return Linkage((), frozenset())
        while True:
            missing = self._missing(symbols, [*self.flagged_files, *files])
            found: list[Path] = []
            for symbol in sorted(missing - {*stubbed, *own}):
                if not any(symbol in self._defines(file) for file in found):
                    found += [file for file in [next(self._definers(symbol), None)] if file and file not in files]
            if not found:
                return Linkage(tuple(files), missing)
            files += found

    def _missing(self, symbols: Collection[str], files: Sequence[Path]) -> frozenset[str]:
        probe = self._scratch / "probe.c"
        probe.write_bytes(encode(self._templates.render("link_probe.c.j2", symbols=sorted(symbols))))
        result = self.link(["-w", probe, *map(self.compile, files)], self._scratch / "probe")
        missing = frozenset(first or second for first, second in _UNDEFINED.findall(result.errors))
        if result.status and not missing:
            raise OcelotError(
                f"Cannot link with the given flags: {result.complaint}. Check the libraries that they name."
            )
        return missing

    def _definers(self, symbol: str) -> Iterator[Path]:
        """Files that mention the name are compiled to see whether they define it, the likeliest first."""
        database = self._project.database
        files = (
            [c.file for c in database.commands if c.file != self._project.source and c.file.is_file()]
            if database
            else []
        )
        name = re.escape(encode(symbol))
        texts = {file: text for file in files if re.search(rb"\b%b\b" % name, text := file.read_bytes())}
        definition = re.compile(
            rb"^(?!extern|static)(\w[^\n=;]*)?\b%b\b\)?\s*(\([^;{]*\)[^;{]*\{|(\[[^;]*\])?\s*[=;,])" % name, re.M
        )
        for file in sorted(texts, key=lambda file: (not definition.search(texts[file]), has_main(file))):
            if symbol in self._defines(file):
                yield file

    def _defines(self, file: Path) -> frozenset[str]:
        if file not in self._defined:
            try:
                listing = run(["nm", "-g", "--defined-only", "-P", self.compile(file)]).output.decode(errors="replace")
            except Cancelled:
                raise
            except OcelotError:
                listing = ""  # a file that does not build here cannot supply anything
            self._defined[file] = frozenset(line.split()[0] for line in listing.splitlines() if line)
        return self._defined[file]

    def _cc(self, arguments: Sequence[str | Path]) -> Finished:
        return run([*self._project.compiler.command, *arguments], cwd=self._scratch, observer=self._observer)
