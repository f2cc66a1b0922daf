"""The words in which Python and the runtime talk. runtime/model.c, program.c and observe.c read and write the same."""

from array import array
from collections.abc import Iterable, Sequence
from enum import IntEnum, IntFlag

from ocelot_lsp.frontend.ctype import Kind
from ocelot_lsp.library.execution.observations import Ending, Fault, Run, Sight, StepResult
from ocelot_lsp.library.model.api import RESULT, Api, Duty, Parameter, Role, Size
from ocelot_lsp.library.model.varieties import usual_maker, variety_test
from ocelot_lsp.library.program import Argument, Program, Step

_NONE = -1
_BLOCK_OF_TEST = 2
_KINDS = {Role.REAL: 2, Role.LENGTH: 3, Role.INPUT: 4, Role.OUTPUT: 5, Role.OBJECT: 6, Role.VARIABLE: 7}  # others are 1


class Command(IntEnum):
    CODE = 0
    OPERATIONS = 1
    ADDITIONS = 2
    SEARCH = 3
    OBSERVE = 4
    COMPLETE = 5
    SHRINK = 6
    MUTANTS = 7
    HUNT = 8


class _Trait(IntFlag):
    IS_NULLABLE = 1 << 0
    IS_STRING = 1 << 1
    IS_LIST = 1 << 2
    IS_RELEASED = 1 << 3
    IS_TAKEN = 1 << 4
    IS_BORROWED = 1 << 5
    HAS_FLAGS = 1 << 6
    IS_CLOSED = 1 << 7
    IS_COUNTED = 1 << 8
    GIVES_BYTES = 1 << 9
    GIVES_POINTER = 1 << 10
    GIVES_NUMBER = 1 << 11
    IS_ALLOCATOR = 1 << 12
    IS_DEALLOCATOR = 1 << 13
    IS_CONSTANT = 1 << 14
    IS_VIEW = 1 << 15
    IS_PATH = 1 << 16


def signed(number: int) -> int:
    return (number + (1 << 63)) % (1 << 64) - (1 << 63)


class Writer:
    def __init__(self, *words: int) -> None:
        self.words = array("q", words)

    def add(self, *words: int) -> "Writer":
        self.words.extend(words)
        return self

    def add_list(self, words: Iterable[int]) -> "Writer":
        listed = list(words)
        return self.add(len(listed), *listed)

    def add_bytes(self, data: bytes) -> "Writer":
        self.words.append(len(data))
        self.words.frombytes(data + bytes(-len(data) % 8))
        return self

    def add_program(self, program: Program) -> "Writer":
        self.words.append(len(program))
        for step in program:
            self.add(step.operation, step.purpose, step.rounds, step.allowed)
            for argument in step.arguments:
                self.words.extend(argument[:-1])
                self.add_bytes(argument.data)
        return self


class Reader:
    def __init__(self, data: bytes) -> None:
        self._data = data
        self._words = array("q", data)
        self._at = 0

    @property
    def has_more(self) -> bool:
        return self._at < len(self._words)

    def word(self) -> int:
        self._at += 1
        return self._words[self._at - 1]

    def words(self, count: int) -> Sequence[int]:
        self._at += count
        return self._words[self._at - count : self._at]

    def data(self) -> bytes:
        size, start = self.word(), 8 * self._at
        self._at += (size + 7) // 8
        return self._data[start : start + size]

    def program(self, api: Api) -> Program:
        steps = []
        for _ in range(self.word()):
            operation, purpose, rounds, allowed = self.words(4)
            arguments = tuple(
                Argument._make((*self.words(7), self.data())) for _ in api.operations[operation].parameters
            )
            steps.append(Step(operation, arguments, purpose, rounds, allowed))
        return tuple(steps)

    def run(self) -> Run:
        if not self.has_more:
            return Run(Ending.CRASHED)
        steps = []
        while self.word():
            has_failed, allocated = self.words(2)
            goals, sights = int.from_bytes(self.data(), "little"), {}
            while (slot := self.word()) != _NONE:
                sights[slot] = Sight._make((*self.words(3), self.data()))
            steps.append(StepResult(bool(has_failed), allocated, goals, sights))
        ending, work, has_changed_statics, has_met_chance = self.words(4)
        description, state, step = self.data().decode(errors="replace"), self.word(), self.word()
        fault = Fault(description, state == _BLOCK_OF_TEST, step, tuple(self.words(self.word())))
        rest = bool(has_changed_statics), fault, self.data(), bool(has_met_chance)
        return Run(Ending(ending), tuple(steps), work, *rest)


