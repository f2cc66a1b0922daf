"""The memory that Python shares with the workers, as runtime/protocol.h defines it."""

import io
import mmap
import os
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any

from ocelot_lsp.base.cache import cached
from ocelot_lsp.base.errors import Untestable
from ocelot_lsp.frontend.ctype import CType, Field, Kind, Record
from ocelot_lsp.frontend.unit import Function
from ocelot_lsp.harness.driver import Driver
from ocelot_lsp.harness.runtime_build import RUNTIME
from ocelot_lsp.inputs.scope import MAX_VARIADIC, RESULT, VARIADIC, VARIADIC_TAKEN
from ocelot_lsp.inputs.slots import NONE, Domain, Home, Layout, Number, Region, Slot
from ocelot_lsp.inputs.views import Views
from ocelot_lsp.sandbox.support import LAUNCHER


@dataclass(frozen=True)
class Protocol:
    ffi: Any
    names: Any  # the header's constants


@cache
def protocol() -> Protocol:
    """Reading the header takes cffi a tenth of a second, so the module that it makes of it is cached."""
    import _cffi_backend

    header = "".join(path.read_text() for path in (LAUNCHER / "tally.h", RUNTIME / "call.h", RUNTIME / "protocol.h"))
    module: dict[str, Any] = {}
    exec(cached(["protocol", _cffi_backend.__version__, header], lambda: _translated(header)), module)
    ffi = module["ffi"]
    ffi.sizeof("struct oc_shared")  # its types are completed on first use, which threads must not do at once
    return Protocol(ffi, ffi.dlopen(None))


def _translated(header: str) -> bytes:
    from cffi import FFI, recompiler

    ffi, text = FFI(), io.StringIO()
    ffi.cdef(header)
    recompiler.make_py_source(ffi, "ocelot_protocol", text)
    return text.getvalue().encode()


class SharedMemory:
    def __init__(self) -> None:
        self.ffi, self.names = protocol().ffi, protocol().names
        size = self.ffi.sizeof("struct oc_shared")
        self.descriptor = _nameless_file()
        os.ftruncate(self.descriptor, size)
        self._buffer = self.ffi.from_buffer(mmap.mmap(self.descriptor, size))  # unmapped once nothing refers to it
        self.view = self.ffi.cast("struct oc_shared *", self._buffer)

    def close(self) -> None:
        os.close(self.descriptor)

    def write_layout(self, layout: Layout, driver: Driver, target: str, function: Function) -> None:
        table, limits = self.view.layout, self.names
        options: dict[tuple[int, ...], int] = {}  # equal lists, as those of an array's elements, are stored once
        choices: dict[tuple[tuple[int, ...], ...], int] = {}
        totals, fields = [0, 0], {member.name: member for member in layout.records[layout.regions[0].type.key].fields}
        check_room_for(layout)
        rows, spans = [], dict[tuple[Domain, tuple[Number, ...]], tuple[int, int]]()
        for slot, start in zip(layout.slots, layout.blank.words, strict=True):
            if slot.choices:
                goals = tuple(
                    (c.aim, driver.symbols[c.symbol] if c.symbol else c.region, c.odd, c.alias) for c in slot.choices
                )
                span = self._pool(goals, choices, table.choices, totals, 0)
            elif (key := (slot.domain, slot.options)) in spans and not slot.is_float:  # 0.0 and -0.0 are equal
                span = spans[key]
            else:
                span = spans[key] = self._pool(tuple(map(slot.encode, slot.options)), options, table.options, totals, 1)
            rows.append(_slot_row(slot, start, *span))
        table.slots[0 : len(rows)] = rows
        for index, region in enumerate(layout.regions):
            symbol = driver.symbols[region.name] if region.home is Home.GLOBAL else NONE
            element = fields[RESULT].type if index == 0 else region.type
            table.regions[index] = _region_row(region, symbol) | _reals_in(element, layout.records)
            if region.producer:
                row = table.regions[index]
                row.producer, row.is_stored = driver.producers[region.producer], region.producer.is_stored
                row.is_released_by_target = bool(region.producer.release and region.producer.release.name == target)

        integers = [number & (1 << 64) - 1 for number in layout.numbers if isinstance(number, int)][
            : limits.OC_MAX_NUMBERS
        ]
        small = (number for number in layout.numbers if isinstance(number, float) or abs(number) < 100_000)
        reals = [float(number) for number in small][: limits.OC_MAX_NUMBERS]
        words = layout.words[: limits.OC_MAX_WORDS]
        table.integers, table.reals, table.words = integers, reals, [(len(word), list(word)) for word in words]
        table.integer_count, table.real_count, table.word_count = len(integers), len(reals), len(words)
        table.slot_count, table.region_count, table.step_limit = (
            len(layout.slots),
            len(layout.regions),
            layout.step_limit,
        )
        table.target, table.goal_count = driver.targets[target], len(function.goals)
        table.first_goal, table.helper_count = driver.first_goal[function.name], len(function.helpers)
        table.helpers = [(driver.first_goal[helper.name], len(helper.goals)) for helper in function.helpers]
        table.call_limit = layout.call_limit
        table.mutant_target, table.mutant_count = driver.mutants.get(target, (0, 0))
        self._write_frame(fields)
        table.has_views = bool(layout.views)
        if layout.views:
            self._write_views(layout.views)

    def _write_views(self, views: Views) -> None:
        table, parts = self.view.layout, list[tuple[int, int, int]]()
        _check(len(views.table), len(table.views), "types")
        for index, view in enumerate(views.table):
            table.views[index] = view.kind, view.type.size, len(parts) if view.parts else view.inner, len(view.parts)
            parts += ((part.view, part.bit_offset, part.width) for part in view.parts)
        _check(len(parts), len(table.parts), "fields")
        table.parts, table.compares_errno = parts, views.has_errno
        for index, number in enumerate(views.of_regions):
            table.regions[index].view = number

    def _write_frame(self, fields: dict[str, Field]) -> None:
        table = self.view.layout
        table.result_offset, table.result_size = fields[RESULT].bit_offset // 8, fields[RESULT].type.size
        if VARIADIC in fields:
            table.variadic_offset, table.variadic_stride = (
                fields[VARIADIC].bit_offset // 8,
                fields[VARIADIC].type.inner.size,
            )
            table.variadic_count, table.taken_offset = MAX_VARIADIC, fields[VARIADIC_TAKEN].bit_offset // 8

    def _pool(
        self, items: tuple[Any, ...], known: dict[Any, int], array: Any, totals: list[int], which: int
    ) -> tuple[int, int]:
        if items not in known:
            known[items], totals[which] = totals[which], totals[which] + len(items)
            _check(totals[which], len(array), "choices among its inputs")
            array[known[items] : totals[which]] = items
        return known[items], len(items)


