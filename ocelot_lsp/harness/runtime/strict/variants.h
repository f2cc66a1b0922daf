/* Each variant of a replay has other surroundings, so that no result which comes from those is asserted. */
#ifndef OCELOT_VARIANTS_H
#define OCELOT_VARIANTS_H

#include "base.h"

/* Sets up the variant that the shared memory asks for. */
INTERNAL void enter_variant(void);

/* Calls the target on a stack that is filled and shifted for the variant, in the rounding mode that is asked for. */
INTERNAL void call_target_in_variant(void);

#endif
