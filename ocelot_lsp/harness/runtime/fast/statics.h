/* The variables of the code under test, which get their first values again before each run. */
#ifndef OCELOT_STATICS_H
#define OCELOT_STATICS_H

#include "base.h"

struct static_area {
    char *start, *copy;
    size_t size;
};

/* The areas are before and after the runtime's own section, and the thread's. */
struct statics {
    struct static_area areas[3];
    int count;
};

INTERNAL struct statics statics;

INTERNAL void save_statics(void);

/* Returns the number of bytes that it copied. */
INTERNAL size_t restore_statics(void);

#endif
