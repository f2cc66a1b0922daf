"""Tells the library's faults from a program's misuse of it.

A fault counts only if the data brings it about: the same calls have to be sound with a plain input, or with no
allocation failing. Misuse lies in which calls are made and with what options, and so it shows with any data.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from ocelot_lsp.base.observer import Observer
from ocelot_lsp.harness.lines import lines_at
from ocelot_lsp.library.execution.build import Build
from ocelot_lsp.library.execution.executor import Executor
from ocelot_lsp.library.execution.observations import Ending, Run
from ocelot_lsp.library.model.api import MEMORY, RESULT, Api, Duty, Role, Size, TypeKind
from ocelot_lsp.library.model.varieties import usual_maker
from ocelot_lsp.library.program import (
    NO_LIMIT,
    Argument,
    Program,
    Purpose,
    Source,
    Step,
    arguments_of,
    complexity,
    with_step,
    without_clean_up,
    without_steps,
)
from ocelot_lsp.library.suite.allocation_loops import allowing

_MAX_TRIAGED = 40
_MAX_PASSES = 60  # of the shrinker, for one fault
_PLAIN_INPUTS = (b"", b"a", b"1")
_PLAIN_NUMBERS = (-1, 0, 1)


@dataclass(frozen=True)
class Finding:
    program: Program  # with its clean-up
    run: Run
    kind: str
    message: str
    file: Path | None
    line: int


class Triage:
    def __init__(self, executor: Executor, sources: Sequence[Path], observer: Observer) -> None:
        self._executor = executor
        self._api = executor.api
        self._sources = {path.name: path for path in sources}
        self._observer = observer

    def findings(self, suspects: Sequence[Program]) -> list[Finding]:
        distinct: dict[object, tuple[Program, Run]] = {}
        ordered = sorted(suspects, key=complexity)
        for (program, run), is_legal in zip(
            outcomes := self._outcomes(ordered), self._are_legal(outcomes), strict=True
        ):
            if is_legal and len(distinct) < _MAX_TRIAGED:
                distinct.setdefault(_mark(program, run), (program, run))
        found: dict[object, Finding] = {}
        for program, run in distinct.values():
            finding = self._described(*self._shrunk(program, run))
            place = finding.file, finding.line
            found.setdefault(
                place if finding.line else (finding.kind, without_clean_up(finding.program)[-1].operation), finding
            )
        return list(found.values())

    def _outcomes(self, bodies: Sequence[Program]) -> list[tuple[Program, Run]]:
        """Run each program under the sanitizers, with its clean-up, and up to the call that fails."""
        programs = [program for program, _ in self._executor.complete(bodies)]
        runs = self._executor.observe(programs, Build.STRICT)
        return [(program[: len(run.steps) + 1], run) for program, run in zip(programs, runs, strict=True)]

    def _are_legal(self, outcomes: Sequence[tuple[Program, Run]]) -> list[bool]:
        twins = [
            list(_harmless_twins(self._api, without_clean_up(program))) if _is_ordinary(self._api, program, run) else []
            for program, run in outcomes
        ]
        runs = iter(self._outcomes([twin for own in twins for twin in own]))
        endings = [[next(runs)[1].ending for _ in own] for own in twins]
        return [Ending.RETURNED in own and not any(each.is_fault for each in own) for own in endings]

    def _shrunk(self, program: Program, run: Run) -> tuple[Program, Run]:
        for _ in range(_MAX_PASSES):
            smaller = list(_smaller(self._api, without_clean_up(program)))
            for start in range(0, len(smaller), 8):
                same = [
                    each for each in self._outcomes(smaller[start : start + 8]) if _mark(*each) == _mark(program, run)
                ]
                if better := [each for each, is_legal in zip(same, self._are_legal(same), strict=True) if is_legal]:
                    program, run = better[0]
                    break
            else:
                break
        return program, run

    def _described(self, program: Program, run: Run) -> Finding:
        assert run.fault
        frames = [address - 1 for address in run.fault.frames]
        places = lines_at(self._executor.programs[Build.STRICT], frames, self._observer)
        file, line = next(((self._sources[name], line) for name, line in places if name in self._sources), (None, 0))
        if run.ending is Ending.LEAKED:
            return Finding(program, run, "leak", "memory or a file is never released", None, 0)
        if run.ending is Ending.BAD_FREE:
            return Finding(program, run, "bad-free", "it frees memory that is not allocated", file, line)
        if run.ending is Ending.SANITIZED:
            is_of_memory = " " not in run.fault.description
            kind = "memory-error" if is_of_memory else "undefined-behaviour"
            return Finding(program, run, kind, f"the sanitizers report: {run.fault.description}", file, line)
        return Finding(program, run, "crash", "it crashes", file, line)


def _mark(program: Program, run: Run) -> object:
    """Return what is the same for two runs that show the same fault."""
    if run.ending is Ending.LEAKED and run.fault and run.fault.step_of_block >= 0:
        return program[run.fault.step_of_block].operation
    return run.ending, run.fault and run.fault.frames[:6]


def _is_ordinary(api: Api, program: Program, run: Run) -> bool:
    """Say whether a program ends in a fault although nothing in it is doubtful, apart from its data."""
    if not run.ending.is_fault or not run.fault:
        return False
    body = without_clean_up(program)
    if any(
        result.has_failed(api.operations[step.operation]) for step, result in zip(body[:-1], run.steps, strict=False)
    ):
        return False
    if run.ending is Ending.LEAKED and not _all_can_be_released(api, body):
        return False
    for step in body:
        operation = api.operations[step.operation]
        if operation.nested or step.rounds > 1 or len(set(step.values_used)) < len(step.values_used):
            return False
        for slot, (parameter, argument) in enumerate(zip(operation.parameters, step.arguments, strict=True)):
            is_odd_number = parameter.role is Role.NUMBER and not parameter.is_closed
            is_odd_number &= argument.number not in (
                *_PLAIN_NUMBERS,
                *(each.value for each in parameter.choices if each.name),
            )
            # The model may have missed how large such a buffer has to be.
            is_unmeasured = parameter.role in (Role.INPUT, Role.OUTPUT) and operation.length_of(slot) is None
            is_doubtful = is_unmeasured and run.fault.is_in_test_variable and not parameter.is_string
            is_made_up = parameter.role is Role.ITEM and parameter.limits[1] > 0
            is_borrowed = argument.value and body[argument.step].values_used and parameter.role is Role.OBJECT
            is_unknown_struct = (
                parameter.role is Role.VARIABLE and parameter.object_type and _is_plain(api, step.operation, slot)
            )
            is_listener = (
                parameter.callback
                and parameter.callback.duty is Duty.LISTEN
                and argument.is_given
                and run.ending is Ending.LEAKED
            )
            if (
                is_odd_number
                or is_doubtful
                or is_made_up
                or is_borrowed
                or is_unknown_struct
                or is_listener
                or parameter.releases
            ):
                return False
            if argument.source == Source.NOTHING and parameter.role is Role.OBJECT:
                return False
            if argument.value and parameter.role is Role.INPUT and parameter.size is not Size.NONE:
                return False
    return True


def _is_plain(api: Api, index: int, slot: int) -> bool:
    """Say whether a slot is a struct of which the test cannot know the right contents. An allocator's are known."""
    operation = api.operations[index]
    kind = api.types[operation.parameters[slot].object_type]
    has_callbacks = any(each.owner == slot and each.callback for each in operation.parameters)
    return kind.kind is TypeKind.STRUCT and not kind.release and not has_callbacks


