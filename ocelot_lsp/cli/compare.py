"""`ocelot compare`."""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any, cast

import click

from ocelot_lsp import api
from ocelot_lsp.base.errors import Cancelled, NothingToTest, OcelotError, UsageError
from ocelot_lsp.base.files import write_atomically
from ocelot_lsp.base.workspace import Workspace
from ocelot_lsp.batch.selection import Selector, with_functions
from ocelot_lsp.cli import options
from ocelot_lsp.cli.display import complain, near, note, progress_bar, say
from ocelot_lsp.cli.results import check_places
from ocelot_lsp.cli.status import BEHAVIOUR_CHANGED, status_of
from ocelot_lsp.output.comparison_report import UNCHANGED, Comparison, Side, comparisons_to_json, totals
from ocelot_lsp.request.options import Options


@click.command()
@options.paths
@options.functions
@click.option("--since", metavar="REF", help="Compare with the commit at which HEAD left this.")
@click.option("--with", "old", type=options.PATH, metavar="OLD.c", help="Compare with this file.")
@click.option("--write", type=click.Choice(["old", "new"]), help="Add a test with this result for each difference.")
@options.include
@options.exclude
@click.option("--existing", type=options.PATH, multiple=True, help="Your own tests, whose inputs are tried too.")
@options.ranges
@options.assume
@options.no_remembered
@options.stub
@options.allow
@options.link
@click.option("--seed", type=int, metavar="N", help="The same seed gives the same verdicts. Default: 0.")
@click.option("--time", type=float, metavar="SECONDS", help="Cap each function's search.")
@options.thorough
@options.output
@options.framework
@options.framework_path
@options.report
@click.option("--sarif", type=options.PATH, metavar="FILE.sarif", help="Also write the differences as SARIF.")
@click.option("--markdown", type=options.PATH, metavar="FILE.md", help="Also write a short summary.")
@options.verbose
@options.flags
def compare(
    flags: list[str],
    /,
    paths: Sequence[Path],
    functions: Sequence[str],
    since: str | None,
    old: Path | None,
    write: Side | None,
    **given: Any,
) -> None:
    """Find inputs on which C functions differ from their old versions, or prove that none does. This runs the code."""
    places = [given.pop(name) for name in ("report", "sarif", "markdown")]
    check_places(*places)
    selector = Selector(given.pop("include"), given.pop("exclude"))
    sources = with_functions(selector.sources(paths), functions, flags)
    if len(sources) > 1 and (old or any(given[name] for name in ("output", "ranges", "assume", "stub"))):
        raise UsageError(
            f"--with, -o, --range, --assume and --stub are for one source, and there are {len(sources)}. Name one."
        )
    given |= {"flags": flags, "remembered": not given.pop("no_remembered")}
    comparisons, statuses = [], [0]
    with api.baseline_of(old, since) as baseline, progress_bar() as observer:
        for source in sources:
            asked = cast(Options, {**given, "functions": source.functions, "database": source.database})
            try:
                comparisons.append(api.compare_in(Workspace(), source.path, baseline, write, asked, observer))
                _show(comparisons[-1], is_alone=len(sources) == 1)
            except OcelotError as error:
                if len(sources) == 1 or isinstance(error, UsageError | Cancelled):
                    raise
                if not isinstance(error, NothingToTest):
                    complain(f"{near(source.path)}: {error}")
                    statuses.append(status_of(error))
    for text in selector.notes:
        note(text)
    say(totals(comparisons))
    _write_results(comparisons, *places)
    sys.exit(max(statuses) or (BEHAVIOUR_CHANGED if any(each.differences for each in comparisons) else 0))


def _show(comparison: Comparison, *, is_alone: bool) -> None:
    """Of a whole project, the functions that have not changed are only counted."""
    for each in comparison.functions:
        start = "" if is_alone else f"{near(comparison.source)}: "
        if is_alone or each.reason != UNCHANGED:
            say(f"{start}{each.name}: {each.summary}")
        if each.mended:
            say(f"{start}{each.name}: mended: {each.mended}")
    for text in comparison.notes:
        note(text)
    if comparison.test_file:
        names = ", ".join(each.test for _, each in comparison.differences if each.test)
        say(f"{near(comparison.test_file)} has a test for each: {names}")


def _write_results(comparisons: list[Comparison], json: Path | None, sarif: Path | None, markdown: Path | None) -> None:
    from ocelot_lsp.ci.differences import to_markdown, to_sarif

    for path, written in (json, comparisons_to_json), (sarif, to_sarif), (markdown, to_markdown):
        if path:
            write_atomically(path, written(comparisons).encode(errors="replace"))
