"""Turns a chosen input into a test case. Only what every varied replay agrees on is asserted."""

import math
import os
from collections import Counter
from dataclasses import replace
from itertools import compress
from pathlib import Path

from ocelot_lsp.frontend.ctype import Kind
from ocelot_lsp.harness.outcome import ExitKind, Outcome
from ocelot_lsp.harness.runner import Runner
from ocelot_lsp.harness.snapshot import MemorySnapshot
from ocelot_lsp.inputs.scope import MAX_VARIADIC, VARIADIC, VARIADIC_TAKEN, FunctionScope
from ocelot_lsp.inputs.slots import NONE, Choice, Input, Layout, Slot
from ocelot_lsp.inputs.values import Object, objects_of
from ocelot_lsp.suite.call_log import agreed_call_log, read_call_log, register_reads
from ocelot_lsp.suite.cases import Answer, CallLog, Case, Chosen, Expect, Observation
from ocelot_lsp.suite.inspection import answers_for, releaser_of_result, returned_object
from ocelot_lsp.suite.mutant_score import Score, score, telling
from ocelot_lsp.suite.private_state import Asserted, without_needless_private
from ocelot_lsp.suite.results import ResultReader

_VARIANTS = 3
_STARTS_THREAD = frozenset({"pthread_create", "thrd_create"})  # the order of the calls is then a matter of chance
_MAX_CHECKS = 32
_MAX_UNCHANGED = 6  # more checks that nothing happened would bury those of what did


def observe(
    chosen: Chosen,
    scope: FunctionScope,
    runner: Runner,
    source: Path,
    mutants: int = 0,
    earlier: Asserted | None = None,
) -> Case | None:
    """Return the case for an input, or None if the replays do not agree on how the call ends.

    The `mutants` are tried on its assertions. `earlier` is what the function's other tests assert.
    """
    outcomes: list[Outcome] = []
    readings: list[ResultReader] = []
    logs: list[CallLog] = []
    objects: dict[int, Object] = {}
    freed: set[int] = set()
    name = os.fsencode(source.name)
    unreleased, blocks = None, 0
    if chosen.input.has_made_objects and (unreleased := runner.strict.left_after_release(chosen.input)) is None:
        return None
    taken = runner.strict.taken_along(chosen.input) if chosen.input.has_made_objects else set()
    for strict, variant in runner.replayers(_VARIANTS):
        with strict.watch(chosen.input, variant) as (outcome, snapshot):
            outcomes.append(outcome)
            if not snapshot:
                break
            objects = objects or passed_objects(chosen.input, runner, snapshot)
            freed |= {index for index in objects if snapshot.regions[index].freed}
            readings.append(ResultReader(scope, chosen.input, snapshot, list(objects), name, unreleased))
            logs.append(read_call_log(snapshot, chosen.input.layout, list(objects), source, runner.project_root))
            blocks = sum(not block.freed for block in snapshot.blocks)
    outcome = runner.strict.agreed(outcomes)
    if not outcome.ending.is_clean:
        return None
    changed = frozenset(index for reading in readings for index in reading.changed)
    is_intricate = (
        chosen.input.has_made_objects or _has_links(objects) or blocks > len(readings[0].owned if readings else ())
    )
    case = Case(
        objects, outcome, chosen.purpose, (), (), frozenset(freed | taken), changed, (), is_intricate=is_intricate
    )
    case = replace(case, reads=register_reads(chosen.input, scope, runner, list(objects)))
    if outcome.ending is not ExitKind.RETURNED:
        return replace(case, kills=score(chosen.input, (), runner, mutants).always) if mutants else case

    first, agreed = readings[0], set.intersection(*(set(reading.checks) for reading in readings))
    log = None if _STARTS_THREAD.intersection(scope.externals) else agreed_call_log(logs)
    if first.was_left and not (first.jump_buffer if outcome.status else log):
        return None
    stable = [check for check in first.checks if check in agreed]
    if scope.usage.rounds and any(check.type.kind is Kind.FLOAT for check in stable):
        rounded: list[Observation] = []
        for rounding in 1, -1:
            with runner.strict.watch(chosen.input, 0, rounding) as (_, snapshot):
                rounded += ResultReader(scope, chosen.input, snapshot, list(objects), name).checks if snapshot else ()
        stable = [_with_drift(check, rounded) if check.type.kind is Kind.FLOAT else check for check in stable]
    varying = [check.where for reading in readings for check in reading.checks if check not in agreed]
    owned = [pair for pair in first.owned if all(pair[0] in dict(reading.owned) for reading in readings)]
    answers, releaser = [], ""
    if earlier and not first.was_left:
        alive = {index: each for index, each in objects.items() if index not in freed and index not in taken}
        answers = answers_for(chosen.input, scope, runner, stable, alive)
        if not all(each.is_unchanged for each in answers) or not all(check.unchanged for check in stable):
            answers = [each for each in answers if not each.is_unchanged]
        if (result := returned_object(stable)) and (
            releaser := releaser_of_result(chosen.input, scope, runner, result)
        ):
            owned = [pair for pair in owned if pair[0].region] + [(result.where, result.type)]
    scored = None
    if mutants and (stable or answers or first.was_left or (log and log.calls)):
        scored = score(chosen.input, stable, runner, mutants, checks_log=bool(log), answers=answers)
    checks, kills = _worth_asserting(stable, answers, scored, earlier, scope, chosen.input.layout, changed)
    inspected = {each.where for each in answers}
    varying = [where for where in varying + first.unstable if not any(each.holds(where) for each in inspected)]
    return replace(
        case,
        checks=checks,
        kills=kills,
        unstable=tuple(dict.fromkeys(varying)),
        answers=tuple(answers),
        releaser=releaser,
        owned=tuple(owned),
        log=log,
        call_limit=chosen.input.layout.call_limit if first.was_left and not outcome.status else 0,
        jump_buffer=first.jump_buffer,
    )


