"""The commands that build a test file: to run, and to show to the user."""

import os
import re
import shlex
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from ocelot_lsp.firmware import host_copy
from ocelot_lsp.firmware.host_copy import HostCopier
from ocelot_lsp.frameworks.framework import Framework
from ocelot_lsp.project.flags import SECTIONS, Flags, is_c_file, is_for_preprocessor, is_warning
from ocelot_lsp.project.project import Project, is_of_the_machine
from ocelot_lsp.project.sources import has_main, text_with_parts
from ocelot_lsp.project.unused_macros import without_unused_macros

_COLLECT = (*SECTIONS, "-Wl,--gc-sections")
_COPIES = "build/ocelot"
_LINE = 92


@dataclass(frozen=True)
class BuildCommands:
    project: Project
    framework: Framework
    files: tuple[Path, ...]  # other files of the project that the tests need
    extra: Flags = field(default_factory=Flags)  # what the file of tests needs beyond the source's flags
    host_copy: bytes | None = None  # what the tests include in place of the source

    def with_host_copy(self, text: bytes) -> "BuildCommands":
        """The project's warnings are for the code that people wrote, and so are left out."""
        flags = self.project.flags.where(lambda flag: not is_warning(flag))
        extra = self.extra + Flags((("-D", host_copy.MACRO),))
        return replace(self, project=replace(self.project, flags=flags), extra=extra, host_copy=text)

    @property
    def needs_project(self) -> bool:
        """Whether the user's own FLAGS would not be enough."""
        has_own_parts = self.files or self.host_copy is not None
        return bool(has_own_parts) or self.project.flags != self.project.requested or not self.framework.shown_flags

    @property
    def others(self) -> list[Path]:
        return [file for file in self.files if file != self.project.source]

    def flags_of(self, file: Path) -> Flags:
        """Return the flags that compile one of the `files`."""
        flags = self.project.flags if file == self.project.source else self.project.flags_for(file)
        if has_main(text_with_parts(file)):
            return flags.compiling + Flags((("-D", "main=other_main"), ("-w",)))
        return flags.compiling

    def commands(self, test_file: str, objects: Sequence[Path], libraries: Flags) -> list[list[str]]:
        """`objects` stand for `others`, and `libraries` for the framework."""
        source = tuple(file for file in self.files if file == self.project.source)
        *compiles, link = replace(self, files=source)._commands(test_file, str)
        link[1:1] = map(str, objects)
        return [[*self.project.compiler.command, *words] for words in (*compiles, [*link, *libraries.words(), "-lm"])]

    def line(self, test_file: Path) -> str:
        """Return the line that builds a test file, for a shell in the project's root."""
        return " && ".join(map(" ".join, self._shown(self._relative(str(test_file)))))

    def comment(self, source: Path | None = None) -> str:
        """Return the build line for the comment above the tests.

        A test file does not hold its own path, but a `source` with inline tests does.
        """
        if self.needs_project:
            commands = self._shown(
                self._relative(str(source)) if source else f"THIS_FILE{self.framework.syntax.suffix}"
            )
        else:
            name = ""
            if source:
                name = shlex.quote(f"./{source.name}" if source.name[0] in "-@" else source.name)
            flags = ["FLAGS", *self.extra.words()] if self.project.flags.items else self.extra.words()
            commands = [["cc", name or "THIS_FILE.c", *flags, *_COLLECT, *self._shown_libraries()]]
        return " && \\\n".join(map(_folded, commands))

    def _shown(self, test_file: str) -> list[list[str]]:
        *compiles, link = (
            [self.project.compiler.name, *(quoted(word, self.project.root, '"$PWD"') for word in words)]
            for words in self._commands(test_file, self._relative, is_shown=True)
        )
        copies = [self._copying(self._relative(str(file)), _copy_of(file, number)) for number, file in self._copied()]
        if self.host_copy is not None:
            copies.append(self._copying(test_file, f"{_COPIES}/{host_copy.FILE_NAME}"))
            link.append(f"-I{_COPIES}")
        return [*copies, *compiles, [*link, *self._shown_libraries()]]

    def _copying(self, file: str, copy: str) -> list[str]:
        flags = self.project.requested.compiling.words(self._relative)
        return [
            shlex.quote(word) for word in ("ocelot", "host-copy", file, "-o", copy, *(["--", *flags] if flags else []))
        ]

    def _copied(self) -> list[tuple[int, Path]]:
        """Return the linked files that are built from a host copy, with their numbers."""
        copier = HostCopier(self.project)
        return [(at, file) for at, file in enumerate(self.files, 1) if file in self.others and copier.linked_copy(file)]

    def _shown_libraries(self) -> list[str]:
        if shown := self.framework.shown_flags:
            return [f"{shown} -lm"]
        return [*map(shlex.quote, self.framework.flags.words(self._relative)), "-lm"]

    def _commands(self, test_file: str, spell: Callable[[str], str], *, is_shown: bool = False) -> list[list[str]]:
        """Return the commands that build a test file.

        A file is compiled apart only if its flags differ from the source's, or it has a `main`.
        """
        project, compiles, inputs, together = self.project, [], [], [self.project.main_file]

        def needed(flags: Flags, files: Sequence[Path]) -> Flags:
            return without_unused_macros(flags, files, project.compiler) if is_shown else flags

        copied = self._copied()
        for number, file in enumerate(self.files, 1):
            flags = self.flags_of(file)
            if (number, file) in copied:
                inputs.append(f"{file.stem}-{number}.o")
                words = flags.preprocessed.words() + flags.where(lambda flag: flag[-1] == "main=other_main").words()
                compiles.append(["-c", _copy_of(file, number), *words, "-w", *SECTIONS, "-o", inputs[-1]])
            elif flags == project.flags.compiling:
                inputs.append(spell(str(file)))
                together.append(file)
            else:
                inputs.append(f"{file.stem}-{number}.o")
                words = needed(flags, [file]).words(spell)
                compiles.append(["-c", spell(str(file)), *words, *SECTIONS, "-o", inputs[-1]])
        together += (Path(flag[0]) for flag in project.flags.items if is_c_file(flag))
        if self.host_copy is not None and len(together) == 1:  # the copy is preprocessed already
            own = project.flags.where(lambda flag: not is_for_preprocessor(flag))
        else:
            own = needed(project.flags, together)
        return [*compiles, [test_file, *inputs, *(own + self.extra).words(spell), *_COLLECT]]

    def _relative(self, path: str) -> str:
        return from_root(path, self.project.root)


def _copy_of(file: Path, number: int) -> str:
    return f"{_COPIES}/{file.stem}-{number}.c"


def from_root(path: str, root: Path) -> str:
    """Spell a path as a command that runs in the project's root takes it."""
    if not Path(path).is_absolute() or is_of_the_machine(path, root):
        return path
    relative = os.path.relpath(path, root)
    return f"./{relative}" if relative.startswith(("-", "@")) else relative


def quoted(word: str, root: Path, variable: str) -> str:
    """Quote a word for the shell, with `variable` for the project's root, which differs from checkout to checkout."""
    parts = root_pattern(root).split(word)
    return variable.join(shlex.quote(part) if part or len(parts) == 1 else "" for part in parts)


def root_pattern(root: Path) -> re.Pattern[str]:
    return re.compile(rf"(?<![\w./]){re.escape(str(root))}(?![\w.-])")


def _folded(words: Sequence[str]) -> str:
    rows = [words[0]]
    for word in words[1:]:
        if len(rows[-1]) + len(word) < _LINE:
            rows[-1] += f" {word}"
        else:
            rows.append(f"    {word}")
    return " \\\n".join(rows)
