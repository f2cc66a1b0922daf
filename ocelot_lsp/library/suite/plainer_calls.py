"""Calls the plainest function of a family that will do, such as `parse` for `parse_with_options`."""

from collections.abc import Sequence

from ocelot_lsp.library.execution.executor import Executor
from ocelot_lsp.library.model.api import RESULT, Api, Operation, Role
from ocelot_lsp.library.program import Program, Step, Value
from ocelot_lsp.library.suite.rewriting import Wanted, with_sound_attempts


class PlainerCalls:
    def __init__(self, executor: Executor, anchors: set[int]) -> None:
        """`anchors` are the operations that a test may be about."""
        self._executor = executor
        self._api = api = executor.api
        self._anchors = anchors
        self._plainer = [_plainer_than(api, operation) for operation in api.operations]

    def rewritten(self, wanted: Sequence[Wanted]) -> list[Program]:
        programs = [program for program, _ in wanted]
        for step in range(max(map(len, programs), default=0)):
            attempts = {
                at: attempt
                for at, program in enumerate(programs)
                if step < len(program) and (attempt := self._attempt(program, step))
            }
            programs = with_sound_attempts(self._executor, programs, attempts, [goals for _, goals in wanted])
        return programs

    def _attempt(self, program: Program, at: int) -> Program | None:
        old, index = program[at], self._plainer[program[at].operation]
        if index is None or (at == len(program) - 1 and index not in self._anchors):
            return None
        plain = self._api.operations[index]
        slots = _matching_slots(plain, self._api.operations[old.operation])
        arguments = tuple(old.arguments[slot] for slot in slots)
        moved = {Value(at, slot): Value(at, new) for new, slot in enumerate(slots)} | {
            Value(at, RESULT): Value(at, RESULT)
        }
        used = {value for step in program for value in step.values_used if value.step == at}
        for parameter, argument in zip(plain.parameters, arguments, strict=True):
            is_cut_off = parameter.is_string and (b"\0" in argument.data or argument.value or argument.number)
            if (parameter.role is Role.INPUT and is_cut_off) or not (
                argument.is_given or parameter.nullable or parameter.owner is not None
            ):
                return None
        if not used <= moved.keys():
            return None
        later = (_with_moved(step, moved) for step in program[at + 1 :])
        return (*program[:at], old._replace(operation=index, arguments=arguments), *later)


def _with_moved(step: Step, moved: dict[Value, Value]) -> Step:
    arguments = (each._replace(slot=moved[each.value].slot) if each.value in moved else each for each in step.arguments)
    return step._replace(arguments=tuple(arguments))


def _matching_slots(plain: Operation, other: Operation) -> list[int]:
    """Return for each parameter of the plain function the like one of the other, as far as there is one."""
    slots = {(each.name, each.role, each.type.identity): at for at, each in enumerate(other.parameters)}
    keys = ((each.name, each.role, each.type.identity) for each in plain.parameters)
    return [slots[key] for key in keys if key in slots]


def _plainer_than(api: Api, operation: Operation) -> int | None:
    """Return the function whose name starts this one's, or else the type's only maker that takes nothing."""
    alike = [
        (at, each)
        for at, each in enumerate(api.operations)
        if each.declaration and each.is_searched and each is not operation
        if each.result.type.identity == operation.result.type.identity
        if len(_matching_slots(each, operation)) == len(each.parameters)
    ]
    if named := [(len(each.name), at) for at, each in alike if operation.name.startswith(each.name)]:
        return min(named)[1]
    makers = [at for at, each in alike if each.result.role is Role.OBJECT and not each.parameters]
    takes_data = operation.with_role(Role.OBJECT, Role.INPUT, Role.PATH)
    return makers[0] if len(makers) == 1 and not takes_data else None