def _all_can_be_released(api: Api, body: Program) -> bool:
    kinds = (kind for step in body for _, kind in api.operations[step.operation].objects_given)
    return all(api.types[kind].release or api.types[kind].kind is TypeKind.STRUCT for kind in kinds if kind != MEMORY)


def _harmless_twins(api: Api, body: Program) -> Iterator[Program]:
    if body[-1].allowed != NO_LIMIT:
        yield allowing(body, NO_LIMIT)
        return
    inputs = [value for value, _, argument in arguments_of(api, body, Role.INPUT) if argument.is_given]
    for data in _PLAIN_INPUTS if inputs else ():
        twin = body
        for value in inputs:
            twin = with_step(twin, value.step, twin[value.step].with_argument(value.slot, Argument(data=data)))
        yield twin


def _smaller(api: Api, body: Program) -> Iterator[Program]:
    for place, operation, argument in arguments_of(api, body, Role.OBJECT):
        maker = usual_maker(api, operation, operation.parameters[place.slot])
        if maker is not None and argument.slot == RESULT and argument.value and body[argument.step].operation != maker:
            yield with_step(body, argument.step, Step(maker, ()))
    for at in reversed(range(len(body) - 1)):
        if (shorter := without_steps(body, [at])) and shorter[-1].purpose == Purpose.BODY:
            yield shorter
    for value, _, argument in arguments_of(api, body, Role.INPUT):
        for changed in _smaller_inputs(argument):
            yield with_step(body, value.step, body[value.step].with_argument(value.slot, changed))


def _smaller_inputs(argument: Argument) -> Iterator[Argument]:
    if argument.times > 1:
        if argument.source == Source.LITERAL:
            yield Argument(data=argument.data)
        yield argument._replace(times=max(argument.times // 2, 2 if argument.times > 2 else 1))
        return
    size = len(argument.data)
    while size := size // 2 or (len(argument.data) == 1 and size == 1):
        for start in range(0, len(argument.data), size):
            yield Argument(data=argument.data[:start] + argument.data[start + size :])
        if size == 1:
            return
