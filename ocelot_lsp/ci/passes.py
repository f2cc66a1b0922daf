"""The runs that `ocelot run` makes of each suite: one for its verdicts, and sometimes another for its coverage."""

from collections.abc import Generator, Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from ocelot_lsp.base.files import decode, read
from ocelot_lsp.base.observer import Observer
from ocelot_lsp.ci.coverage import Coverage
from ocelot_lsp.ci.runner import Ran, run_suites
from ocelot_lsp.ci.suites import Suite
from ocelot_lsp.output.test_index import tests_in


def run_and_measure(
    suites: Sequence[Suite], jobs: int, observer: Observer, coverage: Coverage | None, *, sanitize: bool
) -> Generator[Ran, None, None]:
    """Yield each suite's result, in their order. At the end, `coverage` holds what they reached together.

    gcov would count the sanitizers' checks as branches, so coverage is measured in a build without them.
    """
    measured: dict[Path, Ran] = {}
    if coverage and (sanitize or any(map(_has_sanitizers, suites))):
        with closing(run_suites(suites, jobs, observer, coverage, sanitize=False)) as results:
            measured = {ran.suite.path: ran for ran in results}
        coverage = None
    with closing(run_suites(suites, jobs, observer, coverage, sanitize=sanitize)) as results:
        for ran in results:
            has_failed = ran.problem or ran.failures
            other = measured.get(ran.suite.path)
            if other and (other.problem or other.failures) and not has_failed:
                yield other
            else:
                yield _requiring_tests(ran)


def _has_sanitizers(suite: Suite) -> bool:
    """Return whether the project's own flags ask for a sanitizer."""
    return any(flag[0].startswith("-fsanitize=") for flag in suite.project.flags.items)


def _requiring_tests(ran: Ran) -> Ran:
    """Make it a problem if a suite has tests and ran none, as when a constructor calls `exit(0)`."""
    if ran.verdicts or ran.problem or not tests_in(ran.suite.path, decode(read(ran.suite.path))):
        return ran
    return replace(ran, problem="it ended without running a test. Check its main() and the code's constructors.")
