"""Compares the calls that leave the code, by the rules that a test has for them."""

import struct
from collections.abc import Sequence
from itertools import zip_longest
from typing import NamedTuple

from ocelot_lsp.comparison.spelling import spelled_number, spelled_text
from ocelot_lsp.comparison.versions import Version
from ocelot_lsp.frontend.origin import READ_REGISTER, WRITE_REGISTER
from ocelot_lsp.frontend.tree import Is
from ocelot_lsp.harness.snapshot import EntryKind, LogEntry, MemorySnapshot
from ocelot_lsp.inputs.logged_arguments import calls_of, line_number_labels
from ocelot_lsp.inputs.slots import Input
from ocelot_lsp.inputs.stubs import Stub

UNKNOWN = "…"  # an argument that no test can assert

Reads = dict[str, list[int]]  # the values that each register gave


class CallOut(NamedTuple):
    key: str  # the same for a callback in both versions, whatever its parameter is called
    name: str
    arguments: tuple[str, ...]
    is_ordered: bool

    def __str__(self) -> str:
        return f"{self.name}({', '.join(self.arguments)})"

    def is_like(self, other: "CallOut") -> bool:
        """A pointer is logged by what the code is seen to do with it, so its parts may differ between versions."""
        pairs = (
            zip(self.arguments, other.arguments, strict=False) if len(self.arguments) == len(other.arguments) else ()
        )
        return self.key == other.key and all(a == b or UNKNOWN in (a, b) or _form(a) != _form(b) for a, b in pairs)


def _form(argument: str) -> str:
    return "" if not argument.startswith(("&", '"')) else argument[0]


def calls_out(snapshot: MemorySnapshot, given: Input, version: Version, files: Sequence[bytes]) -> list[CallOut]:
    """`files` are the names of the sources, which a text that comes from `__FILE__` holds."""
    logged: list[tuple[str, list[LogEntry]]] = []
    for entry in snapshot.log:
        if entry.kind is EntryKind.CALL:
            logged.append((entry.label, []))
        else:
            logged[-1][1].append(entry)
    rules, calls = version.rules, []
    scope = version.plan.scope
    sites = {name: calls_of(stub, scope.usage.nodes(Is.CALL)) for name, stub in rules.stubs.items()}
    lines = {name: line_number_labels(stub, scope.unit, sites[name]) for name, stub in rules.stubs.items()}
    for function, entries in logged:
        stub = rules.stubs.get(function)
        if not stub or function == READ_REGISTER or stub.is_allocator or rules.is_ignored(stub):
            continue
        arguments = (
            UNKNOWN
            if each.label in lines[function] or any(file in each.data for file in files)
            else _argument(each, stub, snapshot, given)
            for each in entries
        )
        name = "write" if function == WRITE_REGISTER else stub.pointer or stub.replaces or stub.name
        is_parameter = any(stub.pointer == each.name for each in version.plan.scope.declared)
        calls.append(CallOut("" if is_parameter else name, name, tuple(arguments), rules.is_ordered(stub)))
    return calls


def _argument(entry: LogEntry, stub: Stub, snapshot: MemorySnapshot, given: Input) -> str:
    if entry.kind is EntryKind.INTEGER and not (stub.is_hook and entry.label == "value"):
        logged = (part for each in stub.logged or () for part in (each, *each.parts))
        ctype = next((each.type for each in logged if each.label == entry.label and each.type.is_integer), None)
        is_negative = entry.word >> 63 and (not ctype or ctype.signed)
        value = entry.word - (1 << 64) if is_negative else entry.word
        return spelled_number(value, ctype) if ctype else str(value)
    if entry.kind is EntryKind.REAL:
        return repr(struct.unpack("d", struct.pack("Q", entry.word))[0])
    if entry.kind is EntryKind.BYTES:
        return spelled_text(entry.data)
    if entry.kind is EntryKind.UNREADABLE:
        return UNKNOWN
    for index, span in snapshot.regions.items() if entry.kind is EntryKind.POINTER else ():
        if index and span.address and span.address <= entry.word < span.address + max(span.size, 1):
            element = (entry.word - span.address) // (given.layout.regions[index].stride or 1)
            return f"&#{index}[{element}]"
    if stub.is_hook:
        return f"0x{entry.word:X}"
    return "a pointer" if entry.word else "NULL"


def agreed_calls(variants: Sequence[list[CallOut]]) -> list[CallOut] | None:
    """Return the calls without the arguments that vary between replays, or None if the calls themselves do."""
    if len({tuple((call.name, len(call.arguments)) for call in calls) for calls in variants}) > 1:
        return None
    agreed = []
    for same in zip(*variants, strict=True):
        columns = zip(*(call.arguments for call in same), strict=True)
        agreed.append(same[0]._replace(arguments=tuple(each[0] if len({*each}) == 1 else UNKNOWN for each in columns)))
    return agreed


def first_different_call(old: list[CallOut], new: list[CallOut]) -> tuple[str, str, str] | None:
    """Return which call differs, and what it is in each version."""
    unordered = {call.key for call in (*old, *new) if not call.is_ordered}
    before, after = ([call for call in calls if call.key not in unordered] for calls in (old, new))
    for number, (one, other) in enumerate(zip_longest(before, after), 1):
        if not (one and other and one.is_like(other)):
            return f"call {number}", str(one or "none"), str(other or "none")
    gone, left = [], [call for call in new if call.key in unordered]
    for call in (call for call in old if call.key in unordered):
        if match := next((each for each in left if each.is_like(call)), None):
            left.remove(match)
        else:
            gone.append(call)
    return ("a call", str(gone[0] if gone else "none"), str(left[0] if left else "none")) if gone or left else None


def register_reads(snapshot: MemorySnapshot, given: Input, version: Version) -> Reads:
    reads: Reads = {}
    for at, entry in enumerate(log := snapshot.log):
        if entry.kind is EntryKind.CALL and entry.label == READ_REGISTER and at + 3 < len(log):
            address = _argument(log[at + 1], version.plan.scope.stubs[READ_REGISTER], snapshot, given)
            reads.setdefault(address, []).append(log[at + 3].word)
    return reads


def have_same_registers(old: Reads, new: Reads) -> bool:
    """The search gives values in the order of the reads, so a version that reads in another order may get others."""
    return all(a == b for address in old.keys() & new.keys() for a, b in zip(old[address], new[address], strict=False))
