"""A program: a list of calls, whose arguments are literals or what earlier calls gave. runtime/program.h mirrors it."""

from collections.abc import Collection, Iterator, Sequence
from enum import IntEnum
from typing import NamedTuple

from ocelot_lsp.library.model.api import Api, Operation, Role

NO_LIMIT = -1


class Source(IntEnum):
    LITERAL = 0
    NOTHING = 1  # NULL
    EARLIER = 2
    KEPT = 3  # a member stays as it is
    NOISE = 4  # `times` pseudo-random bytes, each one of `number` values


class Purpose(IntEnum):
    BODY = 0
    INSPECTION = 1  # a test keeps it only if it shows something
    CLEAN_UP = 2


class Value(NamedTuple):
    """What a call has left in one of its slots."""

    step: int
    slot: int


class Argument(NamedTuple):
    source: int = Source.LITERAL
    step: int = 0
    slot: int = 0
    number: int = 0  # of an output, its capacity
    run_start: int = 0  # this part of the data is there `times` times, if its size is not 0
    run_size: int = 0
    times: int = 0
    data: bytes = b""

    @staticmethod
    def of(value: Value) -> "Argument":
        return Argument(Source.EARLIER, *value)

    @property
    def value(self) -> Value | None:
        return Value(self.step, self.slot) if self.source == Source.EARLIER else None

    @property
    def is_given(self) -> bool:
        return self.source not in (Source.NOTHING, Source.KEPT)

    @property
    def pieces(self) -> tuple[bytes, bytes, bytes]:
        """The data before its run, the run, and the rest."""
        end = self.run_start + self.run_size
        return self.data[: self.run_start], self.data[self.run_start : end], self.data[end:]

    def start(self, count: int) -> bytes:
        """Return the first bytes of an input, as `expand_input` of runtime/program.c makes them."""
        if self.source != Source.NOISE:
            before, run, after = self.pieces
            return (before + run * min(self.times, count) + after)[:count]
        state, data = 1, bytearray()
        for _ in range(min(count, self.times)):
            state = (state * 1103515245 + 12345) % (1 << 32)
            data.append((ord("a") + (state >> 16) % self.number) % 256)
        return bytes(data)

    @property
    def size(self) -> int:
        if self.source == Source.NOISE:
            return self.times
        return len(self.data) + self.run_size * max(self.times - 1, 0)


class Step(NamedTuple):
    operation: int
    arguments: tuple[Argument, ...]
    purpose: int = Purpose.BODY
    rounds: int = 1
    allowed: int = NO_LIMIT  # how many allocations succeed during the call

    def with_argument(self, slot: int, argument: Argument) -> "Step":
        return self._replace(arguments=(*self.arguments[:slot], argument, *self.arguments[slot + 1 :]))

    @property
    def values_used(self) -> list[Value]:
        return [value for argument in self.arguments if (value := argument.value)]


Program = tuple[Step, ...]


def without_clean_up(program: Program) -> Program:
    return tuple(step for step in program if step.purpose != Purpose.CLEAN_UP)


def with_step(program: Program, at: int, step: Step) -> Program:
    return (*program[:at], step, *program[at + 1 :])


def without_steps(program: Program, gone: Collection[int]) -> Program:
    """Remove some steps, and those that need their values."""
    places: dict[int, int] = {}
    steps: list[Step] = []
    for at, step in enumerate(program):
        if at not in gone and all(value.step in places for value in step.values_used):
            places[at] = len(steps)
            arguments = (each._replace(step=places[each.step]) if each.value else each for each in step.arguments)
            steps.append(step._replace(arguments=tuple(arguments)))
    return tuple(steps)


def with_inserted(program: Program, at: int, steps: Sequence[Step]) -> Program:
    """Insert steps that use only values from before them."""

    def moved(argument: Argument) -> Argument:
        return (
            argument._replace(step=argument.step + len(steps)) if argument.value and argument.step >= at else argument
        )

    return (
        *program[:at],
        *steps,
        *(step._replace(arguments=tuple(map(moved, step.arguments))) for step in program[at:]),
    )


def joined(first: Program, second: Program) -> Program:
    def moved(argument: Argument) -> Argument:
        return argument._replace(step=argument.step + len(first)) if argument.value else argument

    return (*first, *(step._replace(arguments=tuple(map(moved, step.arguments))) for step in second))


def plain_call(api: Api, index: int, objects: Sequence[Value], number: int = 0, purpose: int = Purpose.BODY) -> Step:
    """Return a call on these objects. Each number is `number`, and all that can be left out is."""
    remaining, arguments = list(objects), []
    for parameter in api.operations[index].parameters:
        if parameter.role is Role.OBJECT and remaining:
            arguments.append(Argument.of(remaining.pop(0)))
        elif parameter.owner is not None and parameter.role is not Role.LENGTH:
            arguments.append(Argument(Source.KEPT))
        elif parameter.nullable or parameter.role is Role.OBJECT:
            arguments.append(Argument(Source.NOTHING))
        else:
            arguments.append(Argument(number=number if parameter.role is Role.NUMBER else 0))
    return Step(index, tuple(arguments), purpose)


def objects_in(api: Api, program: Program) -> Iterator[tuple[Value, str]]:
    """Yield each object that the program may make, with its type."""
    for at, step in enumerate(program):
        for slot, kind in api.operations[step.operation].objects_given:
            if slot >= len(step.arguments) or step.arguments[slot].is_given:
                yield Value(at, slot), kind


def arguments_of(api: Api, program: Program, *roles: Role) -> Iterator[tuple[Value, Operation, Argument]]:
    """Yield the arguments of the parameters with these roles, each with its place and its operation."""
    for at, step in enumerate(program):
        operation = api.operations[step.operation]
        for slot in operation.with_role(*roles):
            yield Value(at, slot), operation, step.arguments[slot]


def complexity(program: Program) -> int:
    """Return about how much a reader has to take in."""
    arguments = [argument for step in program for argument in step.arguments if argument.source != Source.KEPT]
    odd = sum(12 for each in arguments if each.run_size or each.source == Source.NOISE)
    return 20 * len(program) + 2 * len(arguments) + sum(len(each.data) for each in arguments) + odd


def text_of(api: Api, program: Program) -> str:
    """Return the program in one line, for the log and for a finding's summary."""

    def shown(role: Role, argument: Argument) -> str:
        if argument.source == Source.NOTHING:
            return "NULL"
        if argument.value:
            return f"${argument.step + 1}"
        if argument.source == Source.NOISE:
            return f"{argument.times} random bytes"
        if role is Role.INPUT:
            before, run, after = (repr(piece)[1:] for piece in argument.pieces)
            return f"{before} {run}*{argument.times} {after}" if argument.run_size else repr(argument.data)[1:]
        return str(argument.number) if role is Role.NUMBER else "…"

    calls = []
    for step in without_clean_up(program):
        operation = api.operations[step.operation]
        pairs = zip(operation.parameters, step.arguments, strict=True)
        listed = ", ".join(shown(each.role, argument) for each, argument in pairs if argument.source != Source.KEPT)
        failing = f" when allocation {step.allowed + 1} fails" if step.allowed != NO_LIMIT else ""
        calls.append(f"{operation.name}({listed}){failing}")
    return "; ".join(calls)
