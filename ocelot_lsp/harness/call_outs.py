"""Tells a worker when a run has called a library that may keep state, since only a new process can undo that.

The linker sends each call of such a function through two instructions that set a flag.
"""

import platform
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path

from ocelot_lsp.compilation.symbols import symbols_of
from ocelot_lsp.inputs import libc

_HARMLESS = re.compile(
    r"__(asan|ubsan|sanitizer|stack_chk)_\w+|_GLOBAL_OFFSET_TABLE_|__dso_handle|std(in|out|err)|_?setjmp|abort|exit"
    r"|localeconv|strcoll|__isoc\d+_(v?sscanf|strto\w+)|__(start|stop)_\w+"
)
_RESTORED_SECTIONS = (".data", ".bss", "*COM*")
_SET_FLAG_AND_JUMP = {
    "x86_64": "movb $1, ocelot_has_called_out(%rip); jmp __real_{0}@PLT",
    "aarch64": "adrp x16, ocelot_has_called_out; mov w17, 1;"
    " strb w17, [x16, :lo12:ocelot_has_called_out]; b __real_{0}",
}


@dataclass(frozen=True)
class CallOuts:
    functions: tuple[str, ...]  # whose calls set the flag
    others: frozenset[str]  # the variables and unknown symbols that it may take from a library
    is_restored: bool  # all of its own variables lie where a worker restores them

    def are_all_in(self, program: Path) -> bool:
        """Say whether the linked code has no other way to change what a worker does not restore."""
        symbols = symbols_of(program).items() if self.others else ()
        linked = (name.partition("@")[0] for name, each in symbols if each.is_defined or each.type != "NOTYPE")
        return self.is_restored and self.others.isdisjoint(linked)

    @property
    def assembly(self) -> str:
        """Each function has a section of its own, so that the linker drops those that nothing calls."""
        lines = ['.section .note.GNU-stack, "", %progbits']
        for name in self.functions:
            lines += f'.section .text.__wrap_{name}, "ax", %progbits', ".balign 4", f".globl __wrap_{name}"
            lines.append(f"__wrap_{name}: {_SET_FLAG_AND_JUMP[platform.machine()].format(name)}")
        return "\n".join([*lines, ""])


def call_outs_of(objects: Sequence[Path], runtime: Path, known_functions: Collection[str]) -> CallOuts:
    """Find what the objects of the code under test need from libraries.

    An object does not say whether such a symbol is a function, so it has to be the C library's or a known one.
    """
    symbols = [pair for each in objects for pair in symbols_of(each).items()]
    defined = (name for name, each in (*symbols, *symbols_of(runtime).items()) if each.is_defined and each.is_global)
    supplied = {name.removeprefix("__wrap_") for name in defined}
    needed = {
        (name, each.kind == "U")
        for name, each in symbols
        if not (each.is_defined or name in supplied or libc.is_stateless(name) or _HARMLESS.fullmatch(name))
    }
    weak = {name for name, is_strong in needed if not is_strong}  # the code may test whether such a one exists
    names = {name for name, _ in needed}
    functions = {name for name in names - weak if name in known_functions or libc.defines_function(name)}
    variables = (each for _, each in symbols if each.is_defined and each.kind in "bBdDCV")
    is_restored = all(each.section.startswith(_RESTORED_SECTIONS) for each in variables)
    return CallOuts(tuple(sorted(functions)), frozenset(names - functions), is_restored)
