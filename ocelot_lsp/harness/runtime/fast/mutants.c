#include "mutants.h"

#include <math.h>
#include <string.h>

#include "arena.h"
#include "call_log.h"
#include "channel.h"
#include "evaluation.h"
#include "input.h"
#include "inspection.h"
#include "run.h"

enum {
    MAX_SAVED_BYTES = 1 << 20,
    MAX_RESULT_BYTES = 2048,
    MIN_MUTANT_STEPS = 2000,
    MAX_MUTANT_SLOWDOWN = 20,  /* a mutant that takes more steps than this counts as endless */
    MAX_MUTANT_WORK = 20000000 /* for all the mutants of one input */
};

/* These are relative, and a little more than written tests allow. */
#define DOUBLE_TOLERANCE 3e-10
#define FLOAT_TOLERANCE 3e-5

static KEPT struct {
    int switched_on; /* or -1 */
    bool notes_visits;
    uint32_t visited_in[OC_MAX_MUTANTS]; /* the last run that came to each */
} mutants = {.switched_on = -1};

/* What the copy did with no mutant switched on. */
static KEPT struct {
    enum oc_ending ending;
    int status, error;
    uint64_t heap, calls, answers;
    char *bytes;
    char *regions[OC_MAX_REGIONS]; /* where in `bytes` each is, or NULL */
    char behind_result[MAX_RESULT_BYTES];
} original;

int ocelot_is(int number)
{
    run.extra_work++;
    if (mutants.notes_visits)
        mutants.visited_in[number] = run.number;
    return number == mutants.switched_on;
}

static uint64_t hash_of_heap(void)
{
    uint64_t hash = 0;

    for (const struct block *block = arena.blocks; block < arena.blocks + arena.block_count; block++) {
        if (!block->is_region && !block->is_freed && !block->is_produced) {
            hash = hash_with_bytes(hash, block->start, block->size);
            shared->work += MIN(block->size, MAX_READ_BYTES) / 16;
        }
    }
    return hash;
}

static enum oc_ending run_mutant(const uint64_t *words, int number)
{
    mutants.switched_on = number;
    target.caller = layout->mutant_target;

    enum oc_ending ending = run_checked(words, false);
    mutants.switched_on = -1;
    target.caller = layout->target;
    return ending;
}

static bool is_readable(const struct placed *place)
{
    if (place->size == 0)
        return false;

    const struct block *block = block_at(place->address);
    return !block || !block->is_freed;
}

/* Returns the live block that the result points to, or NULL. */
static const struct block *block_of_result(void)
{
    const struct block *block = layout->result_size == sizeof(void *) ? block_at(last_result_as_pointer()) : NULL;

    return block && !block->is_freed ? block : NULL;
}

static void save_original_regions(void)
{
    size_t used = 0;

    if (!original.bytes)
        original.bytes = reserve(MAX_SAVED_BYTES, 1);
    for (int i = 0; i < input.region_count; i++) {
        const struct placed *place = nth_placed(i);
        char *copy = NULL;
        if (is_readable(place) && used + place->size <= MAX_SAVED_BYTES) {
            copy = memcpy(original.bytes + used, place->address, place->size);
            used += place->size;
        }
        original.regions[input.regions[i]] = copy;
    }
    shared->work += used / BYTES_PER_WORK;
}

/* Returns whether it ended cleanly. */
static bool run_original(const uint64_t *words)
{
    mutants.notes_visits = true;
    original.ending = run_mutant(words, -1);
    mutants.notes_visits = false;
    if (!is_clean(original.ending))
        return false;
    original.status = run.exit_status;
    original.error = run.error;
    original.heap = hash_of_heap();
    original.calls = call_log.hash;
    original.answers = hash_of_answers();
    save_original_regions();

    const struct block *result = block_of_result();
    if (result)
        memcpy(original.behind_result, result->start, MIN(result->size, sizeof original.behind_result));
    return true;
}

static double real_at(const char *address, size_t size)
{
    union {
        float single;
        double real;
        long double extended;
    } value;

    memcpy(&value, address, size);
    if (size == sizeof(float))
        return value.single;
    return size == sizeof(double) ? value.real : (double)value.extended;
}

static bool reals_differ(double old, double new, double tolerance)
{
    if (isnan(old) && isnan(new))
        return false;
    if (!isfinite(old) || !isfinite(new))
        return old != new;
    return fabs(old - new) > tolerance;
}

static bool reals_differ_relatively(const char *old, const char *new, size_t size)
{
    double value = real_at(old, size);
    double tolerance = size == sizeof(double) ? DOUBLE_TOLERANCE : FLOAT_TOLERANCE;

    return reals_differ(value, real_at(new, size), tolerance * fabs(value));
}

