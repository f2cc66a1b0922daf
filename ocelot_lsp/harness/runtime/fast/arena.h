/* The fast worker's heap. Each block ends at a guard page, and all of them are dropped between runs. */
#ifndef OCELOT_ARENA_H
#define OCELOT_ARENA_H

#include "base.h"

/* Ocelot compiles the runtime with the page size of the machine, so that the hot code divides by a constant. */
enum { GUARD_SIZE = OC_MACHINE_PAGE };

/* The first blocks of a run each get a cell, which is a guard page and then room. The others are mapped singly. */
enum { CELL_SIZE = 1 << 17, CELL_STRIDE = GUARD_SIZE + CELL_SIZE, CELL_COUNT = 1024, MAX_BLOCKS = 8192 };
enum { MAX_READ_BYTES = 1 << 15 }; /* of one block, to hash it or to spoil it once it is freed */
enum { FRESH_BYTE = 0xBE, FREED_BYTE = 0xDD, ALIGNMENT = 16 };

struct block {
    char *start;
    char *room; /* what lies between its guard pages */
    size_t size, room_size;
    uintptr_t site; /* of the call that allocated it */
    bool is_freed;
    bool is_region;   /* it is a part of the input */
    bool is_produced; /* a producer allocated it */
};

struct arena {
    char *cells;
    struct block *blocks;
    int block_count, usable_cells;
    size_t bytes_allocated;
    bool guards_front; /* blocks start at a guard page instead, and freed ones become guard pages too */
};

INTERNAL struct arena arena;

INTERNAL void open_arena(void);
INTERNAL void clear_arena(void);

/* `padding` is left between the block and its guard page. */
INTERNAL struct block *new_block(size_t size, size_t padding);
INTERNAL void free_block(struct block *block);

/* Returns the block that the pointer is in or beside, or NULL. */
INTERNAL struct block *block_at(const void *pointer);

/* No guard page can see a write into the padding that aligns a block, so this looks for one. */
INTERNAL bool was_overrun(const struct block *block);

/* Records a fault and returns true if any block was overrun. */
INTERNAL bool find_overrun(void);

static inline bool is_in_cells(const void *pointer)
{
    return (uintptr_t)pointer - (uintptr_t)arena.cells < (size_t)CELL_COUNT * CELL_STRIDE;
}

static inline size_t padding_for(size_t size)
{
    return -size % ALIGNMENT;
}

#endif
