"""What `ocelot generate` says: a line for each function of one source, or for each of many sources."""

from collections.abc import Sequence
from pathlib import Path

from ocelot_lsp.base.text import shortened_list
from ocelot_lsp.cli.display import near, note, say
from ocelot_lsp.output.report import FindingReport, Report, Tally, counted, library_summary

_MAX_OPEN_GOALS = 10  # shown for one function; the report has them all
_MAX_UNREACHED, _MAX_UNTESTED = 4, 12
_NO_EXAMPLES = "With no examples, the assertions record what the code does today, right or wrong."


def show_functions(report: Report, *, is_current: bool) -> None:
    is_alone = len(report.functions) == 1
    for function in report.functions:
        say(f"{function.name}: {function.summary}")
        goals = [goal for goal in function.goals if goal.status == "open"]
        goals = [] if function.problem or function.failing_tests else goals
        for goal in goals[:_MAX_OPEN_GOALS] if is_alone else ():
            say(f"  {near(report.source)}:{goal.line}: {goal.text}: {goal.reason}")
        cautions = (each for each in function.cautions if is_alone or each.kind == "target-wrap")
        for finding in (*function.findings, *cautions):
            _show_finding(report, finding)
    _show_failures(report)
    for text in report.notes:
        note(text)
    if report.failures:
        say(_what_to_do(len(report.failures)))
    elif not any(function.model for function in report.functions):
        say(_NO_EXAMPLES)
    if report.failures and not any(function.new_tests for function in report.functions):
        say("No test was added")
    elif not report.test_file.exists():
        say("Your existing tests miss nothing that Ocelot can reach, so no file was written")
    elif is_current:
        say(f"{near(report.test_file)} is up to date")
    else:
        say(f"Wrote {near(report.test_file)}{_searched([report])}")
    if report.findings_file:
        say(f"{'Kept' if is_current else 'Wrote'} {near(report.findings_file)}, whose tests fail")


def show_file(report: Report, *, is_current: bool) -> None:
    remark = " (up to date)" if is_current else ""
    say(f"{near(report.source)}: {Tally.of(report.functions)}{remark}")
    for function in report.functions:
        for finding in function.findings:
            _show_finding(report, finding)
    _show_failures(report)


def show_totals(reports: Sequence[Report]) -> None:
    if untested := [(report, each) for report in reports for each in report.functions if each.problem]:
        say("Without tests:")
    for report, function in untested:
        say(f"  {near(report.source)}: {function.name}: {function.problem}")
    for text in dict.fromkeys(text for report in reports for text in report.notes):
        note(text)
    functions = [function for report in reports for function in report.functions]
    if failures := sum(len(report.failures) for report in reports):
        say(_what_to_do(failures))
    elif not any(function.model for function in functions):
        say(_NO_EXAMPLES)
    say(f"{counted(len(reports), 'file')}: {Tally.of(functions)}{_searched(reports)}")


def show_pairs(report: Report) -> None:
    """Show a source's MC/DC, and each condition that has no pair."""
    tally, source = Tally.of(report.functions), near(report.source)
    text = f"{source}: {tally.covered_pairs} of {tally.pairs} MC/DC pairs"
    if tally.impossible_pairs or tally.justified_pairs:
        text += f", besides {tally.impossible_pairs} proved impossible and {tally.justified_pairs} justified"
    say(text)
    for status, label in ("open", "missing"), ("unreachable", "proved impossible"), ("justified", "justified"):
        for function in report.functions:
            for goal in (goal for goal in function.goals if goal.kind == "mcdc" and goal.status == status):
                reason = f", because {goal.reason}" if status == "justified" else ""
                say(f"  {source}:{goal.line}: {label}: in {function.name}, {goal.justify}{reason}")
    for each in report.notes:
        note(each)


def show_library(reports: Sequence[Report]) -> None:
    """Show the reports of an API. The first has its notes and its failures."""
    first, functions = reports[0], [function for report in reports for function in report.functions]
    for report in reports:
        tally = Tally.of(report.functions)
        unreached = [each.name for each in report.functions if each.is_internal and each.problem]
        if tally.covered + tally.open:
            remark = f"; no public call reached {shortened_list(unreached, _MAX_UNREACHED)}" if unreached else ""
            say(f"{near(report.source)}: {tally.covered} of {tally.covered + tally.open} branches{remark}")
        for finding in (each for function in report.functions for each in function.findings):
            _show_finding(report, finding)
    untested = [each for each in functions if each.problem and not each.is_internal]
    if untested and not first.failures:
        say("Without tests:")
        for problem in dict.fromkeys(each.problem for each in untested):
            names = [each.name for each in untested if each.problem == problem]
            say(f"  {shortened_list(names, _MAX_UNTESTED)}: {problem}")
    _show_failures(first)
    for text in first.notes:
        note(text)
    say(
        _what_to_do(len(first.failures))
        if first.failures
        else "The assertions record what the code does today, right or wrong."
    )
    say(library_summary(reports))
    if first.findings_file:
        say(f"The tests in {near(first.findings_file)} fail")


def _searched(reports: Sequence[Report]) -> str:
    searched = [each.reused for report in reports for each in report.functions if each.stop]
    return f"; {searched.count(False)} searched, {searched.count(True)} unchanged" if any(searched) else ""


def _show_failures(report: Report) -> None:
    for failure in report.failures:
        place = f"{near(Path(failure.test_file or report.test_file))}:{failure.line}: " if failure.line else ""
        say(f"  {place}{failure}")


def _what_to_do(failures: int) -> str:
    verb = "passes" if failures == 1 else "pass"
    return (
        f"Behaviour has changed: {counted(failures, 'existing test')} no longer {verb}."
        " Fix the code, or run again with --accept if the change is meant."
    )


def _show_finding(report: Report, finding: FindingReport) -> None:
    level = "caution" if finding.is_caution else "finding"
    say(f"  {near(report.source)}:{finding.line}: {level}: with {finding.input}, {finding.message}")
