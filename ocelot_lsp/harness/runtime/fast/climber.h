/* The climber. It takes the nearest input for a goal, changes it, and keeps what is no worse. It also wanders from the
 * inputs of the corpus. Both searches end at a limit in the shared memory, or once they have an input for Python. */
#ifndef OCELOT_CLIMBER_H
#define OCELOT_CLIMBER_H

#include "base.h"

/* Searches for an input that hits a wanted goal, or that has a new fault if the search is for those. */
INTERNAL void climb(void);

/* Searches for an input that kills one of `shared->mutants`. */
INTERNAL void search_for_kill(void);

#endif
