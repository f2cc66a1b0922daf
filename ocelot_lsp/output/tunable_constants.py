"""A test whose input is written as a tunable constant follows that constant, so one test also pins its value."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

from ocelot_lsp.frontend.ctype import LONG
from ocelot_lsp.frontend.tree import Is
from ocelot_lsp.inputs.scope import FunctionScope
from ocelot_lsp.inputs.slots import Choice
from ocelot_lsp.output.speller import Speller
from ocelot_lsp.suite.cases import Case
from ocelot_lsp.testcase import literals
from ocelot_lsp.testcase.model import Returns, TestCase
from ocelot_lsp.testcase.statements import Assert, AssertKind

_PLAIN_NUMBER = re.compile(r"\s*\(?\s*(-?\d+|0[xX][\da-fA-F]+)[uUlL]*\s*\)?\s*")


def with_pinned_constants(
    tests: Sequence[TestCase], cases: Sequence[Case], scope: FunctionScope, speller: Speller
) -> list[TestCase]:
    """Each test is that of the case at the same place. The first that has a constant as an input pins it."""
    unpinned, pinned = _tunable_constants(scope, speller), []
    for test, case in zip(tests, cases, strict=True):
        leaves = (leaf for each in case.objects.values() for leaf in each.leaves if not isinstance(leaf.value, Choice))
        inputs = dict.fromkeys(
            speller.name_of(leaf.value, leaf.constants) for leaf in leaves if isinstance(leaf.value, int)
        )
        names = [
            name for name in inputs if name and name in unpinned and name in test.names and test.outcome == Returns()
        ]
        pins = (Assert(AssertKind.SIGNED, name, literals.integer(unpinned.pop(name), LONG)) for name in names)
        pinned.append(replace(test, body=(*pins, *test.body)))
    return pinned


def _tunable_constants(scope: FunctionScope, speller: Speller) -> dict[str, int]:
    """Return the project's macros that the code compares with, but for characters and for runs of numbered codes."""
    preprocessed, found = scope.unit.preprocessed, dict[str, int]()
    nodes = (node for tree in scope.unit.trees(scope.unit.reach([scope.function.name])) for node in tree.walk())
    for left, right in (node.children for node in nodes if node.is_comparison):
        for constant, other in (left.bare, right.bare), (right.bare, left.bare):
            value = constant.value if constant.kind is Is.CONSTANT else None
            if isinstance(value, int) and abs(value) < 1 << 63 and not other.type.is_byte:
                name = speller.name_of(value, [constant])
                found |= {name: value} if name and name in preprocessed.own_macros else {}
    codes = _numbered_codes(scope) if found else set()
    return {name: value for name, value in found.items() if name not in codes}


def _numbered_codes(scope: FunctionScope) -> set[str]:
    """Return the macros that count up from the one before or to the one after. Their numbers mean nothing."""
    preprocessed = scope.unit.preprocessed
    matches = (
        (name, _PLAIN_NUMBER.fullmatch(text))
        for name, text in preprocessed.macros.items()
        if name in preprocessed.own_macros
    )
    numbers = [(name, int(match[1], 16 if "x" in match[1].lower() else 10)) for name, match in matches if match]
    neighbours = ((one, other) for one, other in pairwise(numbers) if abs(one[1] - other[1]) == 1)
    return {name for pair in neighbours for name, _ in pair}
