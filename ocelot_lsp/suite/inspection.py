"""Looks at the objects that a call returns or changes through their library's printer or getters."""

from collections.abc import Mapping, Sequence

from ocelot_lsp.harness.questions import Question
from ocelot_lsp.harness.runner import Runner
from ocelot_lsp.inputs.scope import RESULT, FunctionScope
from ocelot_lsp.inputs.slots import Input
from ocelot_lsp.inputs.values import Object
from ocelot_lsp.suite.cases import Answer, Expect, Observation, Where
from ocelot_lsp.suite.success import without_failing_allocation

_VARIANTS = 2


def answers_for(
    given: Input, scope: FunctionScope, runner: Runner, checks: Sequence[Observation], objects: Mapping[int, Object]
) -> list[Answer]:
    """Return what the replays agree on. `objects` are those of the input that the call has left alive."""
    places: dict[Question, Where] = {}
    if (result := returned_object(checks)) and (inspector := scope.stub_set.inspectors.get(result.type.inner.key)):
        places |= {Question(each, 0): result.where for each in inspector.readers if each.name != scope.function.name}
    for index, each in objects.items():
        inspector = scope.stub_set.inspectors.get(each.region.type.key)
        if each.region.producer and inspector and inspector.printer:
            places[Question(inspector.printer, index)] = Where(index)
    if not places:
        return []
    questions = list(places)
    replies = [strict.answers(given, questions, variant) for strict, variant in runner.replayers(_VARIANTS)]
    before = runner.strict.answers(
        without_failing_allocation(given) or given, [each for each in questions if each.region], 0, skips_call=True
    )
    return [
        Answer(where, question, value, is_unchanged=before.get(question) == value)
        for question, where in places.items()
        if (value := replies[0].get(question)) is not None and all(each.get(question) == value for each in replies)
    ]


def returned_object(checks: Sequence[Observation]) -> Observation | None:
    """Return the observation that the result points to something that the test has no other name for."""
    results = (check for check in checks if check.where.region == 0 and check.where.steps[1:] == (RESULT,))
    return next((check for check in results if check.expect is Expect.NOT_NULL), None)


def releaser_of_result(given: Input, scope: FunctionScope, runner: Runner, result: Observation) -> str:
    """Return the library's destructor if the test can give it the result, and still release its own objects."""
    inspector = scope.stub_set.inspectors.get(result.type.inner.key)
    if not inspector or not inspector.release or result.type.inner.const:
        return ""
    return inspector.release.name if runner.strict.can_release(given, Question(inspector.release, 0)) else ""
