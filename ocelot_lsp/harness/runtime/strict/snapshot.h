/* Tells Python where a replay's memory is, and lets it read that memory while the child pauses. */
#ifndef OCELOT_SNAPSHOT_H
#define OCELOT_SNAPSHOT_H

#include "base.h"

/* Copies each region of the input, so that Python can see what the call changed. */
INTERNAL void snapshot_before_call(void);
INTERNAL void snapshot_after_call(void);

/* Answers each OC_PEEK, and returns at any other command. */
INTERNAL void pause_for_reading(void);

#endif
