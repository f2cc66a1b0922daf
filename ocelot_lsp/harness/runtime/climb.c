/* The climber. It keeps the nearest input for each goal, changes it, and keeps what is no worse.
 * Inputs that did something new form a corpus, which it also walks from. */

enum {
    CORPUS_SIZE = 1024,
    BURST = 48,      /* changes that are tried on one input before another gets a turn */
    FEW_STEPS = 1000,
    STUCK_BURSTS = 60 /* without coming nearer, after which a goal starts afresh */
};

struct nearest {
    uint64_t *words, distance;
    int idle;
};

/* The second entry is for runs that end badly: a small change may turn one of them into a test. */
KEPT struct progress {
    struct nearest entries[2];
    uint8_t counts; /* a bit for each class of hit counts that a good run has had */
    uint8_t record; /* the most leading zeros that its distance has had */
    uint8_t listed;
} *progress;
KEPT int *near, near_count; /* the goals that have an entry */
KEPT uint64_t *corpus[CORPUS_SIZE];
KEPT int corpus_count;
KEPT uint64_t most_steps; /* of a run that ended well */

static size_t vector_size(void) { return layout->slot_count * sizeof *current; }
static const uint64_t *any_kept_input(void) { return corpus_count ? corpus[below(corpus_count)] : current; }

static int is_open(int goal)
{
    return is_own(goal) ? shared->wanted[goal - layout->first_goal] == OC_WANT_ANY : !progress[goal].counts;
}

static void keep(uint64_t **place, const uint64_t *words)
{
    if (!*place)
        *place = reserve(layout->slot_count, sizeof *words);
    memcpy(*place, words, vector_size());
    shared->work += vector_size() / BYTES_PER_WORK;
}

static int count_class(uint32_t hits) { return hits < 5 ? hits - 1 : hits < 8 ? 4 : hits < 16 ? 5 : hits < 32 ? 6 : 7; }

static void come_nearer(int goal, const uint64_t *words, int bad)
{
    struct progress *state = &progress[goal];
    uint64_t distance = traces[goal].distance;
    struct nearest *entry = &state->entries[bad];
    if (!is_open(goal) || (entry->words && distance >= entry->distance))
        return;
    if (bad && state->entries[0].words && distance >= state->entries[0].distance)
        return;
    keep(&entry->words, words);
    entry->distance = distance;
    entry->idle = 0;
    if (!state->listed++)
        near[near_count++] = goal;
    state->listed = 1;
    int record = distance ? 1 + __builtin_clzll(distance) : 65;
    if (!bad && is_own(goal) && record > state->record) {
        state->record = record;
        shared->progress_at = shared->work;
    }
}

KEPT int novel, wanted_hit; /* of the last run that was learnt from */

/* Most runs teach nothing. This finds that out without a branch for each goal. */
static int may_teach(void)
{
    int news = 0;
    for (int i = 0, count = touched_count; i < count; i++) {
        const struct trace *trace = &traces[touched[i]];
        news |= (trace->distance < trace->news_below) | !(trace->known_counts >> (trace->hits < 31 ? trace->hits : 31) & 1);
    }
    return news;
}

static void note_what_is_known(int goal)
{
    static const uint32_t hit_counts[] = {1 << 1, 1 << 2, 1 << 3, 1 << 4, 0xE0, 0xFF00, 0x7FFF0000, 0};
    const struct progress *state = &progress[goal];
    int is_wanted = is_own(goal) && shared->wanted[goal - first_goal];
    uint64_t nearest = !is_open(goal) ? 0 : state->entries[0].words ? state->entries[0].distance : FAR;
    traces[goal].news_below = nearest ? nearest : is_wanted;
    traces[goal].known_counts = 1 | (state->counts >> 6 == 3) << 31;
    for (size_t class = 0; class < COUNT(hit_counts); class++)
        traces[goal].known_counts |= state->counts >> class & 1 ? hit_counts[class] : 0;
}

static void doubt_what_is_known(void)
{
    for (int goal = 0; goal < ocelot_goal_count; goal++)
        traces[goal].news_below = FAR;
}

