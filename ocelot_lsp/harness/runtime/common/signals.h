/* Turns a crash, an exit, an abort or a hang of the code under test into the end of its run. */
#ifndef OCELOT_SIGNALS_H
#define OCELOT_SIGNALS_H

#include "base.h"

INTERNAL void catch_signals_and_exits(void);

/* Code without probes cannot count its steps. It counts as hung once one run has lasted this many ticks. */
INTERNAL void start_watchdog(int max_ticks);

#endif
