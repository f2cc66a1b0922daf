/* What the parts of a worker share. fast.c and strict.c each compile their parts as one unit. */
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <fenv.h>
#include <float.h>
#include <math.h>
#include <setjmp.h>
#include <signal.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <time.h>
#include <ucontext.h>
#include <unistd.h>

#include "probes.h"
#include "tally.h"
#include "turn.h"
#include "protocol.h"

/* The fast worker restores .data and .bss before each run, so every variable of the runtime lives apart. */
#define KEPT static __attribute__((section("ocelot_kept")))
#define COUNT(array) (sizeof(array) / sizeof *(array))
#define FAR UINT64_MAX

/* Work is counted in units of about one probe, so that a budget means the same on every machine. */
enum { RUN_WORK = 24, SIGNAL_WORK = 600, SYSTEM_CALL_WORK = 200, WATCHDOG_WORK = 40000000, BYTES_PER_WORK = 64 };
enum { BLOCKS_PER_WORK = 3, BLOCKS_PER_STEP = 32 }; /* a linked file counts basic blocks */

/* How near one run came to a goal. */
struct trace {
    uint64_t distance, left, right; /* the operands at the nearest point */
    uint32_t run, hits;
    uint64_t news_below; /* for the climber: a good run that comes no nearer, with a known count of hits, teaches nothing */
    uint32_t known_counts; /* bit N: N hits are of a class that has been seen */
    short is_real, is_compound; /* the latter: the distance is more than the gap between the operands */
};

/* Where a region is in this run. */
struct placed {
    char *address;
    FILE *stream;
    size_t size;
    int count, descriptor, closed, filled;
    uint32_t run;
};

#ifdef SHARED_ADDRESS /* as constants they need no loading again after each store */
static struct oc_shared *const shared = (struct oc_shared *)SHARED_ADDRESS;
static struct oc_layout *const layout = &((struct oc_shared *)SHARED_ADDRESS)->layout;
#else
KEPT struct oc_shared *shared;
KEPT struct oc_layout *layout;
#endif
KEPT int first_goal, goal_count; /* of the target */
KEPT int shared_file, requests, answers;

KEPT volatile sig_atomic_t running; /* the code under test is */
KEPT volatile uint32_t run_number;
KEPT uint64_t steps, step_limit, extra_work, blocks_entered;
KEPT uint64_t trail;
KEPT int called_out; /* of the source, to a function that may keep state */
KEPT int exit_status;
KEPT int hunting_faults, calling, mutant = -1;
KEPT uint32_t *met; /* if set: for each mutant, the last run that came to it */
KEPT uintptr_t last_call; /* where the source last called the library */
KEPT struct { enum oc_fault kind; uintptr_t site; const char *file; int line, region; } fault; /* the run's first */
KEPT char *frame; /* of the call in progress */

KEPT struct trace *traces;
KEPT int *touched, touched_count;
KEPT struct placed *placed;
KEPT int *present, present_count; /* the regions of this run */
KEPT int *active, active_count;   /* and its slots */
KEPT int *made, made_count;       /* its regions that producers made, in that order */
KEPT int making, releasing;       /* a producer's call is in progress; this run ends by releasing those objects */

static _Noreturn void end_run(enum oc_ending ending);
static void spend_on_bytes(size_t size) { extra_work += size / BYTES_PER_WORK; }

/* Each kind of worker supplies these. */
static void *allocate_region(size_t size);
static size_t bytes_held(const char *address, size_t most); /* 0 once it is freed */
static void start_worker(void);
static void obey(int command);
static void blame_signal(const char *address, uintptr_t site);
static void note_frames(void);
static void play_sequence(void), look_back(void), make_object(int region), finish_objects(void);

static void blame(enum oc_fault kind, uintptr_t site, const char *file, int line)
{
    if (!fault.kind) {
        fault.kind = kind, fault.site = site, fault.file = file, fault.line = line;
        note_frames();
    }
}

void *__real_malloc(size_t), *__real_calloc(size_t, size_t), *__real_realloc(void *, size_t);
void __real_free(void *);
int __real_fclose(FILE *);
int __real_sigaction(int, const struct sigaction *, struct sigaction *);

static _Noreturn void leave(int status)
{
    for (;;)
        syscall(SYS_exit_group, status);
}

/* Zeroed memory for the runtime itself. */
static void *reserve(size_t count, size_t size)
{
    void *memory = __real_calloc(count + 1, size);
    if (!memory)
        leave(70);
    return memory;
}

static double as_real(uint64_t word)
{
    union { uint64_t word; double real; } pun = {word};
    return pun.real;
}

static uint64_t as_word(double real)
{
    union { double real; uint64_t word; } pun = {real};
    return pun.word;
}

static uint64_t mix(uint64_t hash, uint64_t value)
{
    hash = (hash ^ value) * 0x9E3779B97F4A7C15u;
    return hash ^ hash >> 29;
}