def check_room_for(layout: Layout) -> None:
    _check(len(layout.slots), protocol().names.OC_MAX_SLOTS, "input values")
    _check(len(layout.regions), protocol().names.OC_MAX_REGIONS, "input objects")


def _check(count: int, most: int, what: str) -> None:
    if count > most:
        raise Untestable(
            f"it has {count:,} {what}, and the limit is {most:,}. Test a smaller function, or narrow the ranges."
        )


def _nameless_file() -> int:
    if hasattr(os, "memfd_create"):  # a Python that was built against an old C library lacks it
        return os.memfd_create("ocelot")
    with tempfile.TemporaryFile() as file:
        return os.dup(file.fileno())


def _slot_row(slot: Slot, start: int, first: int, count: int) -> tuple[int, ...]:
    """Return the fields of a `struct oc_slot`, in its order."""
    offset, bit = divmod(slot.bit_offset, 8)
    return (
        *(slot.encode(slot.low), slot.encode(slot.high), start),
        *(slot.region, offset, slot.element, slot.guard, slot.arm, slot.call, slot.sizes, slot.kin, first, count),
        *(slot.domain, slot.role, slot.store, slot.type.size, bit, min(slot.width, 64)),
        *(slot.weight, slot.bounded, slot.closed, bool(slot.type.enumerators)),
    )


def _reals_in(element: CType, records: Mapping[str, Record]) -> dict[str, int]:
    """Return where its first 256 bytes hold floats and doubles."""
    masks, pending = {"floats": 0, "doubles": 0}, [(element, 0)]
    for ctype, at in ((ctype, at) for ctype, at in pending if at < 256):
        if ctype.kind is Kind.FLOAT and ctype.size <= 8:
            masks["doubles" if ctype.size == 8 else "floats"] |= 1 << at // 4
        elif ctype.kind is Kind.ARRAY and ctype.inner.size >= 4:
            pending += ((ctype.inner, at + index * ctype.inner.size) for index in range(min(ctype.count or 0, 64)))
        elif ctype.kind is Kind.RECORD and (record := records.get(ctype.key)) and not record.is_union:
            pending += ((member.type, at + member.bit_offset // 8) for member in record.fields)
    return masks


def _region_row(region: Region, symbol: int) -> dict[str, int]:
    return {
        "first": region.slots.start,
        "end": region.slots.stop,
        "run": region.run.start,
        "per_element": region.per_element,
        "header": region.header,
        "stride": region.stride,
        "least": region.least,
        "capacity": region.capacity,
        "length": region.length,
        "scale": region.scale,
        "spare": region.spare,
        "stated_length": region.stated_length,
        "symbol": symbol,
        "setup": region.setup,
        "owner": region.owner,
        "home": region.home,
        "terminated": region.terminated,
        "tallied": region.tallied,
        "preset": region.preset,
    }
