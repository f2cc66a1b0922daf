/* The climber's moves on arrays and strings. */
#ifndef OCELOT_ARRAY_MOVES_H
#define OCELOT_ARRAY_MOVES_H

#include "base.h"

#include "comparisons.h"

/* Inserts, removes or repeats elements, mostly at `element`. With -1 it works at the end. */
INTERNAL void edit_array(const struct oc_region *region, int element);

/* Writes what the code was looking for where it looked. */
INTERNAL void write_token(const struct token *token);

/* Changes a slot that is the length of an array. */
INTERNAL void change_length(int slot);

static inline bool is_bytes(const struct oc_region *region)
{
    return region->stride == 1 && region->per_element == 1;
}

#endif
