"""The steps from the text that the target's compiler sees to the body of its host copy."""

import re
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, replace

from ocelot_lsp.base.observer import Observer
from ocelot_lsp.firmware import assembly
from ocelot_lsp.firmware.arithmetic import narrow_arithmetic
from ocelot_lsp.firmware.basic_types import respellings
from ocelot_lsp.firmware.c_library import HostLibrary, LibraryUse, settle_names
from ocelot_lsp.firmware.data_model import DataModel
from ocelot_lsp.firmware.layout import note_what_differs, settle_sizes
from ocelot_lsp.firmware.register_hooks import BIT_HELPERS, hook_accesses, is_accessed
from ocelot_lsp.firmware.registers import RegisterFinder, is_place, polled_places
from ocelot_lsp.firmware.rewriter import Rewriter
from ocelot_lsp.firmware.stubbed_calls import redirect_calls
from ocelot_lsp.firmware.vendor_words import PARSER_OPTIONS, find_vendor_words
from ocelot_lsp.frontend.attributes import without_literals
from ocelot_lsp.frontend.parse import parse_unfolded
from ocelot_lsp.frontend.preprocess import Preprocessed
from ocelot_lsp.frontend.tree import Is, Node

_SYSTEM_FLAGS = re.compile(rb'(?m)^(# \d+ ".*"(?: [12])?)( 3(?: 4)?)$')
_STATIC_ASSERTION = re.compile(rb"\b_Static_assert\s*\([^;]*")
_CHECK_BY_ARRAY = re.compile(rb"\btypedef\s+char\s+\w+\s*\[([^;]*\?[^;]*-[^;]*)\]")
_ANY_ALIGNMENT = '__attribute__((no_sanitize("alignment"))) '


@dataclass(frozen=True)
class Task:
    source: Preprocessed
    model: DataModel
    host: HostLibrary | None  # None if the source is built for the host, and so has the host's own headers
    options: tuple[str, ...]  # that change types
    stubbed: tuple[str, ...]
    stubs_assembly: bool
    is_linked: bool
    reads_any_value: bool = False


@dataclass(frozen=True)
class Translation:
    rewriter: Rewriter
    library: LibraryUse
    stubbed: dict[str, str]
    host_sizes: list[int]
    has_hooks: bool
    touches_hardware: bool
    must_be_copied: bool  # whatever its types are


def translate(task: Task, observer: Observer | None) -> Translation:
    source = task.source
    words = find_vendor_words(source.text, with_attributes=bool(task.host))
    text = words.masked
    if task.host:  # the target's system headers are code like any other here
        text = _SYSTEM_FLAGS.sub(lambda marker: marker[1] + b" " * len(marker[2]), text)
        source = replace(source, marks=tuple(mark._replace(system=False, header="") for mark in source.marks))
    else:
        text = _with_system_text_of(source, text)
    statements = assembly.find_assembly(text) if task.stubs_assembly else []
    statements = [each for each in statements if not source.mark_at(each.start).system]
    statements = [each for each in statements if task.host or each.is_statement]
    options = [*task.model.clang_options, *task.options, *PARSER_OPTIONS]
    unit = parse_unfolded(replace(source, text=assembly.masked(text, statements)), options, observer)
    rewriter = Rewriter(unit, task.model)

    _drop_unused_definitions(rewriter)
    outputs = assembly.replace_assembly(statements, rewriter, is_linked=task.is_linked)
    registers, polled = _registers(rewriter, words.placed, outputs, is_for_target=bool(task.host))
    library, host_sizes = LibraryUse(), []
    if task.host:
        host_sizes = settle_sizes(rewriter)
        note_what_differs(rewriter)
        if task.model.int_size == 2:
            narrow_arithmetic(rewriter, registers)
        library = settle_names(rewriter, task.host, is_linked=task.is_linked)
    hook_accesses(rewriter, registers, polled, {} if task.reads_any_value else BIT_HELPERS)
    stubbed = redirect_calls(task.stubbed, rewriter, library.renamed)
    replacements = [each for each in words.replacements if not source.mark_at(each[0]).system]
    for replacement in replacements:
        rewriter.replace(*replacement)
    _allow_any_alignment(rewriter, registers)
    if task.host:
        _drop_static_assertions(rewriter)
        for token, new in respellings(rewriter.text.decode("latin-1"), task.model, library.renamed):
            rewriter.replace(token.start, token.end, new)

    touches_hardware = bool(registers or rewriter.declarations)
    has_own_words = replacements or _own_text(task.source, text) != _own_text(task.source, task.source.text)
    has_assembly = any(each.is_statement and not rewriter.is_replaced(each.start) for each in statements)
    must_be_copied = bool(touches_hardware or polled or stubbed or has_own_words or has_assembly)
    has_hooks = bool(registers or polled)
    return Translation(rewriter, library, stubbed, host_sizes, has_hooks, touches_hardware, must_be_copied)


