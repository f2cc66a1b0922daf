/* The input that the climber is working on. Its changes keep within each slot's bounds, and can be taken back. */
#ifndef OCELOT_CANDIDATE_H
#define OCELOT_CANDIDATE_H

#include "base.h"

#include "comparisons.h"
#include "random.h"
#include "traces.h"

struct change {
    int slot;
    uint64_t old;
};

struct candidate {
    uint64_t *words;
    struct change *changes;
    int change_count;
};

/* What the run of the candidate showed, before its changes. */
struct parent {
    int *slots; /* those that are worth changing */
    int *regions;
    int slot_count, region_count;
    bool *has_region; /* for each region of the layout */
    struct token tokens[MAX_TOKENS];
    int token_count;
    struct trace aim; /* the comparison that the climber wants to flip */
};

INTERNAL struct candidate candidate;
INTERNAL struct parent parent;

INTERNAL void reserve_candidate(void);

/* Returns the nearest word that the slot allows. */
INTERNAL uint64_t within_bounds(const struct oc_slot *slot, uint64_t word);

INTERNAL void set_slot(int slot, uint64_t word);
INTERNAL void undo_changes(void);

/* The candidate has just run. This makes it the parent, which further changes start from. */
INTERNAL void adopt_candidate(void);

/* Picks one of the parent's slots by weight, and so that a long array does not drown a lone number. */
INTERNAL int pick_slot(void);

/* Gives Python the candidate and the outcome of its run, which ends the current request. */
INTERNAL void hand_over_candidate(void);

static inline int any_slot(void)
{
    return parent.slots[below(parent.slot_count)];
}

static inline int any_region(void)
{
    return parent.regions[below(parent.region_count)];
}

/* Returns an operand of the comparison that the climber aims at. The right one is more often a constant. */
static inline uint64_t any_operand(void)
{
    return one_in(4) ? parent.aim.left : parent.aim.right;
}

#endif