static void learn(const uint64_t *words, enum oc_ending ending)
{
    int bad = ending > OC_ABORTED;
    int cut_short = ending == OC_ENDLESS && step_limit < layout->step_limit;
    novel = wanted_hit = 0;
    if (!bad && steps > most_steps)
        most_steps = steps;
    if (!bad && !may_teach())
        return;
    for (int i = 0; i < touched_count; i++) {
        int goal = touched[i], own = is_own(goal) ? goal - layout->first_goal : -1;
        if (traces[goal].distance || bad) {
            come_nearer(goal, words, bad);
            if (!traces[goal].distance && own >= 0 && ending != OC_REJECTED && !cut_short)
                shared->spoiled[own] = ending;
            continue;
        }
        uint8_t class = 1 << count_class(traces[goal].hits);
        if (!progress[goal].counts)
            shared->progress_at = shared->work;
        novel |= !(progress[goal].counts & class);
        progress[goal].counts |= class;
        wanted_hit |= own >= 0 && shared->wanted[own] > (ending == OC_RETURNED ? OC_WANT_NOTHING : OC_WANT_RETURN);
    }
    for (int i = 0; i < touched_count && !bad; i++)
        note_what_is_known(touched[i]);
    if (novel)
        keep(&corpus[corpus_count < CORPUS_SIZE ? corpus_count++ : (int)below(CORPUS_SIZE)], words);
}

static void notice_fault(enum oc_ending ending);

/* Runs `current`. If it hits a wanted goal it is handed to Python, and `shared->count` is set. */
static enum oc_ending try_current(void)
{
    enum oc_ending ending = evaluate(current);
    learn(current, ending);
    if (wanted_hit) {
        report(&shared->outcomes[0], ending);
        if (double_check(current, ending) == ending) {
            memcpy(shared->vectors, current, vector_size());
            shared->count = 1;
        } else {
            learn(current, ending = OC_MEMORY);
        }
    } else if (hunting_faults) {
        notice_fault(ending);
    }
    return ending;
}

static int must_stop(void)
{
    int spent = shared->work >= shared->work_limit || shared->evaluations >= shared->evaluation_limit;
    return shared->count || spent || shared->ticks_left < 0;
}

/* An open goal that has an entry, or -1. The target's own are preferred to those of its callees. */
static int pick_goal(void)
{
    for (int tries = 0; tries < 64 && near_count; tries++) {
        int at = below(near_count), goal = near[at];
        if (!is_open(goal)) {
            progress[goal].listed = 0;
            near[at] = near[--near_count];
        } else if (is_own(goal) || one_in(4)) {
            return goal;
        }
    }
    return -1;
}

static void change_current(void)
{
    static const uint8_t counts[32] = {1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 3, 3, 4, 4, 6, 8};
    int moves = PICK(counts);
    for (moves = moves > 2 * parent.slot_count ? 1 : moves; moves--;)
        mutate();
    shared->work += 6 + change_count;
}

static void aim_at(int goal)
{
    if (goal >= 0 && traces[goal].run == run_number && traces[goal].distance)
        parent.aim = traces[goal];
}

static long double gap_of(const struct trace *trace)
{
    return trace->is_real ? (long double)as_real(trace->left) - as_real(trace->right) : (int64_t)(trace->left - trace->right);
}

/* One number has just changed, and with it the gap between the comparison's operands. Go on to where that
 * gap would close if it were linear. Returns whether there is such a place. */
static int extrapolate(int goal)
{
    const struct trace *now = &traces[goal];
    int index = changes[0].slot;
    const struct oc_slot *slot = &layout->slots[index];
    if (change_count != 1 || slot->role > OC_LENGTH || now->run != run_number || !now->distance || (is_real(slot) && shared->plain))
        return 0;
    uint64_t old = changes[0].old, word = current[index];
    long double step = is_real(slot) ? (long double)as_real(word) - as_real(old) : (int64_t)(word - old);
    long double further = step * gap_of(now) / (gap_of(&parent.aim) - gap_of(now));
    if (!further || !(fabsl(further) < (is_real(slot) ? DBL_MAX : 9e18)))
        return 0;
    set(index, is_real(slot) ? as_word(as_real(word) + further) : word + llroundl(further) + (one_in(4) ? nudge() : 0));
    return 1;
}

