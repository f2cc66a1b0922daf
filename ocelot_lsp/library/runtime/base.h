/* What every file of the runtime includes first. library/program.py and library/execution/wire.py mirror it. */
#ifndef OCELOT_BASE_H
#define OCELOT_BASE_H

#define _GNU_SOURCE
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include "driver.h"
#include "probes.h"
#include "tally.h"

/* Each file compiles alone, but Ocelot builds them as one unit, so that no name can clash with the library's. */
#ifdef OC_ONE_UNIT
#define INTERNAL static
#define INTERNAL_DATA static
#else
#define INTERNAL extern
#define INTERNAL_DATA
#endif

#define COUNT(array) (sizeof(array) / sizeof *(array))
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))

enum {
    MAX_PARAMETERS = OCELOT_RESULT,
    MAX_STEPS = 48,          /* with the clean-up, the inspections and a round trip */
    MAX_SEARCHED_STEPS = 12, /* the shrinker leaves few tests that long */
    MAX_LITERAL = 600,       /* bytes that a test spells out */
    MAX_INPUT = 200000,      /* bytes that a test builds with a loop */
    NONE = -1
};

/* The stack and the heap are at fixed addresses, so that the same seed gives the same search. AddressSanitizer has to
 * leave them free. A kernel for Arm has addresses of 39 to 52 bits, and only the first 64 GB are free under all. */
#ifdef __aarch64__
#define STACK_ADDRESS 0x400000000
#define ARENA_ADDRESS 0xA00000000
#else
#define STACK_ADDRESS 0x200000000000
#define ARENA_ADDRESS 0x210000000000
#endif

/* The linker's --wrap gives the C library's own functions these names. */
void *__real_calloc(size_t count, size_t size);
void __real_free(void *pointer);
_Noreturn void __real__exit(int status);

/* Returns zeroed memory for the runtime itself, which the library never sees. */
static inline void *reserve(size_t count, size_t size)
{
    void *memory = __real_calloc(count + 1, size);
    if (!memory)
        __real__exit(70);
    return memory;
}

static inline uint64_t hash_with(uint64_t hash, uint64_t value)
{
    hash = (hash ^ value) * 0x9E3779B97F4A7C15u;
    return hash ^ (hash >> 29);
}

#endif
