/* The probes of conditions and calls, which probes.h declares for the instrumented code. */
#include "base.h"

#include "channel.h"
#include "distance.h"
#include "run.h"
#include "traces.h"

static KEPT int variadic_taken; /* how many arguments `va_arg` has read in this call */

void ocelot_step(void)
{
    if (run.is_running && __builtin_expect(++run.steps > run.step_limit, 0))
        end_run(OC_ENDLESS);
}

/* A linked file has no probes, but the compiler has it call this at each basic block. */
void __sanitizer_cov_trace_pc(void)
{
    if (run.is_running && ++run.blocks_entered > BLOCKS_PER_STEP * run.step_limit)
        end_run(OC_ENDLESS);
}

void ocelot_spend(int work)
{
    run.extra_work += work;
    run.last_call = (uintptr_t)__builtin_return_address(0);
}

void ocelot_reject(void)
{
    end_run(OC_REJECTED);
}

void ocelot_enter(int goal)
{
    if (run.is_running)
        note_hit(goal);
    ocelot_step();
}

/* The outcome always comes from the real operator. The distance only guides the search. */
static inline int note_condition(int goal, int outcome, uint64_t distance, uint64_t left, uint64_t right, bool is_real)
{
    if (run.is_running) {
        note_branch(outcome ? goal : goal + 1);
        note_miss(outcome ? goal + 1 : goal, distance, left, right, is_real);
        ocelot_step();
    }
    return outcome;
}

int ocelot_truth(int goal, int outcome)
{
    return note_condition(goal, outcome, 1, 0, 0, false);
}

int ocelot_signed(int goal, int outcome, int test, long left, long right)
{
    return note_condition(goal, outcome, signed_distance(test, left, right), left, right, false);
}

int ocelot_unsigned(int goal, int outcome, int test, unsigned long left, unsigned long right)
{
    return note_condition(goal, outcome, unsigned_distance(test, left, right), left, right, false);
}

int ocelot_real(int goal, int outcome, int test, double left, double right)
{
    return note_condition(goal, outcome, real_distance(test, left, right), as_word(left), as_word(right), true);
}

void ocelot_switch(int otherwise, unsigned long value, int is_signed, const struct ocelot_case *cases, int count)
{
    uint64_t flip = is_signed ? SIGN_BIT : 0; /* puts signed numbers in the order of unsigned ones */
    uint64_t rank = value ^ flip;
    int taken = otherwise;

    if (!run.is_running)
        return;
    for (const struct ocelot_case *label = cases; label < cases + count; label++) {
        uint64_t low = label->low ^ flip;
        uint64_t high = label->high ^ flip;
        if (rank < low || rank > high) {
            uint64_t distance = unsigned_distance(OCELOT_EQUAL, rank, rank < low ? low : high);
            note_miss(label->goal, distance, value, label->low, false);
        } else {
            taken = label->goal;
        }
    }
    note_miss(otherwise, 1, value, value + 1, false);
    note_branch(taken);
    run.extra_work += count / 2;
    ocelot_step();
}

void ocelot_aim(int goal, int hit, int test, int is_signed, unsigned long left, unsigned long right)
{
    uint64_t flip = is_signed ? SIGN_BIT : 0;

    note_aim(goal, hit, unsigned_distance(test, left ^ flip, right ^ flip), left, right, false);
}

void ocelot_aim_real(int goal, int hit, int test, double left, double right)
{
    note_aim(goal, hit, real_distance(test, left, right), as_word(left), as_word(right), true);
}

/* A vector is as far away as the number of its conditions that were missed, and then as the first of those. */
static void note_vector(const struct ocelot_vector *vector, unsigned long seen, const int *goals)
{
    uint64_t missed = vector->seen & ~seen;
    int first_goal = missed ? goals[__builtin_ctzll(missed)] : -1;
    struct trace first = {.distance = 1};

    if (first_goal >= 0 && was_touched(first_goal))
        first = traces.of_goal[first_goal];
    uint64_t distance = ((uint64_t)__builtin_popcountll(missed) << 56) | (as_word((double)first.distance) >> 8);
    note_aim(vector->goal, missed == 0, distance, first.left, first.right, first.is_real);
    traces.of_goal[vector->goal].is_compound = true;
}

int ocelot_decided(int outcome, const unsigned long *seen, const struct ocelot_vector *vectors, int count,
                   const int *goals)
{
    for (int i = 0; run.is_running && i < count; i++)
        note_vector(&vectors[i], *seen, goals);
    run.extra_work += count;
    return outcome;
}

/* The driver passes no variadic arguments. The target's va_arg takes them from the frame, and notes their types. */
void ocelot_va_start(int entry_goal)
{
    run.takes_variadic = run.is_running && entry_goal == target.first_goal;
    if (run.takes_variadic)
        variadic_taken = 0;
}

void ocelot_va_end(void)
{
    run.takes_variadic = run.is_running && layout->variadic_count > 0;
}

void *ocelot_va_arg(int type, int offset)
{
    if (!run.takes_variadic)
        return NULL;

    char *noted = run.frame + layout->taken_offset + variadic_taken; /* its type plus one, or 0 */
    if (variadic_taken >= layout->variadic_count || (*noted != 0 && *noted != type + 1))
        end_run(OC_UNDEFINED);
    *noted = (char)(type + 1);

    char *argument = run.frame + layout->variadic_offset + (ptrdiff_t)variadic_taken * layout->variadic_stride;
    variadic_taken++;
    return argument + offset;
}
