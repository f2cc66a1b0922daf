"""`ocelot generate`."""

import sys
from collections.abc import Sequence
from contextlib import closing, suppress
from pathlib import Path
from typing import Any, cast

import click

from ocelot_lsp.base.errors import Cancelled, NothingToTest, OcelotError, UsageError
from ocelot_lsp.base.files import write_atomically
from ocelot_lsp.batch.generation import FileOutcome, generate_all
from ocelot_lsp.batch.pools import Pool
from ocelot_lsp.batch.selection import Selector, Source, with_functions
from ocelot_lsp.cli import library, options, summary
from ocelot_lsp.cli.compact_report import CompactReport
from ocelot_lsp.cli.display import complain, ending_on_interrupt, near, note, progress_bar, say
from ocelot_lsp.cli.properties import properties_among
from ocelot_lsp.cli.results import check_places, falls_short
from ocelot_lsp.cli.status import BEHAVIOUR_CHANGED, FILE_FAILED, TRIPPED, status_of
from ocelot_lsp.output.report import Report, Tally, require_tests, to_json
from ocelot_lsp.project.tuning import parse_assignment
from ocelot_lsp.request.moved_sources import notes_on_orphans
from ocelot_lsp.request.options import Options


@click.command()
@options.paths
@options.functions
@click.option(
    "--api", "headers", type=options.PATH, multiple=True, metavar="HEADER", help="Test a library through this."
)
@click.option(
    "--samples", type=options.PATH, multiple=True, metavar="PATH", help="With --api: real input to start from."
)
@options.include
@options.exclude
@click.option("--changed-since", "reference", metavar="REF", help="Only changed functions, and their callers.")
@click.option("--existing", type=options.PATH, multiple=True, help="Your own tests. Add only what they miss.")
@options.ranges
@options.assume
@options.no_remembered
@options.stub
@click.option("--isolate", is_flag=True, help="Stub all of the project's functions that these call.")
@options.allow
@options.link
@click.option("--criterion", "criteria", multiple=True, metavar="NAME", help="Also cover: mcdc, boundaries, paths.")
@click.option("--returns", multiple=True, metavar="RESULT", help="Also find an input with this result, as in '< 0'.")
@options.examples
@click.option("--strategy", metavar="NAME", help="How to search. Default: auto.")
@options.search
@click.option("--seed", type=int, metavar="N", help="The same seed gives the same file. Default: 0.")
@click.option("--time", type=float, metavar="SECONDS", help="Cap each function's search, or that of an API.")
@click.option("--max-evaluations", type=int, metavar="N", help="Cap the calls of each function's search.")
@options.thorough
@click.option("--no-reuse", is_flag=True, help="Also search the functions that have not changed.")
@options.jobs
@options.scheduler
@click.option("--accept", is_flag=True, help="Give the existing tests that fail the new values.")
@click.option("--replace", is_flag=True, help="Write the unedited tests afresh.")
@click.option("--skeleton", is_flag=True, help="Write inputs and calls, and no assertions.")
@click.option("--inline", is_flag=True, help="Put the tests into the source, under an #ifdef.")
@click.option("--line", type=int, metavar="N", help="Add one test that reaches this line of the function.")
@options.output
@options.framework
@options.framework_path
@click.option("--template", type=options.PATH, metavar="FILE.j2", help="Your own Jinja template for the tests.")
@options.report
@click.option("--summary", type=options.PATH, metavar="FILE.json", help="Also write a compact report, for scripts.")
@click.option("--html", type=options.PATH, metavar="FILE.html", help="Also write a page with the results.")
@click.option("--sarif", type=options.PATH, metavar="FILE.sarif", help="Also write the findings as SARIF.")
@click.option("--fail-on-findings", is_flag=True, help="Exit with 3 if there are any.")
@options.fail_under
@options.verbose
@options.flags
def generate(flags: list[str], /, fail_on_findings: bool, fail_under: float | None, **given: Any) -> None:
    """Write tests for C files, folders, or a compile_commands.json. This compiles and runs the code."""
    places = [given.pop(name) for name in ("report", "html", "sarif")]
    compact = CompactReport(given.pop("summary"))
    check_places(*places, compact.path)
    try:
        status = _generate(flags, given, places, compact, fail_on_findings=fail_on_findings, fail_under=fail_under)
    except OcelotError as error:
        compact.add_error(error)
        compact.write(status_of(error))
        raise
    compact.write(status)
    sys.exit(status)


