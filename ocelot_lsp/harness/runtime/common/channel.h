/* The connection to Python: shared memory for the data, and two pipes that carry one byte for each request. */
#ifndef OCELOT_CHANNEL_H
#define OCELOT_CHANNEL_H

#include "base.h"

#ifdef SHARED_ADDRESS /* as constants, they need no loading again after each store */
static struct oc_shared *const shared = (struct oc_shared *)SHARED_ADDRESS;
static struct oc_layout *const layout = &((struct oc_shared *)SHARED_ADDRESS)->layout;
#else
INTERNAL struct oc_shared *shared;
INTERNAL struct oc_layout *layout;
#endif

struct channel {
    int memory, requests, answers; /* file descriptors */
};

INTERNAL struct channel channel;

/* Each argument is the number of a descriptor, as text. Returns false if the memory cannot be mapped. */
INTERNAL bool open_channel(const char *memory, const char *requests, const char *answers);

/* Both of these end the worker if Python has closed its pipe, or has died. */
INTERNAL enum oc_command next_command(void);
INTERNAL void answer(enum oc_command reply);

#endif
