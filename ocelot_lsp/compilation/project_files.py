"""The project's other files: their objects and outlines, and which of them defines a symbol. All of it is cached."""

import re
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from ocelot_lsp.base.cache import cached, digest, fetch_object, store_object
from ocelot_lsp.base.errors import Cancelled, OcelotError
from ocelot_lsp.base.files import encode, write_atomically
from ocelot_lsp.base.observer import Observer
from ocelot_lsp.base.process import cores, run
from ocelot_lsp.compilation.options import STRICT, options_for
from ocelot_lsp.compilation.symbols import Symbol, symbols_of
from ocelot_lsp.firmware.host_copy import HostCopier, HostCopy
from ocelot_lsp.frameworks.registry import is_test_program
from ocelot_lsp.frontend.outline import Outline, outline_of
from ocelot_lsp.frontend.parse import parse
from ocelot_lsp.frontend.preprocess import Unpreprocessable, preprocess
from ocelot_lsp.project.dates import FIXED_DATE_FLAGS
from ocelot_lsp.project.dependencies import Snapshot, read_by_compiler
from ocelot_lsp.project.flags import SECTIONS, Flags, is_for_preprocessor
from ocelot_lsp.project.project import Project
from ocelot_lsp.project.sources import has_main, text_with_parts


class ProjectFiles:
    def __init__(self, project: Project, scratch: Path, observer: Observer) -> None:
        self._project = project
        self._scratch = scratch
        self._observer = observer
        self._defined: dict[Path, dict[str, Symbol]] = {}
        self._outlines: dict[Path, Outline | None] = {}
        self._copies: dict[Path, HostCopy | None] = {}
        self._read: list[Snapshot] = []

    @cached_property
    def texts(self) -> dict[Path, bytes]:
        """Return the texts of the other sources in the compilation database, apart from tests.

        The text of a unity file is followed by those of its parts.
        """
        project = self._project
        texts, files = {}, list[Path]()
        for command in project.database.commands if project.database else ():
            own = [command.file, *command.parts]
            if project.source not in own and command.file.is_file() and not is_test_program(command.file.read_bytes()):
                texts[command.file] = b"\n".join(map(Path.read_bytes, own))
                files += own
        self._read.append(Snapshot.of(files))
        return texts

    @property
    def consulted(self) -> Snapshot:
        """All that the answers so far depend on."""
        return Snapshot(tuple(sorted({pair for snapshot in self._read for pair in snapshot.files})))

    def objects(
        self, files: Iterable[Path], options: Sequence[str] = (), *, as_user: bool = False, keep_main: bool = False
    ) -> list[Path]:
        """`as_user` keeps the optimisation and instrumentation of the project's own flags."""
        with ThreadPoolExecutor(cores()) as pool:
            return list(pool.map(lambda file: self._object(file, options, as_user=as_user, keep_main=keep_main), files))

    def _object(self, file: Path, options: Sequence[str], *, as_user: bool = False, keep_main: bool = False) -> Path:
        compiler, flags = self._project.compiler, self._project.flags_for(file)
        flags = (flags if as_user else flags.ours).compiling
        renamed = ["-Dmain=other_main"] if not keep_main and has_main(text_with_parts(file)) else []
        date = () if as_user else FIXED_DATE_FLAGS
        if copy := self.copy_of(file):
            file, flags = self._scratch / f"{digest(copy.text)}.c", flags.preprocessed
            write_atomically(file, copy.text)
        arguments = ["-c", *SECTIONS, *flags.words(), *renamed, *date, *options, "-w", "-x", "c", str(file)]
        target = self._scratch / f"{digest(*arguments)}.o"

        def make() -> bytes:
            result = run([*compiler.command, *arguments, "-o", target], cwd=self._scratch, observer=self._observer)
            if result.status:
                raise OcelotError(f"Cannot compile {file}: {result.complaint}. Fix it, or stub what it defines.")
            return target.read_bytes()

        if copy and not target.exists():
            target.write_bytes(cached([compiler.identity, *arguments[:-1], copy.text], make))
        elif not target.exists():
            read = self.inputs_of(file, flags + Flags.parse(options, file.parent).where(is_for_preprocessor))
            key = [compiler.identity, *arguments, read.digest if read else ""]
            target.write_bytes(cached(key, make, still_holds=read.is_current) if read else make())
        return target

    def copy_of(self, file: Path) -> HostCopy | None:
        """Return the host copy that stands in for a linked file, if it needs one. A user's test is for the host."""
        if file not in self._copies:
            copy = None
            with suppress(Unpreprocessable):  # compiling it will say so
                if not is_test_program(file.read_bytes()):
                    copy = HostCopier(self._project, self._observer).linked_copy(file)
            self._copies[file] = copy
            if copy:
                self._read.append(
                    Snapshot.of(mark.file for mark in copy.preprocessed.marks if mark.file.startswith("/"))
                )
        return self._copies[file]

    def _touches_hardware(self, file: Path) -> bool:
        """Such a file is not linked unless the user asks for it, so its functions get stubs."""
        return bool((copy := self.copy_of(file)) and copy.touches_hardware)

    def inputs_of(self, file: Path, flags: Flags) -> Snapshot | None:
        read = read_by_compiler(self._project.compiler, flags, file, observer=self._observer)
        self._read.append(read or Snapshot.unknown())  # nothing says where its missing header may turn up
        return read

    def outlines(self, files: Iterable[Path]) -> dict[Path, Outline]:
        """Return the outline of each of the files that can be read."""
        files = list(files)
        with ThreadPoolExecutor(cores()) as pool:
            new = [file for file in files if file not in self._outlines]
            self._outlines |= zip(new, pool.map(self._outline, new), strict=True)
        return {file: outline for file in files if (outline := self._outlines[file])}

    def _outline(self, file: Path) -> Outline | None:
        compiler, flags = self._project.compiler, self._project.flags_for(file).ours.compiling
        if copy := self.copy_of(file):
            if copy.touches_hardware:
                return None
            return outline_of(parse(lambda: copy.preprocessed, flags, (), self._observer))
        if not (read := self.inputs_of(file, flags)):
            return None
        key = ["outline", compiler.identity, *flags.words(), str(file), read.digest]
        outline: Outline | None = fetch_object(key)
        try:
            if not outline:
                unit = parse(lambda: preprocess(compiler, flags, file, file, self._observer), flags, (), self._observer)
                outline = outline_of(unit)
                if read.is_current():
                    store_object(key, outline)
        except Cancelled:
            raise
        except OcelotError:
            self._read.append(Snapshot.unknown())  # the machine may have been the cause
            return None
        return outline

    def definers(self, symbol: str) -> Iterator[Path]:
        """Files that mention the name are compiled to see whether they define it, the likeliest first."""
        name = encode(symbol)
        # The name comes first, since a pattern that starts with a literal is found many times faster.
        definition = re.compile(
            rb"%b\b\)?\s*(\([^;{]*\)(\s*\w[^;{}()]*;)*\s*\{|(\[[^;]*\])?\s*[=;,])" % re.escape(name)
        )

        def doubt(file: Path) -> tuple[bool, bool]:
            text = self.texts[file]
            heads = (
                text[text.rfind(b"\n", 0, found.start()) + 1 : found.start()] for found in definition.finditer(text)
            )
            return not any(re.fullmatch(rb"(?!extern|static)(\w[^=;]*\W)?", head) for head in heads), has_main(text)

        for file in sorted((file for file, text in self.texts.items() if name in text), key=doubt):
            if not self._touches_hardware(file) and symbol in self.defined_in(file):
                yield file

    def defined_in(self, file: Path) -> frozenset[str]:
        return frozenset(name for name, each in self._symbols_in(file).items() if each.is_global)

    def weak_in(self, file: Path) -> frozenset[str]:
        return frozenset(name for name, each in self._symbols_in(file).items() if each.kind in ("V", "W"))

    def has_state(self, file: Path) -> bool:
        """Say whether a file defines a variable that can change. The sanitizers' own start with two underscores."""
        symbols = (each for name, each in self._symbols_in(file).items() if not name.startswith(("__", ".")))
        return any(each.kind in "bBdDC" and ".rel.ro" not in each.section for each in symbols)

    def sections_in(self, file: Path) -> frozenset[str]:
        return frozenset(each.section for each in self._symbols_in(file).values())

    def _symbols_in(self, file: Path) -> dict[str, Symbol]:
        if file not in self._defined:
            try:
                made = self._object(file, options_for(STRICT, self._project.compiler, linked=True))
                symbols = symbols_of(made)
            except Cancelled:
                raise
            except OcelotError:
                symbols = {}  # a file that does not build here cannot supply anything
                self._read.append(Snapshot.unknown())  # the machine may have been the cause
            self._defined[file] = {name: each for name, each in symbols.items() if each.is_defined}
        return self._defined[file]
