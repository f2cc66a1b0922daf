"""MC/DC as evidence: each decision's truth table, and for each condition its pair or the reason why it has none."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from ocelot_lsp.frontend.criteria import MAX_CONDITIONS
from ocelot_lsp.frontend.goals import Decision
from ocelot_lsp.frontend.tree import Node
from ocelot_lsp.frontend.unit import Function
from ocelot_lsp.frontend.wording import Wording
from ocelot_lsp.harness.outcome import EVERY_GOAL, GoalSet
from ocelot_lsp.inputs.ranges_file import RangesFile
from ocelot_lsp.output.report import DecisionReport, Evaluation, FunctionReport, GoalReport
from ocelot_lsp.suite.independence import independence_pairs
from ocelot_lsp.testcase.model import MeasuredTest

_IMPOSSIBLE = "no two inputs can change it alone, and the outcome with it"
_MISSING = "no two tests change it alone, and the outcome with it"


@dataclass(frozen=True)
class Evidence:
    tests: Sequence[MeasuredTest]  # that pass
    covered: GoalSet
    dead: GoalSet
    reasons: Mapping[int, str]  # why branches are not covered


def goals_in_doubt(function: Function, covered: GoalSet) -> GoalSet:
    """Return the ways that no test takes, of the decisions that lack a pair."""
    lacking = (each for each in function.flow.decisions if not all(independence_pairs(each, covered)))
    return sum(1 << goal for decision in lacking for goal in decision.vectors) & ~covered


def with_decisions(
    report: FunctionReport, function: Function, evidence: Evidence, ranges_file: RangesFile, wording: Wording
) -> FunctionReport:
    """Add the function's decisions to its report, and a goal for each of their conditions."""
    names = _names_of_pairs(function, wording)
    reasons = {_key(each.pair): each.reason for each in ranges_file.justifications(function.name)}
    decisions = []
    for decision in function.flow.decisions:
        rows = {goal: _row(decision, goal, evidence) for goal in decision.vectors}
        pairs = []
        for condition, pair in zip(decision.conditions, _pairs(decision, rows, evidence, wording), strict=True):
            named = replace(pair, justify=names[decision.root, condition])
            if named.status == "open" and (reason := reasons.get(_key(named.justify))):
                named = replace(named, status="justified", reason=reason)
            pairs.append(named)
        line, text = wording.line_of(decision.root), wording.quote(decision.root)
        conditions = tuple(map(wording.quote, decision.conditions))
        decisions.append(DecisionReport(line, text, conditions, tuple(rows.values()), tuple(pairs)))
    goals = (*report.goals, *(pair for decision in decisions for pair in decision.pairs))
    return replace(report, goals=goals, decisions=tuple(decisions))


def unused_justifications(functions: Sequence[FunctionReport], ranges_file: RangesFile) -> list[str]:
    """Return a warning for each justification that names no condition, or one that tests show to be wrong."""
    warnings = []
    for function in (each for each in functions if each.decisions):
        statuses = {_key(goal.justify): goal.status for goal in function.goals}
        for each in ranges_file.justifications(function.name):
            start = f"{ranges_file.place(each.line)}: '{each.pair}'"
            if _key(each.pair) not in statuses:
                warnings.append(f"{start} names no single condition of {function.name}. Update it, or remove it.")
            elif statuses[_key(each.pair)] == "covered":
                warnings.append(f"{start} has a pair of tests, and needs no justification. Remove it.")
    return warnings


def _key(name: str) -> str:
    return "".join(name.split())


def _names_of_pairs(function: Function, wording: Wording) -> dict[tuple[Node, Node], str]:
    """Name each condition by its text. Where that is not enough, add its decision, and then a number."""
    names = {
        (decision.root, condition): wording.quote(condition)
        for decision in function.flow.decisions
        for condition in decision.conditions
    }
    counts = Counter(names.values())
    for (root, condition), name in names.items():
        if counts[name] > 1 and root is not condition:
            names[root, condition] = f"{name} in {wording.quote(root)}"
    counts, seen = Counter(names.values()), Counter[str]()
    for place, name in names.items():
        if counts[name] > 1:
            seen[name] += 1
            names[place] = f"{name} ({seen[name]} of {counts[name]})"
    return names


def _row(decision: Decision, goal: int, evidence: Evidence) -> Evaluation:
    vector, test = decision.vectors[goal], next((test.name for test in evidence.tests if test.hits >> goal & 1), "")
    is_impossible = bool((evidence.dead & ~evidence.covered) >> goal & 1)
    return Evaluation(test, vector.values, vector.outcome, is_impossible)


def _pairs(
    decision: Decision, rows: Mapping[int, Evaluation], evidence: Evidence, wording: Wording
) -> Iterator[GoalReport]:
    shown = independence_pairs(decision, evidence.covered)
    possible = independence_pairs(decision, EVERY_GOAL & ~evidence.dead)
    for condition, pair, possible_pair in zip(decision.conditions, shown, possible, strict=True):
        line, text = wording.line_of(condition), f"{wording.quote(condition)} alone decides"
        if len(decision.conditions) > 1:
            text += f" {wording.quote(decision.root)}"
        if pair:
            yield GoalReport(line, "mcdc", text, "covered", pair=tuple(rows[goal] for goal in pair))
        elif decision.is_complete and not possible_pair:
            yield GoalReport(line, "mcdc", text, "unreachable", _reason(decision, evidence, _IMPOSSIBLE))
        else:
            yield GoalReport(line, "mcdc", text, "open", _reason(decision, evidence, _MISSING))


def _reason(decision: Decision, evidence: Evidence, default: str) -> str:
    if not decision.vectors:
        return f"its decision has more than {MAX_CONDITIONS} conditions"
    if len(decision.conditions) > 1:
        return default
    return next((evidence.reasons[goal] for goal in decision.vectors if goal in evidence.reasons), default)
