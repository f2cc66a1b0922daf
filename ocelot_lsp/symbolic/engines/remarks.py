"""For each goal that stays open: the nearest input, what blocks it there, and why there is no proof."""

from functools import partial

from ocelot_lsp.frontend.wording import Phrase
from ocelot_lsp.inputs.slots import Input
from ocelot_lsp.inputs.summary import summary_of
from ocelot_lsp.search.archive import GoalRemark
from ocelot_lsp.symbolic.engines.analyses import Analyses
from ocelot_lsp.symbolic.explanations import by_values
from ocelot_lsp.symbolic.trace import Trace

_MAX_TRACED = 8
_TRACE_WORK = 20_000
_SMALL_SHARE = "the analyses get more work in a run for this function alone"


def remark_on_open_goals(analyses: Analyses) -> None:
    share = analyses.context.share_for_reasoning
    had_too_little = share < 1 and not analyses.work_left
    analyses.allow_more(int(_MAX_TRACED * _TRACE_WORK * share))
    for number, goal in enumerate(analyses.open_goals()):
        nearest = analyses.nearest(goal)
        blocker = _blocker(analyses, goal, nearest) if nearest and share and number < _MAX_TRACED else ()
        doubt = f"Ocelot cannot reason about the function, since it {analyses.obstacle}" if analyses.obstacle else ""
        doubt = analyses.doubts.get(goal, doubt) or doubt
        doubt = _SMALL_SHARE if had_too_little else doubt
        separator = ["; "] if blocker and doubt else []
        obstacle = (*blocker, *separator, doubt) if blocker or doubt else ()
        summary = summary_of(nearest, analyses.context.runner.initial(nearest.layout)) if nearest else ""
        analyses.context.archive.remarks[goal] = GoalRemark(obstacle, summary)


def _blocker(analyses: Analyses, goal: int, nearest: Input) -> Phrase:
    slots = analyses.slots()
    trace = slots and analyses.attempt(_TRACE_WORK, partial(Trace, slots.program, partial(slots.bits, nearest)))
    turning = next((each for each in reversed(trace.turnings) if each.edge.goal == goal), None) if trace else None
    if not (trace and turning and turning.is_certain):
        return ()
    values = [trace.value(operand) for operand in turning.operands]
    return by_values(analyses.function.goals[goal], values) if trace.guessed.isdisjoint(turning.operands) else ()