/* The region's `doubles` and `floats` have a bit for each four bytes of an element at which one starts. */
static bool bytes_differ(const char *old, const char *new, size_t size, size_t stride, const struct oc_region *region)
{
    uint64_t reals = region->doubles | region->floats;

    if (memcmp(old, new, size) == 0)
        return false;
    if (reals == 0)
        return true;
    for (size_t offset = 0; offset < size;) {
        size_t word = offset % stride / 4;
        uint64_t bit = word < 64 ? UINT64_C(1) << word : 0;
        size_t length = (region->doubles & bit) && offset + 8 <= size ? 8 : MIN(size - offset, 4);
        bool differs = reals & bit ? reals_differ_relatively(old + offset, new + offset, length)
                                   : memcmp(old + offset, new + offset, length) != 0;
        if (differs)
            return true;
        offset += length;
    }
    return false;
}

static bool is_negative_zero(double value)
{
    return value == 0 && signbit(value);
}

static bool results_differ(void)
{
    const struct oc_region *frames = &layout->regions[FRAME_REGION];
    const struct placed *place = &input.placed[FRAME_REGION];
    size_t size = layout->result_size;

    for (int call = 0; original.regions[FRAME_REGION] && call < place->count; call++) {
        size_t offset = (size_t)call * frames->stride + layout->result_offset;
        const char *old = original.regions[FRAME_REGION] + offset;
        const char *new = place->address + offset;
        if (bytes_differ(old, new, size, size, frames))
            return true;
        bool is_double = size == sizeof(double) && frames->doubles;
        if (is_double && is_negative_zero(real_at(old, size)) && memcmp(old, new, size) != 0)
            return true; /* a test asserts the sign of -0.0 */
    }
    return false;
}

static bool regions_differ(void)
{
    for (int i = 1; i < input.region_count; i++) {
        const struct oc_region *region = &layout->regions[input.regions[i]];
        const char *old = original.regions[input.regions[i]];
        if (old && bytes_differ(old, nth_placed(i)->address, nth_placed(i)->size, region->stride, region))
            return true;
    }
    return false;
}

static bool values_differ(const struct oc_cell *cell, const char *old, const char *new)
{
    if (cell->is_for_null)
        return memcmp(new, &(void *){NULL}, sizeof(void *)) == 0;
    if (cell->tolerance >= 0)
        return reals_differ(real_at(old, cell->size), real_at(new, cell->size), cell->tolerance);
    return memcmp(old, new, cell->size) != 0;
}

static bool cell_differs(const struct oc_cell *cell)
{
    if (cell->region < 0) {
        const struct block *result = block_of_result();
        bool is_there = result && (size_t)cell->offset + cell->size <= result->size;
        return !is_there || values_differ(cell, original.behind_result + cell->offset, result->start + cell->offset);
    }

    const struct placed *place = &input.placed[cell->region];
    const char *old = original.regions[cell->region];
    return place->run == run.number && old && values_differ(cell, old + cell->offset, place->address + cell->offset);
}

/* Returns the bits of `trips` for the mutant that has just run. */
static uint64_t differences(enum oc_ending ending)
{
    uint64_t bits = 0;

    if (ending != original.ending || run.exit_status != original.status)
        return UINT64_C(1) << OC_TRIP_ENDING;
    if (ending != OC_RETURNED)
        return 0;
    if (hash_of_heap() != original.heap || (original.error && run.error != original.error))
        bits |= UINT64_C(1) << OC_TRIP_REST;
    if (call_log.hash != original.calls)
        bits |= UINT64_C(1) << OC_TRIP_CALLS;
    if (hash_of_answers() != original.answers)
        bits |= UINT64_C(1) << OC_TRIP_ANSWERS;
    if (shared->cell_count < 0 && (results_differ() || regions_differ()))
        bits |= 1;
    for (int i = 0; i < shared->cell_count; i++)
        if (cell_differs(&shared->cells[i]))
            bits |= UINT64_C(1) << i;
    return bits;
}

static int run_visited_mutants(const uint64_t *words, struct oc_outcome *outcome)
{
    const uint32_t original_run = run.number;
    const uint64_t work_limit = shared->work + MAX_MUTANT_WORK;
    int killed = 0;

    run.step_limit = MIN_MUTANT_STEPS + MAX_MUTANT_SLOWDOWN * run.steps;
    for (int number = 0; number < layout->mutant_count && shared->work < work_limit; number++) {
        if (!has_bit(shared->mutants, number) || mutants.visited_in[number] != original_run)
            continue;
        shared->trips[number] = differences(run_mutant(words, number));
        if (shared->trips[number] != 0) {
            set_bit(outcome->kills, number);
            killed++;
        }
    }
    return killed;
}

int try_mutants(const uint64_t *words, struct oc_outcome *outcome)
{
    const uint64_t step_limit = run.step_limit;
    const int had_timed_out = shared->timed_out;

    memset(outcome->kills, 0, sizeof outcome->kills);
    int killed = run_original(words) ? run_visited_mutants(words, outcome) : 0;
    run.step_limit = step_limit;
    shared->timed_out = had_timed_out;
    return killed;
}
