/* The strict worker: a fork server under AddressSanitizer. A child runs an input, and then lets Python look.
 * A fork costs as much as thirty runs, so a child takes the next input too if it can undo all that the last one did. */
#include "worker.h"

#include <errno.h>
#include <fenv.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include "call_log.h"
#include "channel.h"
#include "faults.h"
#include "heap.h"
#include "run.h"
#include "signals.h"
#include "snapshot.h"
#include "traces.h"
#include "variables.h"
#include "variants.h"
#include "world.h"

enum {
    MAX_TICKS = 10,
    MAX_BYTES_LEFT_BEHIND = 32 << 20, /* by the runs of one child */
    EXIT_TO_LOAD = 75                 /* a child's status when the request that it took was OC_LOAD */
};

static void call_with_snapshot(void)
{
    run.is_running = false;
    snapshot_before_call();
    run.is_running = true;
    call_target_in_variant();
}

/* This report stands if the child dies without a word. */
static void report_crash_in_advance(void)
{
    traces.touched_count = 0;
    fault.kind = OC_FAULT_NONE;
    report(&shared->outcomes[0], OC_CRASHED);
}

static enum oc_ending replay(void)
{
    const struct itimerval stopped = {0};

    enter_variant();
    start_watchdog(MAX_TICKS);
    shared->snapshot.block_count = 0;
    run.releases_objects = !shared->careful;
    call_log.reads_arguments = call_log.keeps_entries = shared->careful;
    enum oc_ending ending = run_input(shared->vectors, call_with_snapshot);
    setitimer(ITIMER_REAL, &stopped, NULL);
    fesetround(FE_TONEAREST);

    report(&shared->outcomes[0], ending);
    shared->snapshot.unstable_calls = world.unstable_calls;
    if (is_clean(ending) && shared->careful) {
        snapshot_after_call();
        pause_for_reading();
    }
    return ending;
}

static bool undo_run(void)
{
    return !run.has_called_out && heap.bytes_allocated < MAX_BYTES_LEFT_BEHIND && restore_variables();
}

/* When the child leaves, the parent answers the request that is under way. */
static _Noreturn void replay_in_child(void)
{
    dup2(memfd_create("printed", 0), STDOUT_FILENO);
    dup2(memfd_create("printed", 0), STDERR_FILENO);
    while (replay() == OC_RETURNED && undo_run()) {
        answer(OC_DONE);
        if (next_command() == OC_LOAD)
            leave(EXIT_TO_LOAD);
        report_crash_in_advance();
    }
    leave(0);
}

static void fork_and_replay(void)
{
    int status = 0;

    report_crash_in_advance();
    pid_t child = fork();
    if (child == 0)
        replay_in_child();
    while (child > 0 && waitpid(child, &status, 0) < 0 && errno == EINTR)
        continue;
    if (WIFEXITED(status) && WEXITSTATUS(status) == EXIT_TO_LOAD)
        load_layout();
}

/* A replay makes its objects as a test does. */
bool restore_set_up(int region UNUSED)
{
    return false;
}

void save_set_up(int region UNUSED)
{
}

void start_worker(void)
{
    save_variables();
    watch_heap();
}

void handle_command(enum oc_command command)
{
    if (command == OC_LOAD)
        load_layout();
    else if (command == OC_REPLAY)
        fork_and_replay();
}
