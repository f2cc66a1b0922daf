"""OCELOT's `config.properties` on the command line: running it as it is, and `ocelot convert`."""

import json
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import click

from ocelot_lsp.base.errors import OcelotError, UsageError
from ocelot_lsp.base.files import check_writable, encode, read, write_atomically
from ocelot_lsp.cli import options
from ocelot_lsp.cli.display import note, say
from ocelot_lsp.inputs.ranges import key_of
from ocelot_lsp.inputs.ranges_file import RangesFile
from ocelot_lsp.pipeline.positional import Named, named_ranges
from ocelot_lsp.project import settings
from ocelot_lsp.project.flags import Flags
from ocelot_lsp.project.project import find_root, open_project
from ocelot_lsp.project.properties import SUFFIX, Config, read_config
from ocelot_lsp.project.sources import ranges_file_of


@dataclass(frozen=True)
class Legacy:
    config: Config
    named: Named

    def under(self, given: Mapping[str, Any]) -> dict[str, Any]:
        """The options of a generation: the command line's, and the file's where that is silent."""
        config, overridden = self.config, {key_of(text.partition("=")[0]) for text in given["ranges"]}
        ranges = [text for text in self.named.ranges if key_of(text.partition("=")[0]) not in overridden]
        single = {"strategy": config.strategy, "time": config.time, "max_evaluations": config.max_evaluations}
        return {
            **given,
            **{key: value for key, value in single.items() if given.get(key) is None},
            "flags": [*config.flags, *given["flags"]],
            "link": [*config.link, *given["link"]],
            "ranges": [*ranges, *given["ranges"]],
            "search": {**config.search, **given["search"]},
        }


def legacy_among(
    paths: Sequence[Path], functions: Sequence[str], flags: Sequence[str], *, for_experiment: bool = False
) -> Legacy | None:
    """None if the paths are C files and folders. This prints what the user should know about the file."""
    if not any(path.suffix == SUFFIX for path in paths):
        return None
    if len(paths) > 1 or functions:
        raise UsageError(f"A {SUFFIX} file names its own source and function. Give it alone, and without -f.")
    config = read_config(paths[0], for_experiment=for_experiment)
    if not config.source.is_file():
        raise OcelotError(
            f"{config.path} names {config.source}, which is no file. Check test.basedir and test.filename."
        )
    project = open_project(config.source.resolve(), Flags.parse([*config.flags, *flags], Path.cwd()), trusted=False)
    named = named_ranges(config, project)
    for text in (*config.notes, *named.notes):
        note(text)
    return Legacy(config, named)


@click.command()
@click.argument("file", type=options.PATH, metavar="config.properties [-- FLAGS]")
@options.flags
def convert(flags: list[str], file: Path) -> None:
    """Turn OCELOT's config.properties into ocelot.toml and a ranges file."""
    if not (legacy := legacy_among([file], (), flags)):
        raise UsageError(f"{file} is not a {SUFFIX} file. Name OCELOT's config.properties.")
    config, source = legacy.config, legacy.config.source.resolve()
    folder = file.resolve().parent
    root = folder if source.is_relative_to(folder) else find_root(source)
    written = {root / settings.FILE_NAME: _settings_text(config, root, flags)}
    for path, text in written.items():
        if path.exists() and read(path) != text:
            raise UsageError(f"{path} exists, and was left alone. Move it away, convert, and merge the two.")
    if legacy.named.ranges:
        written[ranges_file_of(source)] = _ranges_text(ranges_file_of(source), config.function, legacy.named)
    for path in written:
        check_writable(path)
    for path, text in written.items():
        write_atomically(path, text)
        say(f"Wrote {os.path.relpath(path)}")
    say(f"Now run: ocelot generate {os.path.relpath(source)} -f {config.function}")


def _settings_text(config: Config, root: Path, more: Sequence[str]) -> bytes:
    def near(path: str | Path) -> str:
        resolved = Path(path).resolve()
        return str(resolved.relative_to(root) if resolved.is_relative_to(root) else path)

    values = {
        "version": settings.VERSION,
        "flags": Flags.parse([*config.flags, *more], Path.cwd()).words(near),
        "link": [near(file) for file in config.link],
        "strategy": config.strategy,
        "max_evaluations": config.max_evaluations,
        "time": config.time,
    }
    lines = [f"{key} = {json.dumps(value, ensure_ascii=False)}" for key, value in values.items() if value]
    lines += ["", "[search]"] * bool(config.search)
    lines += (f"{key} = {json.dumps(value)}" for key, value in config.search.items())
    return encode("\n".join(lines) + "\n")


def _ranges_text(path: Path, function: str, named: Named) -> bytes:
    file = RangesFile.parse(path, read(path) if path.exists() else None)
    ranges = dict(text.split("=", 1) for text in named.ranges)
    wanted = {key_of(left): right for left, right in ranges.items()}
    for entry in file.ranges(function):
        if wanted.get(key_of(entry.path), entry.value) != entry.value:
            raise UsageError(
                f"{file.place(entry.line)} has another range for {entry.path}. Remove it, and convert again."
            )
    kept = [entry.value for entry in file.preconditions(function)]
    return file.with_headings({function: named.signature}).with_values(function, ranges, kept).data
