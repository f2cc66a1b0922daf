"""`ocelot paths`: lists a function's paths in the source's own words."""

from dataclasses import dataclass, replace

from ocelot_lsp.base.observer import Observer
from ocelot_lsp.exploration.strategies import strategy_named
from ocelot_lsp.inputs.summary import summary_of
from ocelot_lsp.pipeline.search_build import search_build_for
from ocelot_lsp.request.request import Request
from ocelot_lsp.suite.choose import for_path
from ocelot_lsp.symbolic.conditions import condition_of
from ocelot_lsp.symbolic.paths import list_paths

_EVALUATIONS = 100_000  # of the search that goes first, since its inputs are plainer than the solver's


@dataclass(frozen=True)
class PathReport:
    condition: str
    status: str
    input: str
    reason: str


def paths_of(request: Request, observer: Observer) -> tuple[list[PathReport], list[str]]:
    """Return the paths of the request's one function, and notes on those that are left out."""
    (name,) = request.selection.functions
    with (
        search_build_for(request, observer) as search_build,
        search_build.search(name, seed=request.search.seed, evaluations=_EVALUATIONS) as context,
    ):
        function, runner = context.plan.scope.function, context.runner
        strategy_named("climber")(context)
        paths, reports = list_paths(context), []
        for path in paths.found:
            report = PathReport(condition_of(function, path.trail, search_build.wording), path.status, "", path.reason)
            if path.input and path.outcome:
                given = for_path(path.input, path.outcome, runner, function.all_goals).input
                report = replace(report, input=summary_of(given, runner.initial(given.layout)))
            reports.append(report)
        return reports, paths.notes
