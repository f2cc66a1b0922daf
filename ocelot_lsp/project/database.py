"""`compile_commands.json` and `compile_flags.txt`: how the project compiles each file."""

import json
import os
import re
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from itertools import pairwise
from pathlib import Path
from typing import Any

from ocelot_lsp.base.errors import OcelotError
from ocelot_lsp.base.files import read_text
from ocelot_lsp.base.text import about_line
from ocelot_lsp.project.flags import PRECOMPILED_SUFFIXES, Flag, Flags, is_file, split_words, typed_words
from ocelot_lsp.project.unity_builds import Includers, includes_c_files, is_generated, outermost_includers, parts_of

COMMANDS_FILE = "compile_commands.json"
FLAGS_FILE = "compile_flags.txt"
_WRAPPERS = frozenset({"ccache", "sccache", "distcc", "icecc", "buildcache", "gomacc", "env"})
# JSON has no comments, no-break spaces or last commas. People type all three, and `clang -MJ` writes the commas.
_STRING = r'("[^"\\]*(?:\\.[^"\\]*)*")'
_BLANKS = re.compile(rf"{_STRING}|(?://|#).*|/\*[\s\S]*?\*/|\xa0")
_LAST_COMMAS = re.compile(rf"{_STRING}|,(?=\s*[]}}])")
_INCLUDE = re.compile(rb'^[ \t]*#[ \t]*include[ \t]*["<]([^">\n]+)', re.MULTILINE)


@dataclass(frozen=True)
class Command:
    """How one file is compiled."""

    file: Path
    folder: Path
    line: str | tuple[str, ...]
    origin: Path
    precompiled: tuple[tuple[str, str], ...] = ()  # what the build's precompiled headers are called, and their sources

    @cached_property
    def _words(self) -> list[str]:
        words = split_words(self.line, self.origin) if isinstance(self.line, str) else list(self.line)
        while words and (Path(words[0]).name in _WRAPPERS or re.match(r"\w+=", words[0])):
            del words[0]
        return words if words and not words[0].startswith("-") else ["", *words]

    @property
    def compiler(self) -> str:
        """Empty when the database names none."""
        name = self._words[0]
        return os.path.normpath(self.folder / name) if "/" in name else name

    @cached_property
    def flags(self) -> Flags:
        flags = Flags.parse(self._words[1:], self.folder).where(lambda flag: not is_file(flag) and flag != ("--",))
        return Flags(tuple(map(self._with_real_header, flags.items)))

    @cached_property
    def parts(self) -> dict[Path, Includers]:
        """The C files that this one includes. Most include none, and their flags need not be read."""
        return parts_of(self.file, self.flags.include_folders) if includes_c_files(self.file) else {}

    @property
    def output(self) -> str:
        """The file after `-o`, if there is one."""
        names = (name for option, name in pairwise(self._words) if option == "-o")
        return next((os.path.normpath(self.folder / name) for name in names), "")

    def _with_real_header(self, flag: Flag) -> Flag:
        """Meson includes a header by a name under which only its precompiled form exists."""
        if flag[0] != "-include" or Path(flag[1]).is_file():
            return flag
        namesakes = [(name, header) for name, header in self.precompiled if Path(name).name == Path(flag[1]).name]
        namesakes.sort(key=lambda pair: Path(pair[0]).parent != Path(self.output).parent)
        return ("-include", namesakes[0][1]) if namesakes else flag


@dataclass(frozen=True)
class Database:
    path: Path
    commands: tuple[Command, ...] = field(repr=False)  # one for each C file; empty for compile_flags.txt
    for_all: Command | None = None  # from compile_flags.txt
    not_c: tuple[Path, ...] = field(default=(), repr=False)  # the sources in other languages

    @cached_property
    def _by_file(self) -> dict[Path, Command]:
        return {command.file: command for command in self.commands}

    @cached_property
    def sources(self) -> list[Path]:
        """The C files that the build compiles, each followed by those that it includes."""
        files = (file for command in self.commands for file in (command.file, *command.parts))
        return list(dict.fromkeys(files))

    def includers_of(self, source: Path) -> Includers:
        """Return the files of a hand-written unity build through which a source is compiled, if it is."""
        if source in self._by_file or source.suffix != ".c":
            return ()
        return outermost_includers(source, (command.parts for command in self.commands))

    def command_for(self, source: Path) -> Command | None:
        """Return the file's own command, or that of a file that includes it, or that of its nearest neighbour."""
        if own := self.for_all or self._by_file.get(source):
            return own
        if includers := self.includers_of(source):
            return self._by_file[includers[0]]
        nearest = sorted(self.commands, key=lambda command: _remoteness(command.file, source))
        return next((command for command in nearest if _includes(command, source)), nearest[0] if nearest else None)


