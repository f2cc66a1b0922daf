"""Assembly, the source's own functions and other drivers get stubs."""

from support import ocelot

LAYERS = """
static inline int pin(int number) { return *(volatile unsigned *)0x50000010u >> number & 1; }
__attribute__((weak)) void on_press(int key) { (void)key; }
int is_down(void) { return pin(4) ? 0 : 1; }
void scan(void) { if (is_down()) on_press(7); }
"""


def test_assembly_has_its_inputs_checked_and_its_outputs_given(board):
    board.write("""
int is_masked(void) { uint32_t mask; __asm volatile("mrs %0, primask" : "=r"(mask)); return mask ? 1 : 0; }
void set_level(uint32_t level) { __asm volatile("msr basepri, %0" : : "r"(level << 4) : "memory"); }
int is_late(void)
{
    register uint32_t low, high;
    __asm volatile("mrrc p15, 0, %0, %1, c14" : "=r"(low), "=r"(high));
    return high > low ? 1 : 0;
}
""")
    board.generate()

    assert "asm_mrs_primask_stub.reply[0].result = 1;" in board.suite
    assert not board.passes_after("level << 4", "level << 5")


def test_a_function_of_the_same_file_is_stubbed_for_its_callers_only(board):
    board.write(LAYERS, "cc")
    board.generate("--stub", "pin", "--stub", "on_press", "-f", "scan", "-f", "pin")

    assert "assert_called(stub_on_press(7));" in board.suite and "pin_stub.reply[0].result" in board.suite
    assert "REGISTER_READS(" in board.suite
    assert not board.passes_after("pin(4)", "pin(5)")
    before = board.suite
    board.generate("-f", "scan")
    assert board.suite == before


def test_isolate_stubs_every_callee(board):
    board.write(LAYERS, "cc")
    board.generate("--isolate", "-f", "scan")

    assert "is_down_stub.reply[0].result" in board.suite and "assert_called(stub_on_press(7));" in board.suite
    assert board.passes_after("pin(4)", "pin(5)")


def test_another_driver_is_stubbed_and_plain_code_is_linked_with_the_targets_types(board):
    board.for_avr(
        "void led(int on);\nunsigned twice(unsigned);\nvoid sleep(int ms);\n"
        "unsigned blink(void) { led(1); sleep(5); return twice(40000u); }",
        led_c="#include <avr/io.h>\nvoid led(int on) { PORTB = on; }\n",
        twice_c="unsigned twice(unsigned x) { return x * 2 / 2; }\n",
    )
    board.generate()

    assert "assert_called(led(1));\n    assert_called(target_sleep(5));" in board.suite
    assert "ck_assert_uint_eq(blink(), 7232);" in board.suite


def test_tests_that_cannot_use_a_copy_are_refused(board):
    board.write(LAYERS)
    before = (board.root / "driver.c").read_text()
    ran = ocelot("generate", "driver.c", "--inline", cwd=board.root)

    assert ran.returncode == 1 and "Write to a test file of Ocelot's" in ran.stderr
    assert (board.root / "driver.c").read_text() == before
