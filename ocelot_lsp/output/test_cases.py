"""Turns the cases that a search has chosen into `TestCase`s."""

from collections.abc import Sequence
from dataclasses import replace

from ocelot_lsp.harness.outcome import ExitKind, members
from ocelot_lsp.inputs.scope import FunctionScope
from ocelot_lsp.output.call_rules import CallRules
from ocelot_lsp.output.descriptions import comment_lines, description_of
from ocelot_lsp.output.guard_calls import with_guard_calls_folded
from ocelot_lsp.output.sequences import SequenceWriter
from ocelot_lsp.output.single_call import SingleCallWriter
from ocelot_lsp.output.speller import Speller
from ocelot_lsp.output.tunable_constants import with_pinned_constants
from ocelot_lsp.suite.cases import Case
from ocelot_lsp.testcase.model import Exits, Outcome, Returns, Signals, TestCase
from ocelot_lsp.testcase.naming import with_names
from ocelot_lsp.testcase.statements import Statement, with_code


def tests_for(
    cases: Sequence[Case],
    scope: FunctionScope,
    speller: Speller,
    rules: CallRules,
    *,
    callee: str,
    skeleton: bool,
    taken: set[str],
) -> list[TestCase]:
    """Return the tests in the order of the branches that they are there for, and then of the mutants."""
    cases = sorted((_without_register_replies(case, rules) for case in cases), key=_place)
    tests = [_test_for(case, scope, speller, callee, rules, skeleton=skeleton) for case in cases]
    if not (skeleton or any(case.title for case in cases)):
        tests = with_guard_calls_folded(with_pinned_constants(tests, cases, scope, speller), scope)
    return with_names(tests, speller.syntax.test_prefix, taken, speller.reserved)


def _without_register_replies(case: Case, rules: CallRules) -> Case:
    """A test gives the registers' values by their names, and not as the replies that the search has used."""
    states = {stub.state for stub in rules.stubs.values() if stub.is_hook}
    if not states:
        return case
    objects = {
        at: replace(each, leaves=()) if each.region.name in states else each for at, each in case.objects.items()
    }
    twin = case.if_allocated and _without_register_replies(case.if_allocated, rules)
    return replace(case, objects=objects, if_allocated=twin)


def _place(case: Case) -> tuple[int, int]:
    return case.catches[0].node.start if case.catches else 0, max(members(case.purpose), default=0)


def _test_for(
    case: Case, scope: FunctionScope, speller: Speller, callee: str, rules: CallRules, *, skeleton: bool
) -> TestCase:
    def renamed(statements: Sequence[Statement]) -> tuple[Statement, ...]:
        return tuple(with_code(each, speller.renaming.apply) for each in statements)

    writer: SequenceWriter | SingleCallWriter
    if case.calls:
        writer = SequenceWriter(case, scope, speller)
    else:
        shown = replace(case, checks=(), answers=(), unstable=()) if skeleton else case
        writer = SingleCallWriter(shown, scope, speller, callee, rules, skeleton=skeleton)
    return TestCase(
        name="",
        hits=case.outcome.hits,
        trail=case.outcome.trail,
        kills=case.kills,
        description=description_of(case, scope.function, speller),
        comment=tuple(comment_lines(case, scope.function, speller)),
        declarations=renamed(writer.declarations),
        setup=renamed(writer.setup),
        body=renamed(writer.body),
        cleanup=renamed(writer.cleanup),
        outcome=_outcome_of(case),
    )


def _outcome_of(case: Case) -> Outcome:
    if case.outcome.ending is ExitKind.EXITED:
        return Exits(case.outcome.status)
    return Signals("SIGABRT") if case.outcome.ending is ExitKind.ABORTED else Returns()