def operations_of(api: Api) -> Writer:
    types, members = list(api.types), dict[tuple[str, str], int]()
    writer = Writer(len(types))
    for kind in api.types.values():
        writer.add(kind.kind.value, api.index.get(kind.release, _NONE))
    writer.add(len(api.operations))
    for operation in api.operations:
        writer.add(
            operation.is_searched, *operation.success, api.index.get(operation.after, _NONE), len(operation.parameters)
        )
        for slot, each in (*enumerate(operation.parameters), (RESULT, operation.result)):
            partner, member = each.buffer, _NONE
            if each.owner is not None and each.role is not Role.LENGTH:
                key = operation.parameters[each.owner].object_type, each.name
                partner, member = each.owner, members.setdefault(key, len(members))
            maker = usual_maker(api, operation, each) if slot != RESULT else None
            test = variety_test(api, operation, slot) if slot != RESULT else None
            is_array = each.role in (Role.INPUT, Role.OUTPUT) and not each.holds_bytes
            writer.add(
                _KINDS.get(each.role, 1),
                _traits(each, is_result=slot == RESULT),
                types.index(each.object_type) if each.object_type else _NONE,
                _NONE if partner is None else partner,
                member,
                each.element.size if is_array else 1,
                _NONE if maker is None else maker,
                _NONE if test is None else test,
                *each.limits,
            )
            writer.add_list(signed(choice.value) for choice in each.choices)
    return writer


def shown_type(parameter: Parameter, *, is_result: bool) -> Kind | None:
    """Return the kind of the value that a call leaves in a slot, if a test can see one."""
    if is_result:
        return parameter.type.kind
    if parameter.is_by_address or (parameter.role is Role.VARIABLE and parameter.type.kind is Kind.POINTER):
        return parameter.element.kind
    return None


def _traits(parameter: Parameter, *, is_result: bool) -> int:
    shown, callback = shown_type(parameter, is_result=is_result), parameter.callback
    traits = {
        _Trait.IS_NULLABLE: parameter.nullable,
        _Trait.IS_STRING: parameter.is_string,
        _Trait.IS_LIST: parameter.is_list,
        _Trait.IS_RELEASED: parameter.releases or parameter.start_of is not None,
        _Trait.IS_TAKEN: parameter.takes,
        _Trait.IS_BORROWED: parameter.is_borrowed,
        _Trait.HAS_FLAGS: parameter.has_flags,
        _Trait.IS_CLOSED: parameter.is_closed,
        _Trait.IS_PATH: parameter.role is Role.PATH,
        _Trait.IS_COUNTED: parameter.role is Role.ITEM and parameter.limits[1] > 0,
        _Trait.GIVES_BYTES: parameter.size not in (Size.NONE, Size.USED),
        _Trait.GIVES_POINTER: shown is Kind.POINTER,
        _Trait.GIVES_NUMBER: shown in (Kind.INTEGER, Kind.BOOL, Kind.FLOAT),
        _Trait.IS_ALLOCATOR: callback is not None and callback.duty is Duty.ALLOCATE,
        _Trait.IS_DEALLOCATOR: callback is not None and callback.duty is Duty.FREE,
        _Trait.IS_CONSTANT: parameter.type.kind is Kind.POINTER and parameter.element.const,
        _Trait.IS_VIEW: parameter.is_view,
    }
    return sum(trait for trait, holds in traits.items() if holds)
