"""Adds a test for each difference, which expects the old result or the new one."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace

from ocelot_lsp.base.errors import OcelotError
from ocelot_lsp.base.files import encode
from ocelot_lsp.comparison.builds import Build
from ocelot_lsp.comparison.versions import Difference, Version
from ocelot_lsp.exploration.result import SearchResult
from ocelot_lsp.harness.outcome import ExitKind, Outcome
from ocelot_lsp.harness.sequence_code import SequencePart
from ocelot_lsp.inputs.api_model import OperationRole
from ocelot_lsp.inputs.scope import RESULT, VARIADIC
from ocelot_lsp.inputs.slots import Input
from ocelot_lsp.inputs.values import objects_of
from ocelot_lsp.output.clashes import reserved_names_of
from ocelot_lsp.output.comparison_report import Side
from ocelot_lsp.search.budget import Stop
from ocelot_lsp.suite.cases import Case, Chosen, Expect, Observation, Where
from ocelot_lsp.suite.findings import Faults
from ocelot_lsp.suite.observe import observe
from ocelot_lsp.validation.destination import Destination, as_seen_from, beyond_reach, build_commands_for, validator_for
from ocelot_lsp.validation.kept_options import check_allowances
from ocelot_lsp.validation.new_tests import NewTests


def write_tests(
    found: Mapping[str, tuple[str, Difference]], side: Side, old: Build, new: Build, destination: Destination
) -> tuple[dict[str, str], list[str]]:
    """`found` has each function's difference, with the function whose search found it.

    Return the name of each one's test, and why the others have none.
    """
    form, tools, request = destination.form, new.tools, new.request
    under_test = as_seen_from(form, new.under_test, tools)
    check_allowances([block for block in form.existing.blocks if block.holds_tests], under_test.unit, request)
    problems = beyond_reach(form, new.plans)
    cases: dict[str, dict[str, Case]] = defaultdict(dict)
    for name, (searched, difference) in found.items():
        if searched not in problems and (case := _case_for(difference, searched, side, old, new)):
            cases[searched][name] = replace(case, remark=f"A rewrite changed this result. The {side} one is expected")
    explored = {
        name: SearchResult(
            new.plans[name], tuple(own.values()), 0, 0, {}, Stop.ENOUGH, 0, 0, {}, {}, (), (), (), (), Faults()
        )
        for name, own in cases.items()
    }
    commands, reserved = build_commands_for(form, under_test), reserved_names_of(form.framework, tools.scratch)
    new_tests = NewTests(request, under_test, form, commands, reserved, tools)
    draft = new_tests.draft(validator_for(form, commands, under_test.file, tools))
    known = {test.code: test.name for _, test in draft.tests()}
    written = {}
    for searched, own in cases.items():  # one at a time, so that each difference knows its test
        for name, case in own.items():
            single = replace(explored[searched], cases=(case,))
            if same := next((known[code] for code in new_tests.as_written(single) if code in known), None):
                written[name] = same
                continue
            added = new_tests.deliver({searched: single}, draft, must_fail=side == "old")
            for test in added.tests[searched]:
                written[name] = test.name
    new_tests.record_block_options(explored, draft)
    if draft.changes_tests and not tools.workspace.write(form.path, destination.old, encode(draft.file.text)):
        raise OcelotError(f"{form.path} changed during the run, and was left alone. Try again.")
    reasons = {name: problems.get(searched, "no test can assert that result.") for name, (searched, _) in found.items()}
    return written, [f"No test for {name}: {reason}" for name, reason in reasons.items() if name not in written]


def _case_for(difference: Difference, searched: str, side: Side, old: Build, new: Build) -> Case | None:
    given, marks = difference.given, new.under_test.ranges_file
    in_sequence, build = given.layout.views is None, old if side == "old" else new
    own = difference.pairing.for_old(given) if side == "old" else given
    with build.version_of(searched, marks, in_sequence=in_sequence) as version:
        if in_sequence:
            return _of_sequence(version, difference, own)
        case = observe(
            Chosen(own, Outcome(ExitKind.RETURNED), 0), version.plan.scope, version.runner, version.project.source
        )
    if not case or side == "new":
        return case
    with new.version_of(searched, marks, in_sequence=False) as version:
        objects = objects_of(given, version.runner.initial(given.layout), lambda slot: VARIADIC not in slot.steps)
    # The old version's goals and constants mean nothing in the new source.
    checks = tuple(replace(check, constants=()) for check in case.checks if check.where.region in objects)
    return replace(case, objects=objects, outcome=replace(case.outcome, hits=0), checks=checks, unstable=())


def _of_sequence(version: Version, difference: Difference, given: Input) -> Case | None:
    """The test asserts the call that differs, which is its last but for the releases."""
    outcome, played = version.runner.calls_of(given, 0)
    if outcome.ending is not ExitKind.RETURNED:
        return None
    last = played[difference.position]
    calls = [replace(call, part=SequencePart.PREAMBLE) for call in played[: difference.position]]
    calls.append(replace(last, part=SequencePart.BODY))
    made = {call.made for call in calls}
    releases = (call for call in played[difference.position + 1 :] if call.operation.role is OperationRole.RELEASES)
    calls += (replace(call, part=SequencePart.RELEASING) for call in releases if call.values[0] in made)
    result, checks = last.operation.signature.result, tuple[Observation, ...]()
    if result.is_number and last.operation.name == version.plan.scope.function.name:
        checks = (Observation(Where(0, (0, RESULT)), Expect.NUMBER, last.result, result),)
    return Case({}, replace(outcome, hits=0), 0, checks, (), frozenset(), frozenset(), (), calls=tuple(calls))
