"""Decides what a test checks: only what is the same in every run, and what a rewrite of the library would keep."""

import re
from collections.abc import Sequence
from dataclasses import replace

from ocelot_lsp.frontend.ctype import Kind
from ocelot_lsp.frontend.tokens import words_in
from ocelot_lsp.library.execution.build import Build
from ocelot_lsp.library.execution.executor import Executor
from ocelot_lsp.library.execution.observations import Check, Ending, Run, Sight
from ocelot_lsp.library.execution.wire import shown_type
from ocelot_lsp.library.model import vocabulary
from ocelot_lsp.library.model.api import ANY_NUMBER, CALLS, RESULT, Api, Duty, Operation, Role, Size
from ocelot_lsp.library.program import NO_LIMIT, Program, Purpose, Value, arguments_of
from ocelot_lsp.library.suite.scenario import Scenario, Sketch

_VARIANTS = 7  # the order of two keys in a hash table is the same in all of them once in a hundred times
_VARIANTS_WITH_CHANCE = 48  # a result that differs in one run of ten is the same in all of them once in 150 times


def observed(executor: Executor, sketches: Sequence[Sketch], *, is_final: bool = True) -> list[Scenario | None]:
    """Run each sketch with its clean-up, in many ways. One that is not sound in all of them gives None."""
    completed = executor.complete([sketch.program for sketch in sketches])
    sound = [at for at, (_, ending) in enumerate(completed) if ending is Ending.RETURNED]
    programs = [completed[at][0] for at in sound]
    ways = [(Build.FAST, 0), (Build.MUTANTS, 0), (Build.FAST, 1)]
    if is_final:
        ways += [(Build.STRICT, 2), *((Build.FAST, variant) for variant in range(3, _VARIANTS + 1))]
    all_runs = [list(runs) for runs in zip(*(executor.observe(programs, *way) for way in ways), strict=True)]
    chancy = [at for at, runs in enumerate(all_runs) if is_final and runs[0].has_met_chance]
    for variant in range(_VARIANTS + 1, _VARIANTS_WITH_CHANCE) if chancy else ():
        for at, run in zip(chancy, executor.observe([programs[at] for at in chancy], Build.FAST, variant), strict=True):
            if _results_of(run) != _results_of(all_runs[at][0]):
                all_runs[at].insert(-1, run)
    scenarios: list[Scenario | None] = [None] * len(sketches)
    for at, program, runs in zip(sound, programs, all_runs, strict=True):
        scenarios[at] = _scenario(executor.api, sketches[at], program, runs)
    return scenarios


def _results_of(run: Run) -> object:
    return run.ending, [step.sights for step in run.steps]


def _scenario(api: Api, sketch: Sketch, program: Program, runs: Sequence[Run]) -> Scenario | None:
    if not all(run.is_sound for run in runs):
        return None
    if _listens(api, program[: sketch.anchor + 1]):
        runs = [_with_silence(run, sketch.anchor) for run in runs]
    checks: list[dict[int, Check]] = []
    for at, step in enumerate(program):
        operation, own = api.operations[step.operation], {}
        if len({run.steps[at].has_failed(operation) for run in runs}) > 1:
            if step.purpose != Purpose.INSPECTION:
                return None
            checks.append({})  # so the test leaves this one out, and keeps the others
            continue
        for slot, sight in runs[0].steps[at].sights.items():
            sights = [run.steps[at].sights.get(slot) for run in runs]
            check = _wanted(operation, sketch, program, Value(at, slot), sight)
            if runs[0].steps[at].has_failed(operation) and _is_leftover(
                operation, slot, sight, is_encoded=sketch.is_encoded
            ):
                continue
            if check and (check := _steady(check, operation, slot, sights)):
                own[slot] = check
        checks.append(own)
    goals = runs[0].goals & runs[-1].goals
    first = replace(runs[0], steps=tuple(each._replace(goals=each.goals & goals) for each in runs[0].steps))
    return Scenario(sketch, program, first, tuple(checks), runs[1].reached_mutants)


def _is_leftover(operation: Operation, slot: int, sight: Sight, *, is_encoded: bool) -> bool:
    """Say whether a slot of a call that has failed only shows how far that happened to get."""
    parameter = operation.slot(slot)
    if parameter and parameter.role is Role.OUTPUT:
        is_cut_off = parameter.size is Size.STRING and not re.search("err|msg|message", parameter.name, re.IGNORECASE)
        return is_encoded or is_cut_off or not any(sight.data)
    return bool(parameter and parameter.is_by_address and is_encoded)


