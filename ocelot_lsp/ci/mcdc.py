"""`ocelot run --criterion mcdc`: what the tests that passed show of each source's decisions."""

from collections import defaultdict
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from ocelot_lsp.base.errors import OcelotError
from ocelot_lsp.base.files import decode, read
from ocelot_lsp.base.observer import Observer, Stoppable
from ocelot_lsp.ci.runner import Ran
from ocelot_lsp.ci.suites import Suite
from ocelot_lsp.output.block_options import library_sources_of
from ocelot_lsp.output.findings_file import holds_findings
from ocelot_lsp.output.report import Report
from ocelot_lsp.pipeline.measurement import measure_mcdc


def check_measurable(suites: Sequence[Suite]) -> None:
    for suite in suites:
        text = decode(read(suite.path))
        if library_sources_of(suite.path, text) or holds_findings(text):
            raise OcelotError(
                f"MC/DC is measured with a source's own suites, and {suite.path.name} is for an API or for findings."
                " Name the other suites."
            )


def mcdc_reports(results: Sequence[Ran], jobs: int, observer: Observer) -> list[Report]:
    """Return a report for each source whose suites ran."""
    by_source: dict[Path, list[Ran]] = defaultdict(list)
    for ran in (ran for ran in results if not ran.problem):
        by_source[ran.suite.project.source].append(ran)
    stoppable = Stoppable(observer)

    def measure(own: Sequence[Ran]) -> Report:
        passing = {
            ran.suite.path: {each.test for each in ran.verdicts} - {each.test for each in ran.failures} for ran in own
        }
        return measure_mcdc(own[0].suite.project, passing, stoppable)

    with ThreadPoolExecutor(jobs) as pool:
        try:
            return list(pool.map(measure, by_source.values()))
        finally:
            stoppable.stop()
            pool.shutdown(cancel_futures=True)
