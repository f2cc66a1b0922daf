"""Whether an overrun of an input buffer is the code's fault.

Ocelot chooses each buffer's size, and only guesses which argument states it. So an overrun is a finding only if the
function was given the true size and went beyond it.
"""

from collections.abc import Iterator
from enum import Enum, auto

from ocelot_lsp.frontend.tree import Is, Node
from ocelot_lsp.harness.outcome import Blame
from ocelot_lsp.harness.runner import Runner
from ocelot_lsp.inputs import libc
from ocelot_lsp.inputs.buffer_bounds import is_capacity
from ocelot_lsp.inputs.scope import FunctionScope
from ocelot_lsp.inputs.slots import NONE, Input, Look, Number, Region, Role

_FEW = 4  # elements; a mistake at a boundary goes no further beyond it
_AMPLE = 1024  # elements, which cure any overrun that a larger buffer can
_LENGTHS = (4, 5, 8)  # at which code that is always off by one fails too


class Guilt(Enum):
    NONE = auto()
    UNSURE = auto()  # the length may be another buffer's
    SURE = auto()


class Overrun:
    """One input that overruns the region `index`, as simple as it gets."""

    def __init__(self, scope: FunctionScope, runner: Runner, given: Input, blame: Blame, index: int) -> None:
        self._function = scope.function
        self._usage = scope.usage
        self._runner = runner
        self._given = given
        self._blame = blame
        self._index = index
        self._slots, self._regions = given.layout.slots, given.layout.regions
        self._region = self._regions[index]
        active = [slot for own in given.active().values() for slot in own]
        self._other_lengths = [
            each for each in active if self._slots[each].role is Role.LENGTH and each != self._region.length
        ]
        self._arguments = [
            each
            for each in active
            if self._slots[each].role is Role.VALUE and not self._slots[each].region and not self._slots[each].is_float
        ]

    def guilt(self) -> Guilt:
        region = self._region
        if region.length == NONE:
            return Guilt.SURE if self._is_declared_size() and not self._depends_on_others() else Guilt.NONE
        length = self._slots[region.length]
        if length.role is not Role.LENGTH or region.scale != NONE:
            return Guilt.NONE
        if not length.store:
            is_string = region.look is Look.TEXT and region.terminated and region.type.const
            return Guilt.SURE if is_string and not self._depends_on_others() and self._copes_if_empty() else Guilt.NONE
        name = str(length.steps[-1])
        others = self._others_of_its_length()
        if (self._may_be_written() and self._lacks_terminator()) or (region.written and self._is_subject(name)):
            return Guilt.NONE
        is_alone = all(each.terminated for each in others)  # a string has an end of its own
        if is_alone and region.written and self._is_told_capacity(name):
            return Guilt.SURE
        if self._depends_on_others() or self._counts_other_units():
            return Guilt.NONE
        if not (self._copes_if_empty() or all(self._fails({region.length: count}) for count in _LENGTHS)):
            return Guilt.NONE
        if others and not self._blame_with(self._given, _AMPLE):  # the others are just as long as it says
            return Guilt.NONE if region.written else Guilt.UNSURE
        return Guilt.NONE if region.written and self._may_append(name) else Guilt.SURE

    def _may_be_written(self) -> bool:
        """A function of another file may fill the buffer. Its length is then the room, and not that of its text."""
        region = self._region
        takers = self._usage[region.place.deeper(-1)].escapes
        return region.written or (not region.type.const and not all(map(libc.defines, takers)))

    def _others_of_its_length(self) -> list[Region]:
        """Return the other buffers that the length may belong to: the code walks them, or hands them on."""
        active = (self._regions[index] for index in self._given.active() if index != self._index)
        alike = ((each, self._usage[each.place.deeper(-1)]) for each in active if each.length == self._region.length)
        return [each for each, facts in alike if facts.moved or facts.escapes]

    def _blame_with(self, given: Input, more: int) -> Blame | None:
        with self._runner.with_larger(self._index, more):
            return self._runner.run([given], careful=True)[0].blame

    def _fails(self, change: dict[int, Number], more: int = 0) -> bool:
        """Say whether the same fault happens after a change, with `more` elements than the function is told of."""
        if not all(self._slots[slot].allows(value) for slot, value in change.items()):
            return False
        return self._blame_with(self._given.changed(change), more) == self._blame

    def _matters(self, slot: int, values: tuple[int, ...]) -> bool:
        return any(self._slots[slot].allows(value) and not self._fails({slot: value}) for value in values)

    def _depends_on_others(self) -> bool:
        """Say whether an offset, a stride or the length of another buffer may tell how much room there has to be."""
        return any(self._matters(each, (0, 1, -1)) for each in self._arguments if self._given[each]) or any(
            self._matters(each, (0, 1)) for each in self._other_lengths
        )

    def _copes_if_empty(self) -> bool:
        """Code that takes an empty buffer knows that buffers end."""
        return self._given[self._region.length] > 0 and not self._fails({self._region.length: 0})

    def _counts_other_units(self) -> bool:
        """Say whether the length counts something other than elements.

        If the overrun grows with the length, that counts pixels or pairs. If it is far, the length is no size.
        """
        longest = min(self._region.capacity, 4 * _FEW)
        return self._fails({self._region.length: longest}, _FEW) or self._fails({}, _FEW)

    def _is_declared_size(self) -> bool:
        """Say whether the buffer has its declared size, as in `char out[8]`.

        A constant index beyond that has made the buffer larger.
        """
        parameters = self._function.signature.parameters
        return any(each.name == self._region.name and each.type.count == self._region.capacity for each in parameters)

    def _uses_of(self, name: str) -> Iterator[tuple[Node, Node]]:
        """Yield each mention of a parameter, with the operation that takes it."""
        offsets = {each.offset for each in self._function.signature.parameters if each.name == name}
        for node in self._function.body.walk():
            if node.kind not in (Is.CAST, Is.PARENS):
                mentions = (child.bare for child in node.children)
                yield from ((each, node) for each in mentions if each.kind is Is.LOCAL and each.value in offsets)

    def _lacks_terminator(self) -> bool:
        """Say whether a buffer that has to hold a string already lacks the zero at its end."""
        region, count = self._region, self._given[self._region.length]
        if region.look is not Look.TEXT or not region.run:
            return False
        return not self._fails({region.run[int(count) - 1]: 0} if 0 < count <= len(region.run) else {region.length: 1})

    def _is_subject(self, name: str) -> bool:
        """Say whether the number is what the function formats, as in `to_roman(int n, char *out)`."""
        names = [each.name for each in self._function.signature.parameters]
        comes_first = {name, self._region.name} <= {*names} and names.index(name) < names.index(self._region.name)
        if comes_first and self._region.look is Look.TEXT and not is_capacity(name):
            return True
        return any(self._is_printed(*use) for use in self._uses_of(name))

    def _is_told_capacity(self, name: str) -> bool:
        """Say whether the argument tells how much room there is, by its name or because the code checks it against its
        needs.
        """
        length = self._given[self._region.length]
        if self._slots[self._region.length].region:
            return False
        if any(not 0 <= self._given[each] <= length and self._matters(each, (0,)) for each in self._positions()):
            return False  # the caller has to keep an offset within the buffer
        if self._is_checked(name):
            return True
        is_used = any(self._is_operand(operation) for _, operation in self._uses_of(name))
        return is_capacity(name) and not (is_used and self._counts_other_units())

    def _positions(self) -> list[int]:
        """Return the arguments that take part in an address."""
        addresses = (
            node.children[1]
            for node in self._function.body.walk()
            if node.kind is Is.INDEX or (node.kind in (Is.BINARY, Is.ASSIGN) and node.type.is_address)
        )
        names = {part.name for address in addresses for part in address.walk() if part.kind is Is.LOCAL}
        return [each for each in self._arguments if self._slots[each].steps[-1] in names]

    def _is_checked(self, name: str) -> bool:
        """Say whether an `if` compares the argument with something other than 0 or 1."""
        conditions = (node.children[0] for node in self._function.body.walk() if node.kind is Is.IF)
        orders = (node for each in conditions for node in each.walk() if node.name in ("<", "<=", ">", ">="))
        return any(
            any(part.kind is Is.LOCAL and part.name == name for part in node.walk())
            and not any(side.bare.kind is Is.CONSTANT and side.bare.value in (0, 1) for side in node.children)
            for node in orders
        ) and not self._may_append(name)

    @staticmethod
    def _is_operand(operation: Node) -> bool:
        return operation.kind is not Is.BLOCK  # `(void)size;` is no use

    @staticmethod
    def _is_printed(mention: Node, operation: Node) -> bool:
        """Say whether a number is formatted or divided, which makes it the function's subject and no size."""
        if operation.kind is Is.CALL and operation.callee in libc.FORMAT_POSITION:
            return any(
                each.bare is mention for each in operation.children[2 + libc.FORMAT_POSITION[operation.callee] :]
            )
        return operation.name in ("%", "/=") and operation.children[0].bare is mention

    def _may_append(self, name: str) -> bool:
        """Say whether the code may append to the buffer.

        The length of what a buffer holds says nothing of the room behind that. Code that writes `buffer[length]`, or
        that returns a greater length, relies on such room.
        """
        if is_capacity(name):
            return False
        nodes = list(self._function.body.walk())
        stores = {node.children[0].bare for node in nodes if node.kind is Is.ASSIGN}
        returned = {node.children[0].bare for node in nodes if node.kind is Is.RETURN and node.children}
        return any(
            (operation.kind is Is.INDEX and operation in stores)
            or (operation.name == "+" and operation in returned)
            or operation.name in ("x++", "++")
            for _, operation in self._uses_of(name)
        )
