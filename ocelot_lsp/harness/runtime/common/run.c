#include "run.h"

#include <errno.h>
#include <fenv.h>
#include <string.h>

#include "call_log.h"
#include "channel.h"
#include "faults.h"
#include "input.h"
#include "inspection.h"
#include "producers.h"
#include "scratch.h"
#include "sequence.h"
#include "traces.h"
#include "world.h"

INTERNAL_DATA struct target target;
INTERNAL_DATA struct run run;
KEPT volatile char ocelot_has_called_out;

static void number_goals(int first, int count)
{
    for (int goal = first; goal < first + count; goal++)
        target.number_of[goal] = target.numbered_count++;
}

static void number_all_goals(void)
{
    if (!target.number_of)
        target.number_of = reserve(ocelot_goal_count, sizeof *target.number_of);
    memset(target.number_of, -1, ocelot_goal_count * sizeof *target.number_of);
    target.numbered_count = 0;
    number_goals(target.first_goal, target.goal_count);
    for (int i = 0; i < layout->helper_count; i++)
        number_goals(layout->helpers[i].first_goal, layout->helpers[i].goal_count);
}

void load_layout(void)
{
    target.caller = layout->target;
    target.first_goal = layout->first_goal;
    target.goal_count = layout->goal_count;
    run.step_limit = layout->step_limit;
    number_all_goals();
    find_roots();
}

void end_run(enum oc_ending ending)
{
    if (!run.can_escape)
        leave(EXIT_BROKEN);
    if (ending == OC_ENDLESS)
        record_fault(OC_FAULT_HANG, 0);
    run.can_escape = false;
    run.is_running = false;
    siglongjmp(run.escape, (int)ending + 1);
}

void leave_target(void)
{
    run.error = errno;
    run.was_left = true;
    siglongjmp(run.after_target, 1);
}

static void call_with_each_frame(void)
{
    run.frame = input.placed[FRAME_REGION].address;
    for (int call = 0; call < input.placed[FRAME_REGION].count; call++) {
        errno = 0;
        ocelot_call(target.caller, run.frame);
        run.error = errno;
        run.frame += layout->regions[FRAME_REGION].stride;
    }
}

void call_target(void)
{
    const struct placed *frames = &input.placed[FRAME_REGION];

    if (layout->operation_count > 0) {
        play_sequence();
        return;
    }
    if (shared->skips_call) {
        inspect_objects();
        return;
    }
    if (sigsetjmp(run.after_target, 0) == 0)
        call_with_each_frame();
    else if (run.frame != frames->address + (size_t)(frames->count - 1) * layout->regions[FRAME_REGION].stride)
        end_run(OC_REJECTED); /* a test expects only its last call to be left */
    if (shared->question_count > 0)
        inspect_objects();
    if (produced.count > 0)
        finish_objects();
}

static void begin_run(void)
{
    run.number++;
    run.steps = run.extra_work = run.blocks_entered = 0;
    run.exit_status = 0;
    run.jump_buffer = NULL;
    run.was_left = run.is_failure = false;
    run.is_in_producer = run.takes_variadic = false;
    run.is_in_library_free = false;
    traces.touched_count = 0;
    traces.trail = traces.broken_invariants = 0;
    fault.kind = OC_FAULT_NONE;
    fault.region = -1;
    clear_call_log();
    reset_world();
    empty_scratch_folders();
}

/* Returns the ending that counts, which differs from the real one if no test could expect that. */
static enum oc_ending judged(enum oc_ending ending, bool was_refused)
{
    if (run.is_in_producer) { /* a test cannot expect that its set-up fails, or its cleaning up */
        fault.kind = OC_FAULT_NONE;
        return OC_REJECTED;
    }
    if (was_refused && is_clean(ending))
        return OC_HARMFUL; /* outside the sandbox it would go another way */
    if (layout->operation_count > 0 && (ending == OC_EXITED || ending == OC_ABORTED))
        return OC_REJECTED; /* nobody knows which of a sequence's calls was misused */
    return ending;
}

enum oc_ending run_input(const uint64_t *words, void (*calls)(void))
{
    const uint64_t step_limit = run.step_limit;

    begin_run();
    const uint32_t refusals = shared->tally.refusals;
    const uint32_t answers = shared->tally.answers;
    int jumped = sigsetjmp(run.escape, 0);
    if (jumped == 0) {
        run.can_escape = true;
        ocelot_has_called_out = false;
        build_input(words);
        if (input.has_wrong_length)
            end_run(OC_REJECTED);
        run.is_running = true;
        calls();
        run.can_escape = false;
        run.is_running = false;
    }
    enum oc_ending ending = judged(jumped == 0 ? OC_RETURNED : jumped - 1, shared->tally.refusals != refusals);

    resume_tracing();
    run.step_limit = step_limit;
    if (ending == OC_ENDLESS)
        shared->timed_out = true;
    run.has_called_out = ocelot_has_called_out || layout->hides_call_outs;
    if (run.has_called_out && fegetround() != FE_TONEAREST)
        fesetround(FE_TONEAREST);
    shared->work += RUN_WORK + input.slot_count + traces.touched_count;
    shared->work += (uint64_t)(shared->tally.answers - answers) * SUPERVISED_CALL_WORK;
    shared->work += run.steps + run.extra_work + run.blocks_entered / BLOCKS_PER_WORK;
    return ending;
}

void report(struct oc_outcome *outcome, enum oc_ending ending)
{
    outcome->ending = ending;
    outcome->status = run.exit_status;
    outcome->is_failure = run.is_failure;
    outcome->trail = traces.trail;
    report_fault(outcome);
    memset(outcome->hits, 0, target.numbered_count / 8 + 1);
    for (int i = 0; i < traces.touched_count; i++) {
        int goal = traces.touched[i];
        if (target.number_of[goal] >= 0 && was_hit(goal))
            set_bit(outcome->hits, target.number_of[goal]);
    }
}
