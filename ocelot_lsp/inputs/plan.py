"""The roots of a layout: the arguments, the globals, the stubs' replies and stdin."""

import math
import os
import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import partial

from ocelot_lsp.base.files import decode
from ocelot_lsp.frontend.ctype import UNSIGNED, CType, Kind
from ocelot_lsp.frontend.goals import Goal
from ocelot_lsp.frontend.tree import Is
from ocelot_lsp.inputs import libc, scalars
from ocelot_lsp.inputs.access_paths import LARGEST_BUFFER, AccessPath, Sizes
from ocelot_lsp.inputs.buffer_bounds import BufferBound, Sibling, find_buffer_bounds
from ocelot_lsp.inputs.callbacks import Callbacks
from ocelot_lsp.inputs.command_line import command_line_parameters
from ocelot_lsp.inputs.endless import call_limit_of
from ocelot_lsp.inputs.planner import Planner
from ocelot_lsp.inputs.ranges import Range
from ocelot_lsp.inputs.scope import MAX_VARIADIC, VARIADIC, FunctionScope
from ocelot_lsp.inputs.seeds import Seed, longest_text
from ocelot_lsp.inputs.shapes import stream_shape
from ocelot_lsp.inputs.slots import Aim, Home, Layout, Number, Region, Role
from ocelot_lsp.inputs.stubs import FAILING_ALLOCATION, Stub
from ocelot_lsp.inputs.usage import NOWHERE, Place, global_place, local_place, result_place

_LATEST_FAILURE = 12  # which allocation can be made to fail
_REPLIES_THAT_WRITE_OBJECTS = 2  # each costs a whole struct of slots
_LONGEST_SETTING = 16  # elements of an initialised global array that a test may change
_LONGEST_WORD = 64
_ERRNO = (0, 133)


@dataclass(frozen=True)
class Plan:
    scope: FunctionScope
    layout: Layout
    callbacks: Callbacks
    used_ranges: frozenset[Range]
    seeds: tuple[Seed, ...] = ()

    def grown(self, open_goals: Iterable[Goal]) -> Layout:
        """Return a layout with longer buffers, more nodes and more calls, for the same driver."""
        numbers = (node.value for goal in open_goals for node in goal.subject.walk() if node.kind is Is.CONSTANT)
        wanted = max((number for number in numbers if isinstance(number, int) and number < LARGEST_BUFFER), default=0)
        return self.with_room_for(wanted)

    def with_room_for(self, elements: int) -> Layout:
        return _Roots(self.scope, Sizes().grown(max(elements, longest_text(self.seeds))), self.callbacks).layout()


def plan(scope: FunctionScope) -> Plan:
    scope.check_supported()
    roots = _Roots(scope, Sizes(slots=int(scope.share_of_slots * Sizes.slots)), Callbacks(scope))
    layout = roots.layout()
    roots.callbacks.frozen = True
    scope.usage.free_memory()
    return Plan(scope, layout, roots.callbacks, frozenset(roots.table.used))


