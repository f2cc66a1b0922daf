"""`ocelot paths`."""

import json
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

import click

from ocelot_lsp.cli import options
from ocelot_lsp.cli.completion import function_names
from ocelot_lsp.cli.display import note, progress_bar, say
from ocelot_lsp.project.tuning import parse_assignment
from ocelot_lsp.request.resolver import request_to_search


@click.command()
@options.file
@click.option("-f", "--function", required=True, metavar="NAME", shell_complete=function_names, help="The function.")
@options.ranges
@options.search
@options.as_json
@options.flags
def paths(
    flags: list[str], file: Path, function: str, ranges: Sequence[str], search: Sequence[str], as_json: bool
) -> None:
    """List a function's paths, each with its condition and an input. This compiles and runs the code."""
    from ocelot_lsp.pipeline.path_list import paths_of

    settings = dict(map(parse_assignment, search))
    request = request_to_search(file, [function], flags=flags, ranges=ranges, search=settings)
    with progress_bar() as observer:
        found, notes = paths_of(request, observer)
    if as_json:
        print(json.dumps({"paths": list(map(asdict, found)), "notes": notes}, indent=2))
        return
    for number, path in enumerate(found, 1):
        say(f"{number}. {path.condition}")
        say("    " + {"feasible": path.input, "open": f"open: {path.reason}"}.get(path.status, path.status))
    for text in notes:
        note(text)
