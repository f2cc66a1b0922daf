"""Expected values, findings and proofs follow the target's types and macros."""

import subprocess
import sys

import pytest

from support import ROOT, generated, ocelot

SIZES = "unsigned sizes(void) { return sizeof(int) * 100 + sizeof(long) * 10 + ((char)-1 > 0); }\n"


def test_random_functions_give_the_same_results_on_a_simulated_avr():
    ran = subprocess.run([sys.executable, ROOT / "benchmarks/target_types.py", "--files", "1"], capture_output=True)

    assert ran.returncode == 0, ran.stdout + ran.stderr
    assert ran.stdout.startswith(b"10 of 10 functions have tests")
    assert b" 0 functions fail" not in ran.stdout


def test_a_result_that_wraps_on_the_target_is_asserted_so_and_is_a_caution(board):
    board.for_avr("uint32_t to_mv(uint16_t raw) { return (uint32_t)(raw * 3300u) / 1024u; }")
    functions = board.generate("--range", "raw=255")

    assert "ck_assert_uint_eq(to_mv(255), 53);" in board.suite
    assert [each["kind"] for each in functions["to_mv"]["cautions"]] == ["target-wrap"]


def test_an_overflow_of_16_bits_is_a_finding(board):
    board.for_avr("int area(int side) { return side * 500; }\nunsigned bit(uint8_t n) { return 1u << (n & 31); }")
    functions = generated(board.root, "driver.c")

    assert [each["kind"] for each in functions["area"]["findings"]] == ["signed-overflow"]
    assert [each["kind"] for each in functions["bit"]["findings"]] == ["bad-shift"]


@pytest.mark.parametrize(
    ("compiler", "expected"),
    [
        ("msp430-elf-gcc -mmcu=msp430g2553", 240),
        ("riscv64-unknown-elf-gcc -march=rv32imac -mabi=ilp32", 441),
        ("xtensa-esp32-elf-gcc -mlongcalls", 441),
        ("cc -m32", 440),
        ("aarch64-linux-gnu-gcc -ffreestanding", 481),
    ],
)
def test_the_target_is_known_by_its_compiler(board, compiler, expected):
    board.write(SIZES, compiler)
    board.generate()

    assert f"ck_assert_uint_eq(sizes(), {expected});" in board.suite


def test_the_settings_may_name_the_target(board):
    board.write(SIZES, "vendorcc")
    (board.root / "ocelot.toml").write_text('target = "z80"\n')
    assert "the target 'z80' is not known" in ocelot("generate", "driver.c", cwd=board.root).stderr

    (board.root / "ocelot.toml").write_text('target = "msp430"\n')
    board.generate()
    assert "ck_assert_uint_eq(sizes(), 240);" in board.suite


def test_the_targets_macros_and_library(board):
    board.write("""
#include <assert.h>
#include <stdio.h>
#include <string.h>
static int index;
size_t show(char *text)
{
#if __ARM_ARCH == 7
    char own[16];
    assert(text);
    index = snprintf(own, sizeof own, "%ld", -5L);
    return strlen(own);
#else
    return 99;
#endif
}
""")
    board.generate()

    assert "ck_assert_uint_eq(show(text), 2);" in board.suite


def test_a_size_that_the_host_cannot_give_is_not_tested(board):
    board.write("""
struct node { struct node *next; };
int fits(unsigned room) { return room >= sizeof(struct node); }
unsigned size(void) { return sizeof(struct node); }
""")
    functions = generated(board.root, "driver.c")

    assert "larger here than on the target" in functions["fits"]["problem"]
    assert "ck_assert_uint_eq(size(), 4);" in board.suite


def test_a_source_that_needs_no_copy_is_included_as_it_stands(board):
    board.write("uint8_t at_most_100(uint8_t x) { return x > 100 ? 100 : x; }")
    board.generate()

    assert "OCELOT_HOST_COPY" not in board.suite
