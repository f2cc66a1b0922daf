/* What the common files need from the fast worker and from the strict one. Each defines all of these. */
#ifndef OCELOT_WORKER_H
#define OCELOT_WORKER_H

#include "base.h"

INTERNAL void start_worker(void);
INTERNAL void handle_command(enum oc_command command);

/* Returns memory for a part of the input. The worker notices an access beyond it. */
INTERNAL void *allocate_region(size_t size);

/* Returns how many bytes can be used at the address, up to `limit`. That is 0 once they are freed. */
INTERNAL size_t usable_bytes(const char *address, size_t limit);

/* Brings back all that making the region's object did in an earlier run, if this worker has saved that. */
INTERNAL bool restore_set_up(int region);
INTERNAL void save_set_up(int region);

/* Records the fault for a bad access to `address` by the code at `site`. */
INTERNAL void record_bad_access(const char *address, uintptr_t site);

/* Records the calls that led to the current fault, if this worker can. */
INTERNAL void record_frames(void);

#endif
