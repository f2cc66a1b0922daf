"""Which symbols are weak. The object file that the compiler writes has the last word."""

import subprocess

import pytest

from ocelot_lsp.frontend.parse import parse
from ocelot_lsp.frontend.preprocess import preprocess
from ocelot_lsp.project.flags import Flags
from ocelot_lsp.project.toolchain import find_compiler

SPELLINGS = r"""
#include <pthread.h>
#include <system.h>
#define PRAGMA(text) _Pragma(#text)
__attribute__((weak)) int before(int strong_variable) { return strong_variable; }
int strong_after_a_body(void) { return sizeof "__attribute__((weak))" + ';'; }
int __attribute((noinline, __weak__)) between(void) { return '{'; }
int declared(void) __attribute__((deprecated("a; b}"), weak));
int declared(void) { return 0; }
SYSTEM_WEAK int by_system_macro(void) { return 0; }
__attribute__((
                                                    weak)) int far_apart(void) { return 0; }
[[gnu::weak]] int standard(void) { return 0; }
int standard_after [[__gnu__::__weak__]] (void) { return 0; }
#pragma weak by_pragma
int by_pragma(void) { return 0; }
const int by_operator = 1;
PRAGMA(weak by_operator)
__attribute__((weak)) const struct { int a; int b; } with_members = {1, 2};
const struct { int a; } after_members __attribute__((weak)) = {1};
__attribute__((weak)) int first = 1, second = 2;
int strong_variable = 3;
int strong_with_weak_parameter(int weak) { return strong_with_weak_parameter(weak); }
int strong_around(void) { extern int inside(void) __attribute__((weak)); return inside() + strong_variable; }
int inside(void) { return 0; }
#ifndef __clang__
__asm__(".weak by_assembler");
int by_assembler(void) { return 0; }
int afterwards(void) { return 0; }
int afterwards(void) __attribute__((weak));
#endif
"""


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_the_weak_symbols_are_those_of_the_object_file(compiler, write, tmp_path):
    write("system/system.h", "#define SYSTEM_WEAK __attribute__((noinline, \\\n weak))\n")
    source, words = write("weak.c", SPELLINGS), ["-std=gnu2x", "-isystem", "system"]
    subprocess.run([compiler, *words, "-w", "-c", source], cwd=tmp_path, check=True)
    symbols = [line.split() for line in subprocess.check_output(["nm", tmp_path / "weak.o"], text=True).splitlines()]
    weak = {name for *_, kind, name in symbols if kind in "VW"}

    flags = Flags.parse(words, tmp_path)
    unit = parse(lambda: preprocess(find_compiler(compiler), flags, source, source, None), flags, None)

    assert len(weak) == {"gcc": 16, "clang": 13}[compiler]
    # clang ignores a pragma that follows a constant. Taking that one for weak costs a proof, and is safe.
    assert unit.weak & unit.exported == weak | {"by_operator"}
