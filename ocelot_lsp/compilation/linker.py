"""Finds where each external symbol comes from: the flags and libc, another file of the project, or a stub."""

import re
import shutil
import threading
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path

from ocelot_lsp.base.errors import OcelotError
from ocelot_lsp.base.files import encode
from ocelot_lsp.base.observer import Observer
from ocelot_lsp.base.process import Finished, run
from ocelot_lsp.base.templates import Templates
from ocelot_lsp.compilation.options import STRICT, options_for
from ocelot_lsp.compilation.project_files import ProjectFiles
from ocelot_lsp.compilation.symbols import names_starting_with
from ocelot_lsp.inputs import libc
from ocelot_lsp.project.flags import is_c_file
from ocelot_lsp.project.project import Project

_UNDEFINED = re.compile(r"undefined reference to [`']([^']+)'|undefined symbol: (\S+)")
_OF_SANITIZERS = ("__asan_", "__ubsan_", "__sanitizer_")


@dataclass(frozen=True)
class Linkage:
    files: tuple[Path, ...]  # other C files to build with, apart from those among the flags
    missing: frozenset[str]  # symbols that only the source itself or a stub can supply
    contributors: tuple[Path, ...] = ()  # those of the files that no missing symbol leads to


class Linker:
    def __init__(self, project: Project, scratch: Path, templates: Templates, observer: Observer) -> None:
        self._project = project
        self._scratch = scratch
        self._templates = templates
        self._observer = observer
        self._checking_flags = threading.Lock()
        self.others = ProjectFiles(project, scratch, observer)
        flagged = (Path(flag[0]) for flag in project.flags.items if is_c_file(flag))
        self.flagged_files = tuple(file for file in flagged if file.resolve() != project.source)

    def objects(self, files: Sequence[Path], options: Sequence[str] = ()) -> list[Path]:
        """Return objects for these files, and for the C files among the flags."""
        return self.others.objects((*self.flagged_files, *files), options)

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
        if not asked and not self.flagged_files and all(map(libc.defines, symbols)):
            return Linkage((), frozenset())
        return self.completing(self._probe_for(symbols), asked, {*stubbed, *own})

    def check_flags(self) -> None:
        """Raise an error if not even an empty program links with the project's flags."""
        with self._checking_flags:  # both workers may fail to link at once, and they would share the probe's files
            self._missing(self._probe_for(()), ())

    def _probe_for(self, symbols: Collection[str]) -> list[str | Path]:
        probe = self._scratch / "probe.c"
        probe.write_bytes(encode(self._templates.render("link_probe.c.j2", symbols=sorted(symbols))))
        return ["-w", probe]

    def contributors(self, weak: Collection[str], sections: Collection[str]) -> list[Path]:
        """Return the project's files that change what the source does, although it would link without them.

        They override one of its `weak` definitions, or have entries in one of the `sections` that it walks.
        """
        others = self.others
        found = [file for name in weak for file in others.definers(name) if name not in others.weak_in(file)]
        for file in others.texts if sections else ():
            if not others.sections_in(file).isdisjoint(sections):
                found.append(file)
        return sorted({*found})

    def completing(self, program: Sequence[str | Path], asked: Sequence[Path], left: Collection[str] = ()) -> Linkage:
        """Return the files that a program needs, beyond the `asked`. The symbols in `left` are not looked for."""
        files, others = list(dict.fromkeys(asked)), self.others
        while True:
            missing = self._missing(program, files)
            found: list[Path] = []
            for symbol in sorted(missing - {*left}):
                if not any(symbol in others.defined_in(file) for file in found):
                    found += [file for file in [next(others.definers(symbol), None)] if file and file not in files]
            if not found:
                return Linkage((*dict.fromkeys(asked), *sorted({*files} - {*asked})), missing)
            files += found

    def _missing(self, program: Sequence[str | Path], files: Sequence[Path]) -> frozenset[str]:
        """Return the symbols that the program lacks.

        Under AddressSanitizer a file needs the most, since that keeps each of its tables of functions.
        """
        options = options_for(STRICT, self._project.compiler, linked=True) if files or self.flagged_files else ()
        inputs = [*program, *self.objects(files, options)]
        objects = [each for each in inputs if isinstance(each, Path) and each.suffix == ".o"]
        hooks = names_starting_with(_OF_SANITIZERS, objects)
        # A linker takes seconds to word its complaints about those.
        result = self.link(
            [*inputs, "-Wl,-S", *(f"-Wl,--defsym={name}=main" for name in sorted(hooks))], self._scratch / "probe"
        )
        missing = {first or second for first, second in _UNDEFINED.findall(result.errors)}
        if result.status and not missing:
            raise OcelotError(
                f"Cannot link with the given flags: {result.complaint}. Check the libraries that they name."
            )
        return frozenset(missing)

    def _cc(self, arguments: Sequence[str | Path]) -> Finished:
        return run([*self._project.compiler.command, *arguments], cwd=self._scratch, observer=self._observer)
