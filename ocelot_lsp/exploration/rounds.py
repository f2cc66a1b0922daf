"""The order in which a source's functions are searched, so that no helper's branch gets a test twice."""

from collections.abc import Callable, Mapping

from ocelot_lsp.exploration.helper_coverage import HelperCoverage
from ocelot_lsp.exploration.result import Covered, SearchResult
from ocelot_lsp.harness.outcome import GoalSet
from ocelot_lsp.inputs.plan import Plan

Results = dict[str, SearchResult | str]  # or why a function has no tests


def search_in_rounds(
    plans: Mapping[str, Plan],
    by_user: Mapping[str, GoalSet],
    spared: frozenset[str],
    search: Callable[[Mapping[str, Covered]], Results],
) -> Results:
    """Search the helpers' owners first, then their other callers, and last the `spared` helpers themselves.

    The functions of one round are searched side by side, and know only what the earlier rounds have covered.
    """
    coverage, results = HelperCoverage(by_user), Results()
    functions = {name: plan.scope.function for name, plan in plans.items()}
    callers = [name for name, each in functions.items() if each.helpers and not each.owned_helpers]
    first = [name for name in plans if name not in callers and name not in spared]
    for names in first, callers, [name for name in plans if name in spared]:
        covered = {
            name: Covered(
                by_user.get(name, 0), coverage.of(name) if name in spared else coverage.in_helpers_of(functions[name])
            )
            for name in names
        }
        for name, result in search(covered).items():
            results[name] = result
            for case in result.cases if isinstance(result, SearchResult) else ():
                coverage.add(functions[name], case.outcome.hits)
    return {name: results[name] for name in plans}
