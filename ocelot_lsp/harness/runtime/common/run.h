/* One run: it builds an input, calls the target, and gets control back however that call ends. */
#ifndef OCELOT_RUN_H
#define OCELOT_RUN_H

#include "base.h"

#include <setjmp.h>
#include <signal.h>

/* Work is counted in units of about one probe, so that a budget means the same on every machine. */
enum {
    RUN_WORK = 24,
    SIGNAL_WORK = 600,
    SYSTEM_CALL_WORK = 200,
    SUPERVISED_CALL_WORK = 4000,
    WATCHDOG_WORK = 40000000,
    BYTES_PER_WORK = 64,
    BLOCKS_PER_WORK = 3, /* a linked file has no probes, and counts basic blocks instead */
    BLOCKS_PER_STEP = 32
};

/* The function under test. */
struct target {
    int first_goal, goal_count;
    int numbered_count; /* its own goals and its helpers' */
    int *number_of;     /* for each goal of the driver, the number that Python knows it by, or -1 */
    int caller;         /* which of the driver's functions calls it */
};

struct run {
    volatile sig_atomic_t is_running; /* the code under test is */
    volatile sig_atomic_t can_escape; /* so `end_run` may be called */
    volatile sig_atomic_t is_in_library_free;
    volatile uint32_t number;
    uint64_t steps, step_limit, extra_work, blocks_entered;
    uintptr_t last_call;   /* where the source last called the library */
    char *frame;           /* the arguments and the result of the call in progress */
    int exit_status;       /* or the value of the `longjmp` that left the target */
    void *jump_buffer;     /* of that `longjmp` */
    bool was_left;         /* the target did not come back by itself */
    bool is_failure;       /* a successful call is sought, and this is none */
    int error;             /* errno after the call */
    bool has_called_out;   /* to a library that may keep state */
    bool seeks_faults;     /* so a fault has a distance too */
    bool is_in_producer;   /* a call that makes, observes or releases an object of the input is in progress */
    bool releases_objects; /* the run ends by releasing those objects */
    bool takes_variadic;   /* `va_arg` reads from the frame */
    sigjmp_buf escape, after_target;
};

INTERNAL struct target target;
INTERNAL struct run run;
extern volatile char ocelot_has_called_out; /* the code of harness/call_outs.py sets it */

/* Takes the layout from the shared memory. The globals must hold their initial values. */
INTERNAL void load_layout(void);

/* Runs the input that `words` describe. `calls` is `call_target`, or a function that leads to it. */
INTERNAL enum oc_ending run_input(const uint64_t *words, void (*calls)(void));
INTERNAL void call_target(void);
INTERNAL _Noreturn void end_run(enum oc_ending ending);

/* Goes on as if the target had returned. A test does the same with `longjmp`. */
INTERNAL _Noreturn void leave_target(void);

/* Tells Python how the last run ended, and which goals of the target and its helpers it hit. */
INTERNAL void report(struct oc_outcome *outcome, enum oc_ending ending);

/* A test can expect a clean ending: a return, an exit or an abort. */
static inline bool is_clean(enum oc_ending ending)
{
    return ending <= OC_ABORTED;
}

static inline bool is_own_goal(int goal)
{
    return (unsigned)(goal - target.first_goal) < (unsigned)target.goal_count;
}

static inline void spend_on_bytes(size_t size)
{
    run.extra_work += size / BYTES_PER_WORK;
}

#endif
