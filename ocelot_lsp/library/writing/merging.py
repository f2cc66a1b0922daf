"""Joins tests that are one assertion each and say the same of different arguments, as a person would."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import reduce
from operator import or_

from ocelot_lsp.testcase.model import TestCase
from ocelot_lsp.testcase.statements import Assert

_MAX_ASSERTIONS = 12


def merged(tests: Sequence[tuple[TestCase, bool]]) -> list[TestCase]:
    """Each test comes with whether its call leaves all as it was, so that another can follow it."""
    groups: dict[object, list[TestCase]] = defaultdict(list)
    for test, is_harmless in tests:
        description, key = test.description, object()
        if (
            is_harmless
            and (description.result or description.effect)
            and len(test.body) == 1
            and isinstance(test.body[0], Assert)
        ):
            frame = test.declarations, test.setup, test.cleanup
            key = description.function, description.result, description.effect, _subject(test), frame
        groups[key].append(test)
    return [
        _joined(group[start : start + _MAX_ASSERTIONS])
        for group in groups.values()
        for start in range(0, len(group), _MAX_ASSERTIONS)
    ]


def _subject(test: TestCase) -> str:
    """Return what the name of a joined test says of its arguments."""
    first, assertion = next(iter(test.description.phrases), ""), test.body[0]
    assert isinstance(assertion, Assert)
    if first.endswith("_is_null"):
        return "when_an_argument_is_null"
    has_text = first.startswith("for_") or '"' in assertion.actual
    return "for_several_inputs" if has_text else "for_several_arguments"


def _joined(tests: Sequence[TestCase]) -> TestCase:
    if len(tests) == 1:
        return tests[0]
    first, subject = tests[0], _subject(tests[0])
    further = subject.replace("several", "further")
    examples = [
        f"{subject.replace('several_', '')}_like_{phrase[4:]}"
        for test in tests
        for phrase in test.description.phrases[:1]
        if phrase.startswith("for_")
    ]
    return replace(
        first,
        description=replace(first.description, is_ordinary=False, phrases=(subject, *examples, further)),
        body=tuple(dict.fromkeys(test.body[0] for test in tests)),
        hits=reduce(or_, (test.hits for test in tests)),
    )
