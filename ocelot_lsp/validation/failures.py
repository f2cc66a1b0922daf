"""Existing tests that fail: which values have changed, how to tell the user, and how to accept the new ones."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import count
from typing import Protocol

from ocelot_lsp.frameworks.results import Verdict
from ocelot_lsp.frameworks.syntax import ExpectedEnding
from ocelot_lsp.frontend.snippets import CallText, Edit, calls_in, edited, shown
from ocelot_lsp.frontend.tokens import Token, identifiers, located_tokens
from ocelot_lsp.frontend.tree import Is, Node
from ocelot_lsp.output.changed_calls import expected_calls_of
from ocelot_lsp.output.descriptions import outcome_of_literal
from ocelot_lsp.output.expected import Expectation, expectations_of, reporting, update_for
from ocelot_lsp.output.markers import MarkedBlock, TestFile
from ocelot_lsp.output.merge import without_entry_lines
from ocelot_lsp.output.report import ChangeReport, FailureReport
from ocelot_lsp.output.speller import Speller
from ocelot_lsp.output.written import WrittenDefinition, renamed
from ocelot_lsp.validation.draft import Draft

_MAX_CHANGES = 4  # in the message of one test; the report has them all
_LIMIT_OR_TYPE = re.compile(r"[A-Z_]+_(MIN|MAX|EPSILON)|NAN|INFINITY|NULL|true|false|const|(un)?signed|char|int|long")


@dataclass(frozen=True)
class ValueChange:
    """One value of one test, with the edits to its block that accept it."""

    report: ChangeReport
    edits: tuple[Edit, ...]
    outcomes: tuple[str, str] | None = None  # if it is the test's result: how a name states the old one and the new


def calls_of(function: str) -> re.Pattern[str]:
    """Match each name by which tests call a function: its own, the prefixed one, and those of the go-betweens."""
    return re.compile(rf"(src_)?{re.escape(function)}(_with|_under_test)?(_\d+)?")


class ConstantNames(Protocol):
    """The names that the code under test has for values."""

    def is_constant(self, name: str) -> bool: ...

    def name_of(self, function: str, old: str, is_result: bool, value: int) -> str | None:
        """Return the name for a value that takes the place of `old` in a test of the function."""


class SourceNames:
    def __init__(self, speller: Speller) -> None:
        self._speller = speller

    def is_constant(self, name: str) -> bool:
        unit = self._speller.unit
        return name in unit.preprocessed.macros or name.removeprefix("src_") in unit.enumerators

    def name_of(self, function: str, old: str, is_result: bool, value: int) -> str | None:
        return _name_of(self._speller, function, old, is_result, value)


def changes_in(draft: Draft, failing: Mapping[str, Verdict], names: ConstantNames) -> dict[str, list[ValueChange]]:
    """Run the failing tests with assertions that record a wrong value and go on."""

    def is_constant(name: str) -> bool:
        return names.is_constant(name) or bool(_LIMIT_OR_TYPE.fullmatch(name))

    tests = [(block, test) for block, test in draft.tests() if test.name in failing]
    watched = [(block, test, each) for block, test in tests for each in expectations_of(test, is_constant)]
    edits: dict[str, list[Edit]] = {}
    for number, (block, _, expectation) in enumerate(watched):
        edits.setdefault(block.name, []).append(reporting(block.body, expectation, number))
    calls = [(block, test, each) for block, test in tests for each in expected_calls_of(test)]
    for number, (block, _, call) in enumerate(calls, len(watched)):
        edits.setdefault(block.name, []).append(call.reporting(block.body, number))
    bodies = {name: edited(draft.blocks[name].body, own) for name, own in edits.items()}
    recorded = draft.recorded_values(bodies) if bodies else {}

    changes: dict[str, list[ValueChange]] = {name: [] for name in failing}
    for number, values in sorted(recorded.items()):
        if len(values) > 1:  # an assertion in a loop may see several, and no one value would do
            continue
        if number < len(watched):
            block, test, expectation = watched[number]
            changes[test.name].append(_change(block, test, expectation, values.pop(), names))
        else:
            block, test, call = calls[number - len(watched)]
            if change := call.change(block.body, values.pop()):
                changes[test.name].append(ValueChange(*change))
    for block, test in tests:
        changes[test.name] += _change_of_exit_status(block, test, failing[test.name])
    return changes


def _change(
    block: MarkedBlock, test: WrittenDefinition, expectation: Expectation, recorded: str, names: ConstantNames
) -> ValueChange:
    is_result = _is_result(expectation.actual, test, block.function)
    update = update_for(expectation, recorded, partial(names.name_of, block.function, expectation.old, is_result))
    outcomes = (outcome_of_literal(expectation.old), outcome_of_literal(update.new)) if is_result else None
    return ValueChange(ChangeReport(expectation.expression, expectation.old, update.new), update.edits, outcomes)


def _expected_ending(block: MarkedBlock, test: WrittenDefinition) -> ExpectedEnding | None:
    assert test.syntax
    return test.syntax.expected_ending(test.name, located_tokens(block.body))


def _change_of_exit_status(block: MarkedBlock, test: WrittenDefinition, verdict: Verdict) -> Iterator[ValueChange]:
    """Yield the change in a test's exit status.

    A test that returns may exit too, with 0, which is therefore no new status.
    """
    ending, new = _expected_ending(block, test), verdict.exit_status
    if new and ending and ending.is_exit and test.syntax:
        old = ending.value[-1].text
        edit = Edit(ending.value[0].start, ending.value[-1].end, test.syntax.exit_status(new))
        outcomes = f"exits_with_{old}", f"exits_with_{new}"
        yield ValueChange(ChangeReport("the exit status", old, str(new)), (edit,), outcomes)


def _last_call(test: WrittenDefinition, function: str) -> CallText | None:
    return next(reversed(calls_in(test.tokens, calls_of(function))), None)


def _is_result(actual: Sequence[Token], test: WrittenDefinition, function: str) -> bool:
    """Say whether an expression is the test's last call of its function, or the variable that has its result."""
    call = _last_call(test, function)
    if not call:
        return False
    at = test.tokens.index(call.name)
    holder = test.tokens[at - 2].text if test.tokens[at - 1].text == "=" else ""
    return actual[-1].end == call.end or (actual[-1].text == holder and shown(actual[-2:-1]) in ("", ")"))


