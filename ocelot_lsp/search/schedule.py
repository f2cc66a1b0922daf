"""The search: engines take turns, in stages that go from the inputs a person would write to ever odder ones."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from ocelot_lsp.harness.outcome import GoalSet, members
from ocelot_lsp.inputs.seeds import inputs_from
from ocelot_lsp.inputs.slots import Complexity, Input, Layout
from ocelot_lsp.search.climber import Climber
from ocelot_lsp.search.engine import Context, EngineProducer, Strategy, TimeSlice

TURN_WORK = 1_000_000  # some milliseconds


@dataclass(frozen=True)
class _Stage:
    patience: int  # turns without progress that end it, for an input of a few slots; up to three times that for more
    complexity: Complexity
    plain: bool = False
    grows: bool = False
    optional: bool = False  # it is left out if the layout has nothing of this complexity


_STAGES = (
    _Stage(2, Complexity.ORDINARY, plain=True),
    _Stage(2, Complexity.SHARED, plain=True, optional=True),
    _Stage(4, Complexity.SHARED),
    _Stage(26, Complexity.TANGLED),
    _Stage(12, Complexity.TANGLED, grows=True),
    _Stage(2, Complexity.OVERSIZED, optional=True),
)
# A helper's branch that only an odd input reaches is left to the helper's own tests.
_STAGES_FOR_HELPERS = (
    _Stage(2, Complexity.ORDINARY, plain=True),
    _Stage(2, Complexity.SHARED, plain=True, optional=True),
    _Stage(4, Complexity.SHARED),
    _Stage(4, Complexity.SHARED, grows=True),
)
_MAX_WORK_FOR_HELPERS = 300 * TURN_WORK
_PATIENCE_WITH_PRODUCERS = 3  # times the usual, before objects are filled in by hand
_SLOTS_PER_PATIENCE = 50
_LEAST_PATIENCE = TURN_WORK
_TURNS_FOR_A_RETURN = 8  # in each of the first stages, if all goals are covered by calls that exit or abort


def in_stages(*engines: EngineProducer) -> Strategy:
    return lambda context: _Search(context, engines).run()


def search_helpers(context: Context, goals: GoalSet) -> None:
    """Climb towards branches of the function's helpers, once the strategy is done with the function's own."""
    archive, own = context.archive, context.archive.goals
    archive.goals = goals
    if archive.open:
        budget = context.budget.with_work(_MAX_WORK_FOR_HELPERS * context.effort)
        stages = [stage for stage in _STAGES_FOR_HELPERS if context.share.is_whole or not stage.grows]
        _Search(replace(context, budget=budget), [Climber]).go_through(stages)
    archive.goals = own


class _Search:
    def __init__(self, context: Context, engines: Sequence[EngineProducer]) -> None:
        self._plan = context.plan
        self._runner = context.runner
        self._budget = context.budget
        self._archive = context.archive
        self._report = context.report
        self._effort = context.effort
        self._share = context.share
        self._climber = Climber(context)
        self._engines = [make(context) for make in engines]

    def run(self) -> None:
        archive, layout = self._archive, self.go_through(_STAGES)
        for archive.stage, stage in enumerate(_STAGES[:3]):
            for _ in range(_TURNS_FOR_A_RETURN * self._effort):
                if archive.only_ends and not self._budget.is_capped and not self._plan.scope.never_returns:
                    self._climber.take(TimeSlice(layout, TURN_WORK, stage.plain, stage.complexity, for_return=True))

    def go_through(self, stages: Sequence[_Stage]) -> Layout:
        """Search stage by stage, and return the layout of the last."""
        archive, runner, layout = self._archive, self._runner, self._plan.layout
        start = runner.start(layout)
        self._seed([start, *inputs_from(self._plan.seeds, start)])
        for archive.stage, stage in enumerate(stages):
            if self._is_over or (stage.optional and stage.complexity not in layout.oddities):
                continue
            if stage.grows:
                if not (layout.can_grow or runner.timed_out) or self._share.of_slots < 1:
                    continue
                layout = self._grown(layout)
            self._take_turns(TimeSlice(layout, TURN_WORK, stage.plain, stage.complexity), stage)
            archive.goals &= archive.covered | ~archive.optional
            archive.near_misses += (
                runner.nearest(layout) if archive.open and stage.complexity < Complexity.TANGLED else ()
            )
        return layout

    @property
    def _is_over(self) -> bool:
        return not self._archive.open or bool(self._budget.spent)

    def _take_turns(self, turn: TimeSlice, stage: _Stage) -> None:
        """Give the engine time slices until the stage stalls.

        A stage that has long been making progress also waits longer for more.
        """
        archive, runner = self._archive, self._runner
        patience = self._effort * stage.patience * TURN_WORK * min(1 + len(turn.layout.slots) / _SLOTS_PER_PATIENCE, 3)
        if stage.complexity is Complexity.ORDINARY and turn.layout.producers:
            patience *= _PATIENCE_WITH_PRODUCERS
        began = progress_at = runner.work
        while not self._is_over:
            own_open = (archive.open & runner.own_goals & ~archive.optional).bit_count()
            wait = max(patience * self._share.for_climbing(own_open), (progress_at - began) // 2, _LEAST_PATIENCE)
            if runner.work - progress_at >= wait or (runner.work > began and not archive.open & ~archive.optional):
                break
            covered = archive.covered
            for engine in self._engines:
                engine.take(turn)
            progress_at = runner.work if archive.covered != covered else max(progress_at, runner.progress_at)
            self._report()

    def _grown(self, layout: Layout) -> Layout:
        known = [*(entry.input for entry in self._archive.entries), *self._runner.nearest(layout)]
        goals = self._plan.scope.function.all_goals
        start = self._runner.start(self._plan.grown(goals[goal] for goal in members(self._archive.open)))
        self._seed([start, *inputs_from(self._plan.seeds, start), *(given.carried_to(start) for given in known)])
        return start.layout

    def _seed(self, inputs: list[Input]) -> None:
        self._runner.want(self._archive.open, 0)
        if self._archive.open and (inputs := inputs[: self._budget.evaluations_left]):
            for given, outcome in zip(inputs, self._runner.run(inputs, learn=True), strict=True):
                self._archive.offer(given, outcome)
