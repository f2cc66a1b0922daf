"""Finds the calls that restore what another call has encoded, so that a test need not spell out the encoded bytes."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ocelot_lsp.library.execution.executor import Executor
from ocelot_lsp.library.execution.observations import Ending, Run
from ocelot_lsp.library.model.api import MAX_INPUT, Api, Operation, Role, Size
from ocelot_lsp.library.model.helper_operations import WRITE_FILE
from ocelot_lsp.library.program import (
    NO_LIMIT,
    Argument,
    Program,
    Purpose,
    Source,
    Value,
    arguments_of,
    complexity,
    joined,
    with_step,
    without_steps,
)
from ocelot_lsp.library.suite.scenario import RoundTrip, Sketch

_MAX_DECODER_STEPS = 3
_MAX_DECODERS = 24  # that end in the same function
_LEAST_INPUTS = 2  # that a pair of functions has to restore
_SAMPLES = 60  # inputs on which that is tried
_SHORTEST = 2  # bytes; less is restored by chance
_SPARE = 16  # bytes in the decoder's output, so that it would show too many


class _Decoder(NamedTuple):
    program: Program
    reads_file: bool


class RoundTrips:
    def __init__(self, executor: Executor, corpus: Sequence[Program]) -> None:
        self._executor = executor
        self._api = api = executor.api
        self._decoders = sorted(
            _decoders(api, corpus), key=lambda each: _plainness(api.operations[each.program[-1].operation])
        )
        by_operation: dict[int, list[Sketch]] = defaultdict(list)
        for program in corpus if self._decoders else ():
            if original := _original(api, program):
                by_operation[program[original.step].operation].append(Sketch(program, len(program) - 1))
        samples = [each for own in by_operation.values() for each in own[:: len(own) // _SAMPLES + 1]]
        inputs: dict[int, set[Argument]] = defaultdict(set)
        for sketch in self._found(samples).values():
            if sketch.round_trip:
                step = sketch.program[sketch.round_trip.original.step]
                inputs[step.operation].add(step.arguments[sketch.round_trip.original.slot])
        self._encoders = {operation for operation, own in inputs.items() if len(own) >= _LEAST_INPUTS}

    def added_to(self, sketches: Sequence[Sketch]) -> list[Sketch]:
        """Return the sketches, with the calls that restore the input of each that encodes one."""
        encoding = [each for each in sketches if any(step.operation in self._encoders for step in each.program)]
        found = dict.fromkeys(encoding) | self._found(encoding)
        return [(found[each] or each)._replace(is_encoded=True) if each in found else each for each in sketches]

    def _found(self, sketches: Sequence[Sketch]) -> dict[Sketch, Sketch]:
        api, found = self._api, dict[Sketch, Sketch]()
        sketches = [each for each in sketches if _original(api, each.program)]
        completed = zip(sketches, self._executor.complete([each.program for each in sketches]), strict=True)
        closed = {sketch: program for sketch, (program, ending) in completed if ending is Ending.RETURNED}
        for decoder in self._decoders:
            attempts = {
                sketch: attempt
                for sketch, program in closed.items()
                if sketch not in found and (attempt := _attempt(api, sketch, program, decoder))
            }
            runs = self._executor.observe([attempt.program for attempt in attempts.values()])
            for (sketch, attempt), run in zip(attempts.items(), runs, strict=True):
                if attempt.round_trip and _holds(api, attempt, attempt.round_trip, run):
                    found[sketch] = attempt
        return found


def _plainness(decoder: Operation) -> tuple[bool, int, int]:
    return any(each.size is Size.STRING for each in decoder.parameters), len(decoder.parameters), len(decoder.name)


def _decoders(api: Api, corpus: Sequence[Program]) -> Iterator[_Decoder]:
    """Yield short programs that end in a call with an output, and that read one input or one file."""
    seen: dict[int, set[Program]] = defaultdict(set)
    writer = api.index.get(WRITE_FILE)
    for whole in sorted(corpus, key=complexity):
        program = without_steps(whole, [at for at, step in enumerate(whole) if step.operation == writer])
        if not program or len(program) > _MAX_DECODER_STEPS or program[-1].allowed != NO_LIMIT:
            continue
        last = api.operations[program[-1].operation]
        inputs, outputs = last.with_role(Role.INPUT), last.with_role(Role.OUTPUT)
        reads_file = not inputs and any(arguments_of(api, program, Role.PATH))
        others = any(argument.is_given for value, _, argument in arguments_of(api, program[:-1], Role.OUTPUT))
        if (
            len(outputs) != 1
            or last.parameters[outputs[0]].size is Size.USED
            or others
            or not (reads_file or len(inputs) == 1)
        ):
            continue
        step = program[-1]._replace(rounds=1)
        for slot, parameter in enumerate(last.parameters):
            if parameter.role in (Role.INPUT, Role.OUTPUT, Role.LENGTH):
                step = step.with_argument(slot, Argument())
        program = (*program[:-1], step)
        if program not in seen[step.operation] and len(seen[step.operation]) < _MAX_DECODERS:
            seen[step.operation].add(program)
            yield _Decoder(program, reads_file)


def _original(api: Api, program: Program) -> Value | None:
    """Return the one input that the program's output could stand for."""
    if program[-1].allowed != NO_LIMIT:
        return None
    inputs = [
        value
        for value, operation, argument in arguments_of(api, program, Role.INPUT)
        if argument.source in (Source.LITERAL, Source.NOISE) and argument.size >= _SHORTEST
        if operation.declaration and operation.parameters[value.slot].holds_bytes and program[value.step].rounds == 1
        if not any(operation.objects_given)
        if operation.with_role(Role.OUTPUT)
        or (operation.with_role(Role.OBJECT) and any(arguments_of(api, program, Role.PATH)))
    ]
    return inputs[0] if len(inputs) == 1 else None