class _Roots(Planner):
    def layout(self) -> Layout:
        scope, frame = self.scope, self.scope.frame[0]
        calls = self.sizes.calls if scope.keeps_state else 1
        stride = frame.size + -frame.size % 16
        self.region(Region("", "", frame, Home.FRAME, stride=stride, capacity=calls), self._frames)
        for name in dict.fromkeys(node.name for node in scope.usage.nodes(Is.GLOBAL)):
            self._variable(name)
        for name in scope.externals:
            if name in scope.stubs:
                self._stub(scope.stubs[name])
        if scope.reads_stdin:
            self.shaped(
                stream_shape(self.sizes, Home.STDIN),
                AccessPath(0, "stdin", "stdin", global_place("stdin")),
                written=False,
            )
        self.drain()
        done = 0
        while done < len(self.callbacks.stubs):  # a reply can hold another function pointer
            self._stub(self.callbacks.stubs[done])
            self.drain()
            done += 1
        if self.callbacks.allocators or not scope.stub_set.allocators.isdisjoint(scope.externals):
            self.region(_global(FAILING_ALLOCATION, UNSIGNED, preset=True), self._failure)
            self.drain()
        self.table.finish()
        slots, regions = tuple(self.table.slots), tuple(self.table.regions)
        return Layout(
            slots,
            regions,
            self.records,
            self.sizes.steps,
            self._numbers(),
            self._words(),
            call_limit_of(scope),
            has_gaps=self.has_gaps or self._full,
        )

    def _frames(self, index: int) -> None:
        region, scope = self.table.regions[index], self.scope
        if region.capacity > 1:
            calls = scalars.slot_at(AccessPath(index, "", "", NOWHERE), 1, region.capacity, Role.LENGTH, "#calls")
            self.update(index, length=self.table.add(replace(calls, sizes=index, weight=8)))
        offsets = {member.name: member.bit_offset for member in self.records[region.type.key].fields}
        declared = scope.declared
        siblings = [
            Sibling(name, ctype, scope.usage[local_place(p.offset)])
            for (name, ctype), p in zip(scope.parameters, declared, strict=True)
        ]
        buffer_bounds = find_buffer_bounds(siblings, fields=False) | self._variable_lengths()
        if names := command_line_parameters(scope):
            buffer_bounds[names[1]] = BufferBound(names[0], positive=True, is_command_line=True)
        first = len(self.table.slots)
        for call in range(region.capacity):
            prefix = f"{call + 1}:" if call else ""
            base = 8 * call * region.stride
            for (name, ctype), parameter in zip(scope.parameters, declared, strict=True):
                access = AccessPath(
                    index, prefix + name, name, local_place(parameter.offset), (call, name), base + offsets[name]
                )
                access = access._replace(
                    element=call, buffer_bound=buffer_bounds.get(name, BufferBound()), siblings=prefix
                )
                if ctype.kind in (Kind.ARRAY, Kind.FUNCTION):
                    self.pointer(ctype if ctype.is_address else ctype.decayed(), access)
                else:
                    self.value(ctype, access)
            if VARIADIC in offsets:
                self._variadic(
                    AccessPath(
                        index,
                        prefix + VARIADIC,
                        "argument",
                        NOWHERE,
                        (call, VARIADIC),
                        base + offsets[VARIADIC],
                        element=call,
                    )
                )
        if region.capacity > 1 and not self._full:
            self.update(index, run=range(first, len(self.table.slots)))

    def _variable_lengths(self) -> dict[str, BufferBound]:
        """Return the buffer bounds that `int a[n]` and `int a[rows][columns]` state."""
        text, parameters = self.scope.unit.preprocessed.text, self.scope.function.signature.parameters
        names = {parameter.name for parameter in parameters if parameter.type.is_integer}
        buffer_bounds = {}
        for parameter in parameters:
            found = re.findall(
                r"\[(?:\s*(?:static|const|restrict)\b)*\s*(.*?)\s*\]",
                decode(text[parameter.start : parameter.end]),
            )
            bounds = [bound if bound in names else "" for bound in found]
            if parameter.type.kind is Kind.ARRAY and bounds and bounds[0]:
                buffer_bounds[parameter.name] = BufferBound(bounds[0], "".join(bounds[1:2]), positive=True)
        return buffer_bounds

    def _variadic(self, access: AccessPath) -> None:
        """Add the slots for variadic arguments.

        Each argument has a value of every type, and the code's `va_arg` picks the one that it wants.
        """
        cell = self.records[VARIADIC]
        size = next(m.type.inner.size for m in self.records[self.scope.frame[0].key].fields if m.name == VARIADIC)
        for number in range(MAX_VARIADIC):
            for member in cell.fields:
                at = access.step(number, 8 * number * size).step(member.name, member.bit_offset)
                self.value(member.type, at._replace(place=Place(("va_arg", member.type.identity))))

    def _variable(self, name: str) -> None:
        unit, usage = self.scope.unit, self.scope.usage
        if name in self.scope.stub_set.hidden:
            return
        if variable := unit.variables.get(name):
            ctype, preset = variable.type, variable.initialiser is not None
        elif (
            (external := unit.externals.get(name))
            and external.declared
            and (name in self.scope.stubs or not external.system)
        ):
            ctype, preset = self.scope.stubs.get(name, external).signature.type, name not in self.scope.stubs
        else:
            return
        if name in self.scope.stubs and (table := self.scope.stubs[name].table):
            self._table_of_linker(*table, ctype)
            return
        facts, own = usage[global_place(name)], usage.own(global_place(name))
        is_listed = not variable or (variable.initialiser and len(variable.initialiser.children) > 1)
        is_table = preset and is_listed and (ctype.count or 0) > _LONGEST_SETTING  # a lookup table that lacks its const
        if ctype.const or not ctype.size or (is_table and not (facts.written or self.table.below(name))):
            return
        access = AccessPath(len(self.table.regions), name, name, global_place(name), (0,), element=0, is_global=True)
        read = own.loaded or self.table.below(name) or self.table.naming(name)
        region = _global(name, ctype, preset=preset, written=own.assigned)
        self.region(region, lambda _: self.value(ctype, access) if read else None)

    def _table_of_linker(self, start: str, end: str, ctype: CType) -> None:
        """Add two pointers that always stand at the ends of one array."""

        def fill(name: str, buffer_bound: BufferBound, index: int) -> None:
            access = AccessPath(
                index, name, "table", global_place(name), (0,), element=0, is_global=True, buffer_bound=buffer_bound
            )
            slot = len(self.table.slots)
            self.pointer(ctype, access)
            own = tuple(choice for choice in self.table.slots[slot].choices if choice.aim is Aim.REGION)
            self.table.slots[slot] = replace(self.table.slots[slot], choices=own)

        if all(region.path != start for region in self.table.regions):
            for name, buffer_bound in (start, BufferBound(has_end=True)), (end, BufferBound(end_of=start)):
                self.region(_global(name, ctype), partial(fill, name, buffer_bound))

    def _stub(self, stub: Stub) -> None:
        if stub.state:
            ctype, records = stub.state_records()
            self.records |= records
            self.region(replace(_global(stub.state, ctype), tallied=True), partial(self._replies, stub, ctype))

    def _replies(self, stub: Stub, ctype: CType, index: int) -> None:
        if not stub.reply:
            return
        array = self.records[ctype.key].fields[1]
        state = AccessPath(index, stub.state, stub.name, NOWHERE, (0,), element=0, is_global=True).step(
            "reply", array.bit_offset
        )
        lengths = {output.name: BufferBound(f"{output.name}_count") for output in stub.outputs if output.length}
        for call in range(stub.replies):
            reply = state.step(call, 8 * call * array.type.inner.size)._replace(call=call)
            for member in self.records[array.type.inner.key].fields:
                is_object = member.type.kind is Kind.POINTER and member.type.inner.kind is Kind.RECORD
                if member.name != "result" and is_object and call >= _REPLIES_THAT_WRITE_OBJECTS:
                    continue
                place = (
                    result_place(stub.pointer or stub.name)
                    if member.name == "result"
                    else Place(("reply", stub.name, member.name))
                )
                access = self.member("", member, reply, lengths)._replace(place=place)
                if member.name == "error":
                    access = access._replace(place=result_place(libc.ERRNO).deeper())
                if member.type.kind is Kind.POINTER and member.name == "result":
                    access = access._replace(name=f"{stub.name}_result")
                first = len(self.table.slots)
                self.value(member.type, access)
                bounds = {"result": stub.result_bounds, "error": _ERRNO}.get(member.name)
                if member.name.removesuffix("_count") in lengths.keys() - {member.name}:
                    bounds = 0, self.sizes.inner
                if bounds:
                    self._bound(first, *bounds)

    def _failure(self, index: int) -> None:
        access = AccessPath(index, FAILING_ALLOCATION, FAILING_ALLOCATION, NOWHERE, (0,), element=0)
        self._bound(self.number(UNSIGNED, access), 0, _LATEST_FAILURE)

    def _bound(self, index: int, low: int, high: int) -> None:
        slot = self.table.slots[index]
        options = tuple(value for value in slot.options if low <= value <= high)
        self.table.slots[index] = replace(slot, low=max(slot.low, low), high=min(slot.high, high), options=options)

    def _numbers(self) -> tuple[Number, ...]:
        values = (node.value for node in self.scope.usage.near_nodes(Is.CONSTANT))
        return tuple(
            dict.fromkeys(v for v in values if isinstance(v, int) or (isinstance(v, float) and math.isfinite(v)))
        )

    def _words(self) -> tuple[bytes, ...]:
        """Return the source's strings. `__FILE__` is left out, or the search would depend on where the project lies."""
        files = {os.fsencode(file) for file in {mark.file for mark in self.scope.unit.preprocessed.marks}}
        values = (node.value for node in self.scope.usage.near_nodes(Is.STRING) if node.value not in files)
        return tuple(
            dict.fromkeys(v for v in values if isinstance(v, bytes) and 0 < len(v) <= _LONGEST_WORD and 0 not in v)
        )


def _global(name: str, ctype: CType, *, preset: bool = False, written: bool = False) -> Region:
    return Region(
        name, name, ctype, Home.GLOBAL, stride=ctype.size, place=global_place(name), preset=preset, written=written
    )
