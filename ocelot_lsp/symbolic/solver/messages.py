"""What passes between a search and the solver's child."""

from enum import Enum, auto
from typing import NamedTuple


class SolverDied(Exception):
    pass


class SolverMissing(SolverDied):
    """Bitwuzla is not installed. Whoever goes on after the solver's death does so here too."""


class TermRecord(NamedTuple):
    op: str
    width: int
    args: tuple[int, ...]  # positions of earlier nodes
    data: object


class Question(NamedTuple):
    nodes: list[TermRecord]
    facts: list[int]
    suspects: list[int]  # more facts, of which the answer says which a contradiction needs
    wanted: list[int]  # the nodes whose values the answer gives
    work: int
    relaxed: bool  # costly float operations are replaced by what is simply true of them


class Satisfiability(Enum):
    POSSIBLE = auto()
    IMPOSSIBLE = auto()
    UNKNOWN = auto()


class Reply(NamedTuple):
    verdict: Satisfiability
    values: list[int]  # of the wanted nodes, or the positions in `suspects` of those that are needed
    work: int


def is_relaxed(op: str, operand_ops: list[str]) -> bool:
    return op in ("fdiv", "fsqrt") or (op == "fmul" and "const" not in operand_ops)
