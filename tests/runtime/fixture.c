#include "fixture.h"

#include <limits.h>
#include <sys/mman.h>

#include "arena.h"
#include "candidate.h"
#include "channel.h"
#include "corpus.h"
#include "evaluation.h"
#include "input.h"
#include "producers.h"
#include "signals.h"
#include "statics.h"
#include "traces.h"
#include "worker.h"

/* What a worker's driver defines. */
const int ocelot_goal_count = GOAL_COUNT, ocelot_symbol_count = 0;
KEPT int (*under_test)(int argument);
int source_variable = 7;

void ocelot_call(int caller UNUSED, char *memory)
{
    struct frame *frame = (struct frame *)memory;

    ocelot_enter(ENTRY_GOAL);
    frame->result = under_test(frame->argument);
}

void *ocelot_make(int producer UNUSED, int action UNUSED, void *object, void *owner UNUSED, char *setup UNUSED)
{
    return object;
}

void ocelot_inspect(int routine UNUSED, void *object UNUSED)
{
}

void *ocelot_address(int symbol UNUSED)
{
    return NULL;
}

static void describe_one_int(void)
{
    layout->goal_count = GOAL_COUNT;
    layout->slot_count = layout->region_count = 1;
    layout->step_limit = 1000;
    layout->regions[FRAME_REGION] = (struct oc_region){.end = 1,
                                                       .stride = sizeof(struct frame),
                                                       .capacity = 1,
                                                       .length = -1,
                                                       .spare = -1,
                                                       .stated_length = -1,
                                                       .home = OC_HOME_FRAME};
    layout->slots[0] = (struct oc_slot){
        .low = INT_MIN, .high = INT_MAX, .guard = -1, .store = OC_STORE_INTEGER, .size = sizeof(int), .weight = 4};
}

static void start_test_worker(void)
{
    int flags = MAP_PRIVATE | MAP_ANONYMOUS;

    ck_assert_ptr_eq(mmap(shared, sizeof *shared, PROT_READ | PROT_WRITE, flags, -1, 0), shared);
    reserve_traces(&traces);
    reserve_input();
    reserve_produced();
    reserve_candidate();
    reserve_corpus();
    open_arena();
    /* A worker saves all variables. Here that would include Check's own. */
    statics.count = 0;
    add_area(&statics, (char *)&source_variable, (char *)(&source_variable + 1));
    statics.areas[0].copy = reserve(1, sizeof(int));
    *(int *)statics.areas[0].copy = source_variable;
    describe_one_int();
    handle_command(OC_LOAD);
}

TCase *worker_tcase(const char *name)
{
    TCase *tcase = tcase_create(name);

    tcase_set_timeout(tcase, 120);
    tcase_add_checked_fixture(tcase, start_test_worker, NULL);
    return tcase;
}

enum oc_ending run_with(int (*function)(int), int argument)
{
    static KEPT uint64_t word;

    word = argument;
    under_test = function;
    return evaluate(&word);
}

int main(void)
{
    Suite *suite = suite_create("runtime");

    suite_add_tcase(suite, numbers_tcase());
    suite_add_tcase(suite, runs_tcase());
    suite_add_tcase(suite, search_tcase());

    SRunner *runner = srunner_create(suite);
    srunner_set_fork_status(runner, CK_FORK);
    srunner_run_all(runner, CK_NORMAL);
    return srunner_ntests_failed(runner) != 0;
}
