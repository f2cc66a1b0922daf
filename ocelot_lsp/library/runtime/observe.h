/* The jobs that run one finished program, and what a test can see of its calls. */
#ifndef OCELOT_OBSERVE_H
#define OCELOT_OBSERVE_H

#include "executor.h"

enum { MAX_WORK = 30000000 }; /* of one program; a test should take milliseconds */

/* What a call has left in one slot. */
struct sight {
    int64_t number;
    size_t size;
    uint64_t hash;
};

INTERNAL struct sight look_at(const struct program *program, int step, int slot);
INTERNAL void observe_job(void);
INTERNAL void complete_job(void);

#endif
