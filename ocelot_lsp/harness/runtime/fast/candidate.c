#include "candidate.h"

#include <math.h>
#include <string.h>

#include "channel.h"
#include "input.h"
#include "slots.h"

enum { MAX_CHANGES = 2 * OC_MAX_SLOTS, FULL_WEIGHT = 4 };

INTERNAL_DATA struct candidate candidate;
INTERNAL_DATA struct parent parent;

void reserve_candidate(void)
{
    candidate.words = reserve(OC_MAX_SLOTS, sizeof *candidate.words);
    candidate.changes = reserve(MAX_CHANGES, sizeof *candidate.changes);
    parent.slots = reserve(OC_MAX_SLOTS, sizeof *parent.slots);
    parent.regions = reserve(OC_MAX_REGIONS, sizeof *parent.regions);
    parent.has_region = reserve(OC_MAX_REGIONS, sizeof *parent.has_region);
}

static bool is_less(const struct oc_slot *slot, uint64_t a, uint64_t b)
{
    if (is_real(slot))
        return as_real(a) < as_real(b);
    return slot->domain == OC_SIGNED ? (int64_t)a < (int64_t)b : a < b;
}

static uint64_t among_options(const struct oc_slot *slot, uint64_t word)
{
    for (int i = 0; i < slot->count; i++)
        if (layout->options[slot->first + i] == word)
            return word;
    return layout->options[slot->first + below(slot->count)];
}

/* A word that fits a narrow integer of the other signedness stands for the same bits. */
static uint64_t with_own_signedness(const struct oc_slot *slot, uint64_t word)
{
    bool is_narrow = !is_real(slot) && slot->store == OC_STORE_INTEGER && slot->size < 8 && slot->width == 0;

    if (!is_narrow || slot->role == OC_LENGTH)
        return word;

    int64_t upper_bits = (int64_t)word >> (8 * slot->size);
    return upper_bits == 0 || upper_bits == -1 ? widened(slot, word, 8 * slot->size) : word;
}

uint64_t within_bounds(const struct oc_slot *slot, uint64_t word)
{
    if (slot->domain == OC_FLOAT)
        word = as_word((float)as_real(word));
    if (slot->closed)
        return among_options(slot, word);
    if (is_real(slot) && isnan(as_real(word)))
        return slot->bounded ? slot->low : as_word(copysign(NAN, as_real(word))); /* the only ones that C can spell */

    word = with_own_signedness(slot, word);
    if (slot->role == OC_LENGTH && shared->complexity < OC_OVERSIZED) {
        uint64_t capacity = layout->regions[slot->sizes].capacity;
        if (is_less(slot, capacity, word))
            word = capacity;
    }
    if (is_less(slot, word, slot->low))
        return slot->low;
    return is_less(slot, slot->high, word) ? slot->high : word;
}

void set_slot(int slot, uint64_t word)
{
    if (candidate.change_count < MAX_CHANGES) {
        candidate.changes[candidate.change_count++] = (struct change){slot, candidate.words[slot]};
        candidate.words[slot] = within_bounds(&layout->slots[slot], word);
    }
}

void undo_changes(void)
{
    while (candidate.change_count > 0) {
        const struct change *change = &candidate.changes[--candidate.change_count];
        candidate.words[change->slot] = change->old;
    }
}

static bool is_worth_changing(const struct oc_slot *slot)
{
    const struct oc_region *region = &layout->regions[slot->region];
    /* The region of a stub's replies starts with the number of its calls. */
    bool is_unused_reply = region->tallied && (unsigned)slot->call >= *(unsigned *)input.placed[slot->region].address;

    return slot->low != slot->high && slot->role != OC_ROOM && !is_unused_reply && region->preset <= shared->complexity;
}

void adopt_candidate(void)
{
    candidate.change_count = parent.slot_count = 0;
    for (int i = 0; i < input.slot_count; i++)
        if (is_worth_changing(&layout->slots[input.slots[i]]))
            parent.slots[parent.slot_count++] = input.slots[i];

    for (int i = 0; i < parent.region_count; i++)
        parent.has_region[parent.regions[i]] = false;
    parent.region_count = input.region_count;
    for (int i = 0; i < input.region_count; i++) {
        parent.regions[i] = input.regions[i];
        parent.has_region[input.regions[i]] = true;
    }

    parent.token_count = (int)MIN(comparisons.count, MAX_TOKENS);
    memcpy(parent.tokens, comparisons.tokens, parent.token_count * sizeof *parent.tokens);
    shared->work += input.slot_count / 2;
}

int pick_slot(void)
{
    int pick = any_slot();
    bool prefers_early_elements = one_in(2);

    for (int tries = 0; tries < 12; tries++) {
        const struct oc_slot *slot = &layout->slots[pick];
        bool is_heavy_enough = slot->weight >= FULL_WEIGHT || below(FULL_WEIGHT) < slot->weight;
        if (is_heavy_enough && (slot->element <= 0 || !prefers_early_elements || one_in(slot->element + 1)))
            break;
        pick = any_slot();
    }
    return pick;
}

void hand_over_candidate(void)
{
    memcpy(shared->vectors, candidate.words, layout->slot_count * sizeof *candidate.words);
    shared->count = 1;
}
