/* The library's heap and the test's variables, in one arena that never reuses memory within a program. */
#ifndef OCELOT_HEAP_H
#define OCELOT_HEAP_H

#include "base.h"

enum block_state { ALLOCATED, FREED, OF_TEST };

struct block {
    uint32_t start, size; /* in the arena */
    uint8_t state;
    uint8_t step; /* during which it was made */
    bool is_marked;
};

struct heap {
    uint8_t *arena;
    size_t used;
    struct block *blocks;
    int block_count, allocated_count;
    int step;
    uint8_t filling; /* of new blocks */
};

INTERNAL struct heap heap;

INTERNAL void prepare_heap(void);
/* Each variant has other addresses, and other bytes in memory that nobody has written. */
INTERNAL void reset_heap(int variant);
INTERNAL void *allocate_for_test(size_t size);
/* Returns the block that holds the address, or NULL. */
INTERNAL struct block *block_at(uintptr_t address);
INTERNAL bool is_overrun(const struct block *block);
/* Returns a block that is allocated and that none of the memory from `start` to `end` leads to, or NULL. */
INTERNAL const struct block *lost_block(const void *const ranges[][2], int range_count);

#endif
