"""The goals of `--criterion paths` in the report."""

from collections.abc import Collection

from ocelot_lsp.frontend.unit import Function
from ocelot_lsp.frontend.wording import Wording
from ocelot_lsp.harness.outcome import trail_of
from ocelot_lsp.output.report import GoalReport
from ocelot_lsp.symbolic.conditions import condition_of
from ocelot_lsp.symbolic.paths import Path


def path_goal(path: Path, function: Function, tested: Collection[int], wording: Wording) -> GoalReport:
    """`tested` are the trails of the tests that were written."""
    line, text = function.goals[path.trail[-1] if path.trail else 0].line, condition_of(function, path.trail, wording)
    if path.status == "infeasible":
        return GoalReport(line, "path", text, "unreachable", "these conditions cannot all hold")
    if trail_of(path.trail) in tested:
        return GoalReport(line, "path", text, "covered")
    return GoalReport(line, "path", text, "open", path.reason or "its test was not stable, and was left out")
