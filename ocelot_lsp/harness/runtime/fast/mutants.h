/* Runs the target's mutants, and says whether a test could tell each from the original.
 * They are all in one copy of the target, which asks `ocelot_is` at each place that can be mutated. */
#ifndef OCELOT_MUTANTS_H
#define OCELOT_MUTANTS_H

#include "base.h"

/* Tries each of `shared->mutants` that the input comes to. Returns how many it kills. */
INTERNAL int try_mutants(const uint64_t *words, struct oc_outcome *outcome);

#endif
