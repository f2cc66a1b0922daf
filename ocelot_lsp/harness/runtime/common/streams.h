/* The streams of an input. Each is a real file, as in the written test, that holds its region's bytes. */
#ifndef OCELOT_STREAMS_H
#define OCELOT_STREAMS_H

#include "base.h"

#include "input.h"

INTERNAL void open_stream(const struct oc_region *region, struct placed *place);

/* Closes the streams of the last run. */
INTERNAL void close_streams(void);

#endif
