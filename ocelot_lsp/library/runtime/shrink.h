/* Makes a program as short and as plain as it can be while its last call still does what it is kept for. */
#ifndef OCELOT_SHRINK_H
#define OCELOT_SHRINK_H

#include "executor.h"

enum { MAX_FEATURES = 2048 };

struct features {
    int count;
    int list[MAX_FEATURES];
};

/* Returns the level of a goal that one call has hit so often. */
static inline int level_of(uint32_t count)
{
    return count >= 8 ? 3 : count >= 3 ? 2 : (int)count - 1;
}

/* The program has to keep the features, and to pass the test `is_good` if there is one. `is_final` also makes the
 * values easy to read, and keeps the clean-up sound. */
INTERNAL void shrink(struct program *program, const struct features *kept, bool (*is_good)(const struct program *),
                     int64_t work, bool is_final);
INTERNAL void shrink_job(void);

#endif
