/* The fast worker: millions of runs in one process, with guard pages and trapping checks. */
#include "worker.h"

#include <stdio.h>
#include <sys/resource.h>

#include "arena.h"
#include "batch.h"
#include "call_log.h"
#include "candidate.h"
#include "channel.h"
#include "climber.h"
#include "corpus.h"
#include "digests.h"
#include "evaluation.h"
#include "fault_search.h"
#include "random.h"
#include "run.h"
#include "set_ups.h"
#include "signals.h"
#include "statics.h"

enum { MAX_TICKS = 3 };
#define MAX_ADDRESS_SPACE ((rlim_t)2 << 30)

void start_worker(void)
{
    const struct rlimit address_space = {MAX_ADDRESS_SPACE, MAX_ADDRESS_SPACE};

    reserve_candidate();
    reserve_corpus();
    setvbuf(stderr, NULL, _IOFBF, BUFSIZ);
    setrlimit(RLIMIT_AS, &address_space);
    open_arena();
    save_statics();
    start_watchdog(MAX_TICKS);
}

/* Only the strict worker names the line of a fault. */
void record_frames(void)
{
}

static void start_afresh(void)
{
    reset_memory();
    load_layout();
    forget_set_ups();
    clear_corpus();
    seed_random(shared->seed);
    forget_known_faults();
}

void handle_command(enum oc_command command)
{
    run.seeks_faults = shared->seeks_faults;
    call_log.reads_arguments = command == OC_BATCH ? shared->careful || shared->mutating : command != OC_CLIMB;
    switch (command) {
    case OC_LOAD:
        start_afresh();
        break;
    case OC_BATCH:
        run_batch();
        break;
    case OC_CLIMB:
        climb();
        break;
    case OC_KILL_MUTANTS:
        search_for_kill();
        break;
    case OC_LEAD:
        lead();
        break;
    case OC_FOLLOW:
        follow_leader();
        break;
    case OC_NEAREST:
        copy_out_nearest();
        break;
    default:
        break;
    }
}
