/* Plays a sequence of calls of one API: a preamble, the target, calls that observe it, and the destructors.
 * The frame is a `struct oc_sequence`, and its result a hash of what the written test would assert. */
#ifndef OCELOT_SEQUENCE_H
#define OCELOT_SEQUENCE_H

#include "base.h"

INTERNAL void play_sequence(void);

#endif
