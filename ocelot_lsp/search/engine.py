"""What a strategy is, and what an engine is. A search engine sees slots and their bounds, and never a C type."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

from ocelot_lsp.base.observer import Observer
from ocelot_lsp.harness.runner import Runner
from ocelot_lsp.inputs.plan import Plan
from ocelot_lsp.inputs.slots import Complexity, Layout
from ocelot_lsp.project.project import Project
from ocelot_lsp.project.tuning import Tuning
from ocelot_lsp.search.archive import Archive
from ocelot_lsp.search.budget import Budget
from ocelot_lsp.search.shares import Share


@dataclass(frozen=True)
class Context:
    """One search for the inputs of one function."""

    plan: Plan
    runner: Runner
    archive: Archive
    budget: Budget
    tuning: Tuning
    seed: int
    report: Callable[[], None]  # shows the user how far the archive has come
    project: Project  # its flags and its target can change what C means
    observer: Observer
    seconds: float | None  # if the user has given a time
    effort: int  # times the usual work
    share: Share

    @cached_property
    def share_for_reasoning(self) -> float:
        unit = self.plan.scope.unit
        return self.share.for_reasoning(
            sum(tree.size for tree in unit.trees(unit.reach([self.plan.scope.function.name])))
        )


Strategy = Callable[[Context], None]  # fills the archive, until it gives up or the budget is spent


@dataclass(frozen=True)
class TimeSlice:
    layout: Layout
    work: int  # to spend, roughly
    plain: bool  # keep to values that a person would write
    complexity: Complexity  # the most that an input may have
    for_return: bool = False  # go on even with no goal open, until a call returns


class Engine(Protocol):
    """A part of a strategy that takes turns with others: see schedule.py."""

    def take(self, turn: TimeSlice) -> None:
        """Search for the archive's open goals, from where the last turn stopped, and offer it what is found."""


EngineProducer = Callable[[Context], Engine]
