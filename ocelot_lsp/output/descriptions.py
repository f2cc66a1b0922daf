"""Finds the words for a test's name, and says in a comment which branches it is there for."""

import re
import textwrap
from collections.abc import Iterator

from ocelot_lsp.frontend.goals import BoundaryState, Goal, GoalKind, Vector, Wanted
from ocelot_lsp.frontend.mutants import Change
from ocelot_lsp.frontend.tokens import closing, tokenize
from ocelot_lsp.frontend.tree import Is, Node
from ocelot_lsp.frontend.unit import Function
from ocelot_lsp.harness.outcome import ExitKind, members
from ocelot_lsp.harness.sequence_code import SequencePart
from ocelot_lsp.inputs.scope import RESULT
from ocelot_lsp.inputs.slots import Look
from ocelot_lsp.output.speller import Speller
from ocelot_lsp.suite.cases import Case, Expect
from ocelot_lsp.testcase import literals
from ocelot_lsp.testcase.model import Description

_MAX_GOALS = 4  # in a comment
_MAX_WORDS = 3  # for one operand in a name
_LARGEST_IN_NAME = 10_000
_SHORT_CONDITION = 28  # characters; a longer one is used only if there is no other
_RELATIONS = {
    "<": ("below", "not_below"),
    ">": ("above", "not_above"),
    "<=": ("at_most", "above"),
    ">=": ("at_least", "below"),
    "==": ("is", "is_not"),
    "!=": ("is_not", "is"),
}
_CHARACTERS = dict(
    zip(
        " \t\n\r\0\b\f!\"#$%&'()*+,-./:;<=>?@[\\]^_`{|}~",
        "space tab newline return nul backspace form_feed bang quote hash dollar percent ampersand apostrophe"  # noqa: SIM905
        " open_paren close_paren star plus comma minus dot slash colon semicolon less equals greater question at"
        " open_bracket backslash close_bracket caret underscore backtick open_brace bar close_brace tilde".split(),
        strict=True,
    )
)
_OPERATORS = {"+": "plus", "-": "minus", "*": "times", "/": "over", "%": "mod", "&": "and", "|": "or"}
_OPERATOR = re.compile(r"(?<=[\w)\]]) ([-+*/%&|]) (?=[\w(])(?![^\[(]*[\])])")  # but none in an index or a call
_CAST = re.compile(r"(?<![\w)\]])\([A-Za-z_][\w ]*\**\) ?(?=[\w(])")
_NOISE = frozenset({"const", "unsigned", "signed", "char", "int", "long", "size_t", "void", "struct"})


def purpose_of(case: Case, function: Function) -> list[Goal]:
    goals = [function.all_goals[goal] for goal in members(case.purpose)]
    if len(goals) > 1:
        goals = [goal for goal in goals if goal.kind is not GoalKind.ENTRY] or goals[-1:]
    said = {node for goal in goals if isinstance(goal.detail, Vector) for node in goal.detail.conditions}
    return [goal for goal in goals if not (goal.is_branch and goal.subject in said)]


def comment_lines(case: Case, function: Function, speller: Speller) -> list[str]:
    if case.remark:
        return [literals.comment(line) for line in textwrap.wrap(case.remark, 94)]
    if case.catches:
        mutant = case.catches[0]
        place = f", in {mutant.helper}," if mutant.helper else ""
        return [literals.comment(f"Fails if{place} {speller.wording.mutant(mutant)}")]
    goals = purpose_of(case, function)
    texts = [speller.wording.goal(goal) for goal in goals]
    for at, goal in enumerate(goals[:_MAX_GOALS]):  # the same words may stand on several lines
        alike = (other for other in function.all_goals if (other.kind, other.helper) == (goal.kind, goal.helper))
        lines = sorted({other.line for other in alike if speller.wording.goal(other) == texts[at]})
        if len(lines) > 1:  # a line's number would go out of date when the code moves
            texts[at] += f" (occurrence {lines.index(goal.line) + 1})"
    for at, goal in enumerate(goals[:-1]):  # in a loop one test takes both outcomes
        if goal.kind is GoalKind.TRUE and goals[at + 1].id == goal.id + 1:
            texts[at : at + 2] = " is true and false in turn".join(texts[at].rsplit(" is true", 1)), ""
    place = ""
    for at, goal in enumerate(goals):
        if texts[at] and goal.helper != place and goal.kind is not GoalKind.ENTRY:
            texts[at], place = f"in {goal.helper}: {texts[at]}", goal.helper
    texts = list(dict.fromkeys(filter(None, texts)))
    if len(texts) > _MAX_GOALS:
        texts[_MAX_GOALS - 1 :] = [f"and {len(texts) - _MAX_GOALS + 1} more branches"]
    line = literals.comment(", ".join(texts))
    if len(line) <= 94:
        return [line]
    return [literals.comment(text) + ("" if text == texts[-1] else ",") for text in texts]


