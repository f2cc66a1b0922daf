/* Snapshots of the memory after a producer has made an object. Most runs share their set-up with the run before, and
 * copying it back is many times quicker than making it again. `restore_set_up` and `save_set_up` are in worker.h. */
#ifndef OCELOT_SET_UPS_H
#define OCELOT_SET_UPS_H

#include "base.h"

INTERNAL void forget_set_ups(void);

#endif
