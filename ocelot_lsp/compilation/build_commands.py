"""The commands that build a test file: to run, and to show to the user."""

import os
import re
import shlex
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from ocelot_lsp.base.files import read
from ocelot_lsp.frameworks.framework import Framework
from ocelot_lsp.project.flags import SECTIONS, Flags, is_c_file
from ocelot_lsp.project.project import Project, is_of_the_machine
from ocelot_lsp.project.sources import has_main
from ocelot_lsp.project.unused_macros import without_unused_macros

_COLLECT = (*SECTIONS, "-Wl,--gc-sections")
_LINE = 92


@dataclass(frozen=True)
class BuildCommands:
    project: Project
    framework: Framework
    files: tuple[Path, ...]  # other files of the project that the tests need
    extra: Flags = field(default_factory=Flags)  # what the file of tests needs beyond the source's flags

    @property
    def needs_project(self) -> bool:
        """Whether the user's own FLAGS would not be enough."""
        return bool(self.files) or self.project.flags != self.project.requested or not self.framework.shown_flags

    @property
    def others(self) -> list[Path]:
        return [file for file in self.files if file != self.project.source]

    def flags_of(self, file: Path) -> Flags:
        """Return the flags that compile one of the `files`."""
        flags = self.project.flags if file == self.project.source else self.project.flags_for(file)
        if has_main(read(file)):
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
        return [*compiles, [*link, *self._shown_libraries()]]

    def _shown_libraries(self) -> list[str]:
        if shown := self.framework.shown_flags:
            return [f"{shown} -lm"]
        return [*map(shlex.quote, self.framework.flags.words(self._relative)), "-lm"]

    def _commands(self, test_file: str, spell: Callable[[str], str], *, is_shown: bool = False) -> list[list[str]]:
        """Return the commands that build a test file.

        A file is compiled apart only if its flags differ from the source's, or it has a `main`.
        """
        project, compiles, inputs, together = self.project, [], [], [self.project.source]

        def needed(flags: Flags, files: Sequence[Path]) -> Flags:
            return without_unused_macros(flags, files, project.compiler) if is_shown else flags

        for number, file in enumerate(self.files, 1):
            flags = self.flags_of(file)
            if flags == project.flags.compiling:
                inputs.append(spell(str(file)))
                together.append(file)
            else:
                inputs.append(f"{file.stem}-{number}.o")
                words = needed(flags, [file]).words(spell)
                compiles.append(["-c", spell(str(file)), *words, *SECTIONS, "-o", inputs[-1]])
        together += (Path(flag[0]) for flag in project.flags.items if is_c_file(flag))
        return [
            *compiles,
            [test_file, *inputs, *(needed(project.flags, together) + self.extra).words(spell), *_COLLECT],
        ]

    def _relative(self, path: str) -> str:
        return from_root(path, self.project.root)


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
