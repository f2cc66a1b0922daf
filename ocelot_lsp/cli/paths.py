"""`ocelot paths`."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from ocelot_lsp.cli.display import progress_bar, say
from ocelot_lsp.project.tuning import parse_assignment


def paths(
    context: typer.Context,
    file: Annotated[Path, typer.Argument(metavar="FILE [-- FLAGS]", help="A C file.", readable=False)],
    function: Annotated[str, typer.Option("--function", "-f", metavar="NAME", help="The function.")],
    ranges: Annotated[
        list[str] | None, typer.Option("--range", metavar="PATH=VALUES", help="Limit an input, as in 'x=-5..100'.")
    ] = None,
    search: Annotated[
        list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="A search setting, as in rounds=3.")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
) -> None:
    """List a function's paths, each with its condition and an input. This compiles and runs the code."""
    from ocelot_lsp.pipeline.paths import paths_of
    from ocelot_lsp.pipeline.rig import request_to_search

    settings = dict(map(parse_assignment, search or ()))
    request = request_to_search(file, [function], flags=context.obj, ranges=ranges or (), search=settings)
    with progress_bar() as observer:
        found, notes = paths_of(request, observer)
    if as_json:
        print(json.dumps({"paths": list(map(asdict, found)), "notes": notes}, indent=2))
        return
    for number, path in enumerate(found, 1):
        say(f"{number}. {path.condition}")
        say("    " + {"feasible": path.input, "open": f"open: {path.reason}"}.get(path.status, path.status))
    for note in notes:
        say(f"note: {note}")
