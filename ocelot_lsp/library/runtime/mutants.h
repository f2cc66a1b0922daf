/* The jobs of the worker that has the library's mutants. */
#ifndef OCELOT_MUTANTS_H
#define OCELOT_MUTANTS_H

#include "base.h"

/* Says for each of some mutants at which steps a test would fail. */
INTERNAL void mutants_job(void);
/* Changes a test's calls until they tell some mutants from the library, and answers with those programs. */
INTERNAL void hunt_job(void);

#endif