def _attempt(api: Api, sketch: Sketch, closed: Program, decoder: _Decoder) -> Sketch | None:
    original = _original(api, sketch.program)
    assert original
    paths = [argument for _, _, argument in arguments_of(api, sketch.program, Role.PATH)]
    outputs = [
        value
        for value, _, argument in arguments_of(api, sketch.program, Role.OUTPUT)
        if argument.source != Source.NOTHING
    ]
    last = api.operations[decoder.program[-1].operation]
    if (
        not (paths if decoder.reads_file else outputs)
        or decoder.program[-1].operation == sketch.program[original.step].operation
    ):
        return None
    # A file is complete only once it has been closed.
    start = tuple(step._replace(purpose=Purpose.BODY) for step in closed) if decoder.reads_file else sketch.program
    program = joined(start, decoder.program)
    for value, _, _ in arguments_of(api, program, Role.PATH):
        if value.step >= len(start) and paths:
            program = with_step(program, value.step, program[value.step].with_argument(value.slot, paths[0]))
    (output,), size = last.with_role(Role.OUTPUT), sketch.program[original.step].arguments[original.slot].size
    capacity = max(min(size + _SPARE, MAX_INPUT), last.parameters[output].limits[0])
    step = program[-1].with_argument(output, Argument(number=min(capacity, last.parameters[output].limits[1])))
    if not decoder.reads_file:
        (slot,) = last.with_role(Role.INPUT)
        encoded = api.operations[program[outputs[-1].step].operation].parameters[outputs[-1].slot]
        if last.parameters[slot].is_string and not encoded.is_string:
            return None
        step = step.with_argument(slot, Argument.of(outputs[-1]))
    return sketch._replace(
        program=(*program[:-1], step), round_trip=RoundTrip(original, Value(len(program) - 1, output))
    )


def _holds(api: Api, sketch: Sketch, trip: RoundTrip, run: Run) -> bool:
    if len(run.steps) < len(sketch.program) or run.steps[-1].has_failed(api.operations[sketch.program[-1].operation]):
        return False
    argument = sketch.program[trip.original.step].arguments[trip.original.slot]
    sight = run.steps[-1].sights.get(trip.restored.slot)
    return bool(sight and sight.size == argument.size and sight.data == argument.start(len(sight.data)))
