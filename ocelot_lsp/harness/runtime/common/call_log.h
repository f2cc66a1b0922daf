/* The calls that leave the code under test, as its stubs log them. templates/call_log.c.j2 is a test's version. */
#ifndef OCELOT_CALL_LOG_H
#define OCELOT_CALL_LOG_H

#include "base.h"

#include <setjmp.h>
#include <signal.h>

struct call_log {
    bool reads_arguments; /* the search for branches has no use for them, and only counts the calls */
    bool keeps_entries;   /* in the snapshot, for Python to read */
    bool is_call_kept;    /* the one that is being logged */
    int count, function_count;
    struct {
        const char *name;
        int calls;
    } functions[OC_LOGGED_CALLS];
    uint64_t hash;
    volatile sig_atomic_t is_reading; /* so a bad access means an unreadable argument, and no fault of the code */
    sigjmp_buf unreadable;
};

INTERNAL struct call_log call_log;

INTERNAL void clear_call_log(void);

#endif
