"""`ocelot experiment`."""

import os
from pathlib import Path
from typing import Annotated, Any

import typer

from ocelot_lsp import api
from ocelot_lsp.base.errors import UsageError
from ocelot_lsp.cli.display import progress_bar, say
from ocelot_lsp.cli.jobs import jobs_for
from ocelot_lsp.cli.legacy import legacy_among
from ocelot_lsp.pipeline.rig import request_to_search
from ocelot_lsp.project.tuning import parse_assignment

_STRATEGIES = ("random", "avm", "lips", "mosa")
_RUNS = 20


def experiment(
    context: typer.Context,
    paths: Annotated[
        list[Path], typer.Argument(metavar="PATH... [-- FLAGS]", help="C files, or folders of them.", readable=False)
    ],
    function: Annotated[
        list[str] | None, typer.Option("--function", "-f", metavar="NAME", help="A function to search. Default: all.")
    ] = None,
    strategy: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help=f"Repeat it; the first is the baseline. Default: {', '.join(_STRATEGIES)}."),
    ] = None,
    runs: Annotated[
        int | None, typer.Option(min=1, metavar="N", help=f"For each function and strategy. Default: {_RUNS}.")
    ] = None,
    per_branch: Annotated[
        int, typer.Option("--evaluations-per-branch", min=1, metavar="N", help="The budget of a run. Default: 1000.")
    ] = 1000,
    search: Annotated[
        list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="A search setting, as in population=100.")
    ] = None,
    seed: Annotated[int, typer.Option(metavar="N", help="Of the first run. Default: 0.")] = 0,
    jobs: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="Runs at once. Default: one for each core.")
    ] = None,
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="FOLDER", help="Default: experiment. Name it again to resume.")
    ] = Path("experiment"),
) -> None:
    """Compare strategies over many runs. This compiles and runs the code."""
    from ocelot_lsp.experiment.running import Design, run_experiment

    given: dict[str, Any] = {
        "flags": context.obj,
        "link": (),
        "ranges": (),
        "search": dict(map(parse_assignment, search or ())),
    }
    if legacy := legacy_among(paths, function or (), context.obj, for_experiment=True):
        sources = {legacy.config.source: [legacy.config.function]}
        given = {key: value for key, value in legacy.under(given).items() if key in given}
        strategy, runs = strategy or list(legacy.config.strategies), runs or legacy.config.runs
    else:
        sources = jobs_for(paths, function or [], context.obj)
    subjects = []
    for source, names in sources.items():
        listed = [each.name for each in api.list_functions(source, flags=given["flags"]) if each.name != "main"]
        subjects += [request_to_search(source, names or listed, **given)] if names or listed else []
    if not subjects:
        raise UsageError("These files define no function to search. Check the paths.")
    design = Design(subjects, strategy or _STRATEGIES, range(seed, seed + (runs or _RUNS)), per_branch)
    with progress_bar() as observer:
        tables = run_experiment(design, output.absolute(), jobs or len(os.sched_getaffinity(0)), observer)
    for line in [*tables.splitlines(), ""]:
        say(line)
    say(f"Wrote runs.csv, summary.csv, table.md and plots/ in {output}")
