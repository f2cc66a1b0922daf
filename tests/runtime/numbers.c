/* Distances, slots and invariants, which need no run. */
#include "fixture.h"

#include <math.h>

#include "candidate.h"
#include "channel.h"
#include "distance.h"
#include "input.h"
#include "invariants.h"
#include "slots.h"

START_TEST(distance_is_the_smallest_change_that_flips_the_comparison)
{
    ck_assert_uint_eq(signed_distance(OCELOT_EQUAL, -3, 4), 7);
    ck_assert_uint_eq(signed_distance(OCELOT_EQUAL, 4, 4), 1);
    ck_assert_uint_eq(signed_distance(OCELOT_LESS, 3, 5), 2);
    ck_assert_uint_eq(signed_distance(OCELOT_LESS, 5, 3), 3);
    ck_assert_uint_eq(signed_distance(OCELOT_AT_MOST, 3, 5), 3);
    ck_assert_uint_eq(signed_distance(OCELOT_AT_MOST, 5, 3), 2);
}
END_TEST

START_TEST(widest_gap_is_still_nearer_than_nan_or_no_visit)
{
    ck_assert_uint_eq(unsigned_distance(OCELOT_LESS, UINT64_MAX, 0), FAR - 2);
    ck_assert_uint_eq(real_distance(OCELOT_EQUAL, NAN, 1), FAR - 1);
}
END_TEST

START_TEST(real_distance_counts_representable_values_across_zero)
{
    ck_assert_uint_eq(real_distance(OCELOT_EQUAL, 1, nextafter(1, 2)), 1);
    ck_assert_uint_eq(real_distance(OCELOT_EQUAL, -5e-324, 5e-324), 2);
}
END_TEST

START_TEST(bit_field_keeps_its_neighbours_and_its_sign)
{
    const struct oc_slot slot = {.store = OC_STORE_INTEGER, .domain = OC_SIGNED, .size = 4, .bit = 6, .width = 5};
    const uint64_t word = -16;
    char bytes[] = "\xFF\xFF";

    store_number(&slot, bytes, &word);

    ck_assert_mem_eq(bytes, "\x3F\xFC", 2);
    ck_assert_int_eq(load_number(&slot, bytes), -16);
}
END_TEST

START_TEST(wide_integer_extends_the_sign_of_its_first_word)
{
    const struct oc_slot slot = {.store = OC_STORE_WIDE, .domain = OC_SIGNED, .size = 16};
    const uint64_t words[] = {-5, 0};
    __int128 value;

    store_number(&slot, (char *)&value, words);

    ck_assert(value == -5);
}
END_TEST

START_TEST(long_double_reaches_beyond_a_double)
{
    const struct oc_slot slot = {.store = OC_STORE_EXTENDED, .domain = OC_DOUBLE, .size = sizeof(long double)};
    const uint64_t words[] = {as_word(1), 1, 2000};
    long double value;

    store_number(&slot, (char *)&value, words);

    ck_assert(value == ldexpl(1 + 0x1p-63L, 2000));
}
END_TEST

START_TEST(word_is_brought_within_the_bounds_of_its_slot)
{
    const struct oc_slot percent = {.store = OC_STORE_INTEGER, .domain = OC_SIGNED, .size = 4, .high = 100};
    const struct oc_slot byte = {.store = OC_STORE_INTEGER, .domain = OC_SIGNED, .size = 1, .low = -128, .high = 127};

    ck_assert_int_eq(within_bounds(&percent, -1), 0);
    ck_assert_int_eq(within_bounds(&percent, 42), 42);
    ck_assert_int_eq(within_bounds(&percent, 101), 100);
    ck_assert_int_eq(within_bounds(&byte, 0xFF), -1);
}
END_TEST

START_TEST(length_beyond_the_capacity_gets_a_short_buffer)
{
    const struct oc_region region = {.length = 0, .scale = -1, .least = 1, .capacity = 32};

    ck_assert_int_eq(element_count(&region, &(uint64_t){-4}), 1);
    ck_assert_int_eq(element_count(&region, &(uint64_t){32}), 32);
    ck_assert_int_eq(element_count(&region, &(uint64_t){33}), 8);
}
END_TEST

START_TEST(invariant_is_broken_only_by_values_that_are_there)
{
    const struct oc_invariant at_most = {.variables = {0, 1, -1}, .factors = {1, -1}, .signs = OC_BELOW | OC_ZERO};

    ck_assert(!is_broken(&at_most, (long double[]){3, 3}));
    ck_assert(is_broken(&at_most, (long double[]){4, 3}));
    ck_assert(!is_broken(&at_most, (long double[]){4, NAN}));
}
END_TEST

TCase *numbers_tcase(void)
{
    TCase *tcase = worker_tcase("numbers");

    tcase_add_test(tcase, distance_is_the_smallest_change_that_flips_the_comparison);
    tcase_add_test(tcase, widest_gap_is_still_nearer_than_nan_or_no_visit);
    tcase_add_test(tcase, real_distance_counts_representable_values_across_zero);
    tcase_add_test(tcase, bit_field_keeps_its_neighbours_and_its_sign);
    tcase_add_test(tcase, wide_integer_extends_the_sign_of_its_first_word);
    tcase_add_test(tcase, long_double_reaches_beyond_a_double);
    tcase_add_test(tcase, word_is_brought_within_the_bounds_of_its_slot);
    tcase_add_test(tcase, length_beyond_the_capacity_gets_a_short_buffer);
    tcase_add_test(tcase, invariant_is_broken_only_by_values_that_are_there);
    return tcase;
}
