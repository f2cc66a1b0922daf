"""`ocelot generate --api`, and `ocelot model`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, cast

import click

from ocelot_lsp import api
from ocelot_lsp.base.errors import UsageError
from ocelot_lsp.base.workspace import Workspace
from ocelot_lsp.batch.library_searches import LibrarySearches
from ocelot_lsp.batch.pools import Pool
from ocelot_lsp.batch.selection import Selector
from ocelot_lsp.cli import options
from ocelot_lsp.cli.display import note, progress_bar
from ocelot_lsp.output.report import Report
from ocelot_lsp.request.library_request import LibraryRequest, library_request
from ocelot_lsp.request.options import LibraryOptions

# The options of `generate` that have no meaning for an API, by the name of their parameter.
_ONLY_FOR_FUNCTIONS = """
    reference ranges assume no_remembered stub allow link criteria returns examples strategy search max_evaluations
    isolate thorough skeleton inline line output
""".split()  # noqa: SIM905


def _request(
    headers: Sequence[Path],
    paths: Sequence[Path],
    include: Sequence[str],
    exclude: Sequence[str],
    asked: LibraryOptions,
) -> LibraryRequest:
    selector = Selector(include, exclude)
    sources = selector.sources(paths)
    for text in selector.notes:
        note(text)
    database = next((source.database for source in sources if source.database), None)
    return library_request(headers, [source.path for source in sources], asked, database)


def generate_for_api(flags: list[str], given: dict[str, Any]) -> list[Report]:
    """Carry out `ocelot generate` with `--api`. `given` has that command's options."""
    for parameter in click.get_current_context().command.params:
        if parameter.name in _ONLY_FOR_FUNCTIONS and given[parameter.name] not in (None, False, ()):
            raise UsageError(f"{parameter.opts[-1]} is for tests of single functions, and not for --api. Leave it out.")
    asked = {name: value for name, value in given.items() if name in LibraryOptions.__optional_keys__}
    asked |= {"flags": flags, "reuse": not given["no_reuse"]}
    request = _request(
        given["headers"], given["paths"], given["include"], given["exclude"], cast(LibraryOptions, asked)
    )
    cluster = LibrarySearches(Pool(None, given["scheduler"], note)) if given["scheduler"] else None
    with progress_bar() as observer:
        return api.generate_for_api_in(Workspace(), request, observer, cluster)


@click.command()
@options.paths
@click.option(
    "--api", "headers", type=options.PATH, multiple=True, required=True, metavar="HEADER", help="A public header."
)
@options.include
@options.exclude
@options.verbose
@options.flags
def model(
    flags: list[str], /, paths: Sequence[Path], headers: Sequence[Path], include: Sequence[str], exclude: Sequence[str]
) -> None:
    """Print what Ocelot takes a library's API to mean, and why. This compiles and runs the code."""
    from ocelot_lsp.pipeline.library_generation import describe_model

    with progress_bar() as observer:
        text = describe_model(_request(headers, paths, include, exclude, {"flags": flags}), observer)
    print(text, end="")
