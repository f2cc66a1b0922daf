#include "climber.h"

#include <float.h>
#include <math.h>
#include <string.h>

#include "candidate.h"
#include "channel.h"
#include "corpus.h"
#include "digests.h"
#include "evaluation.h"
#include "fault_search.h"
#include "moves.h"
#include "mutants.h"
#include "random.h"
#include "run.h"
#include "slots.h"
#include "traces.h"

enum {
    BURST = 48,          /* changes that are tried on one input before another gets a turn */
    MAX_IDLE_BURSTS = 60 /* without coming nearer, after which a goal starts afresh */
};

static bool must_stop(void)
{
    bool is_spent = shared->work >= shared->work_limit || shared->evaluations >= shared->evaluation_limit;

    return shared->count > 0 || is_spent || shared->ticks_left < 0 || has_led_enough();
}

static bool can_go_on(void)
{
    return parent.slot_count > 0 && !must_stop();
}

/* Endless runs, as a cyclic list causes, would eat the budget. So most runs get less than the layout's limit. */
static uint64_t short_step_limit(void)
{
    return 1000 + 2 * corpus.max_steps;
}

/* Runs the candidate and learns from it. If it hits a wanted goal, it is handed to Python. */
static enum oc_ending try_candidate(void)
{
    enum oc_ending ending = evaluate(candidate.words);

    learn(candidate.words, ending);
    if (is_leading()) {
        keep_for_follower(candidate.words, ending);
    } else if (corpus.hit_wanted_goal || (shared->success && !run.is_failure)) {
        report(&shared->outcomes[0], ending);
        if (double_check(candidate.words, ending) != ending) {
            learn(candidate.words, OC_MEMORY);
            return OC_MEMORY;
        }
        hand_over_candidate();
    } else if (run.seeks_faults) {
        hand_over_if_new_fault(ending);
    }
    return ending;
}

/* Returns an open goal that has a nearest input, or -1. Those that are sought are preferred. */
static int pick_goal(void)
{
    for (int tries = 0; tries < 64 && corpus.near_count > 0; tries++) {
        int position = below(corpus.near_count);
        int goal = corpus.near_goals[position];
        if (!is_open_goal(goal)) {
            corpus.of_goal[goal].is_listed = false;
            corpus.near_goals[position] = corpus.near_goals[--corpus.near_count];
        } else if (is_sought(goal) || one_in(4)) {
            return goal;
        }
    }
    return -1;
}

static void aim_at(int goal)
{
    if (was_touched(goal) && !was_hit(goal))
        parent.aim = traces.of_goal[goal];
}

static void aim_at_any_goal(void)
{
    if (traces.touched_count > 0)
        aim_at(traces.touched[below(traces.touched_count)]);
}

static long double difference(uint64_t a, uint64_t b, bool are_reals)
{
    return are_reals ? (long double)as_real(a) - as_real(b) : (int64_t)(a - b);
}

static long double gap_of(const struct trace *trace)
{
    return difference(trace->left, trace->right, trace->is_real);
}

/* One number has just changed, and with it the gap between the comparison's operands. This goes on to where that
 * gap would close if it were linear. Returns whether there is such a place. */
static bool extrapolate(int goal)
{
    const struct change *change = &candidate.changes[0];
    const struct oc_slot *slot = &layout->slots[change->slot];
    const struct trace *now = &traces.of_goal[goal];

    if (candidate.change_count != 1 || slot->role > OC_LENGTH || (is_real(slot) && shared->plain))
        return false;
    if (!was_touched(goal) || was_hit(goal))
        return false;

    uint64_t word = candidate.words[change->slot];
    long double step = difference(word, change->old, is_real(slot));
    long double further = step * gap_of(now) / (gap_of(&parent.aim) - gap_of(now));
    if (further == 0 || !(fabsl(further) < (is_real(slot) ? DBL_MAX : 9e18)))
        return false;
    if (is_real(slot))
        set_slot(change->slot, as_word((double)(as_real(word) + further)));
    else
        set_slot(change->slot, word + llroundl(further) + (one_in(4) ? nudge() : 0));
    return true;
}

static struct nearest *pick_start(struct progress *progress)
{
    if (!progress->clean.words)
        return &progress->failing;

    bool is_failing_nearer = progress->failing.words && progress->failing.distance < progress->clean.distance;
    return is_failing_nearer && one_in(2) ? &progress->failing : &progress->clean;
}