static int is_no_worse(int goal, int bad, enum oc_ending ending)
{
    return (ending > OC_ABORTED) == bad && traces[goal].run == run_number && traces[goal].distance <= progress[goal].entries[bad].distance;
}

static void climb_towards(int goal)
{
    struct nearest *entries = progress[goal].entries;
    int bad = !entries[0].words || (entries[1].words && entries[1].distance < entries[0].distance && one_in(2));
    struct nearest *entry = &entries[bad];
    memcpy(current, entry->words, vector_size());
    if (++entry->idle > STUCK_BURSTS)
        entry->distance = traces[goal].news_below = FAR; /* whichever input next reaches the condition takes over */
    try_current();
    adopt();
    aim_at(goal);
    uint64_t reached = traces[goal].distance;
    for (int i = 0; i < BURST && parent.slot_count && !must_stop(); i++) {
        change_current();
        enum oc_ending ending = try_current();
        if (!must_stop() && one_in(is_no_worse(goal, bad, ending) ? 2 : 6) && extrapolate(goal))
            ending = try_current();
        if (is_no_worse(goal, bad, ending)) {
            adopt();
            aim_at(goal);
            reached = traces[goal].distance;
        } else {
            undo();
        }
    }
    if (!shared->count && entry->distance == reached)
        keep(&entry->words, current); /* it may have drifted along a plateau */
}

static void wander(void)
{
    if (corpus_count && !one_in(16))
        memcpy(current, corpus[one_in(2) ? below(corpus_count) : corpus_count - 1 - below((corpus_count + 3) / 4)], vector_size());
    else
        for (int i = 0; i < layout->slot_count; i++)
            current[i] = within_bounds(&layout->slots[i], layout->slots[i].start);
    int was_good = try_current() <= OC_ABORTED, restless = one_in(4);
    adopt();
    for (int i = 0; i < BURST && parent.slot_count && !must_stop(); i++) {
        aim_at(touched_count ? touched[below(touched_count)] : -1);
        change_current();
        int good = try_current() <= OC_ABORTED;
        if (novel || ((good || !was_good) && (restless || !was_good))) {
            adopt();
            was_good = good;
        } else {
            undo();
        }
    }
}

static void climb(void)
{
    shared->count = 0;
    doubt_what_is_known();
    while (!must_stop()) {
        int goal = one_in(3) ? -1 : pick_goal();
        shared->work += vector_size() / BYTES_PER_WORK;
        /* Endless runs, as a cyclic list causes, would eat the budget. So most get less than the whole limit. */
        step_limit = FEW_STEPS + 2 * most_steps;
        if (step_limit > layout->step_limit || one_in(16))
            step_limit = layout->step_limit;
        if (goal < 0)
            wander();
        else
            climb_towards(goal);
    }
    step_limit = layout->step_limit;
}

static void copy_out_nearest(void)
{
    shared->count = 0;
    for (int i = 0; i < near_count; i++)
        for (int bad = 0; bad < 2 && is_own(near[i]) && is_open(near[i]); bad++)
            if (progress[near[i]].entries[bad].words && (shared->count + 1) * layout->slot_count <= OC_VECTOR_WORDS)
                memcpy(shared->vectors + shared->count++ * layout->slot_count, progress[near[i]].entries[bad].words, vector_size());
}

static void forget_everything(void)
{
    for (int goal = 0; goal < ocelot_goal_count; goal++) {
        __real_free(progress[goal].entries[0].words);
        __real_free(progress[goal].entries[1].words);
        progress[goal] = (struct progress){0};
    }
    while (corpus_count) {
        __real_free(corpus[--corpus_count]);
        corpus[corpus_count] = NULL;
    }
    doubt_what_is_known();
    near_count = most_steps = drawn_left = 0;
    random_state = shared->seed;
}