def _worth_asserting(
    stable: list[Observation],
    answers: list[Answer],
    scored: Score | None,
    earlier: Asserted | None,
    scope: FunctionScope,
    layout: Layout,
    changed: frozenset[int],
) -> tuple[tuple[Observation, ...], int]:
    """Return the observations that a test asserts, and the mutants that it then kills."""
    wanted = [True] * len(stable)
    if earlier:
        wanted = without_needless_private(stable, answers, scored, earlier, scope, layout)
    checks = _trimmed(list(compress(stable, wanted)), changed)
    if answers:
        checks = tuple(check for check in checks if not check.unchanged)
    if not scored:
        return checks, 0
    checks = _tidied(list(compress(stable, telling(stable, wanted, scored)))) or checks
    checks = _with_their_objects(checks, stable)
    implied = (is_wanted and check.expect is Expect.NOT_NULL for check, is_wanted in zip(stable, wanted, strict=True))
    return checks, scored.of([check in checks or is_implied for check, is_implied in zip(stable, implied, strict=True)])


def _with_their_objects(checks: tuple[Observation, ...], stable: list[Observation]) -> tuple[Observation, ...]:
    """Add that a pointer is not NULL wherever the checks go through it."""

    def is_needed(each: Observation) -> bool:
        return each.expect is Expect.NOT_NULL and any(
            each.where.holds(c.where) and each.where != c.where for c in checks
        )

    return tuple(each for each in stable if each in checks or is_needed(each))


def _has_links(objects: dict[int, Object]) -> bool:
    leaves = (leaf for index, each in objects.items() if index for leaf in each.leaves)
    return any(isinstance(leaf.value, Choice) and leaf.value.region != NONE for leaf in leaves)


