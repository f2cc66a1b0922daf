"""The search: engines take turns, first with plain values, then with any, then with larger inputs."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from ocelot_lsp.harness.outcome import GoalSet, members
from ocelot_lsp.harness.runner import Runner
from ocelot_lsp.inputs.plan import Plan
from ocelot_lsp.inputs.slots import Input, Layout, Role
from ocelot_lsp.search.archive import Archive
from ocelot_lsp.search.budget import Budget, Stop
from ocelot_lsp.search.engine import Engine, EngineMaker, Turn

TURN_WORK = 1_000_000  # some milliseconds


@dataclass(frozen=True)
class _Stage:
    plain: bool
    grown: bool
    patience: int  # work without progress that ends it, for a small input
    per_slot: int  # and more for each slot, up to three times as much


_STAGES = (
    _Stage(plain=True, grown=False, patience=2_000_000, per_slot=20_000),
    _Stage(plain=False, grown=False, patience=30_000_000, per_slot=600_000),
    _Stage(plain=False, grown=True, patience=15_000_000, per_slot=60_000),
)


@dataclass(frozen=True)
class Search:
    archive: Archive
    stop: Stop
    evaluations: int
    seconds: float


def search(
    plan: Plan,
    runner: Runner,
    budget: Budget,
    goals: GoalSet,
    makers: Sequence[EngineMaker],
    report: Callable[[GoalSet], None],
) -> Search:
    """`report` is told what is covered, after each turn."""
    archive = Archive(runner, goals)
    engines = [make(runner, archive, budget) for make in makers]
    layout = plan.layout
    if goals:
        _seed(runner, archive, budget, [runner.start(layout)])
    for archive.stage, stage in enumerate(_STAGES):
        if not archive.open or budget.spent or (stage.grown and not _can_grow(layout, runner)):
            break
        if stage.grown:
            known = [*(entry.input for entry in archive.entries), *runner.nearest(layout)]
            layout = plan.grown(plan.scene.function.goals[goal] for goal in members(archive.open))
            start = runner.start(layout)
            _seed(runner, archive, budget, [start, *(given.carried_to(start) for given in known)])
        _take_turns(engines, Turn(layout, TURN_WORK, stage.plain), stage, runner, archive, budget, report)
    stop = (budget.spent or Stop.STAGNATED) if archive.open else Stop.COVERED
    return Search(archive, stop, runner.evaluations, budget.elapsed)


def _take_turns(
    engines: Sequence[Engine],
    turn: Turn,
    stage: _Stage,
    runner: Runner,
    archive: Archive,
    budget: Budget,
    report: Callable[[GoalSet], None],
) -> None:
    patience = min(stage.patience + stage.per_slot * len(turn.layout.slots), 3 * stage.patience)
    began = progress_at = runner.work
    while archive.open and not budget.spent and runner.work - progress_at < max(patience, (progress_at - began) // 2):
        covered = archive.covered
        for engine in engines:
            engine.take(turn)
        progress_at = runner.work if archive.covered != covered else max(progress_at, runner.progress_at)
        report(archive.covered)


def _seed(runner: Runner, archive: Archive, budget: Budget, inputs: list[Input]) -> None:
    runner.want(archive.open, 0)
    inputs = inputs[: budget.evaluations_left]
    for given, outcome in zip(inputs, runner.run(inputs, learn=True) if inputs else (), strict=True):
        archive.offer(given, outcome)


def _can_grow(layout: Layout, runner: Runner) -> bool:
    """Whether a larger layout would allow anything new."""
    return runner.timed_out or any(
        slot.role in (Role.LENGTH, Role.ROOM) or len(slot.choices) > 8 for slot in layout.slots
    )