def find_database(source: Path) -> Path | None:
    """Look where clangd does: in each parent folder and in its `build/`."""
    for folder in source.parents:
        for path in (folder / COMMANDS_FILE, folder / "build" / COMMANDS_FILE, folder / FLAGS_FILE):
            if path.is_file():
                return path
    return None


def load_database(path: Path) -> Database:
    if path.is_dir():
        path /= COMMANDS_FILE
    if path.name == FLAGS_FILE:
        lines = (line.strip() for line in read_text(path).splitlines())
        return Database(path, (), Command(path, path.parent, ("", *typed_words(filter(None, lines))), path))
    commands, not_c = _commands(path, read_text(path))
    by_file: dict[Path, Command] = {}
    for command in sorted(commands, key=lambda command: is_generated(command.file)):
        for file in parts_of(command.file) if is_generated(command.file) else [command.file]:
            by_file.setdefault(file, replace(command, file=file))  # a copy, which reads its response files anew
    return Database(path, tuple(by_file[file] for file in sorted(by_file)), not_c=not_c)


@lru_cache(maxsize=2)  # an editor asks after each edit, and a database can have thousands of entries
def _commands(path: Path, text: str) -> tuple[tuple[Command, ...], tuple[Path, ...]]:
    """Return the commands that compile C, and the sources in other languages."""
    try:
        entries = json.loads(_as_json(text))
        if not isinstance(entries, list):
            raise ValueError("it is not a list")
        commands = [_command(entry, number, path) for number, entry in enumerate(entries, 1)]
    except ValueError as error:
        line = about_line(text, error.lineno) if isinstance(error, json.JSONDecodeError) else ""
        raise OcelotError(
            f"{path} is not a compilation database: {error}.{line} Have your build write it again."
        ) from None
    headers = (command for command in commands if command.file.suffix == ".h")
    precompiled = tuple(
        (str(Path(command.output).with_suffix("")), str(command.file))
        for command in headers
        if command.output.endswith(PRECOMPILED_SUFFIXES)
    )
    sources = [command for command in commands if not command.file.name.endswith((".h", "cmake_pch.h.c"))]
    return (
        tuple(replace(command, precompiled=precompiled) for command in sources if command.file.suffix == ".c"),
        tuple(sorted({command.file for command in sources if command.file.suffix != ".c"})),
    )


def _as_json(text: str) -> str:
    """Every line keeps its number."""
    for pattern in _BLANKS, _LAST_COMMAS:
        text = pattern.sub(lambda found: found[1] or " " + "\n" * found[0].count("\n"), text)
    return text


def _command(entry: Any, number: int, origin: Path) -> Command:
    match entry:
        case {"file": str(file), "arguments": list(words)} if all(isinstance(word, str) for word in words):
            line: str | tuple[str, ...] = tuple(words)
        case {"file": str(file), "command": str(text)}:
            line = text
        case _:
            raise ValueError(f"entry {number} lacks 'file', or has neither 'command' nor 'arguments'")
    if isinstance(line, str) and " " not in line and "\xa0" in line:
        raise ValueError(f"the words of entry {number} are parted by no-break spaces")
    folder = origin.parent / str(entry.get("directory", "."))
    return Command((folder / file).resolve(), folder, line, origin)


def _remoteness(file: Path, source: Path) -> tuple[bool, int]:
    return file.stem != source.stem, len(Path(os.path.relpath(file, source.parent)).parts)


def _includes(command: Command, header: Path) -> bool:
    """Say whether the command's file includes `header`, however indirectly. No compiler runs."""
    folders = command.flags.include_folders
    pending, seen = [command.file], {command.file}
    while pending:
        file = pending.pop()
        for name in _INCLUDE.findall(file.read_bytes()) if file.is_file() else ():
            places = (folder / os.fsdecode(name) for folder in (file.parent, *folders))
            found = next((place.resolve() for place in places if place.is_file()), None)
            if found == header:
                return True
            if found and found not in seen:
                seen.add(found)
                pending.append(found)
    return False
