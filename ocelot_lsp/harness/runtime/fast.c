/* The fast worker: millions of runs in one process, with guard pages and trapping checks. */
#define SHARED_ADDRESS 0x2000000000 /* within the smallest address space of a 64-bit Linux */
#define STACK_ADDRESS 0x2100000000  /* fixed, since code may seed a hash with the address of a local */
#include "runtime.h"

#include "probes.c"
#include "world.c"
#include "scratch.c"
#include "input.c"
#include "invariants.c"
#include "run.c"
#include "script.c"
#include "made.c"
#include "faults.c"
#include "serve.c"

#include "arena.c"
#include "compare.c"
#include "leaks.c"
#include "batch.c"
#include "mutants.c"
#include "edit.c"
#include "numbers.c"
#include "structure.c"
#include "climb.c"
#include "hunt.c"

enum { HUNG_TICKS = 3 };
#define ADDRESS_SPACE ((rlim_t)2 << 30)

static void start_worker(void)
{
    current = reserve(OC_MAX_SLOTS, sizeof *current);
    changes = reserve(2 * OC_MAX_SLOTS, sizeof *changes);
    parent.slots = reserve(OC_MAX_SLOTS, sizeof *parent.slots);
    parent.regions = reserve(OC_MAX_REGIONS, sizeof *parent.regions);
    parent.has_region = reserve(OC_MAX_REGIONS, 1);
    progress = reserve(ocelot_goal_count, sizeof *progress);
    near = reserve(ocelot_goal_count, sizeof *near);
    setvbuf(stderr, NULL, _IOFBF, BUFSIZ);
    setrlimit(RLIMIT_AS, &(struct rlimit){ADDRESS_SPACE, ADDRESS_SPACE});
    open_arena();
    start_watchdog(HUNG_TICKS);
}

static void note_frames(void) {}

static void obey(int command)
{
    hunting_faults = shared->hunting;
    if (command == OC_LOAD) {
        reset_memory();
        load_layout();
        forget_everything();
        known_fault_count = 0;
    } else if (command == OC_BATCH) {
        run_batch();
    } else if (command == OC_CLIMB) {
        climb();
    } else if (command == OC_HUNT) {
        hunt_mutants();
    } else if (command == OC_NEAREST) {
        copy_out_nearest();
    }
}