def with_zeroed_memory(given: Input, scope: FunctionScope, runner: Runner, source: Path) -> Case | None:
    """Return a test of what the call gives with zeroed memory, if a result depends on uninitialised memory."""
    readings, objects = [], {}
    for fill in (*range(_VARIANTS), 0):  # what differs with the same fill has another cause, such as /dev/urandom
        with runner.strict.watch(given, fill, only_fill=True) as (outcome, snapshot):
            if not snapshot or snapshot.was_left or outcome.ending is not ExitKind.RETURNED:
                return None
            objects = passed_objects(given, runner, snapshot)
            freed = frozenset(index for index in objects if snapshot.regions[index].freed)
            readings.append(ResultReader(scope, given, snapshot, list(objects), os.fsencode(source.name)))
    # A function may well return a new block that its caller is to fill.
    placed = ([c for c in each.checks if c.span and not c.is_behind_result] for each in readings)
    numbers = [{c.where: c for c in checks if c.expect is Expect.NUMBER and c.value == c.value} for checks in placed]
    steady = (c for where, c in numbers[0].items() if numbers[-1].get(where) == c)
    checks = tuple(c for c in steady if any(other.get(c.where, c) != c for other in numbers[1:]))
    first = readings[0]
    if not checks:
        return None
    reads = register_reads(given, scope, runner, list(objects))
    return Case(objects, outcome, 0, checks, (), freed, frozenset(first.changed), tuple(first.owned), reads=reads)


def _with_drift(check: Observation, rounded: list[Observation]) -> Observation:
    """Give a real the tolerance that it needs.

    An optimiser that fuses or reorders operations moves a result about as far as other rounding does.
    """
    values = [other.value for other in rounded if other.where == check.where and other.value != check.value]
    if not isinstance(check.value, float) or not math.isfinite(check.value):
        return replace(check, drift=0.0)
    distances = (abs(value - check.value) if isinstance(value, float) else math.ulp(check.value) for value in values)
    return replace(check, drift=max(filter(math.isfinite, distances), default=0.0))


def passed_objects(given: Input, runner: Runner, snapshot: MemorySnapshot) -> dict[int, Object]:
    frame = given.layout.regions[0]
    offsets = {member.name: member.bit_offset // 8 for member in given.layout.records[frame.type.key].fields}

    def is_passed(slot: Slot) -> bool:
        """Say whether a test passes the slot.

        A variadic argument is passed only if the code read it, and as the type that it read.
        """
        match slot.steps:
            case (int(call), str(name), int(position), str(kind), *_) if name == VARIADIC and slot.region == 0:
                taken = snapshot.read(
                    snapshot.regions[0].address + call * frame.stride + offsets[VARIADIC_TAKEN], MAX_VARIADIC
                )
                return taken[position] == int(kind) + 1
        return True

    return objects_of(given, runner.initial(given.layout), is_passed)


def _trimmed(checks: list[Observation], changed: frozenset[int]) -> tuple[Observation, ...]:
    """Drop most observations of values that did not change.

    A number that stayed beside ones that changed may well have been written again. Other such checks are noise.
    """
    if not all(check.unchanged for check in checks):
        per_region = Counter(check.where.region for check in checks)
        likely = {region for region, count in per_region.items() if count == 1 or region in changed}
        checks = [c for c in checks if not c.unchanged or (c.expect is Expect.NUMBER and c.where.region in likely)]
    if sum(check.unchanged for check in checks) > _MAX_UNCHANGED:
        checks = [check for check in checks if not check.unchanged] or checks[:_MAX_UNCHANGED]
    return _tidied(checks)


def _tidied(checks: list[Observation]) -> tuple[Observation, ...]:
    strings = {check.where for check in checks if check.expect is Expect.STRING}  # Check fails a NULL string itself
    checks = [check for check in checks if not (check.expect is Expect.NOT_NULL and check.where in strings)]
    last = (Expect.ERRNO, Expect.PRINTED)
    return (*[c for c in checks if c.expect not in last][:_MAX_CHECKS], *(c for c in checks if c.expect in last))
