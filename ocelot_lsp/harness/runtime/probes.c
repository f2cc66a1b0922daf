/* The probes: for each goal, how near the run came, and with which operands. */

#define SIGN (UINT64_C(1) << 63)

KEPT int taking_variadic, variadic_taken;

void ocelot_step(void)
{
    if (running && __builtin_expect(++steps > step_limit, 0))
        end_run(OC_ENDLESS);
}

int ocelot_is(int number)
{
    extra_work++;
    if (met)
        met[number] = run_number;
    return number == mutant;
}

void ocelot_spend(int work) { extra_work += work, last_call = (uintptr_t)__builtin_return_address(0); }
void ocelot_call_out(int work) { extra_work += work, last_call = (uintptr_t)__builtin_return_address(0), called_out = 1; }
void ocelot_reject(void) { end_run(OC_REJECTED); }

static inline struct trace *trace_of(int goal)
{
    struct trace *trace = &traces[goal];
    if (trace->run != run_number) {
        trace->run = run_number;
        trace->distance = FAR;
        trace->hits = 0;
        touched[touched_count++] = goal;
    }
    return trace;
}

static inline void note_hit(int goal)
{
    struct trace *trace = trace_of(goal);
    trace->distance = 0;
    trace->hits++;
}

static inline int is_own(int goal) { return (unsigned)(goal - first_goal) < (unsigned)goal_count; }

static inline void note_branch(int goal)
{
    note_hit(goal);
    if (is_own(goal))
        trail = (trail ^ (goal - first_goal + 1)) * 0x100000001B3u;
}

static inline void note_miss(int goal, uint64_t distance, uint64_t left, uint64_t right, int is_real)
{
    struct trace *trace = trace_of(goal);
    if (distance <= trace->distance) {
        trace->distance = distance;
        trace->left = left;
        trace->right = right;
        trace->is_real = is_real;
    }
}

/* How far `a` and `b`, which are ordered as unsigned numbers, are from the other outcome of `test`. */
static inline uint64_t distance_to_flip(int test, uint64_t a, uint64_t b)
{
    uint64_t down = -(uint64_t)(a < b), gap = ((a - b) ^ down) - down; /* without a branch, as none could be predicted */
    int beyond = (a == b) | ((test == OCELOT_LESS) & (a > b)) | ((test == OCELOT_AT_MOST) & (a < b));
    return gap >= FAR - 2 ? FAR - 2 : gap + beyond;
}

/* The outcome always comes from the real operator. The distance only guides. */
static inline int decide(int goal, int outcome, uint64_t distance, uint64_t left, uint64_t right, int is_real)
{
    if (running) {
        note_branch(goal + !outcome);
        note_miss(goal + !!outcome, distance, left, right, is_real);
        ocelot_step();
    }
    return outcome;
}

int ocelot_truth(int goal, int outcome) { return decide(goal, outcome, 1, 0, 0, 0); }

int ocelot_signed(int goal, int outcome, int test, long left, long right)
{
    return decide(goal, outcome, distance_to_flip(test, left ^ SIGN, right ^ SIGN), left, right, 0);
}

int ocelot_unsigned(int goal, int outcome, int test, unsigned long left, unsigned long right)
{
    return decide(goal, outcome, distance_to_flip(test, left, right), left, right, 0);
}

/* Doubles in their numeric order, so that a distance is a count of representable values. */
static uint64_t rank(double real)
{
    uint64_t word = as_word(real);
    return word & SIGN ? -word : word + SIGN;
}

static inline uint64_t real_distance(int test, double left, double right)
{
    return isunordered(left, right) ? FAR - 1 : distance_to_flip(test, rank(left), rank(right));
}

int ocelot_real(int goal, int outcome, int test, double left, double right)
{
    return decide(goal, outcome, real_distance(test, left, right), as_word(left), as_word(right), 1);
}

