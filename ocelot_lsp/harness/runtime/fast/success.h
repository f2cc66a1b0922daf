/* Tells whether a call takes its successful path with ordinary data. */
#ifndef OCELOT_SUCCESS_H
#define OCELOT_SUCCESS_H

#include "base.h"

/* Calls the target, and notes whether that changed any memory or called a stub. */
INTERNAL void call_target_noting_effect(void);

/* Judges the run that has just returned. */
INTERNAL bool was_success(void);

#endif
