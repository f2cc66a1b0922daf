"""Gives each test the shortest name that tells it from the others."""

from collections import Counter
from collections.abc import Container, Sequence
from dataclasses import replace
from itertools import chain, count

from ocelot_lsp.testcase.model import Description, TestCase

_LONGEST = 60  # characters after the function's name


def with_names(tests: Sequence[TestCase], prefix: str, taken: set[str], reserved: Container[str]) -> list[TestCase]:
    """Name the tests of one function, and add their names to `taken`."""
    results = Counter(test.description.result for test in tests)
    sharing = Counter(fact for test in tests for fact in test.description.facts)
    named = []
    for test in tests:
        description = test.description
        names = [*_choices(description, results), *_last_choices(description, sharing, len(tests)), _plain(description)]
        choices = [
            prefix + name for name in sorted(names, key=lambda name: len(name) - len(description.function) > _LONGEST)
        ]
        numbered = (f"{choices[0]}_{number}" for number in count(2))
        name = next(each for each in chain(choices, numbered) if each not in taken and each not in reserved)
        taken.add(name)
        named.append(replace(test, name=name))
    return named


def _stem(description: Description) -> str:
    return "_".join(filter(None, (description.function.lstrip("_"), description.result)))


def _plain(description: Description) -> str:
    """Return the name that says only what the call gives or does."""
    if description.title:
        return f"{description.function.lstrip('_')}_{description.title}"
    return _stem(description) if description.result else f"{_stem(description)}_{description.effect or 'runs'}"


def _choices(description: Description, results: Counter[str]) -> list[str]:
    if description.title:
        return [_plain(description)]
    choices = [f"{_stem(description)}_when_{condition}" for condition in description.conditions]
    choices += (
        f"{_plain(description) if description.effect else _stem(description)}_{phrase}"
        for phrase in description.phrases
    )
    is_only_one = description.result and results[description.result] == 1 and not description.needs_condition
    return (
        [_plain(description), *choices]
        if is_only_one or (description.is_ordinary and not description.conditions)
        else choices
    )


def _last_choices(description: Description, sharing: Counter[str], test_count: int) -> list[str]:
    """Return names by what the fewest other tests share with this one. A word says more than a number would."""
    stem = _stem(description)
    facts = [] if description.title else [fact for fact in description.facts if sharing[fact] < test_count]
    return [f"{stem}_{fact}" for fact in sorted(facts, key=sharing.__getitem__)]
