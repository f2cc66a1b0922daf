"""OCELOT's `config.properties` on the command line: running it as it is, and `ocelot convert`."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ocelot_lsp.base.errors import OcelotError, UsageError
from ocelot_lsp.base.files import write_atomically
from ocelot_lsp.cli import options
from ocelot_lsp.cli.display import note, say
from ocelot_lsp.project.flags import Flags
from ocelot_lsp.project.project import open_project
from ocelot_lsp.properties.config import SUFFIX, Config, read_config

if TYPE_CHECKING:
    from ocelot_lsp.properties.positional import Named


@dataclass(frozen=True)
class PropertiesFile:
    config: Config
    named: "Named"

    def under(self, given: Mapping[str, Any]) -> dict[str, Any]:
        """Return the options of a generation: the command line's, and the file's where that is silent."""
        from ocelot_lsp.inputs.ranges import key_of, sides_of

        config, overridden = self.config, {key_of(sides_of(text)[0]) for text in given["ranges"]}
        ranges = [text for text in self.named.ranges if key_of(sides_of(text)[0]) not in overridden]
        single = {"strategy": config.strategy, "time": config.time, "max_evaluations": config.max_evaluations}
        return {
            **given,
            **{key: value for key, value in single.items() if given.get(key) is None},
            "flags": [*config.flags, *given["flags"]],
            "link": [*config.link, *given["link"]],
            "ranges": [*ranges, *given["ranges"]],
            "search": {**config.search, **given["search"]},
        }


def properties_among(
    paths: Sequence[Path], functions: Sequence[str], flags: Sequence[str], *, for_experiment: bool = False
) -> PropertiesFile | None:
    """Read the properties file among the paths, or return None if they are C files and folders.

    This prints what the user should know about the file.
    """
    if not any(path.suffix == SUFFIX for path in paths):
        return None
    if len(paths) > 1 or functions:
        raise UsageError(f"A {SUFFIX} file names its own source and function. Give it alone, and without -f.")
    from ocelot_lsp.properties.positional import named_ranges

    config = read_config(paths[0], for_experiment=for_experiment)
    if not config.source.is_file():
        raise OcelotError(
            f"{config.path} names {config.source}, which is no file. Check test.basedir and test.filename."
        )
    project = open_project(config.source.resolve(), Flags.parse([*config.flags, *flags], Path.cwd()), trusted=False)
    named = named_ranges(config, project)
    for text in (*config.notes, *named.notes):
        note(text)
    return PropertiesFile(config, named)


@click.command()
@click.argument("file", type=options.PATH, metavar="config.properties [-- FLAGS]")
@options.flags
def convert(flags: list[str], file: Path) -> None:
    """Turn OCELOT's config.properties into ocelot.toml and a ranges file."""
    if not (found := properties_among([file], (), flags)):
        raise UsageError(f"{file} is not a {SUFFIX} file. Name OCELOT's config.properties.")
    from ocelot_lsp.properties.conversion import converted

    for path, text in converted(found.config, found.named, flags).items():
        write_atomically(path, text)
        say(f"Wrote {os.path.relpath(path)}")
    say(f"Now run: ocelot generate {os.path.relpath(found.config.source.resolve())} -f {found.config.function}")
