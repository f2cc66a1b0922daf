/* One evaluation in the fast worker, and what Python is told about it. */

static enum oc_ending evaluate_placed(const uint64_t *words, int at_the_front)
{
    shared->work += reset_memory();
    watchful = releasing = at_the_front;
    tokens_seen = 0;
    enum oc_ending ending = run(words, call_target);
    if (ending == OC_RETURNED && made_count && releasing && has_leaked())
        return OC_REJECTED;
    return ending <= OC_ABORTED && !heap_is_sound() ? OC_MEMORY : ending;
}

static enum oc_ending evaluate(const uint64_t *words)
{
    shared->evaluations++;
    return evaluate_placed(words, 0);
}

/* A second run finds reads before a block and uses after free, which would otherwise cost a strict replay. */
static enum oc_ending double_check(const uint64_t *words, enum oc_ending ending)
{
    return ending <= OC_ABORTED ? evaluate_placed(words, 1) : ending;
}

static uint64_t hash_bytes(uint64_t hash, const char *bytes, size_t size)
{
    for (size_t i = 0; i < size && i < CELL; i++)
        hash = mix(hash, (unsigned char)bytes[i]);
    return hash;
}

/* The two hashes tell the simplifier whether a value matters: one that is overwritten leaves `state` as it was,
 * and one that is never touched leaves `changes` so. */
static void summarise(struct oc_outcome *outcome)
{
    uint64_t results = mix(exit_status, error_after);
    for (int call = 0; call < placed[0].count; call++)
        results = hash_bytes(results, placed[0].address + call * layout->regions[0].stride + layout->result_offset, layout->result_size);
    for (struct block *block = blocks; block < blocks + block_count; block++)
        if (!block->is_region && !block->is_made)
            results = hash_bytes(results, block->start, block->size);
    outcome->state = outcome->changes = results;
    for (int i = 1; i < present_count; i++) {
        const struct oc_region *region = &layout->regions[present[i]];
        const struct placed *place = &placed[present[i]];
        size_t unslotted = 0;
        if (region->home == OC_HOME_MADE && !bytes_held(place->address, 1))
            continue;
        for (int s = region->first; s < region->end && place->size; s++) {
            const struct oc_slot *slot = &layout->slots[s];
            if (slot_run[s] != run_number || !slot->store)
                continue;
            unslotted = slot->offset + slot->size;
            if (holds_number(slot) && load(slot, place->address + slot->offset) != vector[s])
                outcome->changes = mix(mix(outcome->changes, s), load(slot, place->address + slot->offset));
        }
        outcome->state = hash_bytes(outcome->state, place->address, place->size);
        if (unslotted < place->size)
            outcome->changes = hash_bytes(outcome->changes, place->address + unslotted, place->size - unslotted);
    }
}

/* The branch distance of the papers: the gap between a comparison's operands, where it came nearest to flipping. */
static long double branch_distance(const struct trace *trace)
{
    if (trace->run != run_number)
        return INFINITY;
    if (!trace->distance || !trace->is_real || trace->is_compound)
        return trace->distance;
    long double gap = fabsl((long double)as_real(trace->left) - as_real(trace->right));
    return !isfinite(gap) ? LDBL_MAX : gap ? gap : DBL_MIN;
}

static void learn(const uint64_t *words, enum oc_ending ending);

static int try_mutants(const uint64_t *words, struct oc_outcome *outcome);

static void run_batch(void)
{
    step_limit = layout->step_limit + shared->more_steps;
    for (int i = 0; i < shared->count; i++) {
        const uint64_t *words = shared->vectors + (size_t)i * layout->slot_count;
        struct oc_outcome *outcome = &shared->outcomes[i];
        enum oc_ending ending = evaluate(words);
        report(outcome, ending);
        for (int goal = 0; shared->measure && goal < goal_count; goal++)
            shared->gaps[i * goal_count + goal] = branch_distance(&traces[first_goal + goal]);
        if (shared->learn)
            learn(words, ending);
        if (shared->careful && ending <= OC_ABORTED) {
            summarise(outcome);
            if (hunting_faults && ending == OC_RETURNED)
                look_closer();
            if (!fault.kind || !hunting_faults)
                ending = double_check(words, ending);
            if (ending > OC_ABORTED || hunting_faults)
                report(outcome, ending);
        }
        if (shared->mutating && ending <= OC_ABORTED)
            try_mutants(words, outcome);
    }
    step_limit = layout->step_limit;
}
