/* A serial driver for a Cortex-M4. compile_commands.json builds it with arm-none-eabi-gcc. */
#include "board.h"

#define CLOCK_HZ 16000000UL
#define TRIES 50

enum uart_status { UART_OK, UART_BAD_RATE, UART_TIMEOUT };

static volatile uint8_t last_byte;
static volatile unsigned overruns;

enum uart_status uart_start(unsigned long baud)
{
    if (baud < 1200 || baud > CLOCK_HZ / 16)
        return UART_BAD_RATE;
    USART2->BRR = (CLOCK_HZ + baud / 2) / baud;
    USART2->CR |= CR_ENABLE | CR_TX | CR_RX;
    return UART_OK;
}

enum uart_status uart_putc(char character)
{
    int tries = TRIES;

    while (!(USART2->SR & SR_TXE))
        if (--tries == 0)
            return UART_TIMEOUT;
    irq_off();
    USART2->DR = character;
    irq_on();
    return UART_OK;
}

__attribute__((interrupt("IRQ"))) void USART2_IRQHandler(void)
{
    uint32_t status = USART2->SR;

    if (status & SR_OVERRUN)
        overruns++;
    if (status & SR_RXNE)
        last_byte = (uint8_t)USART2->DR;
}
