/* Finds a block that the call allocated, and that neither a result, an input nor a variable leads to. */
#ifndef OCELOT_LEAKS_H
#define OCELOT_LEAKS_H

#include "base.h"

/* Records the leak as the run's fault, if there is one. */
INTERNAL void find_leak(void);

#endif
