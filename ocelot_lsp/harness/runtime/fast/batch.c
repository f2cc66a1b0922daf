#include "batch.h"

#include <float.h>
#include <math.h>

#include "arena.h"
#include "call_log.h"
#include "channel.h"
#include "corpus.h"
#include "evaluation.h"
#include "faults.h"
#include "input.h"
#include "mutants.h"
#include "run.h"
#include "slots.h"
#include "traces.h"
#include "worker.h"

static uint64_t hash_of_returned(void)
{
    const struct placed *frames = &input.placed[FRAME_REGION];
    size_t stride = layout->regions[FRAME_REGION].stride;
    uint64_t hash = hash_with(hash_with(run.exit_status, run.error), call_log.hash);

    for (int call = 0; call < frames->count; call++)
        hash = hash_with_bytes(hash, frames->address + call * stride + layout->result_offset, layout->result_size);
    for (const struct block *block = arena.blocks; block < arena.blocks + arena.block_count; block++)
        if (!block->is_region && !block->is_produced)
            hash = hash_with_bytes(hash, block->start, block->size);
    return hash;
}

static uint64_t hash_with_changes(uint64_t hash, const struct oc_region *region, const struct placed *place)
{
    size_t end_of_slots = 0;

    for (int i = region->first; i < region->end && place->size > 0; i++) {
        const struct oc_slot *slot = &layout->slots[i];
        if (input.slot_run[i] != run.number || slot->store == OC_STORE_NOTHING)
            continue;
        end_of_slots = slot->offset + slot->size;
        uint64_t value = holds_number(slot) ? load_number(slot, place->address + slot->offset) : input.words[i];
        if (value != input.words[i])
            hash = hash_with(hash_with(hash, i), value);
    }
    if (end_of_slots < place->size)
        hash = hash_with_bytes(hash, place->address + end_of_slots, place->size - end_of_slots);
    return hash;
}

/* The two hashes tell the shrinker whether a value matters: one that is overwritten leaves `state` as it was,
 * and one that is never touched leaves `changes` so. */
static void summarise(struct oc_outcome *outcome)
{
    outcome->state = outcome->changes = hash_of_returned();
    for (int i = 1; i < input.region_count; i++) {
        const struct oc_region *region = &layout->regions[input.regions[i]];
        const struct placed *place = nth_placed(i);
        if (region->home == OC_HOME_MADE && usable_bytes(place->address, 1) == 0)
            continue;
        outcome->state = hash_with_bytes(outcome->state, place->address, place->size);
        outcome->changes = hash_with_changes(outcome->changes, region, place);
    }
}

/* Returns the branch distance of the papers: the gap between the operands where a comparison came nearest to flipping.
 */
static long double branch_distance(int goal)
{
    const struct trace *trace = &traces.of_goal[goal];

    if (!was_touched(goal))
        return INFINITY;
    if (trace->distance == 0 || !trace->is_real || trace->is_compound)
        return trace->distance;

    long double gap = fabsl((long double)as_real(trace->left) - as_real(trace->right));
    if (!isfinite(gap))
        return LDBL_MAX;
    return gap > 0 ? gap : DBL_MIN;
}

static enum oc_ending look_carefully(const uint64_t *words, enum oc_ending ending, struct oc_outcome *outcome)
{
    summarise(outcome);
    if (run.seeks_faults && ending == OC_RETURNED)
        find_silent_fault();
    if (run.seeks_faults ? fault.kind == OC_FAULT_NONE : !shared->checks_once)
        ending = double_check(words, ending);
    if (run.seeks_faults || !is_clean(ending))
        report(outcome, ending);
    return ending;
}

void run_batch(void)
{
    run.step_limit = layout->step_limit + shared->more_steps;
    for (int i = 0; i < shared->count; i++) {
        const uint64_t *words = shared->vectors + (size_t)i * layout->slot_count;
        struct oc_outcome *outcome = &shared->outcomes[i];
        enum oc_ending ending = evaluate(words);

        report(outcome, ending);
        for (int goal = 0; shared->measure && goal < target.goal_count; goal++)
            shared->gaps[i * target.goal_count + goal] = branch_distance(target.first_goal + goal);
        if (shared->learn)
            learn(words, ending);
        if (shared->careful && is_clean(ending))
            ending = look_carefully(words, ending, outcome);
        if (shared->mutating && is_clean(ending))
            try_mutants(words, outcome);
    }
    run.step_limit = layout->step_limit;
}
