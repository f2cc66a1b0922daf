"""`ocelot run`, `ocelot fragment` and `ocelot host-copy`."""

import sys
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING

import click

from ocelot_lsp.base.errors import OcelotError, UsageError
from ocelot_lsp.base.files import write_atomically
from ocelot_lsp.base.process import cores
from ocelot_lsp.cli import options, summary
from ocelot_lsp.cli.display import complain, near, note, progress_bar, say
from ocelot_lsp.cli.results import check_places, falls_short
from ocelot_lsp.cli.status import FILE_FAILED, TRIPPED
from ocelot_lsp.output.report import Tally, counted

if TYPE_CHECKING:
    from ocelot_lsp.ci.coverage import Coverage
    from ocelot_lsp.ci.runner import Ran

_suites = click.argument("paths", type=options.PATH, nargs=-1, metavar="[PATH...] [-- FLAGS]")


@click.command()
@_suites
@click.option("-f", "--function", "functions", multiple=True, metavar="NAME", help="Run only this function's tests.")
@click.option("--sanitize", is_flag=True, help="Build with AddressSanitizer and UBSan.")
@click.option("--junit", type=options.PATH, metavar="FILE.xml", help="Write the results as JUnit XML.")
@click.option("--lcov", type=options.PATH, metavar="FILE.info", help="Write gcov's coverage as LCOV.")
@click.option("--criterion", type=click.Choice(["mcdc"]), help="Also measure MC/DC.")
@click.option("--html", type=options.PATH, metavar="FILE.html", help="Write MC/DC's truth tables as a page.")
@options.fail_under
@options.jobs
@options.framework_path
@options.flags
def run(
    flags: list[str],
    paths: Sequence[Path],
    functions: Sequence[str],
    sanitize: bool,
    junit: Path | None,
    lcov: Path | None,
    criterion: str | None,
    html: Path | None,
    fail_under: float | None,
    jobs: int | None,
    framework_path: Path | None,
) -> None:
    """Build and run the suites that Ocelot wrote. Default: all of the project's."""
    from ocelot_lsp.ci.coverage import Coverage
    from ocelot_lsp.ci.junit import to_junit
    from ocelot_lsp.ci.passes import run_and_measure
    from ocelot_lsp.ci.suites import find_suites, with_tests_of

    check_places(junit, lcov, html)
    if html and not criterion:
        raise UsageError("This page shows MC/DC. Add --criterion mcdc, or use `ocelot generate --html`.")
    if functions and criterion:
        raise UsageError("MC/DC is measured for whole suites. Name a suite in place of -f.")
    suites, results = find_suites(paths, flags, framework_path), []
    if functions:
        suites = with_tests_of(suites, functions)
    if criterion:
        from ocelot_lsp.ci.mcdc import check_measurable

        check_measurable(suites)
    coverage = Coverage() if lcov or fail_under is not None else None
    with (
        progress_bar() as observer,
        closing(run_and_measure(suites, jobs or cores(), observer, coverage, sanitize=sanitize)) as all_ran,
    ):
        for ran in all_ran:
            _show(ran)
            results.append(ran)
    _show_totals(results, coverage)
    if junit:
        write_atomically(junit, to_junit(results))
    if lcov and coverage:
        write_atomically(lcov, coverage.to_lcov())
    percents = {"branches": coverage.percent if coverage else None}
    if criterion:
        percents["MC/DC pairs"] = _measure_mcdc(results, jobs or cores(), html)
    is_short = coverage and falls_short(fail_under, percents, is_measured=bool(coverage.measured))
    if any(ran.problem or ran.failures for ran in results):
        sys.exit(FILE_FAILED)
    if not any(ran.verdicts for ran in results):
        raise OcelotError("No test ran, since these suites hold none. Write some with `ocelot generate`.")
    sys.exit(TRIPPED if is_short else 0)


def _measure_mcdc(results: Sequence["Ran"], jobs: int, html: Path | None) -> float | None:
    """Show each source's pairs, and return the share that is covered."""
    from ocelot_lsp.ci.mcdc import mcdc_reports
    from ocelot_lsp.ci.page import to_html

    with progress_bar() as observer:
        reports = mcdc_reports(results, jobs, observer)
    for report in reports:
        summary.show_pairs(report)
    if html:
        write_atomically(html, to_html(reports).encode(errors="replace"))
    return Tally.of(function for report in reports for function in report.functions).percent_of_pairs


def _show_totals(results: Sequence["Ran"], coverage: "Coverage | None") -> None:
    tests = sum(len(ran.verdicts) for ran in results)
    failed = sum(len(ran.failures) for ran in results)
    broken = [ran for ran in results if ran.problem]
    text = f"{counted(len(results), 'suite')}: {tests - failed} of {tests} tests passed"
    if coverage:
        for source in sorted({ran.suite.project.source for ran in results if ran.verdicts} - coverage.measured):
            note(f"gcov counted no line of {near(source)}, so it is no part of the coverage.")
        if coverage.percent is not None:
            text += f", {coverage.percent:g}% of gcov's branches"
        elif coverage.measured:
            text += ", no branches"
    if broken:
        text += f"; {len(broken)} did not run"
    say(text)


def _show(ran: "Ran") -> None:
    file = near(ran.suite.path)
    if ran.problem:
        complain(f"{file}: {ran.problem}")
        return
    say(f"{file}: {len(ran.verdicts) - len(ran.failures)} of {len(ran.verdicts)} tests passed")
    if ran.allowed:
        say(f"  These calls were allowed to really happen: {', '.join(ran.allowed)}.")
    for verdict in ran.failures:
        place = f"{file}:{verdict.line}" if verdict.line else file
        say(f"  {place}: {verdict.test}: {verdict.message}")
    for line in ran.diagnoses:
        say(f"  {line}")


@click.command()
@click.argument("system", type=click.Choice(["cmake", "meson", "make"]))
@_suites
@click.option(
    "-o",
    "--output",
    type=options.PATH,
    metavar="FILE",
    help="Default: ocelot.cmake, ocelot/meson.build or ocelot.mk, in tests/.",
)
@options.framework_path
@options.flags
def fragment(
    flags: list[str], system: str, paths: Sequence[Path], output: Path | None, framework_path: Path | None
) -> None:
    """Write a file that adds the suites to a CMake, Meson or Make build."""
    from ocelot_lsp.ci.fragments.writer import write_fragment
    from ocelot_lsp.ci.suites import find_suites

    suites = find_suites(paths, flags, framework_path)
    if len(roots := {suite.project.root for suite in suites}) > 1:
        raise OcelotError(f"These suites belong to {len(roots)} projects. Write a fragment for each.")
    with progress_bar() as observer:
        path, usage = write_fragment(system, suites, output, observer)
    say(f"Wrote {near(path)}, with {counted(len(suites), 'suite')}")
    for line in usage:
        say(line)


@click.command("host-copy")
@options.file
@click.option("-o", "--output", type=options.PATH, required=True, metavar="FILE.c", help="Where to write it.")
@options.flags
def host_copy(flags: list[str], file: Path, output: Path) -> None:
    """Write the host copy that a suite for firmware includes, or that of a linked source."""
    from ocelot_lsp.ci.suites import write_host_copy

    write_host_copy(file, output, flags)
