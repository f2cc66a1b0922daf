/* Runs the inputs that Python has put into the shared memory, and reports on each. */
#ifndef OCELOT_BATCH_H
#define OCELOT_BATCH_H

#include "base.h"

INTERNAL void run_batch(void);

#endif
