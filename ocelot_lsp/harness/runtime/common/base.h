/* What every file of a worker includes first: the protocol, the marks of linkage, and a few small helpers. */
#ifndef OCELOT_BASE_H
#define OCELOT_BASE_H

#define _GNU_SOURCE
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "config.h" /* of the fast worker, or of the strict one */

/* Each of these needs the ones above it. */
/* clang-format off */
#include "probes.h"
#include "stub_log.h"
#include "tally.h"
#include "call.h"
#include "protocol.h"
/* clang-format on */

/* The fast worker restores .data and .bss before each run, so every variable of the runtime lives in this section. */
#define KEPT __attribute__((section("ocelot_kept")))

/* Each file compiles alone, but Ocelot builds a worker as one unit. The compiler can then inline across files, and no
 * name of the runtime can clash with a name of the code under test. A header declares with INTERNAL, and the
 * definition of such a variable has INTERNAL_DATA. */
#ifdef OC_ONE_UNIT
#define INTERNAL static
#define INTERNAL_DATA static KEPT
#else
#define INTERNAL extern
#define INTERNAL_DATA KEPT
#endif

#define COUNT(array) (sizeof(array) / sizeof *(array))
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define UNUSED __attribute__((unused))

/* Why a worker gives up. The numbers are those of <sysexits.h>. */
enum { EXIT_USAGE = 64, EXIT_NO_MEMORY = 70, EXIT_BROKEN = 71 };

/* The linker's --wrap gives the C library's own functions these names. */
void *__real_malloc(size_t size);
void *__real_calloc(size_t count, size_t size);
void __real_free(void *pointer);

/* Ends the process at once. `exit` and `_exit` would only end the run of the code under test. */
INTERNAL _Noreturn void leave(int status);

/* Returns zeroed memory for the runtime itself, which the code under test never sees. */
INTERNAL void *reserve(size_t count, size_t size);

/* A slot is a word of 64 bits. These two convert between a double and its bits. */
static inline double as_real(uint64_t word)
{
    union {
        uint64_t word;
        double real;
    } both = {word};
    return both.real;
}

static inline uint64_t as_word(double real)
{
    union {
        double real;
        uint64_t word;
    } both = {real};
    return both.word;
}

static inline uint64_t hash_with(uint64_t hash, uint64_t value)
{
    hash = (hash ^ value) * 0x9E3779B97F4A7C15u;
    return hash ^ (hash >> 29);
}

static inline bool has_bit(const uint8_t *bits, int number)
{
    return (bits[number / 8] & (1 << (number % 8))) != 0;
}

static inline void set_bit(uint8_t *bits, int number)
{
    bits[number / 8] |= 1 << (number % 8);
}

#endif
