/* The search's random numbers. The same seed gives the same ones. */
#ifndef OCELOT_RANDOM_H
#define OCELOT_RANDOM_H

#include "base.h"

INTERNAL uint64_t random_state;

static inline uint64_t random_word(void)
{
    return hash_with(hash_with(0, random_state += 0x9E3779B97F4A7C15u), 0);
}

static inline int random_below(int64_t limit)
{
    return limit > 1 ? (int)(((random_word() >> 32) * (uint64_t)limit) >> 32) : 0;
}

static inline bool one_in(int count)
{
    return random_below(count) == 0;
}

static inline bool percent(int share)
{
    return random_below(100) < share;
}

/* Returns a number from 1 to `limit`. Each count of digits is equally likely, so most are small. */
static inline int random_size(int limit)
{
    int bits = random_below(33 - __builtin_clz((unsigned)MAX(limit, 1)));
    return 1 + random_below(MIN((int64_t)1 << bits, limit));
}

#define PICK(array) ((array)[random_below(COUNT(array))])

#endif
