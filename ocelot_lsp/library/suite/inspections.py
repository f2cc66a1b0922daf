"""Finds the getters and printers that show an object's state, and adds them to a test's calls."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ocelot_lsp.frontend.tokens import words_in
from ocelot_lsp.library.execution.executor import Executor
from ocelot_lsp.library.execution.observations import Ending, Run, Sight
from ocelot_lsp.library.model import vocabulary
from ocelot_lsp.library.model.api import CALLS, RESULT, STREAM, Operation, Role, Size
from ocelot_lsp.library.program import (
    Argument,
    Program,
    Purpose,
    Step,
    Value,
    arguments_of,
    objects_in,
    plain_call,
    without_steps,
)
from ocelot_lsp.library.suite.checks import is_tuned
from ocelot_lsp.library.suite.scenario import Sketch

_SAMPLES = 40  # programs on which the inspectors of one type are tried
_MOST_FOR_TYPE = 7
_MOST_IN_TEST = 14
_REPAIRS = 5  # how many illegal inspections are removed from one test before it does without any
_ADDRESS = re.compile(rb"0x[0-9a-f]{6}")
_TELLS_OF_ERROR = vocabulary.PROBLEMS | {"err", "errno", "status"}


class _Inspector(NamedTuple):
    operation: int
    number: int  # for its one numeric parameter, if it has one


class Inspectors:
    def __init__(self, executor: Executor, programs: Sequence[Program]) -> None:
        self._executor = executor
        self._api = executor.api
        self._candidates: dict[str, list[_Inspector]] = defaultdict(list)
        self._finishers: dict[str, list[int]] = defaultdict(list)
        for index, operation in enumerate(self._api.operations):
            if _finishes(operation):
                self._finishers[operation.parameters[0].object_type].append(index)
            elif operation.only_reads and not is_tuned(operation):
                kind = operation.parameters[operation.with_role(Role.OBJECT)[0]].object_type
                self._candidates[kind] += (_Inspector(index, number) for number in _numbers_for(operation))
        self._best = {kind: self._ranked(kind, programs) for kind in list(self._candidates)}

    def _call(self, inspector: _Inspector, value: Value) -> Step:
        return plain_call(self._api, inspector.operation, [value], inspector.number, Purpose.INSPECTION)

    def printing(self, program: Program, value: Value) -> list[Step]:
        """Return the call that gives an object as text, if its type has one."""
        best = self._best.get(self._type_of(program, value), [])[:1]
        return [self._call(each, value) for each in best if self._api.operations[each.operation].result.is_string]

    def _ranked(self, kind: str, programs: Sequence[Program]) -> list[_Inspector]:
        """Return the inspectors that tell the most objects apart. Of two that do equally well, the briefer is first."""
        having = [
            (program, values[-1])
            for program in programs
            if (values := [value for value in self._objects_of_last(program) if self._type_of(program, value) == kind])
        ]
        samples = having[:: len(having) // _SAMPLES + 1]
        scores = {}
        for inspector in self._candidates[kind]:
            runs = self._executor.observe([(*program, self._call(inspector, value)) for program, value in samples])
            pairs = zip(samples, runs, strict=True)
            sights = [run.steps[-1].sights.get(RESULT) for (program, _), run in pairs if len(run.steps) > len(program)]
            if sights and 3 * len(sights) >= len(samples):
                texts = [sight.size for sight in sights if sight and sight.has_bytes]
                variety = len({(sight.digest if sight.has_bytes else sight.number) for sight in sights if sight})
                scores[inspector] = -variety * (3 if texts else 2), sum(texts) / len(sights), inspector
        best: dict[object, _Inspector] = {}
        for inspector in sorted(scores, key=scores.__getitem__):
            is_text = self._api.operations[inspector.operation].result.size is not Size.NONE
            best.setdefault(scores[inspector][0] if is_text else inspector.operation, inspector)  # one printer will do
        ranked = list(best.values())
        return [each for at, each in enumerate(ranked) if at < _MOST_FOR_TYPE or self._tells_of_error(each.operation)]

    def _tells_of_error(self, operation: int) -> bool:
        words = words_in(self._api.operations[operation].name)
        return words[-1] in _TELLS_OF_ERROR or (words[-1] == "code" and words[-2] in _TELLS_OF_ERROR)

    def _type_of(self, program: Program, value: Value) -> str:
        parameter = self._api.operations[program[value.step].operation].slot(value.slot)
        return parameter.object_type if parameter else ""

    def _objects_of_last(self, program: Program) -> list[Value]:
        """Return what the last call gives, what it takes, and the plain structs that the library was given to fill."""
        given = [value for value, _ in objects_in(self._api, program)]
        taken = {
            each.object_type
            for operation in self._api.operations
            for each in operation.parameters
            if each.role is Role.OBJECT
        }
        last = [value for value in given if value.step == len(program) - 1]
        kept = [value for value in given if self._type_of(program, value) not in taken]
        return list(dict.fromkeys([*last, *(value for value in program[-1].values_used if value in given), *kept]))

    def _steps_for(self, sketch: Sketch) -> Iterator[Step]:
        body = sketch.program[: sketch.anchor + 1]
        words = words_in(self._api.operations[body[-1].operation].name.replace("_set", "_set_"))
        for value in self._objects_of_last(body):
            kind = self._type_of(body, value)
            getters = [
                each
                for each in self._candidates.get(kind, ())
                if words_in(self._api.operations[each.operation].name.replace("_get", "_get_"))
                == ["get" if word == "set" else word for word in words]
            ]
            for inspector in dict.fromkeys([*getters[:1], *self._best.get(kind, ())]):
                if inspector.operation != body[-1].operation:
                    yield self._call(inspector, value)
            for index in (
                self._finishers.get(kind, ())[:1] if any(arguments_of(self._api, body[-1:], Role.INPUT)) else ()
            ):
                rest = [Argument()] * (len(self._api.operations[index].parameters) - 1)
                yield Step(index, (Argument.of(value), *rest), Purpose.INSPECTION)

    def added_to(self, sketches: Sequence[Sketch]) -> list[Sketch]:
        """Return the sketches with all the inspections that are legal after their calls."""
        wanted = [(*each.program, *list(self._steps_for(each))[:_MOST_IN_TEST]) for each in sketches]
        after = self._legal(wanted, [len(each.program) for each in sketches])
        # The same inspections without the anchor show which of them it has changed.
        earlier = [
            without_steps(program, range(each.anchor, len(each.program)))
            for each, (program, _) in zip(sketches, after, strict=True)
        ]
        before = self._legal(earlier, [each.anchor for each in sketches])
        return [
            sketch._replace(program=now[0], shown=self._shown(sketch, *now, dict(_sights(*then))))
            for sketch, now, then in zip(sketches, after, before, strict=True)
        ]

    def _legal(self, programs: Sequence[Program], lengths: Sequence[int]) -> list[tuple[Program, Run]]:
        results = list(zip(programs, self._executor.observe(programs), strict=True))
        for repair in range(_REPAIRS + 1):
            broken = {}
            for at, (program, run) in enumerate(results):
                stop = len(run.steps)
                if lengths[at] <= stop < len(program):  # the other inspections of that object often fail as well
                    is_first = program[stop].values_used != program[stop - 1].values_used or stop == lengths[at]
                    is_hopeless = repair == _REPAIRS or (run.ending is Ending.ILLEGAL and is_first)
                    rest = range(stop, len(program))
                    same = [
                        other
                        for other in rest
                        if repair == _REPAIRS or program[other].values_used == program[stop].values_used
                    ]
                    broken[at] = without_steps(program, same if is_hopeless else [stop])
            for (at, program), run in zip(broken.items(), self._executor.observe(list(broken.values())), strict=True):
                results[at] = program, run
        return results

    def _shown(self, sketch: Sketch, program: Program, run: Run, before: dict[Step, Sight | None]) -> frozenset[int]:
        """Return the best inspection of each object that the anchor has made or changed, and the one for its error."""
        if len(run.steps) < len(program) or sketch.round_trip:
            return frozenset()
        anchor = self._api.operations[program[sketch.anchor].operation]
        has_failed = run.steps[sketch.anchor].has_failed(anchor)
        shown: dict[object, int] = {}
        for at in range(len(sketch.program), len(program)):
            step, sight = program[at], run.steps[at].sights.get(RESULT)
            (value,) = step.values_used
            is_changed = before.get(step) != sight and sight is not None and (sight.number != 0 or step in before)
            if run.steps[at].sights.get(CALLS) and not has_failed:
                shown["finish"] = at
            elif self._tells_of_error(step.operation):
                if is_changed and sight and sight.number:
                    shown["error"] = at
            elif is_changed and not (sight and _ADDRESS.search(sight.data)):
                is_struct_made = (
                    value.step == sketch.anchor and value.slot != RESULT and self._is_taken_later(program, value)
                )
                if not is_struct_made and (len(shown) < 2 or self._type_of(program, value) == STREAM):
                    shown.setdefault(value, at)
        if "error" in shown and has_failed:
            return frozenset([shown["error"]])
        return frozenset(shown.values())

    def _is_taken_later(self, program: Program, value: Value) -> bool:
        """A struct that other functions take shows nothing of interest just after it has been made."""
        return bool(self._api.types[self._type_of(program, value)].release)


def _finishes(operation: Operation) -> bool:
    """Say whether a function hands over what an object still holds back, as a parser does at the end of its input."""
    roles = [each.role for each in operation.parameters]
    is_plain = roles[:1] == [Role.OBJECT] and {*roles[1:]} <= {Role.CALLBACK, Role.ITEM} and Role.CALLBACK in roles
    return is_plain and operation.is_searched and vocabulary.says(operation.name, vocabulary.FINISHES)


def _sights(program: Program, run: Run) -> Iterator[tuple[Step, Sight | None]]:
    for step, result in zip(program, run.steps, strict=False):
        if step.purpose == Purpose.INSPECTION:
            yield step, result.sights.get(RESULT)


def _numbers_for(operation: Operation) -> list[int]:
    """Return the values to try for an inspector's number, which may be an index from either end, or an option."""
    numbers = [operation.parameters[at] for at in operation.with_role(Role.NUMBER)]
    if not numbers:
        return [0]
    if numbers[0].is_closed:
        return [numbers[0].choices[0].value]
    if vocabulary.is_length_name(numbers[0].name) or vocabulary.says(operation.name, vocabulary.PRINTS):
        return []
    return [number for number in (0, -1) if numbers[0].limits[0] <= number <= numbers[0].limits[1]]
