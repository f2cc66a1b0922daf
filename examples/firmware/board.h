/* The registers of a small Cortex-M board, as a vendor's header declares them. */
#ifndef BOARD_H
#define BOARD_H

#include <stdint.h>

typedef struct {
    volatile uint32_t SR, DR, BRR, CR;
} usart_regs;

#define USART2 ((usart_regs *)0x40004400UL)
#define SR_OVERRUN (1UL << 3)
#define SR_RXNE (1UL << 5)
#define SR_TXE (1UL << 7)
#define CR_RX (1UL << 2)
#define CR_TX (1UL << 3)
#define CR_ENABLE (1UL << 13)

static inline void irq_off(void) { __asm__ volatile("cpsid i" ::: "memory"); }
static inline void irq_on(void) { __asm__ volatile("cpsie i" ::: "memory"); }

#endif
