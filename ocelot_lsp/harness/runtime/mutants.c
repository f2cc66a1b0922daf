/* Runs the target's mutants, and says whether a test could tell each from the original.
 * They are all in one copy of the target, which asks `ocelot_is` at each place that can be mutated. */

enum { MAX_REMEMBERED = 1 << 20, FEWEST_MUTANT_STEPS = 2000, MUTANT_SLOWDOWN = 20, MAX_MUTANT_WORK = 20000000 };
#define DOUBLE_TOLERANCE 3e-10 /* a little more than written tests allow */
#define FLOAT_TOLERANCE 3e-5

KEPT uint32_t met_in[OC_MAX_MUTANTS]; /* the last run that came to each */

/* What the copy did with no mutant switched on. */
KEPT struct {
    enum oc_ending ending;
    int status, error;
    uint64_t heap;
    char *bytes, *regions[OC_MAX_REGIONS];
} original;

static uint64_t hash_of_heap(void)
{
    uint64_t hash = 0;
    for (const struct block *block = blocks; block < blocks + block_count; block++) {
        if (!block->is_region && !block->freed && !block->is_made) {
            hash = hash_bytes(hash, block->start, block->size);
            shared->work += block->size < CELL ? block->size / 4 : CELL / 4;
        }
    }
    return hash;
}

static int is_freed(int region) { return placed[region].size && block_at(placed[region].address) && block_at(placed[region].address)->freed; }

static enum oc_ending run_mutant(const uint64_t *words, int number)
{
    mutant = number, calling = layout->mutant_target;
    enum oc_ending ending = evaluate_placed(words, 0);
    mutant = -1, calling = layout->target;
    return ending;
}

static int remember_original(const uint64_t *words)
{
    size_t used = 0;
    if ((original.ending = run_mutant(words, -1)) > OC_ABORTED)
        return 0;
    original.status = exit_status, original.error = error_after, original.heap = hash_of_heap();
    original.bytes = original.bytes ? original.bytes : reserve(MAX_REMEMBERED, 1);
    for (int i = 0; i < present_count; i++) {
        const struct placed *place = &placed[present[i]];
        int fits = place->size && used + place->size <= MAX_REMEMBERED && !is_freed(present[i]);
        original.regions[present[i]] = fits ? memcpy(original.bytes + used, place->address, place->size) : NULL;
        used += fits ? place->size : 0;
    }
    shared->work += used / BYTES_PER_WORK;
    return 1;
}

static double real_at(const char *at, int size)
{
    union { float single; double real; long double extended; } value;
    memcpy(&value, at, size);
    return size == sizeof(float) ? value.single : size == sizeof(double) ? value.real : value.extended;
}

/* A negative `tolerance` is relative. */
static int reals_differ(const char *old, const char *new, int size, double tolerance)
{
    double a = real_at(old, size), b = real_at(new, size);
    if (!isfinite(a) || !isfinite(b))
        return a != b && !(isnan(a) && isnan(b));
    return fabs(a - b) > (tolerance < 0 ? -tolerance * fabs(a) : tolerance);
}

/* `doubles` and `floats` have a bit for each four bytes of an element at which one starts. */
static int bytes_differ(const char *old, const char *new, size_t size, size_t stride, uint64_t doubles, uint64_t floats)
{
    if (!memcmp(old, new, size))
        return 0;
    for (size_t at = 0, step; (doubles | floats) && at < size; at += step) {
        uint64_t bit = at % stride < 256 ? UINT64_C(1) << at % stride / 4 : 0;
        step = doubles & bit && at + 8 <= size ? 8 : size - at < 4 ? size - at : 4;
        if ((doubles | floats) & bit ? reals_differ(old + at, new + at, step, step == 8 ? -DOUBLE_TOLERANCE : -FLOAT_TOLERANCE)
                                     : memcmp(old + at, new + at, step))
            return 1;
    }
    return !(doubles | floats);
}

static int state_differs(void)
{
    const struct oc_region *frames = &layout->regions[0];
    for (int call = 0; original.regions[0] && call < placed[0].count; call++) {
        size_t at = call * frames->stride + layout->result_offset;
        const char *old = original.regions[0] + at, *new = placed[0].address + at;
        if (bytes_differ(old, new, layout->result_size, layout->result_size, frames->doubles, frames->floats))
            return 1;
        if (layout->result_size == 8 && frames->doubles && !real_at(old, 8) && memcmp(old, new, 8) && signbit(real_at(old, 8)))
            return 1; /* a test asserts the sign of -0.0 */
    }
    for (int i = 1; i < present_count; i++) {
        const struct oc_region *region = &layout->regions[present[i]];
        const struct placed *place = &placed[present[i]];
        const char *old = original.regions[present[i]];
        if (old && bytes_differ(old, place->address, place->size, region->stride, region->doubles, region->floats))
            return 1;
    }
    return 0;
}

static uint64_t cells_tripped(void)
{
    uint64_t tripped = 0;
    for (int i = 0; i < shared->cell_count; i++) {
        const struct oc_cell *cell = &shared->cells[i];
        if (placed[cell->region].run != run_number || !original.regions[cell->region])
            continue;
        const char *old = original.regions[cell->region] + cell->offset, *new = placed[cell->region].address + cell->offset;
        int differs = cell->tolerance >= 0 ? reals_differ(old, new, cell->size, cell->tolerance) : memcmp(old, new, cell->size);
        tripped |= (uint64_t)!!differs << i;
    }
    return tripped;
}

static uint64_t differences(enum oc_ending ending)
{
    if (ending != original.ending || exit_status != original.status)
        return UINT64_C(1) << OC_TRIP_ENDING;
    if (ending != OC_RETURNED)
        return 0;
    uint64_t rest = hash_of_heap() != original.heap || (original.error && error_after != original.error);
    return rest << OC_TRIP_REST | (shared->cell_count < 0 ? state_differs() : cells_tripped());
}

/* Tries each of `shared->mutants` that the input comes to. Returns how many it kills. */
static int try_mutants(const uint64_t *words, struct oc_outcome *outcome)
{
    int killed = 0, was_timed_out = shared->timed_out;
    uint64_t limit = step_limit;
    memset(outcome->kills, 0, sizeof outcome->kills);
    met = met_in;
    int is_clean = remember_original(words);
    met = NULL;
    uint32_t first_run = run_number;
    step_limit = FEWEST_MUTANT_STEPS + MUTANT_SLOWDOWN * steps;
    uint64_t last_work = shared->work + MAX_MUTANT_WORK;
    for (int number = 0; is_clean && number < layout->mutant_count && shared->work < last_work; number++) {
        if (shared->mutants[number / 8] >> number % 8 & 1 && met_in[number] == first_run) {
            shared->trips[number] = differences(run_mutant(words, number));
            outcome->kills[number / 8] |= !!shared->trips[number] << number % 8;
            killed += !!shared->trips[number];
        }
    }
    step_limit = limit;
    shared->timed_out = was_timed_out;
    return killed;
}
