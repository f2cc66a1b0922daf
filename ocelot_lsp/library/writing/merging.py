"""Joins tests that are one assertion each and say the same of different arguments, as a person would."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import reduce
from operator import or_

from ocelot_lsp.testcase.model import TestCase
from ocelot_lsp.testcase.statements import Assert

_MAX_ASSERTIONS = 8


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
    first = next(iter(test.description.phrases), "")
    if first.endswith("_is_null"):
        return "when_an_argument_is_null"
    return "for_several_inputs" if first.startswith("for_") else "for_several_arguments"


def _joined(tests: Sequence[TestCase]) -> TestCase:
    if len(tests) == 1:
        return tests[0]
    first, subject = tests[0], _subject(tests[0])
    example = [f"{subject}_like_{phrase[4:]}" for phrase in first.description.phrases if phrase.startswith("for_")]
    return replace(
        first,
        description=replace(first.description, phrases=(subject, *example, *first.description.phrases)),
        body=tuple(dict.fromkeys(test.body[0] for test in tests)),
        hits=reduce(or_, (test.hits for test in tests)),
    )
