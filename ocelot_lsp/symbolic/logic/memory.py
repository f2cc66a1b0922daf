"""Memory as a term: the history of what was written. A read looks back through it, and allows for aliasing.

    symbol  contents that are not known       store  memory, address, value
    fill    one byte, everywhere              copy   memory, address, length, source memory, source address
    table   `Cells`                           ite    condition, memory, memory
    homes   each object has its own contents

A read that cannot be settled stays a `load` term, of which nothing is known but that equal loads are equal.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property

from ocelot_lsp.symbolic.logic.terms import MEMORY, WORD, Term, Terms, below

_MAX_PICKED = 1024  # cells of a table that a read at an unknown position chooses among

Target = tuple[Term, Term, Term]  # when, what the pointer then starts from, and how far from there it is


@dataclass(eq=False)
class MemoryObject:
    name: str
    size: Term | None  # in bytes
    fill: Callable[[], Term] | None = None  # makes its first contents, as a memory that starts at address 0
    constant: bool = False
    local: bool = False  # made during the call, so that nothing older points to it
    place: int | None = None  # its address, where one may be chosen

    @cached_property
    def contents(self) -> Term:
        assert self.fill
        return self.fill()

    @property
    def known_size(self) -> int | None:
        return self.size.data if self.size and self.size.op == "const" else None

    def is_apart_from(self, other: "MemoryObject") -> bool:
        """Say whether their addresses surely differ. Constants may be merged, and dead locals leave their places."""
        if self.place is not None:
            return True
        return all(each.known_size and not each.constant for each in (self, other)) and not (self.local and other.local)


class Cells:
    """Values by offset, none overlapping. All other bytes are zero."""

    def __init__(self, values: Mapping[int, Term], size: int) -> None:
        self.values = values
        self.size = size

    @cached_property
    def owners(self) -> dict[int, int]:
        return {at + byte: at for at, value in self.values.items() for byte in range(value.width // 8)}


class Memories:
    """Reads and writes. Unless `cautious`, accesses are taken to overlap wholly or not at all."""

    def __init__(self, terms: Terms, *, cautious: bool) -> None:
        self._terms = terms
        self._cautious = cautious
        self._targets: dict[Term, list[Target]] = {}
        self._reads: dict[tuple[Term, Term, int], dict[Term, Term]] = {}
        self.old: set[Term] = set()  # the symbols and the memory that were there before the call
        self.zeros = self.fill(terms.const(0, 8))

    def fill(self, byte: Term) -> Term:
        return self._terms.plain("fill", MEMORY, (byte,))

    def table(self, values: Mapping[int, Term], size: int) -> Term:
        return self._terms.fresh("table", MEMORY, Cells(values, size))

    def store(self, memory: Term, address: Term, value: Term) -> Term:
        return self._terms.plain("store", MEMORY, (memory, address, value))

    def copy(self, memory: Term, address: Term, length: Term, source: Term, start: Term) -> Term:
        return self._terms.plain("copy", MEMORY, (memory, address, length, source, start))

    def rebuild(self, term: Term, args: tuple[Term, ...]) -> Term:
        """Return the same operation on other arguments."""
        if term.op == "load":
            return self.load(args[0], args[1], term.width // 8)
        if term.op == "valid":
            return self._valid(*args)
        if term.op == "touches":
            return self._touches(*args)
        return self._terms.make(term.op, term.width, args, term.data)

    def substitute(self, roots: list[Term], changes: Mapping[Term, Term]) -> list[Term]:
        done = dict(changes)
        for term in below(roots, into_memory=True):
            if term not in done and any(part in done for part in term.args):
                done[term] = self.rebuild(term, tuple(done.get(part, part) for part in term.args))
        return [done.get(root, root) for root in roots]

    def load(self, memory: Term, address: Term, size: int) -> Term:
        *others, (_, start, distance) = self.targets(address)
        value = self._read(memory, start, distance, size)
        for when, start, distance in others:
            value = self._terms.ite(when, self._read(memory, start, distance, size), value)
        return value

    def targets(self, pointer: Term) -> list[Target]:
        """Exactly one of them holds."""
        if pointer not in self._targets:
            self._targets[pointer] = self._find_targets(pointer)
        return self._targets[pointer]

    def _find_targets(self, pointer: Term) -> list[Target]:
        t = self._terms
        if pointer.op == "const":
            return [(t.true, t.null, pointer)]
        if pointer.op == "offset":
            base, further = pointer.args
            return [(when, start, t.binary("add", distance, further)) for when, start, distance in self.targets(base)]
        if pointer.op == "ite":
            arms = [(pointer.args[0], pointer.args[1]), (t.negation(pointer.args[0]), pointer.args[2])]
        elif pointer.op == "pick":
            arms = [(t.test("eq", pointer.args[0], key), pointer.args[2 + at]) for at, key in enumerate(pointer.data)]
            arms.append((t.negation(t.some(*(when for when, _ in arms))), pointer.args[1]))
        else:
            return [(t.true, pointer, t.null)]
        found: dict[Term, Target] = {}
        for condition, arm in arms:
            for inner, start, distance in self.targets(arm):
                when = t.every(condition, inner)
                if known := found.get(start):
                    when, distance = t.some(known[0], when), t.ite(when, distance, known[2])
                found[start] = when, start, distance
        return list(found.values())

    def _valid(self, address: Term, length: Term) -> Term:
        """Say whether the bytes lie in one object. A pointer of unknown origin gets the benefit of the doubt."""
        t, cases = self._terms, []
        for when, start, distance in self.targets(address):
            if start.op == "address" and (size := start.data.size):
                cases.append(t.every(when, t.at_most(length, size), t.at_most(distance, t.binary("sub", size, length))))
            elif start is not t.null:
                cases.append(when)
        return t.some(*cases)

    def _touches(self, address: Term, length: Term, byte: Term) -> Term:
        """Say whether an access goes to this byte, by a pointer that `_valid` knows nothing of."""
        t = self._terms
        unknown = (each for each in self.targets(address) if not (each[1].op == "address" and each[1].data.size))
        return t.some(
            *(
                t.every(when, t.test("ult", t.binary("sub", byte, t.offset(start, distance)), length))
                for when, start, distance in unknown
            )
        )

    def _read(self, memory: Term, start: Term, distance: Term, size: int) -> Term:
        """Read from a memory without recursion, since a history can be longer than Python's stack."""
        if start.op == "address" and start.data.constant:
            memory, start = start.data.contents, self._terms.null
        known = self._reads.setdefault((start, distance, size), {})
        pending = [memory]
        while pending:
            self._terms.spend(1)
            top = pending[-1]
            if top in known:
                pending.pop()
            elif top.op == "ite":
                if missing := [arm for arm in top.args[1:] if arm not in known]:
                    pending += missing
                else:
                    known[top] = self._terms.ite(top.args[0], known[top.args[1]], known[top.args[2]])
            elif top.op not in ("store", "copy"):
                known[top] = self._first_value(top, start, distance, size)
            elif value := self._after_write(top, start, distance, size, known.get(top.args[0])):
                known[top] = value
            else:
                pending.append(top.args[0])
        return known[memory]

    def _after_write(self, write: Term, start: Term, distance: Term, size: int, earlier: Term | None) -> Term | None:
        """Return what is read after a write, or None if that depends on the earlier value and it is not given."""
        t, is_store = self._terms, write.op == "store"
        length = t.const(write.args[2].width // 8, WORD) if is_store else write.args[2]
        cases = []
        for when, other, far in self.targets(write.args[1]):
            if other is start:
                gap = t.binary("sub", distance, far)
            elif self._are_apart(start, size, other, length.data if is_store else 0):
                continue
            else:
                gap = t.binary("sub", t.offset(start, distance), t.offset(other, far))
            inside = t.at_most(t.const(size, WORD), length)
            if inside is not t.false:
                room = t.binary("add", length, -size)
                inside = t.every(inside, t.test("eq", gap, 0) if room is t.null else t.at_most(gap, room))
            starts_before = t.test("ult", t.const(-size, WORD), gap)
            touches = t.every(t.nonzero(length), t.some(t.test("ult", gap, length), starts_before))
            if inside is t.true and when is t.true:
                return self._written(write, gap, size)
            if touches is not t.false:
                cases.append((when, gap, inside, touches))
        value = earlier
        for when, gap, inside, touches in cases:
            is_partial = size > 1 and inside is not t.true
            if is_partial and (touches is t.true or (inside is t.false and not self._cautious)):
                return self._joined([self._read(write, start, t.binary("add", distance, at), 1) for at in range(size)])
            if value and is_partial and self._cautious:
                value = t.ite(t.every(when, touches), self._unsettled(write, start, distance, size), value)
            if value and inside is not t.false:
                value = t.ite(t.every(when, inside), self._written(write, gap, size), value)
        return value

    def _written(self, write: Term, gap: Term, size: int) -> Term:
        t = self._terms
        if write.op == "copy":
            return self.load(write.args[3], t.offset(write.args[4], gap), size)
        value = write.args[2]
        if gap.op == "const" or value.width == 8 * size:
            return t.extract(value, 8 * gap.data if gap.op == "const" else 0, 8 * size)
        return t.extract(t.binary("lshr", value, t.resize(t.binary("shl", gap, 3), value.width)), 0, 8 * size)

    def _are_apart(self, one: Term, size: int, other: Term, other_size: int) -> bool:
        """Say whether accesses from two different starts cannot meet."""
        if one.op == other.op == "address":
            return True
        if other.op == "address":
            one, other, other_size = other, one, size
        if one.op != "address":
            return False
        is_old = other in self.old or (other.op == "load" and other.args[0] in self.old)
        is_too_small = one.data.known_size is not None and one.data.known_size < other_size
        return is_too_small or (is_old and one.data.local) or (other is self._terms.null and not self._cautious)

    def _first_value(self, memory: Term, start: Term, distance: Term, size: int) -> Term:
        t = self._terms
        if memory.op == "fill":
            return self._joined([memory.args[0]] * size)
        if memory.op == "table" and start is t.null:
            return self._from_table(memory, distance, size)
        if memory.op == "homes" and start.op == "address" and start.data.fill:
            return self._read(start.data.contents, t.null, distance, size)
        return self._unsettled(memory, start, distance, size)

    def _from_table(self, table: Term, distance: Term, size: int) -> Term:
        t, cells = self._terms, table.data
        outside = self._unsettled(table, t.null, distance, size) if self._cautious else t.const(0, 8 * size)
        if distance.op == "const":
            return self._cell(cells, distance.data, size) if distance.data + size <= cells.size else outside
        index, first = distance, 0
        if index.op == "add" and index.args[1].op == "const" and index.args[1].data < cells.size:
            index, first = index.args[0], index.args[1].data
        if index.op == "mul" and index.args[1].op == "const":
            index, stride = index.args[0], index.args[1].data
            offsets = range(first, cells.size - size + 1, stride)
            keys = range(len(offsets))
        else:
            index, offsets = distance, range(0, cells.size - size + 1, size)
            keys = offsets
        if len(keys) > _MAX_PICKED:
            return self._unsettled(table, t.null, distance, size)
        t.spend(len(keys))
        return t.make("pick", 8 * size, (index, outside, *(self._cell(cells, at, size) for at in offsets)), keys)

    def _cell(self, cells: Cells, at: int, size: int) -> Term:
        t = self._terms
        if (value := cells.values.get(at)) and value.width == 8 * size:
            return value
        owners = ((byte, cells.owners.get(byte)) for byte in range(at, at + size))
        return self._joined(
            [
                t.const(0, 8) if own is None else t.extract(cells.values[own], 8 * (byte - own), 8)
                for byte, own in owners
            ]
        )

    def _joined(self, parts: list[Term]) -> Term:
        value = parts[0]
        for part in parts[1:]:
            value = self._terms.concat(part, value)
        return value

    def _unsettled(self, memory: Term, start: Term, distance: Term, size: int) -> Term:
        return self._terms.plain("load", 8 * size, (memory, self._terms.offset(start, distance)))