def description_of(case: Case, function: Function, speller: Speller) -> Description:
    goals = purpose_of(case, function) or _way_to_mutant(case, function)
    conditions = filter(None, (_condition(goal, speller) for goal in _most_telling_first(goals)))
    return Description(
        function.name,
        _outcome(case, speller),
        tuple(sorted(conditions, key=lambda condition: len(condition) > _SHORT_CONDITION)),
        case.title,
        is_sequence=bool(case.calls),
        facts=tuple(dict.fromkeys(filter(None, _facts(case, function, speller)))),
    )


def _most_telling_first(goals: list[Goal]) -> list[Goal]:
    """A later branch says more of what a run came to, and the function's own say more than a helper's."""
    return sorted(goals[::-1], key=lambda goal: bool(goal.helper))


def _facts(case: Case, function: Function, speller: Speller) -> Iterator[str]:
    """Yield all else that could tell a test from the others: its branches, its calls and its numbers."""
    taken = [function.all_goals[goal] for goal in members(case.outcome.hits) if goal]
    for goal in _most_telling_first(taken):
        if goal.is_branch and (condition := _condition(goal, speller)):
            yield f"when_{condition}"
    for call in case.calls:
        word = {SequencePart.PREAMBLE: "after", SequencePart.OBSERVING: "seen_by"}.get(call.part)
        yield f"{word}_{call.operation.name}" if word else ""
    setups = {each.region.setup for each in case.objects.values()}  # their slots have no names of the source's
    for index, each in case.objects.items():
        for leaf in each.leaves if index not in setups and each.region.look is not Look.TEXT else ():
            value, step = leaf.value, leaf.steps[-1]
            if (
                isinstance(value, int | float)
                and abs(value) < _LARGEST_IN_NAME
                and value == int(value)
                and (value or not index)
            ):
                name = each.region.name if index and not isinstance(step, str) else str(step)
                yield f"when_{_words(name)}_is_{_words(speller.number(value, leaf.type, leaf.constants))}"


def _way_to_mutant(case: Case, function: Function) -> list[Goal]:
    """Return the last branches that the test takes up to the mutant that it is there for, and the boundary that it is
    on.
    """
    if not case.catches:
        return []
    mutant = case.catches[0]
    goals = (function.all_goals[goal] for goal in members(case.outcome.hits) if goal)
    taken = [goal for goal in goals if goal.is_branch and goal.helper == mutant.helper]
    way = [goal for goal in taken if goal.subject.start <= mutant.node.start][-2:] or taken[:1]
    if mutant.change is Change.BOUNDARY:
        return [*way, Goal(0, GoalKind.BOUNDARY, 0, mutant.node)]
    return way


def _outcome(case: Case, speller: Speller) -> str:
    if case.outcome.ending is not ExitKind.RETURNED:
        return f"exits_with_{case.outcome.status}" if case.outcome.ending is ExitKind.EXITED else "aborts"
    if case.jump_buffer:
        return "jumps_out"
    results = [check for check in case.checks if check.where.region == 0 and check.where.steps[1:] == (RESULT,)]
    match (results[-1].expect, results[-1].value) if results else None:
        case Expect.NULL, _:
            return "returns_null"
        case Expect.NUMBER, int(value) | float(value):
            return outcome_of_number(speller.number(value, results[-1].type, results[-1].constants))
        case Expect.STRING, bytes(text):
            return _outcome_of_string(text.decode("latin-1"))
    return ""


def outcome_of_number(literal: str) -> str:
    """Return the part of a test's name that states a result, or nothing if that would be too long to read."""
    text = literal if literal[0].isalpha() else literal.removesuffix("f").removesuffix(".0")
    return f"returns_{_words(text)}" if re.fullmatch(r"-?(\d{1,4}|[A-Za-z_]\w*)|'.*'", text) else ""


