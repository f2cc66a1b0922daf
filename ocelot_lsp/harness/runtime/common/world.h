/* The clock, the process, the host and chance, as the code under test sees them.
 * The search always gets variant 0. Replays vary it, to show which results depend on these. */
#ifndef OCELOT_WORLD_H
#define OCELOT_WORLD_H

#include "base.h"

struct world {
    uint64_t variant;
    uint64_t random_state, clock_readings;
    int unstable_calls; /* how often this run has asked for any of it */
};

INTERNAL struct world world;

static inline void reset_world(void)
{
    world.random_state = world.variant;
    world.clock_readings = 0;
    world.unstable_calls = 0;
}

#endif
