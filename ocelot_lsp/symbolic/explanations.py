"""Why a goal is dead, or was missed, in the terms of its own condition."""

from collections.abc import Sequence
from contextlib import suppress
from functools import reduce

from ocelot_lsp.frontend.ctype import CType, Kind
from ocelot_lsp.frontend.goals import Goal, GoalKind
from ocelot_lsp.frontend.tree import Is, Node
from ocelot_lsp.frontend.wording import LineOf, Phrase
from ocelot_lsp.inputs.slots import Number
from ocelot_lsp.inputs.summary import number_text
from ocelot_lsp.symbolic.execution import State
from ocelot_lsp.symbolic.logic.arithmetic import signed, to_float
from ocelot_lsp.symbolic.logic.terms import below
from ocelot_lsp.symbolic.program import Mystery
from ocelot_lsp.symbolic.values.analysis import ValueFacts
from ocelot_lsp.symbolic.values.bounds import Floats, Impossible, Ints

_AFTER_FAULT = ", unless there was undefined behaviour on the way"
_OPPOSITES = {"<": ">=", ">=": "<", ">": "<=", "<=": ">", "==": "!=", "!=": "=="}
_MAX_CAUSES = 3

_Span = tuple[Number, Number]


def _operands(goal: Goal) -> Sequence[Node]:
    is_condition = goal.kind in (GoalKind.TRUE, GoalKind.FALSE)
    return goal.subject.children if is_condition and goal.subject.is_comparison else (goal.subject,)


def _never(goal: Goal) -> Phrase:
    if goal.kind in (GoalKind.TRUE, GoalKind.FALSE):
        return goal.subject, f" is always {'false' if goal.kind is GoalKind.TRUE else 'true'}"
    if goal.kind is GoalKind.ENTRY:
        return ("no call is allowed",)
    return goal.subject, " never has that value" if goal.kind is GoalKind.CASE else " always has one of the cases"


def by_bounds(goal: Goal, findings: ValueFacts, *, needs_fault: bool) -> Phrase:
    """Explain a dead goal by the bounds of its operands, as in "nibble is at most 15"."""
    phrase: Phrase = (*_never(goal), " here") if goal.id in findings.refused else ("no run gets this far",)
    with suppress(Impossible):
        phrase = _by_spans(goal, findings) or phrase
    return (*phrase, _AFTER_FAULT if needs_fault else "")


def _by_spans(goal: Goal, findings: ValueFacts) -> Phrase:
    nodes, spans = _operands(goal), []
    refusals = [(state, terms) for state, terms in findings.refused.get(goal.id, ()) if len(terms) == len(nodes)]
    if not refusals or any(node.type.size > 8 and node.type.is_number for node in nodes):
        return ()
    for at, node in enumerate(nodes):
        if node.type.kind is Kind.FLOAT:
            floats = reduce(Floats.join, (state.knowledge.floats(terms[at]) for state, terms in refusals))
            if not floats.has_numbers:
                return node, " is always NaN"
            spans.append((floats.low, floats.high))
        else:
            ints = reduce(Ints.join, (state.knowledge.ints(terms[at]) for state, terms in refusals))
            spans.append((ints.least, ints.most) if node.type.signed else (ints.low, ints.high))
    if not nodes[0].type.is_number:
        is_tested = len(nodes) == 1 or (nodes[1].kind is Is.CONSTANT and spans[1] == (0, 0))
        return (nodes[0], " is never NULL") if is_tested and spans[0][0] else ()
    if goal.kind in (GoalKind.CASE, GoalKind.DEFAULT):
        (low, high), (least, most) = spans[0], nodes[0].type.limits()
        is_outside = all(int(str(top.value)) < low or int(str(bottom.value)) > high for bottom, top in goal.labels)
        return _is(nodes[0], "within", spans[0]) if is_outside and low > least - 1 and high < most else ()
    operator = goal.subject.name if len(nodes) == 2 else "!="
    operator = operator if goal.kind is GoalKind.TRUE else _OPPOSITES[operator]
    sides = _telling_sides(operator, spans[0], spans[1] if spans[1:] else (0, 0))
    told = [_is(*each) for each in zip(nodes, sides, spans, strict=False) if each[0].kind is not Is.CONSTANT]
    return reduce(lambda one, other: (*one, " and ", *other), told) if told else ()


def _telling_sides(wanted: str, a: _Span, b: _Span) -> tuple[str, ...]:
    """Return which end of each operand's span rules out the comparison."""
    if (wanted in (">", ">=", "==") and a[1] < b[0]) or (wanted == ">" and a[1] == b[0]):
        return "most", "least"
    if (wanted in ("<", "<=", "==") and a[0] > b[1]) or (wanted == "<" and a[0] == b[1]):
        return "least", "most"
    return ("within", "within") if wanted == "!=" and a[0] == a[1] == b[0] == b[1] else ()


def _is(node: Node, side: str, span: _Span) -> Phrase:
    low, high = (number_text(end, node.type.size) for end in span)
    if span[0] == span[1]:
        return node, f" is always {high}"
    return node, {"most": f" is at most {high}", "least": f" is at least {low}"}.get(side, f" is from {low} to {high}")


def by_conflict(goal: Goal, causes: Sequence[Goal | None], *, needs_fault: bool) -> Phrase:
    """`causes` are the earlier outcomes that rule it out. None stands for one that is not the target's own."""
    phrase, named = _never(goal), [cause for cause in causes if cause]
    if not named or len(named) < len(causes) or len(named) > _MAX_CAUSES:
        phrase = (*phrase, " here")
    else:
        for number, cause in enumerate(named):
            phrase = (*phrase, " and " if number else " once ", cause, " (line ", LineOf(cause), ")")
    return (*phrase, _AFTER_FAULT if needs_fault else "")


def by_induction(goal: Goal) -> Phrase:
    return *_never(goal), " here, after any number of rounds of the loop"


def by_values(goal: Goal, values: Sequence[int]) -> Phrase:
    """Explain a dead goal by the values that reach it, as in "there x is 3"."""
    phrase: Phrase = ()
    for node, bits in zip(_operands(goal), values, strict=False):
        if node.kind is not Is.CONSTANT and node.type.is_number and node.type.size <= 8:
            text = number_text(_number(bits, node.type), node.type.size)
            phrase = (*phrase, " and " if phrase else "at the nearest input ", node, f" is {text}")
    return phrase


def _number(bits: int, ctype: CType) -> Number:
    width = 8 * ctype.size
    if ctype.kind is Kind.FLOAT:
        return to_float(bits, width)
    return signed(bits, width) if ctype.signed else bits


def mystery_in(arrivals: Sequence[State]) -> str:
    """Return the last thing on the way to a goal that the model does not know."""
    terms = below(decision.condition for state in arrivals for decision in state.path)
    known = [term.data.words for term in terms if isinstance(term.data, Mystery)]
    return f"a proof would have to know {known[-1]}" if known else ""
