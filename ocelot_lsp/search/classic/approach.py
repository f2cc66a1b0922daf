"""Which goals control which, and so how many decisions lie between a run's wrong turn and a goal."""

from ocelot_lsp.frontend.goals import Flow, Goal, GoalKind
from ocelot_lsp.harness.outcome import members


def controllers(flow: Flow) -> list[tuple[int, ...]]:
    """Return, for each goal, those that decide whether its condition is evaluated (Ferrante et al., 1987)."""
    after = _post_dominators(flow)
    of_block: list[list[int]] = [[] for _ in flow.blocks]
    home: dict[int, int] = {}
    for index, block in enumerate(flow.blocks):
        for edge in block.edges:
            if edge.goal is not None:
                home[edge.goal] = index
                for controlled in members(after[edge.to] & ~(after[index] & ~(1 << index) if index else 0)):
                    of_block[controlled].append(edge.goal)
    found = [tuple(of_block[home[_branch_beside(goal, flow)]]) or (0,) for goal in flow.goals]
    return [(), *found[1:]]


def approach_levels(goal: int, controlling: list[tuple[int, ...]]) -> dict[int, int]:
    """Return the goal at level 0, its controllers at level 1, theirs at level 2, and so on up to the entry."""
    levels, order = {goal: 0}, [goal]
    for known in order:
        for above in controlling[known]:
            if above not in levels:
                levels[above] = levels[known] + 1
                order.append(above)
    return levels


def _branch_beside(goal: Goal, flow: Flow) -> int:
    """Return the goal itself, or for one that a criterion adds, the first branch of its condition."""
    if goal.is_branch or goal.kind is GoalKind.RESULT:
        return goal.id if goal.is_branch else 0
    start, end = goal.subject.start, goal.subject.end
    inside = (other for other in flow.goals[1:] if other.is_branch and start <= other.subject.start < end)
    return next((other.id for other in inside), 0)


def _post_dominators(flow: Flow) -> list[int]:
    """Return, for each block, as a set of bits, those on every way from it to the end.

    An endless loop counts as an end.
    """
    successors = [{edge.to for edge in block.edges} for block in flow.blocks]
    ending = {index for index, others in enumerate(successors) if not others}
    while more := {i for i in reversed(range(len(successors))) if i not in ending and successors[i] & ending}:
        ending |= more
    for index, others in enumerate(successors):
        if index not in ending and any(other <= index for other in others):
            others.clear()
    after = [(1 << len(successors)) - 1 if others else 1 << index for index, others in enumerate(successors)]
    changed = True
    while changed:
        changed = False
        for index in reversed(range(len(successors))):
            common = after[index]
            for other in successors[index]:
                common &= after[other] | 1 << index
            changed |= common != after[index]
            after[index] = common
    return after
