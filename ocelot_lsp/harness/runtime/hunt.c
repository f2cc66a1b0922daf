/* Two more uses of the climber's moves: for faults, and for inputs that kill mutants. Each find goes to Python. */

enum { MAX_FAULTS = 64 };

KEPT uint64_t known_faults[MAX_FAULTS];
KEPT int known_fault_count;

static void hand_over(void)
{
    memcpy(shared->vectors, current, vector_size());
    shared->count = 1;
}

/* Whether the last run's numbers are of the size that programs pass every day. */
static int is_modest(void)
{
    for (int i = 0; i < active_count; i++) {
        const struct oc_slot *slot = &layout->slots[active[i]];
        if (slot->role == OC_VALUE && !(fabs(word_as_real(slot, current[active[i]])) <= OC_MODEST))
            return 0;
    }
    return 1;
}

/* The run of `current` has just been learnt from. A fault is news once with modest numbers, and once without. */
static void notice_fault(enum oc_ending ending)
{
    if (ending == OC_ENDLESS && step_limit < layout->step_limit)
        return;
    if (ending == OC_RETURNED && !fault.kind)
        look_closer();
    int has_freed = 0;
    for (int i = 0; i < block_count && ending == OC_RETURNED && !fault.kind; i++)
        has_freed |= blocks[i].freed;
    if (has_freed && (novel || one_in(8)))
        ending = evaluate_placed(current, 1);
    if (!fault.kind || fault.kind == OC_FAULT_OTHER || known_fault_count == MAX_FAULTS)
        return;
    if (fault.kind == OC_FAULT_INVARIANT && !is_revealing(fault.site) && known_fault_count >= MAX_FAULTS / 4)
        return;
    uint64_t key = mix(mix(fault.kind, fault.site), is_modest());
    for (int i = 0; i < known_fault_count; i++)
        if (known_faults[i] == key)
            return;
    known_faults[known_fault_count++] = key;
    report(&shared->outcomes[0], ending);
    hand_over();
}

static void hunt_mutants(void)
{
    shared->count = 0;
    doubt_what_is_known();
    step_limit = FEW_STEPS + 2 * most_steps;
    while (corpus_count && !must_stop()) {
        memcpy(current, corpus[below(corpus_count)], vector_size());
        evaluate(current);
        adopt();
        shared->work += vector_size() / BYTES_PER_WORK;
        for (int i = 0; i < BURST / 4 && parent.slot_count && !must_stop(); i++) {
            change_current();
            enum oc_ending ending = evaluate(current);
            learn(current, ending);
            aim_at(touched_count ? touched[below(touched_count)] : -1);
            if (ending == OC_RETURNED && try_mutants(current, &shared->outcomes[0]) && double_check(current, ending) == ending) {
                report(&shared->outcomes[0], ending);
                hand_over();
            } else if (ending == OC_RETURNED && (novel || one_in(2))) {
                adopt();
            } else {
                undo();
            }
        }
    }
    step_limit = layout->step_limit;
}