def _listens(api: Api, body: Program) -> bool:
    """Say whether the last call could call back, since it or an earlier call has passed a callback that logs."""
    if not any(arguments_of(api, body[-1:], Role.INPUT, Role.CALLBACK)) or body[-1].allowed != NO_LIMIT:
        return False
    passed = (
        operation.parameters[value.slot].callback
        for value, operation, argument in arguments_of(api, body, Role.CALLBACK)
        if argument.is_given and not argument.number
    )
    is_setter = "set" in words_in(api.operations[body[-1].operation].name)
    return not is_setter and any(callback and callback.duty is Duty.LISTEN for callback in passed)


def _with_silence(run: Run, at: int) -> Run:
    """Return the run with an empty log for a call that has not called back, which is worth checking too."""
    step = run.steps[at]._replace(sights={CALLS: Sight(0, 0, 0, b""), **run.steps[at].sights})
    return replace(run, steps=(*run.steps[:at], step, *run.steps[at + 1 :]))


def _steady(check: Check, operation: Operation, slot: int, sights: Sequence[Sight | None]) -> Check | None:
    """Return the check, or a weaker one that all the runs pass."""
    if len(set(sights)) == 1:
        return check
    parameter = operation.slot(slot)
    is_pointer = parameter and shown_type(parameter, is_result=slot == RESULT) is Kind.POINTER
    return Check.NOT_ZERO if is_pointer and all(sight and sight.number for sight in sights) else None


def is_tuned(operation: Operation) -> bool:
    """Say whether a function's result is a matter of tuning or of order, which a rewrite may change."""
    name = operation.name.rpartition(".")[2]
    if vocabulary.says(name, vocabulary.UNORDERED) and vocabulary.says(name, vocabulary.ITERATES):
        return not operation.result.type.is_truth and operation.result.role is not Role.NUMBER
    is_buffer_size = vocabulary.says(operation.name, ("buffer", "buf", "block")) and vocabulary.says(name, ("size",))
    is_hash = vocabulary.says(name, ("hash",)) and not name.lower().endswith("hash")  # as in hash_table_size
    is_named = vocabulary.says(name, vocabulary.TUNED - {"hash"} if is_hash else vocabulary.TUNED)
    return (is_buffer_size or is_named or name.lower().endswith("version")) and not operation.is_status


def _wanted(operation: Operation, sketch: Sketch, program: Program, value: Value, sight: Sight) -> Check | None:
    step, parameter = program[value.step], operation.slot(value.slot)
    if step.rounds > 1 and parameter:
        return None
    if not parameter:  # what the callbacks have logged, or what was printed
        return Check.EXACT
    is_result, is_pointer = value.slot == RESULT, shown_type(parameter, is_result=value.slot == RESULT) is Kind.POINTER
    if step.purpose == Purpose.CLEAN_UP:
        return None
    if is_result and parameter.role is Role.OBJECT and not is_pointer:  # the number of a handle is chance
        return Check.NOT_ZERO
    if sketch.round_trip and value == sketch.round_trip.restored:
        return Check.EXACT
    if value.step != sketch.anchor and step.purpose == Purpose.BODY:  # of the set-up, a test asks only that it works
        is_new_object = parameter.role is Role.VARIABLE and parameter.object_type and is_pointer
        if is_pointer and (is_result or is_new_object):
            return Check.NOT_ZERO
        is_telling = operation.is_status or operation.success != ANY_NUMBER or operation.with_role(Role.INPUT)
        return (
            Check.EXACT if is_result and is_telling and not (sketch.is_encoded and _counts_output(operation)) else None
        )
    if is_result and is_tuned(operation):
        return Check.NOT_ZERO if parameter.role is not Role.REAL else None
    if sketch.is_encoded:
        return _of_encoded(operation, step.purpose, value.slot, sight)
    return Check.EXACT


def _counts_output(operation: Operation) -> bool:
    return any(each.size is Size.RESULT for each in operation.parameters)


def _of_encoded(operation: Operation, purpose: int, slot: int, sight: Sight) -> Check | None:
    """A better encoder may write other bytes, and fewer."""
    parameter = operation.slot(slot)
    assert parameter
    if parameter.role is Role.OUTPUT:
        if sight.size > 2 and sight.data.isascii() and "".join(sight.data.decode().split()).isprintable():
            return Check.EXACT
        return Check.AT_MOST if parameter.size is Size.REMAINDER else None
    if parameter.is_by_address or (slot == RESULT and _counts_output(operation) and sight.number > 0):
        return Check.AT_MOST
    is_count = parameter.role is Role.NUMBER and not operation.is_status
    if is_count and purpose == Purpose.INSPECTION and vocabulary.says(operation.name, ("out", "offset", "pending")):
        return Check.AT_MOST
    return Check.EXACT
