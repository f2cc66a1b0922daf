/* The variables of the code under test, which get their first values again before each run. */
#ifndef OCELOT_STATICS_H
#define OCELOT_STATICS_H

#include "base.h"

#include "data_symbols.h"

INTERNAL struct statics statics;

INTERNAL void save_statics(void);

/* Returns the number of bytes that it copied. */
INTERNAL size_t restore_statics(void);

/* These two keep the variables' present values for later. The first returns false if they do not fit. */
INTERNAL bool copy_statics_to(char *bytes, size_t room);
INTERNAL void restore_statics_from(const char *bytes);

/* Variables count as work only in large steps, so that a search does not depend on the rest of its file. */
static inline size_t counted_size(size_t bytes)
{
    return bytes - bytes % (1 << 14);
}

#endif