def _outcome_of_string(text: str) -> str:
    return f"returns_{_words(text)}" if re.fullmatch(r"[A-Za-z][\w ]{1,19}", text, re.ASCII) else ""


def outcome_of_literal(literal: str) -> str:
    """Return the words for a result in a test's name, given an expected value as a written test has it."""
    return _outcome_of_string(literal[1:-1]) if literal.startswith('"') else outcome_of_number(literal)


def _condition(goal: Goal, speller: Speller) -> str:
    quote, node = speller.wording.quote, goal.subject
    if isinstance(goal.detail, BoundaryState):
        return goal.detail.name
    if isinstance(goal.detail, Wanted):
        return f"result_{_RELATIONS[goal.detail.operator][0]}_{_words(goal.detail.text.partition(' ')[2])}"
    if isinstance(goal.detail, Vector):  # it is known by the condition that settled it
        values = zip(goal.detail.conditions, goal.detail.values, strict=True)
        last, value = [pair for pair in values if pair[1] is not None][-1]
        return _condition(Goal(goal.id, GoalKind.TRUE if value else GoalKind.FALSE, goal.line, last), speller)
    if goal.kind is GoalKind.BOUNDARY:
        return _related(node, ("is", "just_above", "just_below")[goal.detail], speller)
    masked = node.bare.children[0] if node.bare.name == "&" and goal.labels and "&" in quote(node) else node
    subject = _words(quote(masked))
    if goal.kind is GoalKind.ENTRY or not subject:
        return ""
    if goal.kind in (GoalKind.CASE, GoalKind.DEFAULT):
        return f"{subject}_is_{'other' if goal.kind is GoalKind.DEFAULT else _words(quote(goal.labels[0][0]))}"
    holds = goal.kind is GoalKind.TRUE
    if node.is_comparison and node.name in quote(node):
        if_true, if_false = _RELATIONS[node.name]
        return _related(node, if_true if holds else if_false, speller)
    if node.kind is Is.BINARY and node.name == "&" and "&" in quote(node):
        return _related(node, "has" if holds else "lacks", speller)
    if node.type.is_address:
        return f"{subject}_is_{'set' if holds else 'null'}"
    return subject if holds else f"not_{subject}"


def _related(node: Node, relation: str, speller: Speller) -> str:
    """Put a comparison into words. Return nothing if a side is a formula, of which a few words would only mislead."""
    sides = [_quoted(side, speller) for side in node.children]
    if any(len(_OPERATOR.findall(side)) > 1 for side in sides):
        return ""
    left, right = (_words(_OPERATOR.sub(lambda sign: f" {_OPERATORS[sign[1]]} ", side)) for side in sides)
    return "_".join(filter(None, (left, relation, right)))


def _quoted(side: Node, speller: Speller) -> str:
    """Inside a macro, a plain number may be quoted as another macro of the same value, which would mislead."""
    text = speller.wording.quote(side)
    is_literal = side.kind is Is.CONSTANT and not (side.name or speller.wording.macro_of(side))
    return str(side.value) if is_literal and side.value in (0, 1) and text.isupper() and side.type.is_integer else text


def _words(text: str) -> str:
    words: list[str] = []
    tokens = tokenize(_CAST.sub("", text.removeprefix("a condition in ")))
    if tokens[1:2] == ["("] and closing(tokens, 1) == len(tokens) - 1 and len(tokens) > 4:
        tokens = tokens[:1]  # a call is known by its function
    for before, token, after in zip(["", *tokens], tokens, [*tokens[1:], ""], strict=False):
        if token.startswith("'"):
            char = token[1:-1].encode().decode("unicode_escape", "ignore")
            words.append(_CHARACTERS.get(char, char))
        elif token == "-" and not before:
            words.append("minus")
        elif (
            (after not in ("->", ".") or (len(token) == 1 and not before))
            and (token not in _NOISE or len(tokens) == 1)
            and (before != "[" or token.isdigit())
        ):
            words.append(re.sub(r"\.0*[fFlL]?$", "", token).replace("-", "_minus_") if token[0].isdigit() else token)
    cleaned = (re.sub(r"[^a-z0-9]+", "_", word.lower()).strip("_") for word in words)
    kept = list(filter(None, cleaned))[:_MAX_WORDS]
    return "_".join(kept[:-1] if len(kept) == _MAX_WORDS and kept[-1] in _OPERATORS.values() else kept)
