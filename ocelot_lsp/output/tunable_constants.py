"""A test whose input is written as a tunable constant follows that constant, so one test also pins its value."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import islice

from ocelot_lsp.frontend.ctype import LONG
from ocelot_lsp.frontend.tree import Is, Node
from ocelot_lsp.inputs.scope import FunctionScope
from ocelot_lsp.inputs.slots import Choice
from ocelot_lsp.output.numbered_codes import is_tag
from ocelot_lsp.output.speller import Speller
from ocelot_lsp.suite.cases import Case
from ocelot_lsp.testcase import literals
from ocelot_lsp.testcase.model import Returns, TestCase
from ocelot_lsp.testcase.statements import Assert, AssertKind

_MAX_COMPARISONS = 1000  # the nearest first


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
    """Return the project's macros that the code compares with, but for characters, tags and numbered codes."""
    preprocessed, found = scope.unit.preprocessed, dict[str, int]()
    for value, constant in islice(scope.unit.gathered([scope.function.name], _compared_constants), _MAX_COMPARISONS):
        name = speller.name_of(value, [constant])
        found |= {name: value} if name and name in preprocessed.own_macros else {}
    return {name: value for name, value in found.items() if name not in speller.codes}


def _compared_constants(tree: Node) -> list[tuple[int, Node]]:
    found = []
    for left, right in (node.children for node in tree.walk() if node.is_comparison):
        for constant, other in (left.bare, right.bare), (right.bare, left.bare):
            value = constant.value if constant.kind is Is.CONSTANT else None
            if isinstance(value, int) and abs(value) < 1 << 63 and not (other.type.is_byte or is_tag(other.name)):
                found.append((value, constant))
    return found
