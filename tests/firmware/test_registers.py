"""Registers are inputs and outputs of a test, under the names that the headers give them."""

import pytest

from support import ocelot

UART = """
typedef struct { volatile uint32_t SR, DR, CR; } uart_regs;
#define UART ((uart_regs *)0x40004400UL)
#define SR_TXE (1u << 7)
#define CR_ON (1u << 13)
int uart_send(uint8_t byte)
{
    int tries = 1000;
    while (!(UART->SR & SR_TXE))
        if (--tries == 0)
            return -1;
    UART->DR = byte;
    return 0;
}
void uart_start(void) { UART->CR |= CR_ON; }
uint8_t uart_take(void) { return UART->DR; }
"""


@pytest.mark.parametrize("compiler", ["arm-none-eabi-gcc -mcpu=cortex-m4", "cc -Wall -Wextra -Werror -pedantic"])
def test_a_driver_is_tested_by_its_reads_and_writes(board, compiler):
    board.write("#include <string.h>\n" + UART, compiler)
    functions = board.generate()

    assert not any(each["findings"] for each in functions.values())
    assert "REGISTER_READS(UART->SR, SR_TXE);" in board.suite
    assert "assert_written(UART->CR, CR_ON | 0x01);" in board.suite
    assert not board.passes_after("UART->DR = byte;", "UART->CR = byte;")
    assert not board.passes_after("UART->CR |= CR_ON", "UART->CR = CR_ON")
    assert not board.passes_after("return UART->DR;", "return UART->SR;")
    assert board.passes_after("UART->CR |= CR_ON;", "uint32_t old = UART->CR; UART->CR = old | CR_ON;")


def test_a_changed_write_is_named_and_can_be_accepted(board):
    board.write(UART)
    board.generate("-f", "uart_start")
    board.edit("|= CR_ON;", "|= CR_ON | 4;")
    changed = ocelot("generate", "driver.c", "-f", "uart_start", cwd=board.root)

    assert changed.returncode == 4 and "the write to UART->CR" in changed.stdout
    board.generate("-f", "uart_start", "--accept")
    assert "assert_written(UART->CR, 0x2005);" in board.suite


def test_a_base_address_may_be_a_parameter(board):
    board.write("""
#define CONTROL 0x10u
#define BUSY (1u << 4)
static inline uint32_t read32(uintptr_t address) { return *(volatile uint32_t *)address; }
int is_busy(uintptr_t base) { return read32(base + CONTROL) & BUSY ? 1 : 0; }
""")
    board.generate()

    assert "REGISTER_READS(REGISTER32(0x40010000 + CONTROL), BUSY);" in board.suite
    assert not board.passes_after("base + CONTROL", "CONTROL + 0")


def test_bit_fields_and_steps(board):
    board.write("""
typedef struct { volatile struct { uint32_t on : 1, mode : 3; } CR; volatile uint32_t COUNT; } timer_regs;
#define TIMER ((timer_regs *)0x40000000u)
int set_mode(void) { TIMER->CR.mode = 5; return TIMER->CR.on ? 1 : 0; }
uint32_t tick(void) { return TIMER->COUNT++; }
""")
    board.generate()

    assert not board.passes_after("mode = 5", "mode = 4")
    assert not board.passes_after("TIMER->COUNT++", "++TIMER->COUNT")


@pytest.mark.parametrize("framework", ["check", "cmocka"])
def test_a_wait_for_an_interrupt_ends(board, framework):
    board.write(
        "volatile uint8_t done;\nvoid start(void);\nint copy(void) { done = 0; start(); while (!done); return 1; }",
        "cc",
    )
    board.generate("--framework", framework)

    assert "REGISTER_READS(done, 0, " in board.suite
    assert not board.passes_after("while (!done);", "if (!done) {}")


def test_volatile_memory_needs_no_copy(board):
    board.write("volatile int count;\nint add(volatile int *to) { *to += 1; return ++count > 3; }", "cc")
    board.generate()

    assert "OCELOT_HOST_COPY" not in board.suite


def test_avr_registers_interrupts_and_program_memory(board):
    board.for_avr("""
#include <avr/interrupt.h>
#include <avr/io.h>
#include <avr/pgmspace.h>
static const uint16_t ports[2] PROGMEM = {(uint16_t)&PORTB, (uint16_t)&PORTD};
volatile uint8_t ticks;
ISR(TIMER0_OVF_vect) { ticks++; TIFR0 = 1 << TOV0; }
void set_pin(uint8_t port)
{
    volatile uint8_t *out = (volatile uint8_t *)pgm_read_word(ports + (port & 1));
    cli();
    *out = 4;
}
""")
    board.generate()

    assert "assert_written(TIFR0, 1 << TOV0);" in board.suite
    assert "assert_called(asm_cli());\n    assert_written(PORTD, 0x04);" in board.suite


def test_vendor_keywords_need_no_flags(board):
    board.write("""
__no_init volatile uint8_t PORT @ 0x21;
typedef __packed struct { uint8_t kind; uint32_t size; } header;
__weak int limit(void) { return sizeof(header); }
__interrupt void on_edge(void) { if (PORT & 1) PORT = 0; }
""")
    board.generate()

    assert "on_edge" in ocelot("list", "driver.c", cwd=board.root).stdout
    assert "ck_assert_int_eq(limit(), 5);" in board.suite
    assert "assert_written(PORT, 0);" in board.suite


def test_a_label_is_not_taken_for_a_bit(board):
    board.write("""
#define CONTROL (*(volatile uint8_t *)0x25)
#define FIRST_TIMER 1
#define ENABLE 0x80
void start(int timer) { switch (timer) { case FIRST_TIMER: CONTROL |= ENABLE; } }
""")
    board.generate()

    assert "assert_written(CONTROL, ENABLE | 0x01);" in board.suite
