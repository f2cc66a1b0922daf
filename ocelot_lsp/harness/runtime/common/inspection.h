/* Asks the project's own printers and getters about the objects that a call has returned or changed. */
#ifndef OCELOT_INSPECTION_H
#define OCELOT_INSPECTION_H

#include "base.h"

INTERNAL void *last_result_as_pointer(void);

/* Makes the calls in `shared->questions`, and writes each answer there. */
INTERNAL void inspect_objects(void);
INTERNAL uint64_t hash_of_answers(void);

#endif
