/* The vector that the climber is working on: changes within each slot's bounds, and taking them back. */

KEPT uint64_t *current, random_state;
KEPT struct change { int slot; uint64_t old; } *changes;
KEPT int change_count;

/* What the run of `current` showed, before the changes. */
KEPT struct {
    int *slots, slot_count, *regions, region_count;
    uint8_t *has_region;
    struct token tokens[MAX_TOKENS];
    int token_count;
    struct trace aim; /* the comparison that the climber wants to flip */
} parent;

/* Chance is drawn ahead. No processor can predict a branch on it, but it recovers sooner if the number is ready. */
KEPT union { uint64_t words[128]; uint32_t halves[256]; } drawn;
KEPT int drawn_left;

static __attribute__((noinline)) void draw_ahead(void)
{
    for (size_t i = 0; i < COUNT(drawn.words); i++) {
        uint64_t word = random_state += 0x9E3779B97F4A7C15u; /* SplitMix64 */
        word = (word ^ word >> 30) * 0xBF58476D1CE4E5B9u;
        word = (word ^ word >> 27) * 0x94D049BB133111EBu;
        drawn.words[i] = word ^ word >> 31;
    }
    drawn_left = COUNT(drawn.halves);
}

static inline uint64_t random_half(void)
{
    if (__builtin_expect(!drawn_left, 0))
        draw_ahead();
    return drawn.halves[--drawn_left];
}

static uint64_t random_word(void)
{
    uint64_t high = random_half();
    return high << 32 | random_half();
}

static inline uint32_t below(uint32_t limit) { return random_half() * limit >> 32; }
static inline int one_in(uint32_t odds) { return !below(odds); }
static int is_real(const struct oc_slot *slot) { return slot->domain >= OC_FLOAT; }

static int is_less(const struct oc_slot *slot, uint64_t a, uint64_t b)
{
    return is_real(slot) ? as_real(a) < as_real(b) : slot->domain == OC_SIGNED ? (int64_t)a < (int64_t)b : a < b;
}

static uint64_t within_bounds(const struct oc_slot *slot, uint64_t word)
{
    if (slot->domain == OC_FLOAT)
        word = as_word((float)as_real(word));
    if (slot->closed) {
        for (int i = 0; i < slot->count; i++)
            if (layout->options[slot->first + i] == word)
                return word;
        return layout->options[slot->first + below(slot->count)];
    }
    if (is_real(slot) && isnan(as_real(word)))
        return slot->bounded ? slot->low : as_word(copysign(NAN, as_real(word))); /* the only ones that C can spell */
    if (!is_real(slot) && slot->store == OC_STORE_INTEGER && slot->size < 8 && !slot->width) {
        int unused = 64 - 8 * slot->size; /* the same bits, read with the slot's own sign */
        uint64_t beyond = (uint64_t)((int64_t)word >> 8 * slot->size) + 1;
        if (beyond <= 1 && slot->role != OC_LENGTH)
            word = slot->domain == OC_SIGNED ? (uint64_t)((int64_t)(word << unused) >> unused) : word << unused >> unused;
    }
    if (slot->role == OC_LENGTH && shared->complexity < OC_OVERSIZED && is_less(slot, layout->regions[slot->sizes].capacity, word))
        word = layout->regions[slot->sizes].capacity;
    return is_less(slot, word, slot->low) ? slot->low : is_less(slot, slot->high, word) ? slot->high : word;
}

static void set(int slot, uint64_t word)
{
    if (change_count < 2 * OC_MAX_SLOTS) {
        changes[change_count++] = (struct change){slot, current[slot]};
        current[slot] = within_bounds(&layout->slots[slot], word);
    }
}

static void undo(void)
{
    while (change_count--)
        current[changes[change_count].slot] = changes[change_count].old;
    change_count = 0;
}

/* `current` has just run: make it the input that further changes start from. */
static void adopt(void)
{
    change_count = parent.slot_count = 0;
    for (int i = 0; i < active_count; i++) {
        const struct oc_slot *slot = &layout->slots[active[i]];
        const struct oc_region *region = &layout->regions[slot->region];
        int unasked = region->tallied && (unsigned)slot->call >= *(unsigned *)placed[slot->region].address;
        if (slot->low != slot->high && slot->role != OC_ROOM && !unasked && region->preset <= shared->complexity)
            parent.slots[parent.slot_count++] = active[i];
    }
    for (int i = 0; i < parent.region_count; i++)
        parent.has_region[parent.regions[i]] = 0;
    for (int i = 0; i < present_count; i++)
        parent.has_region[parent.regions[i] = present[i]] = 1;
    parent.region_count = present_count;
    parent.token_count = tokens_seen < MAX_TOKENS ? tokens_seen : MAX_TOKENS;
    memcpy(parent.tokens, tokens, parent.token_count * sizeof *tokens);
    shared->work += active_count / 2;
}

static int any_slot(void) { return parent.slots[below(parent.slot_count)]; }

/* By weight, and so that a long array does not drown a lone number. */
static int pick_slot(void)
{
    int pick = any_slot(), levelling = one_in(2);
    for (int tries = 0; tries < 12; tries++, pick = any_slot()) {
        const struct oc_slot *slot = &layout->slots[pick];
        if ((slot->weight >= 4 || below(4) < slot->weight) && (slot->element <= 0 || !levelling || one_in(slot->element + 1)))
            break;
    }
    return pick;
}
