/* Hashes the values that a run has left by their access paths, so that no address or offset changes the hash. */
#ifndef OCELOT_VIEWS_H
#define OCELOT_VIEWS_H

#include "base.h"

INTERNAL uint64_t hash_of_result_view(void);
INTERNAL uint64_t hash_of_region_views(void);

#endif
