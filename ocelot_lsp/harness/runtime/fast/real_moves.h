/* The climber's moves on one real number. While `shared->plain` is set they keep to values that a person would write.
 */
#ifndef OCELOT_REAL_MOVES_H
#define OCELOT_REAL_MOVES_H

#include "base.h"

INTERNAL double moved_real(const struct oc_slot *slot, double value);

/* Returns the number that a slot's word stands for, be it an integer or a real. */
INTERNAL double number_in(const struct oc_slot *slot, uint64_t word);

#endif
