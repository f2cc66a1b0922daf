#include "fault_search.h"

#include <math.h>

#include "arena.h"
#include "candidate.h"
#include "channel.h"
#include "corpus.h"
#include "evaluation.h"
#include "faults.h"
#include "input.h"
#include "invariants.h"
#include "random.h"
#include "real_moves.h"
#include "run.h"

enum { MAX_KNOWN_FAULTS = 64 };

static KEPT struct {
    uint64_t keys[MAX_KNOWN_FAULTS];
    int count;
} known_faults;

void forget_known_faults(void)
{
    known_faults.count = 0;
}

/* Says whether the last run's numbers are of the size that programs pass every day. */
static bool has_modest_numbers(void)
{
    for (int i = 0; i < input.slot_count; i++) {
        const struct oc_slot *slot = &layout->slots[input.slots[i]];
        if (slot->role == OC_VALUE && !(fabs(number_in(slot, candidate.words[input.slots[i]])) <= OC_MODEST))
            return false;
    }
    return true;
}

static bool has_freed_block(void)
{
    for (int i = 0; i < arena.block_count; i++)
        if (arena.blocks[i].is_freed)
            return true;
    return false;
}

/* A run that returned may have leaked, broken an invariant, or used a block after freeing it. */
static enum oc_ending look_closer(void)
{
    find_silent_fault();
    if (fault.kind == OC_FAULT_NONE && has_freed_block() && (corpus.was_novel || one_in(8)))
        return run_checked(candidate.words, true);
    return OC_RETURNED;
}

static bool is_worth_reporting(void)
{
    if (fault.kind == OC_FAULT_NONE || fault.kind == OC_FAULT_OTHER)
        return false;
    if (fault.kind == OC_FAULT_INVARIANT && !reveals_fault(fault.site))
        return known_faults.count < MAX_KNOWN_FAULTS / 4; /* these are many, and must leave room for the others */
    return known_faults.count < MAX_KNOWN_FAULTS;
}

/* A fault is new once with modest numbers, and once without. */
static bool add_known_fault(void)
{
    uint64_t key = hash_with(hash_with(fault.kind, fault.site), has_modest_numbers());

    for (int i = 0; i < known_faults.count; i++)
        if (known_faults.keys[i] == key)
            return false;
    known_faults.keys[known_faults.count++] = key;
    return true;
}

void hand_over_if_new_fault(enum oc_ending ending)
{
    if (ending == OC_ENDLESS && run.step_limit < layout->step_limit)
        return;
    if (ending == OC_RETURNED && fault.kind == OC_FAULT_NONE)
        ending = look_closer();
    if (is_worth_reporting() && add_known_fault()) {
        report(&shared->outcomes[0], ending);
        hand_over_candidate();
    }
}
