"""The statements of a test that give the registers' values, and the C for a write that it expects."""

from collections.abc import Iterator

from ocelot_lsp.inputs.scope import FunctionScope
from ocelot_lsp.inputs.slots import NONE, Look
from ocelot_lsp.output.arrange import Arrangement
from ocelot_lsp.output.register_names import hexadecimal
from ocelot_lsp.output.speller import Speller
from ocelot_lsp.suite.cases import Case, LoggedCall, Pointer, Where
from ocelot_lsp.testcase.statements import Call, Statement

_LOWEST_BASE = 0x100


class RegisterAccesses:
    def __init__(self, case: Case, scope: FunctionScope, arrangement: Arrangement, speller: Speller) -> None:
        self._case = case
        self._function = scope.function.name
        self._arrangement = arrangement
        self._names = speller.registers

    def reads(self) -> Iterator[Statement]:
        """Yield what each register returns. Its last value repeats, so that one is listed only once."""
        by_address: dict[int, list[LoggedCall]] = {}
        for read in self._case.reads:
            by_address.setdefault(_pointer_of(read).address, []).append(read)
        for reads in by_address.values():
            place = self._place(reads[0])
            values = [self._value(read, place) for read in reads]
            while values[-2:-1] == values[-1:]:
                values.pop()
            yield Call(f"REGISTER_READS({place}, {', '.join(values)})")

    def write(self, call: LoggedCall) -> str:
        place = self._place(call)
        return f"WRITE_REGISTER({place}, {self._value(call, place)})"

    def _value(self, access: LoggedCall, place: str) -> str:
        return self._names.value(_number(access, "value"), _number(access, "size"), place, self._function)

    def _place(self, access: LoggedCall) -> str:
        pointer, size = _pointer_of(access), _number(access, "size")
        if pointer.region == NONE:
            return self._names.place(pointer.address, size, self._bases(), self._function)
        region = self._case.objects[pointer.region].region
        element, inside = divmod(pointer.offset, region.type.size or 1)
        if region.look is not Look.OPAQUE and (steps := self._names.steps_to(inside, size, region.type)) is not None:
            return self._arrangement.expression(Where(pointer.region, (element, *steps)))
        return (
            f"REGISTER{8 * size}((const volatile char *){self._arrangement.address(pointer.region)} + {pointer.offset})"
        )

    def _bases(self) -> dict[int, str]:
        """Return the C for each large number among the inputs, by its value."""
        bases: dict[int, str] = {}
        for index, each in self._case.objects.items():
            for leaf in () if each.region.tallied else each.leaves:
                if isinstance(leaf.value, int) and leaf.value >= _LOWEST_BASE:
                    where = Where(index, leaf.steps)
                    is_changed = any(check.where == where and not check.unchanged for check in self._case.checks)
                    is_named = index and not is_changed and index not in self._case.freed
                    bases.setdefault(
                        leaf.value, self._arrangement.expression(where) if is_named else hexadecimal(leaf.value)
                    )
        return bases


def _pointer_of(access: LoggedCall) -> Pointer:
    address = access.values.get("address")
    return address if isinstance(address, Pointer) else Pointer()


def _number(access: LoggedCall, label: str) -> int:
    value = access.values.get(label)
    return value if isinstance(value, int) else 0
