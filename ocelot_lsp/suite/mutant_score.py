"""Which mutants a test's assertions kill, and which of those assertions add nothing."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from ocelot_lsp.frontend.ctype import Kind
from ocelot_lsp.harness.runner import BEHIND_RESULT, MAX_CELLS, Cell, Runner
from ocelot_lsp.inputs.slots import Input
from ocelot_lsp.suite.cases import Answer, Expect, Observation

# At least what output/literals.py allows, by the size of the type: as a share of the value, and of its drift.
_TOLERANCES, _DRIFTS = {4: 1e-5, 8: 1e-10, 16: 1e-13}, 1000


@dataclass(frozen=True)
class Score:
    always: int  # the mutants that end in another way, make other calls of stubs, or change an answer
    by_check: Sequence[int]

    def of(self, kept: Sequence[bool]) -> int:
        kills = self.always
        for own, is_kept in zip(self.by_check, kept, strict=True):
            kills |= own if is_kept else 0
        return kills


def score(
    given: Input,
    checks: Sequence[Observation],
    runner: Runner,
    mutants: int,
    *,
    checks_log: bool = False,
    answers: Sequence[Answer] = (),
) -> Score:
    """Find the mutants that each observation kills.

    A check of errno or of the heap is credited with any difference there.
    """
    watched = [at for at, check in enumerate(checks) if check.span][:MAX_CELLS]
    cells, questions = [_cell(checks[at]) for at in watched], [each.question for each in answers]
    *direct, answered, logged, rest, ending = runner.trips(given, cells, questions, mutants)
    found = dict(zip(watched, direct, strict=True))
    always = ending | answered | (logged if checks_log else 0)
    return Score(always, [found.get(at, 0 if check.span else rest) for at, check in enumerate(checks)])


def telling(checks: Sequence[Observation], wanted: Sequence[bool], kills: Score) -> list[bool]:
    """Say which of the wanted observations are worth asserting.

    A check that a value stayed as it was must kill a mutant that the checks before it, and the others, let live.
    """
    kept = [wanted[at] and not check.unchanged for at, check in enumerate(checks)]
    for at in (at for at, check in enumerate(checks) if wanted[at] and check.unchanged):
        kept[at] = bool(kills.by_check[at] & ~kills.of(kept))
    return kept


def _cell(check: Observation) -> Cell:
    assert check.span
    region = BEHIND_RESULT if check.is_behind_result else check.where.region
    if check.expect is Expect.NOT_NULL:
        return Cell(region, *check.span, is_for_null=True)
    if check.type.kind is not Kind.FLOAT or (check.value == 0 and str(check.value) == "-0.0" and not check.drift):
        return Cell(region, *check.span)
    size = abs(check.value) if isinstance(check.value, float) and math.isfinite(check.value) else 0
    tolerance = 0 if check.drift is None else max(size * _TOLERANCES[check.type.size], check.drift * _DRIFTS)
    return Cell(region, *check.span, tolerance)
