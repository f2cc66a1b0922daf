/* Objects of the input that the project's own functions make, observe and release. Those calls cover no goals. */
#ifndef OCELOT_PRODUCERS_H
#define OCELOT_PRODUCERS_H

#include "base.h"

/* The regions that producers have made in this run, in that order. */
struct produced {
    int *regions;
    int count;
};

INTERNAL struct produced produced;

/* Calls between these two have a limit on their steps of their own, and those steps count only as work. */
struct aside {
    uint64_t steps, step_limit, blocks_entered;
    bool was_running;
};
INTERNAL struct aside step_aside(void);
INTERNAL void step_back(struct aside aside);

INTERNAL void reserve_produced(void);
INTERNAL void produce_object(int region);
INTERNAL bool is_alive(int region);

/* Observes the objects after the target's call, and releases them if the run asks for that. */
INTERNAL void finish_objects(void);

#endif
