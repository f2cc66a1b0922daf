"""Corrects the API model by what runs show: which calls release what, what NULL does, and who owns an object."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from ocelot_lsp.frontend.tokens import words_in
from ocelot_lsp.library.execution.build import Build
from ocelot_lsp.library.execution.executor import Executor
from ocelot_lsp.library.execution.observations import Ending, Run
from ocelot_lsp.library.model import vocabulary
from ocelot_lsp.library.model.api import ANY_NUMBER, RESULT, Api, Evidence, Operation, Role, TypeKind
from ocelot_lsp.library.program import (
    Argument,
    Program,
    Purpose,
    Source,
    Value,
    complexity,
    objects_in,
    plain_call,
    with_step,
)

_SAMPLES = 12  # programs on which the candidates for one type's release are tried
_MOSTLY = 0.9


def learn_rules(executor: Executor, programs: Sequence[Program]) -> Api:
    """Return the model with what can be learned from the first programs, which have no clean-up yet."""
    api = executor.api
    runs = zip(programs, executor.observe(programs), strict=True)
    seen = [(program, run) for program, run in runs if len(run.steps) == len(program)]
    seen.sort(key=lambda pair: complexity(pair[0]))
    api = _with_successes(api, seen)
    for name, kind in api.types.items():
        if kind.evidence is not Evidence.SETTINGS and kind.kind not in (TypeKind.STREAM, TypeKind.DESCRIPTOR):
            api = _with_release(api, name, executor, seen)
    return _with_required_pointers(api, executor, seen)


def _with_successes(api: Api, seen: Sequence[tuple[Program, Run]]) -> Api:
    """An initialiser that names no code for success has succeeded in the call that ran the most of its code.

    Where most of them then return 1, so does every function that only ever says yes or no.
    """
    deepest: dict[int, tuple[int, int]] = {}
    results: dict[int, set[int]] = defaultdict(set)
    for program, run in seen:
        for step, result in zip(program, run.steps, strict=True):
            operation = api.operations[step.operation]
            if RESULT in result.sights and operation.is_status and operation.success == ANY_NUMBER:
                own = result.goals.bit_count(), result.sights[RESULT].number
                results[step.operation].add(own[1])
                if any(slot != RESULT for slot, _ in operation.objects_given):
                    deepest[step.operation] = max(own, deepest.get(step.operation, own))
    successes = {index: number for index, (_, number) in deepest.items()}
    if list(successes.values()).count(1) > max(len(successes) / 2, 1):
        successes |= {index: 1 for index, own in results.items() if own <= {0, 1}}
    for index, number in successes.items():
        api = api.with_operation(replace(api.operations[index], success=(number, number)))
    return api


def _could_release(operation: Operation, kind: str) -> bool:
    objects = [operation.parameters[at].object_type for at in operation.with_role(Role.OBJECT)]
    others = (each for each in operation.parameters if each.role is not Role.OBJECT and each.is_argument)
    is_plain = all(each.nullable or each.role is Role.NUMBER for each in others)
    return objects[-1:] == [kind] and objects.count(kind) == 1 and len(objects) <= 2 and is_plain


def _rank_by_name(name: str) -> tuple[int, int]:
    """Return a key that is least for the plainest name of a release."""
    words, lowered = words_in(name), name.lower()
    ranks = (at for at, word in enumerate(vocabulary.RELEASES) if word in words or lowered.endswith(word))
    return next(ranks, len(vocabulary.RELEASES)), len(name)


def _with_release(api: Api, kind: str, executor: Executor, seen: Sequence[tuple[Program, Run]]) -> Api:
    candidates = [
        at
        for at, each in enumerate(api.operations)
        if _could_release(each, kind) and each.is_searched and not each.nested
    ]
    is_struct = api.types[kind].kind in (TypeKind.STRUCT, TypeKind.NUMBER)
    trials = []
    for program, run, value in _samples(api, kind, seen, is_struct=is_struct):
        for index in candidates:
            has_parent = len(api.operations[index].with_role(Role.OBJECT)) == 2
            objects = [*program[value.step].values_used[:1], value] if has_parent else [value]
            wanted = [
                api.operations[index].parameters[at].object_type for at in api.operations[index].with_role(Role.OBJECT)
            ]
            types = dict(objects_in(api, program))
            if [types.get(each) for each in objects] == wanted:
                call = plain_call(api, index, objects)
                trials.append((index, run, (*program, call) if is_struct else (*program, call, call)))
    freed: Counter[int] = Counter()
    for (index, before, _), after in zip(trials, executor.observe([trial[2] for trial in trials]), strict=True):
        count = len(before.steps)
        is_gone = is_struct or after.ending is Ending.ILLEGAL  # the second call found the object freed
        if len(after.steps) == count + 1 and is_gone:
            freed[index] += before.steps[-1].allocated - after.steps[count].allocated

    def order(index: int) -> tuple[object, ...]:
        operation = api.operations[index]
        return len(operation.with_role(Role.OBJECT)), -freed[index], _rank_by_name(operation.name)

    if working := sorted((index for index in freed if freed[index] > 0), key=order):
        for index in () if is_struct else working:
            api = api.releasing(api.operations[index].name, kind, Evidence.RUNS)
        if len(api.operations[working[0]].parameters) == 1 or api.types[kind].kind is not TypeKind.MEMORY:
            return api.with_release(kind, api.operations[working[0]].name, Evidence.RUNS)
    named = sorted(
        (api.operations[index].name for index in candidates if len(api.operations[index].parameters) == 1),
        key=_rank_by_name,
    )
    if named and _rank_by_name(named[0])[0] < len(vocabulary.RELEASES) and not (trials and not is_struct):
        return api.with_release(kind, named[0], Evidence.NAME)
    return api


def _samples(
    api: Api, kind: str, seen: Sequence[tuple[Program, Run]], *, is_struct: bool
) -> Iterator[tuple[Program, Run, Value]]:
    """Yield programs that leave memory allocated for an object of this type, from as many makers as there are."""
    makers: Counter[tuple[int, int]] = Counter()
    for program, run in seen:
        value = next((value for value, own in objects_in(api, program) if own == kind), None)
        if not value or run.steps[value.step].has_failed(api.operations[program[value.step].operation]):
            continue
        before = run.steps[value.step - 1].allocated if value.step else 0
        if run.steps[-1 if is_struct else value.step].allocated > before and makers.total() < _SAMPLES:
            key = program[value.step].operation, program[-1].operation
            if makers[key] < 2:
                makers[key] += 1
                yield program, run, value


def _with_required_pointers(api: Api, executor: Executor, seen: Sequence[tuple[Program, Run]]) -> Api:
    """Pass NULL in each function's simplest working call. A crash there is a rule, and no finding."""
    simplest: dict[int, Program] = {}
    for program, run in seen:
        operation = api.operations[program[-1].operation]
        if not run.steps[-1].has_failed(operation) and all(
            each.source != Source.NOTHING for each in program[-1].arguments
        ):
            simplest.setdefault(program[-1].operation, program)
    trials = [
        (index, slot, with_step(program, len(program) - 1, program[-1].with_argument(slot, Argument(Source.NOTHING))))
        for index, program in simplest.items()
        for slot, parameter in enumerate(api.operations[index].parameters)
        if parameter.nullable and parameter.role is not Role.INPUT and parameter.role is not Role.OUTPUT
    ]
    for (index, slot, _), run in zip(
        trials, executor.observe([trial[2] for trial in trials], Build.STRICT), strict=True
    ):
        if run.ending in (Ending.CRASHED, Ending.SANITIZED, Ending.GAVE_UP):
            operation = api.operations[index]
            parameter = operation.parameters[slot].changed("nullable", Evidence.RUNS, nullable=False)
            api = api.with_operation(operation.with_slot(slot, parameter))
    return api


