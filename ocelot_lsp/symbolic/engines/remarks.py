"""For each goal that stays open: the nearest input, what blocks it there, and why there is no proof."""

from functools import partial

from ocelot_lsp.frontend.wording import Phrase
from ocelot_lsp.inputs.slots import Input
from ocelot_lsp.inputs.summary import summary_of
from ocelot_lsp.search.archive import Remark
from ocelot_lsp.symbolic.engines.analyses import Study
from ocelot_lsp.symbolic.explanations import by_values
from ocelot_lsp.symbolic.trace import Trace

_MOST_TRACED = 8
_TRACE_WORK = 20_000


def remark_on_open_goals(study: Study) -> None:
    study.allow_more(_MOST_TRACED * _TRACE_WORK)
    for number, goal in enumerate(study.open_goals()):
        nearest = study.nearest(goal)
        blocker = _blocker(study, goal, nearest) if nearest and number < _MOST_TRACED else ()
        doubt = f"Ocelot cannot reason about the function, since it {study.obstacle}" if study.obstacle else ""
        doubt = study.doubts.get(goal, doubt) or doubt
        obstacle = (*blocker, *["; "] * bool(blocker and doubt), doubt) if blocker or doubt else ()
        summary = summary_of(nearest, study.context.runner.initial(nearest.layout)) if nearest else ""
        study.context.archive.remarks[goal] = Remark(obstacle, summary)


def _blocker(study: Study, goal: int, nearest: Input) -> Phrase:
    slots = study.slots()
    trace = slots and study.attempt(_TRACE_WORK, partial(Trace, slots.program, partial(slots.bits, nearest)))
    turning = next((each for each in reversed(trace.turnings) if each.edge.goal == goal), None) if trace else None
    if not (trace and turning and turning.is_certain):
        return ()
    values = [trace.value(operand) for operand in turning.operands]
    return by_values(study.function.goals[goal], values) if trace.guessed.isdisjoint(turning.operands) else ()
