"""The fragment for GNU Make. It holds today's flags, and says when the files that they came from have changed."""

import os
import shlex
from pathlib import Path

from ocelot_lsp.base.cache import digest
from ocelot_lsp.base.process import run
from ocelot_lsp.base.templates import Templates
from ocelot_lsp.ci.build_systems import AUTOTOOLS, MAKE, build_system_of
from ocelot_lsp.ci.fragments.contents import Contents, refuse
from ocelot_lsp.ci.suite_builder import Compilation
from ocelot_lsp.compilation.build_commands import from_root, quoted
from ocelot_lsp.project.database import COMMANDS_FILE
from ocelot_lsp.project.flags import Flags
from ocelot_lsp.project.settings import FILE_NAME

# Shell filters that give the checksum of a file's flags, the same in every checkout. In a build file, comments and the
# lines that run the fragment do not count. In a compilation database, only macros and options of the language do.
_OF_BUILD_FILE = r"tr -d '\r' | grep -aviE '^[[:space:]]*(#|$)|ocelot|check-local' | cksum"
_OF_DATABASE = r"""grep -aoE '[ "]-([DU]|std=|f)[^ ,/]*' | tr -d ' "\\\r' | LC_ALL=C sort -u | cksum"""
_OF_SETTINGS = r"tr -d '\r' | awk '/^ *(flags|link) *=/,/] *(#.*)?$/' | cksum"
_FILTERS = {"BUILD_FILE": _OF_BUILD_FILE, "DATABASE": _OF_DATABASE, "SETTINGS": _OF_SETTINGS}


class MakeFragment:
    default_name = "ocelot.mk"

    def __init__(self, contents: Contents, path: Path) -> None:
        self._contents = contents
        self._root = contents.project.root
        self._path = path
        self._system = build_system_of(self._root)

    def texts(self) -> dict[Path, str]:
        kinds = dict.fromkeys(self._build_files(), "BUILD_FILE")
        if database := self._contents.project.database:
            kinds[database.path] = "DATABASE" if database.path.name == COMMANDS_FILE else "BUILD_FILE"
        if (settings := self._root / FILE_NAME).is_file():
            kinds[settings] = "SETTINGS"
        watched = [(file, f"OCELOT_SUM_OF_{kind}", _FILTERS[kind]) for file, kind in kinds.items()]
        text = Templates().render(
            "fragment.make.j2",
            contents=self._contents,
            spell=self,
            filters={name: shell.replace("$", "$$").replace("#", r"\#") for _, name, shell in watched},
            watched=[
                (self._word(self._near(str(file))), name, _checksum(file, shell)) for file, name, shell in watched
            ],
        )
        return {self._path: text}

    def usage(self) -> list[str]:
        command = f"-f {shlex.quote(self._near(str(self._path)))} ocelot-test"
        lines = [f"In {self._root}, run: make {command}"]
        if self._system is AUTOTOOLS and (self._root / "Makefile.am").is_file():
            lines += (
                "To have `make check` do that, add a rule to the top Makefile.am:",
                f"    check-local: ; $(MAKE) -C $(top_srcdir) {command}",
            )
        database = self._contents.project.database
        written = database.path.stat().st_mtime if database and database.commands else None
        if newer := next((file for file in self._build_files() if written and file.stat().st_mtime > written), None):
            lines.append(
                f"note: {self._near(str(newer))} is newer than {COMMANDS_FILE}. If its flags have changed,"
                " have the build write that file again, and then write this fragment again."
            )
        return lines

    def path(self, path: Path) -> str:
        refuse(r"[:;=|%\\]", near := self._near(str(path)), "Make")  # the compiler's rules of dependencies name it
        return self._word(near)

    def flags(self, flags: Flags) -> str:
        return "".join(f" {self._word(word)}" for word in flags.words(self._near))

    def mark(self, unit: Compilation) -> str:
        """Return a checksum of the flags for an object's name, so that new flags make a new object."""
        return digest(self.path(unit.file), self.flags(unit.flags))[:6]

    def _build_files(self) -> list[Path]:
        """Return the files that people write their flags in, from the root down to each source."""
        if not self._system:
            return []
        patterns = self._system.files
        if self._system is AUTOTOOLS:
            # Each of these is generated from the one before it, where there is one.
            written = (name for name in ("Makefile.am", "Makefile.in") if (self._root / name).is_file())
            patterns = ("configure.ac", "configure.in", next(written, "Makefile"))
        elif self._system is MAKE:
            patterns += ("*.mk",)
        sources = (unit.origin or unit.file for unit in self._contents.names)
        folders = {folder for source in sources for folder in source.parents if folder.is_relative_to(self._root)}
        files = (file for folder in {self._root, *folders} for pattern in patterns for file in folder.glob(pattern))
        return sorted(file for file in files if file.is_file() and file != self._path and "ocelot" not in file.name)

    def _near(self, path: str) -> str:
        return from_root(path, self._root)

    def _word(self, word: str) -> str:
        refuse(r"[\n\r]", word, "Make")
        return quoted(word, self._root, '"$PWD"').replace("$", "$$")


def _checksum(file: Path, shell_filter: str) -> str:
    return os.fsdecode(run(["sh", "-c", f'< "$0" {shell_filter}', file]).output).strip()