void ocelot_switch(int otherwise, unsigned long value, int is_signed, const struct ocelot_case *cases, int count)
{
    if (!running)
        return;
    uint64_t flip = is_signed ? SIGN : 0, ranked = value ^ flip;
    int taken = otherwise;
    for (const struct ocelot_case *label = cases; label < cases + count; label++) {
        uint64_t low = label->low ^ flip, high = label->high ^ flip;
        if (ranked < low || ranked > high)
            note_miss(label->goal, distance_to_flip(OCELOT_EQUAL, ranked, ranked < low ? low : high), value, label->low, 0);
        else
            taken = label->goal;
    }
    note_miss(otherwise, 1, value, value + 1, 0);
    note_branch(taken);
    extra_work += count / 2;
    ocelot_step();
}

/* The probes of the goals that a criterion adds. Each has one outcome. */
static void note_aim(int goal, int hit, uint64_t distance, uint64_t left, uint64_t right, int is_real)
{
    if (running && hit)
        note_hit(goal);
    else if (running)
        note_miss(goal, distance, left, right, is_real);
}

void ocelot_aim(int goal, int hit, int test, int is_signed, unsigned long left, unsigned long right)
{
    uint64_t flip = is_signed ? SIGN : 0;
    note_aim(goal, hit, distance_to_flip(test, left ^ flip, right ^ flip), left, right, 0);
}

void ocelot_aim_real(int goal, int hit, int test, double left, double right)
{
    note_aim(goal, hit, real_distance(test, left, right), as_word(left), as_word(right), 1);
}

/* A vector is as far away as the first condition that went the other way, and those that are left after it. */
int ocelot_decided(int outcome, const unsigned long *seen, const struct ocelot_vector *vectors, int count, const int *goals)
{
    for (const struct ocelot_vector *vector = vectors; running && vector < vectors + count; vector++) {
        uint64_t missed = vector->seen & ~*seen;
        int first = missed ? goals[__builtin_ctzll(missed)] : -1;
        struct trace near = first >= 0 && traces[first].run == run_number ? traces[first] : (struct trace){.distance = 1};
        uint64_t coarse = as_word((double)near.distance) >> 8;
        note_aim(vector->goal, !missed, (uint64_t)__builtin_popcountll(missed) << 56 | coarse, near.left, near.right, near.is_real);
        traces[vector->goal].is_compound = 1;
    }
    extra_work += count;
    return outcome;
}

void ocelot_enter(int goal)
{
    if (running)
        note_hit(goal);
    ocelot_step();
}

/* The driver passes no variadic arguments. The target's va_arg takes them from the frame, and notes their types. */
void ocelot_va_start(int entry_goal)
{
    taking_variadic = running && entry_goal == layout->first_goal;
    if (taking_variadic)
        variadic_taken = 0;
}

void ocelot_va_end(void) { taking_variadic = running && layout->variadic_count; }

void *ocelot_va_arg(int type, int offset)
{
    if (!taking_variadic)
        return NULL;
    char *taken = frame + layout->taken_offset + variadic_taken;
    if (variadic_taken >= layout->variadic_count || (*taken && *taken != type + 1))
        end_run(OC_UNDEFINED);
    *taken = type + 1;
    return frame + layout->variadic_offset + variadic_taken++ * layout->variadic_stride + offset;
}

static int was_hit(int goal) { return traces[goal].run == run_number && !traces[goal].distance; }

static void report(struct oc_outcome *outcome, enum oc_ending ending)
{
    outcome->ending = ending;
    outcome->status = exit_status;
    outcome->trail = trail;
    outcome->fault = fault.kind;
    if (fault.kind) {
        size_t length = fault.file ? strlen(fault.file) : 0, kept = length < sizeof outcome->file ? length : sizeof outcome->file - 1;
        outcome->site = fault.site, outcome->line = fault.line, outcome->region = fault.region;
        outcome->file[kept] = '\0';
        while (kept--)
            outcome->file[kept] = fault.file[--length];
    }
    memset(outcome->hits, 0, layout->goal_count / 8 + 1);
    for (int i = 0; i < touched_count; i++) {
        unsigned goal = touched[i] - layout->first_goal;
        if (goal < (unsigned)layout->goal_count && was_hit(touched[i]))
            outcome->hits[goal / 8] |= 1 << goal % 8;
    }
}
