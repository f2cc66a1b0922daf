/* What the library sees outside itself: files, the standard streams, the clock and random numbers. */
#ifndef OCELOT_WORLD_H
#define OCELOT_WORLD_H

#include "base.h"

enum { MAX_PRINTED = 2000 };

struct printed {
    char text[MAX_PRINTED + 1];
    size_t size;
};

struct world {
    int variant;
    uint64_t ticks;  /* how often it has asked for the time or for a random number */
    bool uses_files; /* no snapshot can hold those */
};

INTERNAL struct world world;
INTERNAL struct printed printed[2]; /* to stdout and to stderr, during the last call */

INTERNAL void prepare_world(void);
INTERNAL void reset_world(int variant);
/* For after a child that has died. */
INTERNAL void remove_files(void);
INTERNAL bool is_open_stream(const void *stream);
INTERNAL bool is_open_descriptor(int descriptor);
INTERNAL bool has_open_files(void);

#endif
