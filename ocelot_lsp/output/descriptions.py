"""Finds the words for a test's name, and says in a comment which branches it is there for."""

import re
import textwrap
from collections.abc import Iterable, Iterator

from ocelot_lsp.frontend.goals import Goal, GoalKind, Vector
from ocelot_lsp.frontend.mutants import Change
from ocelot_lsp.frontend.origin import WRITE_REGISTER
from ocelot_lsp.frontend.unit import Function
from ocelot_lsp.harness.outcome import ExitKind, members
from ocelot_lsp.harness.sequence_code import SequencePart
from ocelot_lsp.inputs.api_model import ArgumentSource
from ocelot_lsp.inputs.scope import RESULT
from ocelot_lsp.inputs.slots import Aim, Choice, Look
from ocelot_lsp.inputs.stubs import FAILING_ALLOCATION
from ocelot_lsp.output.condition_words import ConditionWords
from ocelot_lsp.output.initialisers import bytes_of
from ocelot_lsp.output.name_words import words_for, words_for_text
from ocelot_lsp.output.speller import Speller
from ocelot_lsp.suite.cases import THROUGH, Case, Expect
from ocelot_lsp.testcase import literals
from ocelot_lsp.testcase.model import Description

_MAX_GOALS = 4  # in a comment
_WIDTH = 94  # of its text
_LARGEST_IN_NAME = 10_000
_SHORT_CONDITION = 28  # characters; a longer one is used only if there is no other
_ORDINALS = "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth".split()  # noqa: SIM905


def purpose_of(case: Case, function: Function) -> list[Goal]:
    goals = [function.all_goals[goal] for goal in members(case.purpose)]
    if len(goals) > 1:
        goals = [goal for goal in goals if goal.kind is not GoalKind.ENTRY] or goals[-1:]
    said = {node for goal in goals if isinstance(goal.detail, Vector) for node in goal.detail.conditions}
    return [goal for goal in goals if not (goal.is_branch and goal.subject in said)]


def comment_lines(case: Case, function: Function, speller: Speller) -> list[str]:
    if case.remark:
        return [literals.comment(line) for line in textwrap.wrap(case.remark, _WIDTH)]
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
    if len(line := literals.comment(_listed(texts, _MAX_GOALS))) <= _WIDTH or len(texts) == 1:
        return [line]
    return [literals.comment(f"{texts[0]},"), literals.comment(_listed(texts[1:], 1))]


def _listed(texts: list[str], most: int) -> str:
    more = len(texts) - most
    if more <= 0:
        return ", ".join(texts)
    return f"{', '.join(texts[:most])}, and {more} more {'branch' if more == 1 else 'branches'}"


def description_of(case: Case, function: Function, speller: Speller) -> Description:
    words, goals = ConditionWords(function, speller), _most_telling_first(purpose_of(case, function))
    if case.catches and case.catches[0].change is Change.BOUNDARY:
        goals = [Goal(0, GoalKind.BOUNDARY, 0, case.catches[0].node)]

    def said(chosen: Iterable[Goal]) -> list[str]:
        conditions = [(goal, words.of(goal)) for goal in chosen]
        whole = sorted((text for _, text in conditions if text), key=lambda text: len(text) > _SHORT_CONDITION)
        placeless = (text.removesuffix(f"_in_{goal.helper.lstrip('_')}") for goal, text in conditions if text)
        return list(dict.fromkeys((*whole, *placeless)))

    plain = [goal for goal in goals if words.means_something_to_caller(goal) and not _goes_both_ways(goal, case)]
    is_ordinary = bool(case.purpose & 1) and not case.catches
    inputs = [] if case.purpose == 1 else [*_null_arguments(case), *_texts(case)]
    failing = list(_failing_allocation(case))
    return Description(
        function.name,
        _outcome(case, speller),
        (*failing, *said(plain), *inputs, *said(goal for goal in goals if goal not in plain)),
        case.title,
        needs_condition=bool(failing or (case.calls and not is_ordinary)),
        is_ordinary=is_ordinary,
        facts=tuple(dict.fromkeys(filter(None, _facts(case, function, words, speller)))),
        effect=_effect(case),
    )


def _most_telling_first(goals: list[Goal]) -> list[Goal]:
    """A later branch says more of what a run came to, and the function's own say more than a helper's."""
    places = {goal: at for at, goal in enumerate(goals)}
    return sorted(goals, key=lambda goal: (bool(goal.helper), -places[goal]))


