/* Runs the library's code, and gets control back however that ends. */
#ifndef OCELOT_GUARD_H
#define OCELOT_GUARD_H

#include "base.h"

/* How a call ends. library/execution/observations.py has the same list. */
enum ending {
    RETURNED,
    ILLEGAL,    /* the program uses a value that does not exist, or no longer does */
    FORBIDDEN,  /* it reaches outside its temporary folder */
    TOO_COSTLY, /* in work or in memory */
    GAVE_UP,    /* by exit, abort or a failed assertion, which is how a library rejects misuse */
    CRASHED,    /* by a signal */
    BAD_FREE,   /* of a block that is not allocated */
    OVERRUN,    /* past the end of a block */
    SANITIZED,  /* a sanitizer has objected */
    LEAKED
};

struct fault {
    char description[160];
    void *frames[8]; /* the addresses of the code that was running */
    int frame_count;
    uintptr_t address; /* that it tried to use */
};

INTERNAL struct fault fault;

INTERNAL void install_guards(void);
INTERNAL enum ending call_guarded(void (*call)(struct ocelot_slot *), struct ocelot_slot *slots);
INTERNAL bool is_in_library(void);
INTERNAL _Noreturn void end_call(enum ending ending);

/* Runs a function on a stack with a fixed address, since some libraries take their seeds from such addresses. */
INTERNAL void run_on_fixed_stack(void (*function)(void));
INTERNAL void *map_at(uintptr_t address, size_t size);

#endif
