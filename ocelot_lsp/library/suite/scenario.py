"""A program on its way to being a test."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from ocelot_lsp.library.execution.observations import Check, Run, Sight
from ocelot_lsp.library.program import Program, Step, Value


class RoundTrip(NamedTuple):
    original: Value  # an input
    restored: Value  # the output of a later call


class Sketch(NamedTuple):
    """A test's calls, without their clean-up."""

    program: Program
    anchor: int  # the step that the test is about
    round_trip: RoundTrip | None = None
    is_encoded: bool = False  # its output is one of many that would be right
    shown: frozenset[int] = frozenset()  # the inspections that stay even if no mutant needs them
    is_changing: bool = False  # an inspection shows something that the anchor has done


@dataclass(frozen=True, eq=False)
class Scenario:
    sketch: Sketch
    program: Program  # with the clean-up
    run: Run
    checks: tuple[Mapping[int, Check], ...]  # for each step, by slot
    reached_mutants: bytes
    # If the anchor's allocations fail in turn, the fields above are of the runs in which one does.
    otherwise: "Scenario | None" = None  # and this is of the last run
    more_goals: int = 0  # of all the runs
    counts_blocks: bool = False  # the test's allocator sees every block released

    @property
    def anchor(self) -> Step:
        return self.program[self.sketch.anchor]

    @cached_property
    def goals(self) -> int:
        return self.run.goals | self.more_goals

    def sight(self, value: Value) -> Sight | None:
        return self.run.steps[value.step].sights.get(value.slot)

    def check(self, value: Value) -> Check | None:
        return self.checks[value.step].get(value.slot)
