"""Reads the calls that left the code in a replay, and keeps what all the replays agree on."""

import os
import struct
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from ocelot_lsp.base.files import decode
from ocelot_lsp.base.scratch import scratch_prefix
from ocelot_lsp.compilation.build_commands import root_pattern
from ocelot_lsp.frontend.origin import READ_REGISTER
from ocelot_lsp.harness.runner import Runner
from ocelot_lsp.harness.snapshot import EntryKind, LogEntry, MemorySnapshot
from ocelot_lsp.inputs.scope import FunctionScope
from ocelot_lsp.inputs.slots import Input, Layout
from ocelot_lsp.suite.cases import CallLog, LoggedCall, LoggedValue, Pointer

Labelled = tuple[str, str]  # a function, and the label of one of its arguments


def read_call_log(
    snapshot: MemorySnapshot, layout: Layout, regions: Sequence[int], source: Path, root: Path
) -> CallLog:
    """`regions` are those that the test has a name for."""
    log = _read(snapshot, layout, regions, source, root)
    return replace(log, calls=tuple(call for call in log.calls if call.function != READ_REGISTER))


def register_reads(
    given: Input, scope: FunctionScope, runner: Runner, regions: Sequence[int]
) -> tuple[LoggedCall, ...]:
    """Return the values that the registers give in a run of an input, however that ends."""
    if not scope.uses_registers:
        return ()
    log = _read(runner.strict.logged(given), given.layout, regions, Path(os.devnull), runner.project_root)
    return tuple(call for call in log.calls if call.function == READ_REGISTER)


def _read(snapshot: MemorySnapshot, layout: Layout, regions: Sequence[int], source: Path, root: Path) -> CallLog:
    calls: list[tuple[str, dict[str, LoggedValue]]] = []
    unsteady: set[Labelled] = set()
    for entry in snapshot.log:
        if entry.kind is EntryKind.CALL:
            calls.append((entry.label, {}))
            continue
        function, values = calls[-1]
        if entry.kind is EntryKind.UNREADABLE or _names_a_place(decode(entry.data), source, root):
            unsteady.add((function, entry.label))
        else:
            values[entry.label] = _value(entry, snapshot, layout, regions)
    return CallLog(tuple(LoggedCall(*call) for call in calls), snapshot.call_count, frozenset(unsteady))


def _names_a_place(text: str, source: Path, root: Path) -> bool:
    """Say whether the text depends on where the test is built or run, as `__FILE__` does."""
    return source.name in text or scratch_prefix() in text or bool(root_pattern(root).search(text))


def _value(entry: LogEntry, snapshot: MemorySnapshot, layout: Layout, regions: Sequence[int]) -> LoggedValue:
    match entry.kind:
        case EntryKind.INTEGER:
            return entry.word
        case EntryKind.REAL:
            return float(struct.unpack("d", struct.pack("Q", entry.word))[0])
        case EntryKind.BYTES:
            return entry.data
    address = entry.word
    if not address:
        return None
    inside = (index for index in regions if index and snapshot.regions[index].address)
    for index in sorted(inside, key=lambda index: snapshot.regions[index].address != address):
        span, region = snapshot.regions[index], layout.regions[index]
        is_inside_made = region.producer and address != span.address
        if span.holds(address) and not (span.freed or is_inside_made):
            return Pointer(region=index, offset=address - span.address)
    return Pointer(symbol=snapshot.symbols.get(address, ""), address=address)


def agreed_call_log(logs: Sequence[CallLog]) -> CallLog | None:
    """Return the log with each argument that varies marked as unsteady, or None if the calls themselves vary."""
    first = logs[0]
    if len({(log.count, *(call.function for call in log.calls)) for log in logs}) > 1:
        return None
    unsteady = {each for log in logs for each in log.unsteady}
    for log in logs[1:]:
        for one, other in zip(first.calls, log.calls, strict=True):
            unsteady.update((one.function, label) for label in _differing(one.values, other.values))
    return replace(first, unsteady=frozenset(unsteady))


def _differing(one: Mapping[str, LoggedValue], other: Mapping[str, LoggedValue]) -> list[str]:
    """Return the labels of the values that differ. They are compared as text, since a NaN equals nothing."""
    return [label for label in {**one, **other} if repr(one.get(label)) != repr(other.get(label))]
