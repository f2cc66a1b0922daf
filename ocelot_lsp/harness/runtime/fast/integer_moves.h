/* The climber's moves on one integer. While `shared->plain` is set they keep to values that a person would write. */
#ifndef OCELOT_INTEGER_MOVES_H
#define OCELOT_INTEGER_MOVES_H

#include "base.h"

INTERNAL uint64_t moved_integer(const struct oc_slot *slot, uint64_t value);
INTERNAL uint64_t moved_character(const struct oc_slot *slot, uint64_t value);

/* Returns one of the integers in the source. There has to be one. */
INTERNAL uint64_t any_literal(void);

/* Returns the word, or now and then a neighbour. */
INTERNAL uint64_t nudged(uint64_t word);

#endif
