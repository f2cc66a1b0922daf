"""Goals, and the control-flow graph whose edges carry them."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from enum import Enum
from typing import NamedTuple

from ocelot_lsp.frontend.tree import Node


class GoalKind(Enum):
    ENTRY = "entry"
    TRUE = "true"
    FALSE = "false"
    CASE = "case"
    DEFAULT = "default"
    # Those that a criterion adds: see criteria.py. They follow the others, and lie on no edge.
    VECTOR = "vector"
    BOUNDARY = "boundary"
    RESULT = "result"
    STATE = "state"  # see inputs/states.py; only a sequence of calls aims at it


class Vector(NamedTuple):
    """One way through a decision. A condition that is skipped has the value None."""

    conditions: tuple[Node, ...]
    values: tuple[bool | None, ...]
    outcome: bool


class Decision(NamedTuple):
    root: Node
    conditions: tuple[Node, ...]
    vectors: Mapping[int, Vector]  # by goal
    is_complete: bool = True  # the vectors are all the ways through it


class Wanted(NamedTuple):
    """A result that the user asks for."""

    operator: str
    value: int | float | None  # None for NULL
    text: str


class BoundaryState(NamedTuple):
    """A boundary state of the object that the function is called on."""

    field: str
    number: int  # among the function's state variables
    limit: str | int | None  # a field or a number that it has reached; None if the call makes it wrap around
    text: str
    name: str  # for a test
    below: int = 0  # by how much it stays below the limit


@dataclass(frozen=True, eq=False)
class Goal:
    """One outcome of one atomic condition, one arm of a switch, or entering the function."""

    id: int  # its index in `Function.goals`; a TRUE goal is followed by its FALSE
    kind: GoalKind
    line: int
    subject: Node  # the condition, what is switched on, or the body
    labels: tuple[tuple[Node, Node], ...] = ()  # the least and greatest value of each stacked case label
    detail: int | Vector | Wanted | BoundaryState = 0  # of a boundary: by how much the left operand exceeds the right
    helper: str = ""  # the static function that it lies in, if it is a goal of one of that function's callers

    @property
    def is_branch(self) -> bool:
        """Whether an edge of the graph carries it, as one does the entry too."""
        return self.kind not in (GoalKind.VECTOR, GoalKind.BOUNDARY, GoalKind.RESULT, GoalKind.STATE)


@dataclass(frozen=True)
class Edge:
    to: int
    goal: int | None = None


@dataclass(frozen=True)
class Block:
    steps: tuple[Node, ...]
    edges: tuple[Edge, ...]


@dataclass(frozen=True)
class Flow:
    """Block 0 is the entry. A condition that folds to a constant, and the code that it rules out, have no goals."""

    blocks: tuple[Block, ...]
    goals: tuple[Goal, ...]
    decisions: tuple[Decision, ...] = ()  # only if MC/DC is asked for

    def cut_off(self, dead: Collection[int]) -> dict[int, int]:
        """Return the goals to which every way leads through a dead one, each with one of those."""
        causes: dict[int, int | None] = {0: None}
        for free in True, False:
            pending = list(causes)
            for block in pending:
                for edge in self.blocks[block].edges:
                    if edge.to not in causes and not (free and edge.goal in dead):
                        causes[edge.to] = edge.goal if causes[block] is None and not free else causes[block]
                        pending.append(edge.to)
        edges = ((edge.goal, cause) for block, cause in causes.items() for edge in self.blocks[block].edges)
        return {goal: cause for goal, cause in edges if goal is not None and cause is not None}

    def frontier(self, taken: set[int]) -> dict[int, int]:
        """Map each goal not taken to the first such goal on a shortest way to it: itself, if nothing blocks it."""
        first: dict[int, int] = {}
        seen, free = {0}, [0]
        blocked: list[tuple[int, int]] = []
        for block in free:
            for edge in self.blocks[block].edges:
                if edge.goal is not None and edge.goal not in taken:
                    first[edge.goal] = edge.goal
                    blocked.append((edge.to, edge.goal))
                elif edge.to not in seen:
                    seen.add(edge.to)
                    free.append(edge.to)
        for block, cause in blocked:
            if block not in seen:
                seen.add(block)
                for edge in self.blocks[block].edges:
                    if edge.goal is not None and edge.goal not in taken:
                        first.setdefault(edge.goal, cause)
                    blocked.append((edge.to, cause))
        return first