def _generate(
    flags: list[str],
    given: dict[str, Any],
    places: Sequence[Path | None],
    compact: CompactReport,
    *,
    fail_on_findings: bool,
    fail_under: float | None,
) -> int:
    """Write the tests and the reports, and return the exit status."""
    if given["headers"]:
        reports, statuses = library.generate_for_api(flags, given), [0]
        summary.show_library(reports)
        _write_results(reports, *places)
    elif given.pop("headers") or given.pop("samples"):
        raise UsageError("--samples is for tests of a library's API. Name its header with --api.")
    else:
        reports, statuses = _generate_for_sources(flags, given, places, compact)
    compact.reports = reports
    tally = Tally.of(function for report in reports for function in report.functions)
    percents = {"branches": tally.percent, "MC/DC pairs": tally.percent_of_pairs}
    # There are no statuses only if --changed-since found no change, which passes.
    is_short = bool(statuses) and falls_short(fail_under, percents, is_measured=tally.tested > 0)
    is_tripped = is_short or (fail_on_findings and tally.findings)
    if not any(statuses) and any(report.failures for report in reports):
        return BEHAVIOUR_CHANGED
    return max(statuses, default=0) or (TRIPPED if is_tripped else 0)


def _generate_for_sources(
    flags: list[str], given: dict[str, Any], places: Sequence[Path | None], compact: CompactReport
) -> tuple[list[Report], list[int]]:
    """Return the reports, and each source's exit status."""
    pool = Pool(given.pop("jobs"), given.pop("scheduler"), note)
    sources, asked = _asked(flags, **given)
    is_single = len(sources) == 1
    reports, statuses = [], []
    with progress_bar() as director, ending_on_interrupt(director), suppress(Cancelled):
        director.cores = pool.size
        with closing(generate_all(sources, asked, pool, director)) as outcomes:
            for outcome in outcomes:
                statuses.append(_show_one(outcome) if is_single else _show_among_many(outcome))
                reports += [outcome.result] if isinstance(outcome.result, Report) else []
                if isinstance(outcome.result, OcelotError) and statuses[-1]:
                    compact.add_error(outcome.result, outcome.source)
    if director.wants_end:
        raise KeyboardInterrupt
    reports.sort(key=lambda report: report.source)
    for text in notes_on_orphans(reports):
        note(text)
    if reports and not is_single:
        summary.show_totals(reports)
    elif sources and not reports and not any(statuses):
        raise OcelotError("These files define no function to test. Check the paths.")
    if not any(statuses) or (reports and not is_single):
        _write_results(reports, *places)
    return reports, statuses


def _asked(
    flags: list[str],
    /,
    paths: Sequence[Path],
    functions: Sequence[str],
    include: Sequence[str],
    exclude: Sequence[str],
    reference: str | None,
    search: Sequence[str],
    no_remembered: bool,
    no_reuse: bool,
    **given: Any,
) -> tuple[list[Source], Options]:
    is_for_one_source = any(given[name] for name in ("output", "ranges", "assume", "stub"))
    given |= {"flags": flags, "search": dict(map(parse_assignment, search))}
    selector = Selector(include, exclude)
    if properties := properties_among(paths, functions, flags):
        sources, given = [Source(properties.config.source, (properties.config.function,))], properties.under(given)
    else:
        sources = with_functions(selector.sources(paths), functions, flags)
    if len(sources) > 1 and is_for_one_source:
        raise UsageError(
            f"-o, --range, --assume and --stub are for one source, and there are {len(sources)}. Run each apart."
        )
    for text in selector.notes:
        note(text)
    if reference is not None:
        from ocelot_lsp.batch.changes import changed_since

        if not (sources := changed_since(reference, sources, flags, given["link"])):
            say(f"No function has changed since {reference}")
    return sources, cast(Options, {"remembered": not no_remembered, "reuse": not no_reuse, **given})


def _show_one(outcome: FileOutcome) -> int:
    if isinstance(outcome.result, OcelotError):
        raise outcome.result
    require_tests(outcome.result)
    summary.show_functions(outcome.result, is_current=outcome.is_current)
    return 0


def _show_among_many(outcome: FileOutcome) -> int:
    """Print one file's outcome, and return its exit status."""
    if isinstance(result := outcome.result, NothingToTest):
        note(f"Left out {near(outcome.source)}: {result}")
        return 0
    if isinstance(result, OcelotError):
        complain(result if outcome.source.name in str(result) else f"{near(outcome.source)}: {result}")
        return status_of(result)
    summary.show_file(result, is_current=outcome.is_current)
    is_untested = all(function.problem for function in result.functions) and not result.failures
    return FILE_FAILED if is_untested else 0


def _write_results(reports: Sequence[Report], json: Path | None, html: Path | None, sarif: Path | None) -> None:
    if json:
        write_atomically(json, to_json(reports).encode())
    if html:
        from ocelot_lsp.ci.page import to_html

        write_atomically(html, to_html(reports).encode(errors="replace"))
    if sarif:
        from ocelot_lsp.ci.sarif import to_sarif

        write_atomically(sarif, to_sarif(reports).encode())
