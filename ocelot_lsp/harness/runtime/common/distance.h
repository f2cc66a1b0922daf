/* Branch distances: how far the operands of a comparison are from giving it the other outcome. */
#ifndef OCELOT_DISTANCE_H
#define OCELOT_DISTANCE_H

#include "base.h"

#include <math.h>

#define FAR UINT64_MAX /* the distance to a goal that the run did not come near */
#define SIGN_BIT (UINT64_C(1) << 63)

/* `left` and `right` are ordered as unsigned numbers. This has no branch, since none could be predicted. */
static inline uint64_t unsigned_distance(enum ocelot_test test, uint64_t left, uint64_t right)
{
    uint64_t negation = -(uint64_t)(left < right);
    uint64_t gap = ((left - right) ^ negation) - negation;
    int needs_one_more =
        (left == right) | ((test == OCELOT_LESS) & (left > right)) | ((test == OCELOT_AT_MOST) & (left < right));

    return gap >= FAR - 2 ? FAR - 2 : gap + needs_one_more;
}

static inline uint64_t signed_distance(enum ocelot_test test, int64_t left, int64_t right)
{
    return unsigned_distance(test, left ^ SIGN_BIT, right ^ SIGN_BIT);
}

/* Returns the place of a double among all doubles, in their numeric order. */
static inline uint64_t rank_of(double real)
{
    uint64_t word = as_word(real);

    return word & SIGN_BIT ? -word : word + SIGN_BIT;
}

/* The distance between reals is a count of representable values. */
static inline uint64_t real_distance(enum ocelot_test test, double left, double right)
{
    return isunordered(left, right) ? FAR - 1 : unsigned_distance(test, rank_of(left), rank_of(right));
}

#endif
