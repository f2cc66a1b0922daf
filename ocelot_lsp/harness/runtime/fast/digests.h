/* Two versions of a function run the same inputs in two workers, and Python compares the digests of their runs. */
#ifndef OCELOT_DIGESTS_H
#define OCELOT_DIGESTS_H

#include "base.h"

/* Climbs, and keeps each input that is tried. */
INTERNAL void lead(void);

/* Runs the inputs that the other version's worker has kept. */
INTERNAL void follow_leader(void);

INTERNAL bool is_leading(void);
INTERNAL bool has_led_enough(void);

/* Keeps the input that has just run, and that the corpus has learnt from. */
INTERNAL void keep_for_follower(const uint64_t *words, enum oc_ending ending);

#endif