def _name_of(speller: Speller, function: str, old: str, is_result: bool, value: int) -> str | None:
    """Return an enumerator beside the old one, or the name by which the function returns this value."""
    unit = speller.unit
    nodes = [node for tree in unit.trees(unit.reach([function])) for node in tree.walk()]
    result = [unit.functions[function].signature.result] if function in unit.functions else []
    for ctype in (*result, *(node.type for node in nodes)):
        if any(name == old for name, _ in ctype.enumerators):
            return next((speller.renaming.apply(name) for name, number in ctype.enumerators if number == value), None)
    if not (is_result and result):
        return None
    returned = (node for node in unit.functions[function].body.walk() if node.kind is Is.RETURN and node.children)
    name = speller.name_of(value, [constant for node in returned for constant in _constants(node.children[0])])
    return name and speller.renaming.apply(name)


def _constants(value: Node) -> Iterator[Node]:
    value = value.bare
    if value.kind is Is.CONSTANT:
        yield value
    elif value.kind is Is.CHOICE:
        for arm in value.children[1:]:
            yield from _constants(arm)


def accept(draft: Draft, changes: Mapping[str, Sequence[ValueChange]]) -> None:
    """Put the new values in place, and rename each test whose name states its old result."""
    syntax, own = draft.form.syntax, "".join(piece for piece in draft.form.existing.pieces if isinstance(piece, str))
    elsewhere = identifiers(without_entry_lines(own, changes, syntax))
    wanted = {
        test.name: name
        for block, test in draft.tests()
        if test.name not in elsewhere
        and (name := _new_name(test.name, syntax.test_prefix + block.function.lstrip("_"), changes.get(test.name, ())))
    }
    taken, names = identifiers(draft.file.text) - wanted.keys(), {}
    for old, name in wanted.items():
        numbered = (f"{name}_{number}" for number in count(2))
        names[old] = name if name not in taken else next(each for each in numbered if each not in taken)
        taken.add(names[old])
    for block in list(draft.blocks.values()):
        its = (change for each, test in draft.tests() if each is block for change in changes.get(test.name, ()))
        draft.rewrite(block, renamed(edited(block.body, [edit for change in its for edit in change.edits]), names))


def _new_name(name: str, stem: str, changes: Sequence[ValueChange]) -> str:
    for old, new in (change.outcomes for change in changes if change.outcomes):
        stated = re.fullmatch(rf"{re.escape(stem)}_{re.escape(old)}(_when_\w+)?(?:_\d+)?", name)
        if old and stated:
            condition = stated[1] or ""
            return f"{stem}_{new}{condition}" if new else stem + (condition or "_runs")
    return ""


def failure_reports(
    file: TestFile,
    failing: Mapping[str, Verdict],
    broken: Mapping[str, str],
    changes: Mapping[str, Sequence[ValueChange]],
    tests: Collection[tuple[MarkedBlock, WrittenDefinition]],
) -> Iterator[FailureReport]:
    """`file` is the test file as it is left, and `tests` are its tests."""
    for block, test in tests:
        if test.name not in failing and test.name not in broken:
            continue
        call = _last_call(test, block.function)
        called = f"{call.name.text}({', '.join(map(shown, call.arguments))})" if call else ""
        own = tuple(change.report for change in changes.get(test.name, ()))
        if test.name in broken:
            message = f"it no longer compiles: {broken[test.name]}"
        else:
            message = _in_words(own, called, failing[test.name], _expected_ending(block, test))
        placed = file.find(block.name)
        assert placed
        line = file.line_of(placed) + 1 + block.body.count("\n", 0, test.head)
        yield FailureReport(block.function, test.name, line, called, own, message)


def _in_words(changes: Sequence[ChangeReport], call: str, verdict: Verdict, ending: ExpectedEnding | None) -> str:
    parts = [
        f"{'' if change.expression == call else change.expression + ' '}was {change.old}, now {change.new}"
        for change in changes[:_MAX_CHANGES]
    ]
    if len(changes) > _MAX_CHANGES:
        parts.append(f"and {len(changes) - _MAX_CHANGES} more")
    if parts or verdict.is_assertion:
        return "; ".join(parts) or verdict.message
    if not ending:
        return f"it passed before, and now: {verdict.message}"
    now = "it returns" if verdict.has_returned else verdict.message
    return f"it ended with {shown(ending.value)} before, and now: {now}"