def _goes_both_ways(goal: Goal, case: Case) -> bool:
    """Say whether the test takes the other outcome of the condition too, as in a loop."""
    other = {GoalKind.TRUE: goal.id + 1, GoalKind.FALSE: goal.id - 1}.get(goal.kind)
    return other is not None and bool(case.outcome.hits >> other & 1)


def _null_arguments(case: Case) -> Iterator[str]:
    for leaf in case.objects[0].leaves if case.objects else ():
        if isinstance(leaf.value, Choice) and leaf.value.aim is Aim.NULL and len(leaf.steps) == 2:
            yield f"{words_for(str(leaf.steps[1]))}_is_null"
    for call in (call for call in case.calls if call.part is SequencePart.BODY):
        for argument, value in zip(call.operation.arguments, call.values, strict=True):
            if argument.source is ArgumentSource.OBJECT and not value:
                yield f"{words_for(argument.name)}_is_null"


def _failing_allocation(case: Case) -> Iterator[str]:
    for each in (each for each in case.objects.values() if each.region.name == FAILING_ALLOCATION):
        for number in (leaf.value for leaf in each.leaves if isinstance(leaf.value, int)):
            yield "allocation_fails" if number == 1 else f"{_ORDINALS[number - 1]}_allocation_fails"


def _texts(case: Case) -> Iterator[str]:
    """Yield the short strings among the arguments, as in "line_is_a_comma_b"."""
    for leaf in case.objects[0].leaves if case.objects else ():
        each = case.objects.get(leaf.value.region) if isinstance(leaf.value, Choice) else None
        is_text = each and each.region.look is Look.TEXT and each.region.run and len(leaf.steps) == 2
        if each and is_text and (words := words_for_text(bytes_of(each.leaves, 0))):
            yield f"{words_for(str(leaf.steps[1]))}_is_{words}"


def _effect(case: Case) -> str:
    """Return the words for the first thing that a call changes, as in "sets_size"."""
    for check in (check for check in case.checks if check.where.region and not check.unchanged):
        region = case.objects[check.where.region].region
        names = [step for step in check.where.steps if isinstance(step, str) and step != THROUGH]
        if not region.tallied and region.name:
            return f"sets_{words_for(names[-1] if names else region.name)}"
    if changed := next((each.where.region for each in case.answers if each.where.region and not each.is_unchanged), 0):
        return f"changes_{words_for(case.objects[changed].region.name)}"
    called = [call.function for call in case.log.calls] if case.log else []
    if WRITE_REGISTER in called:
        return "writes_register" if called.count(WRITE_REGISTER) == 1 else "writes_registers"
    return f"calls_{called[0]}" if called else ""


def _facts(case: Case, function: Function, words: ConditionWords, speller: Speller) -> Iterator[str]:
    """Yield all else that could tell a test from the others: its strings, branches, calls and numbers."""
    yield from (f"when_{text}" for text in _texts(case))
    taken = _most_telling_first([function.all_goals[goal] for goal in members(case.outcome.hits) if goal])
    for goal in sorted(taken, key=lambda goal: not words.means_something_to_caller(goal)):
        if goal.is_branch and not _goes_both_ways(goal, case) and (condition := words.of(goal)):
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
                yield f"when_{words_for(name)}_is_{words_for(speller.number(value, leaf.type, leaf.constants))}"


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
            return _outcome_of_string(text.decode("latin-1")) or "succeeds"
        case Expect.NOT_NULL, _:
            return "succeeds"
        case Expect.INTO, (int(region), int(offset)):
            return f"{'points_into' if offset else 'returns'}_{words_for(case.objects[region].region.name)}"
    return ""


def outcome_of_number(literal: str) -> str:
    """Return the part of a test's name that states a result, or nothing if that would be too long to read."""
    text = literal if literal[0].isalpha() else literal.removesuffix("f").removesuffix(".0")
    return f"returns_{words_for(text)}" if re.fullmatch(r"-?(\d{1,4}|[A-Za-z_]\w*)|'.*'", text) else ""


def _outcome_of_string(text: str) -> str:
    if text.lower() in ("null", "true", "false"):  # these would be taken for the values
        return f"returns_text_{text.lower()}"
    return f"returns_{words_for(text)}" if re.fullmatch(r"[A-Za-z][\w ]{1,19}", text, re.ASCII) else ""


def outcome_of_literal(literal: str) -> str:
    """Return the words for a result in a test's name, given an expected value as a written test has it."""
    return _outcome_of_string(literal[1:-1]) if literal.startswith('"') else outcome_of_number(literal)
