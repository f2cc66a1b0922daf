/* The climber's random numbers.
 * C leaves the order of operands and of arguments open, so an expression draws at most once unless `?:`, `&&` or `||`
 * orders its draws. The same seed then gives the same search with every compiler. */
#ifndef OCELOT_RANDOM_H
#define OCELOT_RANDOM_H

#include "base.h"

/* Numbers are drawn ahead. No processor can predict a branch on one, but it recovers sooner if the number is ready. */
struct generator {
    uint64_t state;
    uint32_t drawn[256];
    int left;
};

INTERNAL struct generator generator;

INTERNAL void seed_random(uint64_t seed);
INTERNAL void draw_ahead(void);

static inline uint64_t random_half(void)
{
    if (__builtin_expect(generator.left == 0, 0))
        draw_ahead();
    return generator.drawn[--generator.left];
}

static inline uint64_t random_word(void)
{
    uint64_t high = random_half();

    return (high << 32) | random_half();
}

/* Returns a number from 0 to `limit` - 1. */
static inline int below(uint32_t limit)
{
    return (int)((random_half() * limit) >> 32);
}

static inline bool one_in(uint32_t odds)
{
    return below(odds) == 0;
}

static inline int random_sign(void)
{
    return 2 * below(2) - 1;
}

/* Returns 0 half of the time, and else 1 or -1. */
static inline int nudge(void)
{
    static const int8_t steps[] = {0, 0, 1, -1};

    return steps[below(COUNT(steps))];
}

#define PICK(array) (array)[below(COUNT(array))]

#endif
