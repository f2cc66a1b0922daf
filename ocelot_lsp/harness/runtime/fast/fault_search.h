/* While the search is for faults, each new one that the climber meets goes to Python. */
#ifndef OCELOT_FAULT_SEARCH_H
#define OCELOT_FAULT_SEARCH_H

#include "base.h"

/* The candidate has just run, and has been learnt from. */
INTERNAL void hand_over_if_new_fault(enum oc_ending ending);
INTERNAL void forget_known_faults(void);

#endif
