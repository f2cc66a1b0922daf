/* Converts between a slot's words and the bytes of the number that it stands for. */
#ifndef OCELOT_SLOTS_H
#define OCELOT_SLOTS_H

#include "base.h"

/* A long double has three words, a 128-bit integer has two, and any other number has one. */
INTERNAL int word_count_of(const struct oc_slot *slot);

INTERNAL void store_number(const struct oc_slot *slot, char *address, const uint64_t *words);

/* Returns the first word of the number at the address. */
INTERNAL uint64_t load_number(const struct oc_slot *slot, const char *address);

static inline bool holds_number(const struct oc_slot *slot)
{
    return slot->store != OC_STORE_NOTHING && slot->store != OC_STORE_POINTER;
}

static inline bool is_real(const struct oc_slot *slot)
{
    return slot->domain == OC_FLOAT || slot->domain == OC_DOUBLE;
}

/* Returns the low `width` bits of the word as a number of the slot's signedness. */
static inline uint64_t widened(const struct oc_slot *slot, uint64_t word, int width)
{
    uint64_t raised = word << (64 - width);

    return slot->domain == OC_SIGNED ? (uint64_t)((int64_t)raised >> (64 - width)) : raised >> (64 - width);
}

#endif
