"""The outcome of a run that was asked for one test that reaches a line."""

from dataclasses import replace

from ocelot_lsp.base.errors import OcelotError
from ocelot_lsp.exploration.goals import goals_for
from ocelot_lsp.harness.outcome import members
from ocelot_lsp.inputs.plan import Plan
from ocelot_lsp.output.markers import TestFile
from ocelot_lsp.output.report import FunctionReport
from ocelot_lsp.request.request import Request

NOT_SOUGHT = "the last run looked only for a test that reaches one line"


def for_one_line(report: FunctionReport, request: Request, plan: Plan, file: TestFile) -> FunctionReport:
    """Adjust the report of a run for one line.

    Such a run that wrote no test has failed, and the goals that it did not aim at are open for that reason alone.
    """
    if not report.new_tests:
        ways = (report.goals[goal] for goal in members(goals_for(request, plan, 0).ways_to_line))
        why = next((f"{goal.text}: {goal.reason}" for goal in ways if goal.reason), "no input was found")
        raise OcelotError(f"No test reaches line {request.selection.line}: {why}. No file was changed.")
    goals = (replace(goal, reason=NOT_SOUGHT) if goal.status == "open" else goal for goal in report.goals)
    written = [block for block in file.blocks if block.function == report.name][-1]
    return replace(report, goals=tuple(goals), test_line=file.line_of(written))