def with_ownership(api: Api, seen: Sequence[tuple[Program, Run]]) -> Api:
    """Return the model with what the clean-ups of sound programs say about ownership.

    It is for the user to read. The runtime finds each program's clean-up by trial, which also holds for a function
    that takes its argument only sometimes.
    """
    votes: dict[tuple[int, int], Counter[bool]] = defaultdict(Counter)
    for program, run in seen:
        body = [step for step in program if step.purpose == Purpose.BODY]
        last, operation = len(body) - 1, api.operations[body[-1].operation]
        released = {step.values_used[-1] for step in program[len(body) :] if step.values_used}
        if run.steps[last].has_failed(operation):
            continue
        for slot, kind in operation.objects_given:
            if api.types[kind].release and (slot == RESULT or body[-1].arguments[slot].is_given):
                votes[body[-1].operation, slot][Value(last, slot) in released] += 1
        for slot in operation.with_role(Role.OBJECT):
            value = body[-1].arguments[slot].value
            is_fresh = (
                value and not body[value.step].values_used and not any(value in step.values_used for step in body[:-1])
            )
            if is_fresh and api.types[operation.parameters[slot].object_type].release:
                votes[body[-1].operation, slot][value in released] += 1
    for (index, slot), counts in votes.items():
        operation = api.operations[index]
        parameter = operation.slot(slot)
        is_libraries = counts[False] >= _MOSTLY * counts.total()
        if parameter and not parameter.releases:
            is_given = slot == RESULT or parameter.role is Role.VARIABLE
            changes = {"is_borrowed" if is_given else "takes": is_libraries}
            api = api.with_operation(
                operation.with_slot(slot, parameter.changed("ownership", Evidence.RUNS, **changes))
            )
    return api
