/* The traces, the candidate and the climber. */
#include "fixture.h"

#include "candidate.h"
#include "channel.h"
#include "comparisons.h"
#include "traces.h"
#include "worker.h"

int __wrap_strcmp(const char *a, const char *b);

static int is_magic(int value)
{
    long hashed = 3L * value + 11;

    return ocelot_signed(TRUE_GOAL, hashed == 3703712, OCELOT_EQUAL, hashed, 3703712);
}

static int compare_with_keyword(int argument UNUSED)
{
    return __wrap_strcmp("while", "until");
}

static void climb_to_magic(void)
{
    under_test = is_magic;
    shared->work_limit = shared->evaluation_limit = 1000000;
    shared->wanted[TRUE_GOAL] = OC_WANT_ANY;
    handle_command(OC_CLIMB);
}

START_TEST(condition_hits_one_goal_and_has_a_distance_to_the_other)
{
    run_with(is_magic, 1234560);

    ck_assert(was_hit(FALSE_GOAL));
    ck_assert_uint_eq(traces.of_goal[TRUE_GOAL].distance, 21);
}
END_TEST

START_TEST(failed_comparison_of_strings_leaves_a_token_for_each_side)
{
    run_with(compare_with_keyword, 0);

    ck_assert_uint_eq(comparisons.count, 2);
    ck_assert_mem_eq(comparisons.tokens[0].word.bytes, "until", 5);
    ck_assert_int_eq(comparisons.tokens[0].fit, FIT_WHOLE);
}
END_TEST

START_TEST(changes_are_taken_back_in_order)
{
    candidate.words[0] = 5;
    set_slot(0, 6);
    set_slot(0, 7);

    undo_changes();

    ck_assert_uint_eq(candidate.words[0], 5);
}
END_TEST

START_TEST(climber_hands_over_the_input_that_hits_the_wanted_goal)
{
    climb_to_magic();

    ck_assert_int_eq(shared->count, 1);
    ck_assert_uint_eq(shared->vectors[0], 1234567);
    ck_assert(has_bit(shared->outcomes[0].hits, TRUE_GOAL));
}
END_TEST

START_TEST(climber_keeps_within_a_range_and_stops_at_its_limit)
{
    layout->slots[0].high = 1000;

    climb_to_magic();

    ck_assert_int_eq(shared->count, 0);
    ck_assert_uint_ge(shared->work, shared->work_limit);
    handle_command(OC_NEAREST);
    ck_assert_int_eq(shared->count, 1);
    ck_assert_int_le((int64_t)shared->vectors[0], 1000);
}
END_TEST

TCase *search_tcase(void)
{
    TCase *tcase = worker_tcase("search");

    tcase_add_test(tcase, condition_hits_one_goal_and_has_a_distance_to_the_other);
    tcase_add_test(tcase, failed_comparison_of_strings_leaves_a_token_for_each_side);
    tcase_add_test(tcase, changes_are_taken_back_in_order);
    tcase_add_test(tcase, climber_hands_over_the_input_that_hits_the_wanted_goal);
    tcase_add_test(tcase, climber_keeps_within_a_range_and_stops_at_its_limit);
    return tcase;
}
