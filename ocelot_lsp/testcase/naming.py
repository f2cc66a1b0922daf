"""Gives each test the shortest name that tells it from the others."""

from collections import Counter
from collections.abc import Container, Sequence
from dataclasses import replace
from itertools import chain, count

from ocelot_lsp.testcase.model import Description, TestCase


def with_names(tests: Sequence[TestCase], prefix: str, taken: set[str], reserved: Container[str]) -> list[TestCase]:
    """Name the tests of one function, and add their names to `taken`."""
    results = Counter(test.description.result for test in tests)
    named = []
    for test in tests:
        choices = [prefix + name for name in _choices(test.description, results)]
        numbered = (f"{choices[0]}_{number}" for number in count(2))
        name = next(each for each in chain(choices, numbered) if each not in taken and each not in reserved)
        taken.add(name)
        named.append(replace(test, name=name))
    return named


def _choices(description: Description, results: Counter[str]) -> list[str]:
    function, result = description.function.lstrip("_"), description.result
    if description.title:
        return [f"{function}_{description.title}"]
    stem = "_".join(filter(None, (function, result)))
    choices = [f"{stem}_when_{condition}" for condition in description.conditions]
    if result and results[result] == 1 and not description.is_sequence:
        return [stem, *choices]
    return choices or [stem if result else f"{stem}_runs"]
