/* Checks the target's inferred invariants whenever it returns. */
#ifndef OCELOT_INVARIANTS_H
#define OCELOT_INVARIANTS_H

#include "base.h"

/* A value that is missing is NaN, and breaks no invariant. */
INTERNAL bool is_broken(const struct oc_invariant *invariant, const long double *values);

/* A call reveals a fault if it breaks an invariant at its exit, although it kept to all of those at its entry. */
INTERNAL bool reveals_fault(uint64_t broken);

#endif
