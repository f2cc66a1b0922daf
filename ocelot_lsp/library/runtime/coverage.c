#include "coverage.h"

#include "guard.h"
#include "random.h"

enum { TRACED_HITS = 6 }; /* of one goal in one call; a loop would crowd out all other hints */

INTERNAL_DATA struct coverage coverage = {.mutant = NONE, .work_limit = INT64_MAX};
INTERNAL_DATA struct hints hints;

void prepare_coverage(void)
{
    coverage.counts = reserve(model.goal_count, sizeof *coverage.counts);
    coverage.hit = reserve(model.goal_count, sizeof *coverage.hit);
    coverage.reached_mutants = reserve(model.mutant_count, 1);
}

void clear_counts(void)
{
    for (int i = 0; i < coverage.hit_count; i++)
        coverage.counts[coverage.hit[i]] = 0;
    coverage.hit_count = 0;
}

void spend(int64_t work)
{
    coverage.work += work;
    if (coverage.work > coverage.work_limit && is_in_library())
        end_call(TOO_COSTLY);
}

/* Returns where the next of `count` hints goes, so that each has the same chance to stay, or NONE. */
static int place_in_sample(int *count)
{
    int place = *count < MAX_HINTS ? *count : (int)random_below(*count + 1);
    ++*count;
    return place < MAX_HINTS ? place : NONE;
}

static void hint_number(int64_t seen, int64_t wanted)
{
    int place = place_in_sample(&hints.number_count);
    if (place != NONE)
        hints.numbers[place] = (struct number_hint){seen, wanted};
}

static __attribute__((noinline)) void trace(int hit, bool has_operands, int64_t left, int64_t right)
{
    const struct goal *goal = &model.goals[hit];
    for (int other = goal->first; other < goal->first + goal->count && coverage.counts[hit] <= TRACED_HITS; other++) {
        if (other == hit || coverage.known[other])
            continue;
        int place = coverage.counts[hit] == 1 ? place_in_sample(&hints.function_count) : NONE;
        if (place != NONE)
            hints.functions[place] = goal->function;
        if (has_operands)
            hint_number(left, model.goals[other].constant ? model.goals[other].constant : right);
    }
}

static inline void note(int goal, bool has_operands, int64_t left, int64_t right)
{
    if (!coverage.counts) /* a constructor of the library is running */
        return;
    if (coverage.counts[goal]++ == 0)
        coverage.hit[coverage.hit_count++] = goal;
    if (++coverage.work > coverage.work_limit)
        spend(0);
    if (coverage.known)
        trace(goal, has_operands, left, right);
}

void ocelot_hit(int goal)
{
    note(goal, false, 0, 0);
}

int ocelot_branch(int goal, int is_true)
{
    note(goal + !is_true, false, 0, 0);
    return is_true;
}

int ocelot_compare(int goal, int is_true, long left, long right)
{
    note(goal + !is_true, true, left, right);
    return is_true;
}

void ocelot_case(int goal, long value)
{
    note(goal, true, value, 0);
}

void ocelot_step(void)
{
    spend(1);
}

int ocelot_is(int mutant)
{
    if (!coverage.reached_mutants)
        return 0;
    coverage.reached_mutants[mutant] = 1;
    if (++coverage.work > coverage.work_limit)
        spend(0);
    return mutant == coverage.mutant;
}

static int copy_operand(uint8_t *to, const uint8_t *from, size_t most, bool ends_at_zero)
{
    int size = 0;
    while ((size_t)size < MIN(most, MAX_HINT_SIZE) && (from[size] || !ends_at_zero)) {
        to[size] = from[size];
        size++;
    }
    return size;
}

static int compared(int result, const void *left, const void *right, size_t most, bool ends_at_zero)
{
    int place = coverage.known && result && is_in_library() ? place_in_sample(&hints.text_count) : NONE;
    if (place != NONE) {
        struct text_hint *hint = &hints.texts[place];
        hint->seen_size = copy_operand(hint->seen, left, most, ends_at_zero);
        hint->wanted_size = copy_operand(hint->wanted, right, most, ends_at_zero);
    }
    return result;
}

int __real_strcmp(const char *left, const char *right);
int __real_strcasecmp(const char *left, const char *right);
int __real_strncmp(const char *left, const char *right, size_t most);
int __real_strncasecmp(const char *left, const char *right, size_t most);
int __real_memcmp(const void *left, const void *right, size_t size);

int __wrap_strcmp(const char *left, const char *right)
{
    return compared(__real_strcmp(left, right), left, right, SIZE_MAX, true);
}

int __wrap_strcasecmp(const char *left, const char *right)
{
    return compared(__real_strcasecmp(left, right), left, right, SIZE_MAX, true);
}

int __wrap_strncmp(const char *left, const char *right, size_t most)
{
    return compared(__real_strncmp(left, right, most), left, right, most, true);
}

int __wrap_strncasecmp(const char *left, const char *right, size_t most)
{
    return compared(__real_strncasecmp(left, right, most), left, right, most, true);
}

int __wrap_memcmp(const void *left, const void *right, size_t size)
{
    return compared(__real_memcmp(left, right, size), left, right, size, false);
}

char *__real_strstr(const char *text, const char *part);

/* AddressSanitizer measures all of the text in each call, so a loop of them can outlast a test's time limit. */
char *__wrap_strstr(const char *text, const char *part)
{
    spend((int64_t)strlen(text) / 4);
    return __real_strstr(text, part);
}
