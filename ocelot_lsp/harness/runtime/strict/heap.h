/* The strict worker's memory. AddressSanitizer allocates it, and this file fills it and keeps a list of its blocks. */
#ifndef OCELOT_HEAP_H
#define OCELOT_HEAP_H

#include "base.h"

struct heap {
    size_t bytes_allocated;
    uint64_t fill_variant, bytes_filled;
};

INTERNAL struct heap heap;

INTERNAL void watch_heap(void);

/* Chooses what uninitialised memory holds: zeros in variant 0, and else bytes that make numbers positive, or negative.
 */
INTERNAL void choose_fill(uint64_t variant);
INTERNAL void fill_uninitialised(void *memory, size_t size);

/* Allocates some blocks of each small size, which moves the addresses of those that are allocated next. */
INTERNAL void shift_heap(uint64_t blocks);

#endif
