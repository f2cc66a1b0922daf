"""MC/DC: for each condition, two evaluations that differ in it alone and give the decision different outcomes.

This is the unique-cause form. A condition that short-circuit evaluation skips in either one may have any value.
"""

from ocelot_lsp.frontend.goals import Decision, Vector
from ocelot_lsp.harness.outcome import GoalSet

Pair = tuple[int, int]  # the goals of the vectors in which the condition is true, and false


def independence_pairs(decision: Decision, covered: GoalSet) -> list[Pair | None]:
    """Return a pair for each condition from among the covered vectors, reusing vectors where that can be done."""
    vectors = {goal: vector for goal, vector in decision.vectors.items() if covered >> goal & 1}
    pairs: list[Pair | None] = []
    used: set[int] = set()
    for at in range(len(decision.conditions)):
        true, false = ([goal for goal in vectors if vectors[goal].values[at] is value] for value in (True, False))
        fitting = ((a, b) for a in true for b in false if _differ_once(vectors[a], vectors[b]))
        pairs.append(min(fitting, key=lambda pair: len({*pair} - used), default=None))
        used.update(pairs[-1] or ())
    return pairs


def _differ_once(one: Vector, other: Vector) -> bool:
    differences = sum({a, b} == {True, False} for a, b in zip(one.values, other.values, strict=True))
    return differences == 1 and one.outcome != other.outcome
