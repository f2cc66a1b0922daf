"""`ocelot experiment`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click

from ocelot_lsp.base.errors import UsageError
from ocelot_lsp.batch.pools import Pool
from ocelot_lsp.batch.selection import Selector, Source, with_functions
from ocelot_lsp.cli import options
from ocelot_lsp.cli.display import note, progress_bar, say
from ocelot_lsp.cli.properties import properties_among
from ocelot_lsp.project.tuning import parse_assignment
from ocelot_lsp.request.resolver import request_to_search

_STRATEGIES = ("random", "avm", "lips", "mosa")
_RUNS = 20


@click.command()
@options.paths
@options.functions
@click.option(
    "--strategy",
    multiple=True,
    metavar="NAME",
    help=f"Repeat it; the first is the baseline. Default: {', '.join(_STRATEGIES)}.",
)
@click.option("--runs", type=options.COUNT, metavar="N", help=f"For each function and strategy. Default: {_RUNS}.")
@click.option(
    "--evaluations-per-branch", "per_branch", type=options.COUNT, default=1000, metavar="N", help="Default: 1000."
)
@options.search
@click.option("--seed", default=0, metavar="N", help="Of the first run. Default: 0.")
@options.jobs
@options.scheduler
@click.option(
    "-o",
    "--output",
    type=options.PATH,
    default="experiment",
    metavar="FOLDER",
    help="Default: experiment. Name it again to resume.",
)
@options.flags
def experiment(
    flags: list[str],
    paths: Sequence[Path],
    functions: Sequence[str],
    strategy: Sequence[str],
    runs: int | None,
    per_branch: int,
    search: Sequence[str],
    seed: int,
    jobs: int | None,
    scheduler: str | None,
    output: Path,
) -> None:
    """Compare strategies over many runs. This compiles and runs the code."""
    from ocelot_lsp.experiment.runner import Design, run_experiment

    given: dict[str, Any] = {
        "flags": flags,
        "link": (),
        "ranges": (),
        "search": dict(map(parse_assignment, search)),
    }
    if properties := properties_among(paths, functions, flags, for_experiment=True):
        sources = [Source(properties.config.source, (properties.config.function,))]
        given = {key: value for key, value in properties.under(given).items() if key in given}
        strategy, runs = strategy or list(properties.config.strategies), runs or properties.config.runs
    else:
        sources = with_functions(Selector().sources(paths), functions, flags)
    subjects = []
    for source in sources:
        if names := source.functions or [each.name for each in source.list(given["flags"]) if each.name != "main"]:
            subjects.append(request_to_search(source.path, names, database=source.database, **given))
    if not subjects:
        raise UsageError("These files define no function to search. Check the paths.")
    design = Design(subjects, strategy or _STRATEGIES, range(seed, seed + (runs or _RUNS)), per_branch)
    with progress_bar() as observer:
        tables = run_experiment(design, output.absolute(), Pool(jobs, scheduler, note), observer)
    for line in [*tables.splitlines(), ""]:
        say(line)
    say(f"Wrote runs.csv, summary.csv, table.md and plots/ in {output}")