static bool is_no_worse(int goal, const struct nearest *nearest, enum oc_ending ending)
{
    bool ends_alike = is_clean(ending) == (nearest == &corpus.of_goal[goal].clean);

    return ends_alike && was_touched(goal) && traces.of_goal[goal].distance <= nearest->distance;
}

/* Returns the distance of the adopted candidate. */
static uint64_t adopt_and_aim(int goal)
{
    adopt_candidate();
    aim_at(goal);
    return traces.of_goal[goal].distance;
}

static void climb_towards(int goal)
{
    struct nearest *nearest = pick_start(&corpus.of_goal[goal]);

    memcpy(candidate.words, nearest->words, input_size());
    if (++nearest->idle_bursts > MAX_IDLE_BURSTS) /* whichever input next reaches the condition takes over */
        nearest->distance = traces.of_goal[goal].news_below = FAR;
    try_candidate();

    uint64_t reached = adopt_and_aim(goal);
    for (int i = 0; i < BURST && can_go_on(); i++) {
        change_candidate();
        enum oc_ending ending = try_candidate();
        if (!must_stop() && one_in(is_no_worse(goal, nearest, ending) ? 2 : 6) && extrapolate(goal))
            ending = try_candidate();
        if (is_no_worse(goal, nearest, ending))
            reached = adopt_and_aim(goal);
        else
            undo_changes();
    }
    if (shared->count == 0 && nearest->distance == reached)
        keep_input(&nearest->words, candidate.words); /* it may have drifted along a plateau */
}

/* Half of the time the input is one of the newest quarter. Now and then it is the simplest one instead. */
static void start_from_corpus(void)
{
    int count = corpus.input_count;

    if (count > 0 && !one_in(16)) {
        int position = one_in(2) ? below(count) : count - 1 - below((count + 3) / 4);
        memcpy(candidate.words, corpus.inputs[position], input_size());
    } else {
        for (int i = 0; i < layout->slot_count; i++)
            candidate.words[i] = within_bounds(&layout->slots[i], layout->slots[i].start);
    }
}

static void wander(void)
{
    start_from_corpus();

    bool was_clean = is_clean(try_candidate());
    bool keeps_any_clean = one_in(4);
    adopt_candidate();
    for (int i = 0; i < BURST && can_go_on(); i++) {
        aim_at_any_goal();
        change_candidate();
        bool is_now_clean = is_clean(try_candidate());
        if (corpus.was_novel || !was_clean || (is_now_clean && keeps_any_clean)) {
            adopt_candidate();
            was_clean = is_now_clean;
        } else {
            undo_changes();
        }
    }
}

void climb(void)
{
    shared->count = 0;
    doubt_what_is_known();
    while (!must_stop()) {
        int goal = one_in(3) ? -1 : pick_goal();
        shared->work += input_size() / BYTES_PER_WORK;
        run.step_limit = short_step_limit();
        if (run.step_limit > layout->step_limit || one_in(16))
            run.step_limit = layout->step_limit;
        if (goal < 0)
            wander();
        else
            climb_towards(goal);
    }
    run.step_limit = layout->step_limit;
}

static void try_candidate_on_mutants(void)
{
    struct oc_outcome *outcome = &shared->outcomes[0];
    enum oc_ending ending = evaluate(candidate.words);
    bool has_returned = ending == OC_RETURNED;

    learn(candidate.words, ending);
    aim_at_any_goal();
    if (has_returned && try_mutants(candidate.words, outcome) > 0 && double_check(candidate.words, ending) == ending) {
        report(outcome, ending);
        hand_over_candidate();
    } else if (has_returned && (corpus.was_novel || one_in(2))) {
        adopt_candidate();
    } else {
        undo_changes();
    }
}

void search_for_kill(void)
{
    shared->count = 0;
    doubt_what_is_known();
    run.step_limit = short_step_limit();
    while (corpus.input_count > 0 && !must_stop()) {
        memcpy(candidate.words, any_kept_input(), input_size());
        evaluate(candidate.words);
        adopt_candidate();
        shared->work += input_size() / BYTES_PER_WORK;
        for (int i = 0; i < BURST / 4 && can_go_on(); i++) {
            change_candidate();
            try_candidate_on_mutants();
        }
    }
    run.step_limit = layout->step_limit;
}