def _own_text(source: Preprocessed, text: bytes) -> bytes:
    return re.sub(rb"(?m)^#.*", b"", b"".join(text[start:end] for start, end in source.spans(system=False)))


def _with_system_text_of(source: Preprocessed, text: bytes) -> bytes:
    restored = bytearray(text)
    for start, end in source.spans(system=True):
        restored[start:end] = source.text[start:end]
    return bytes(restored)


def _drop_unused_definitions(rewriter: Rewriter) -> None:
    """A vendor's header defines hundreds of functions, which would only take time to translate and to compile."""
    unit = rewriter.unit
    for name, definition in unit.definitions.items():
        if name not in unit.functions:
            rewriter.blank(definition.start, definition.end, "")
    starts = Counter(start for start, _ in unit.extents.values())
    for name in unit.extents.keys() - unit.definitions.keys() - unit.variables.keys():
        start, end = unit.extents[name]  # such a variable may hold the address of one of the linker script's symbols
        if starts[start] == 1 and b"{" not in rewriter.text[start:end].partition(b"=")[0]:
            rewriter.blank(start, end, "")


def _registers(
    rewriter: Rewriter, placed: Collection[str], outputs: Collection[Node], *, is_for_target: bool
) -> tuple[set[Node], set[Node]]:
    """Return the accesses to registers, and the reads of memory that a loop waits for."""
    finder, registers, polled = RegisterFinder(rewriter, placed, is_for_target=is_for_target), set(), set[Node]()
    written = {output.without(Is.PARENS) for output in outputs}
    has_threads = b"_Atomic" in rewriter.text and not is_for_target
    for name, function in rewriter.unit.functions.items():
        places = (node for node in function.body.walk() if is_place(node) and node not in written)
        registers |= {node for node in places if is_accessed(node, rewriter) and finder.is_register(node)}
        polled.update(() if has_threads else polled_places(function.body))
        calls = (node.children[0].without(Is.PARENS, Is.UNARY) for node in function.body.walk() if node.kind is Is.CALL)
        if any(callee.kind is Is.CAST and callee.children[0].type.is_integer for callee in calls):
            rewriter.problems[name] = "it jumps to a fixed address. Move the jump into a function, and stub that."
    return registers, {node for node in polled if is_accessed(node, rewriter)}


def _allow_any_alignment(rewriter: Rewriter, registers: Collection[Node]) -> None:
    """Neither a register's made-up address nor an object of a target with a narrow bus need be aligned for the host."""
    for name, function in rewriter.unit.functions.items():
        if rewriter.model.max_alignment or any(node in registers for node in function.body.walk()):
            start = rewriter.unit.definitions[name].start
            rewriter.replace(start, start, _ANY_ALIGNMENT)


def _drop_static_assertions(rewriter: Rewriter) -> None:
    """They are about the target's layout, and its own compiler checks them."""
    code = without_literals(rewriter.text)
    for assertion in _STATIC_ASSERTION.finditer(code):
        rewriter.blank(*assertion.span(), '_Static_assert(1, "")')
    for check in _CHECK_BY_ARRAY.finditer(code):
        rewriter.blank(*check.span(1), "1")
