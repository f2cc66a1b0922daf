/* However a run ends, the worker gets control back and starts the next one afresh. */
#include "fixture.h"

#include <stdlib.h>
#include <unistd.h>

#include "arena.h"
#include "channel.h"
#include "evaluation.h"
#include "faults.h"
#include "input.h"
#include "run.h"
#include "signals.h"

void *__wrap_malloc(size_t size);
void __wrap_free(void *pointer);
int __wrap_rand(void);

static int last_result(void)
{
    return ((struct frame *)input.placed[FRAME_REGION].address)->result;
}

/* The worker's handlers also catch the exit with which Check ends a test. */
static void end_test_process(void)
{
    _exit(0);
}

static int add_to_variable(int amount)
{
    return source_variable += amount;
}

static int draw(int argument UNUSED)
{
    return __wrap_rand();
}

static int spin(int argument UNUSED)
{
    for (;;)
        ocelot_step();
    return 0;
}

static int exit_with(int status)
{
    exit(status);
}

static int write_at(int index)
{
    volatile char *block = __wrap_malloc(10);

    block[index] = 1;
    __wrap_free((void *)block);
    return 0;
}

static int write_after_large_block(int distance)
{
    enum { SIZE = CELL_SIZE + ALIGNMENT };
    volatile char *block = __wrap_malloc(SIZE);

    block[SIZE + distance] = 1;
    __wrap_free((void *)block);
    return 0;
}

static int read_after_free(int argument UNUSED)
{
    volatile char *block = __wrap_malloc(10);

    __wrap_free((void *)block);
    return block[0];
}

static int allocate_and_free_times(int times)
{
    void *block = __wrap_malloc(10);

    for (int i = 0; i < times; i++)
        __wrap_free(block);
    return 0;
}

START_TEST(each_run_starts_with_the_same_variables_and_chance)
{
    run_with(add_to_variable, 1);
    run_with(add_to_variable, 2);
    ck_assert_int_eq(last_result(), 9);

    run_with(draw, 0);
    int first = last_result();
    run_with(draw, 0);
    ck_assert_int_eq(last_result(), first);
}
END_TEST

START_TEST(endless_loop_ends_at_the_step_limit)
{
    ck_assert_int_eq(run_with(spin, 0), OC_ENDLESS);
    ck_assert_uint_eq(run.steps, layout->step_limit + 1);
    ck_assert_int_eq(run_with(add_to_variable, 0), OC_RETURNED);
}
END_TEST

START_TEST(exit_ends_only_the_run)
{
    catch_signals_and_exits();

    ck_assert_int_eq(run_with(exit_with, 259), OC_EXITED);
    ck_assert_int_eq(run.exit_status, 3);
    ck_assert_int_eq(run_with(exit_with, 4), OC_EXITED);
    end_test_process();
}
END_TEST

START_TEST(write_beyond_a_block_is_a_fault_in_its_padding_and_at_its_guard_page)
{
    catch_signals_and_exits();

    ck_assert_int_eq(run_with(write_at, 9), OC_RETURNED);
    ck_assert_int_eq(run_with(write_at, 10), OC_MEMORY);
    ck_assert_int_eq(run_with(write_at, 16), OC_CRASHED);
    ck_assert_int_eq(fault.kind, OC_FAULT_MEMORY);
    end_test_process();
}
END_TEST

START_TEST(heap_is_at_its_address_and_has_guards_of_a_whole_page)
{
    ck_assert_ptr_eq(arena.cells, ARENA_ADDRESS);
    ck_assert_int_eq(GUARD_SIZE, sysconf(_SC_PAGESIZE));
}
END_TEST

START_TEST(write_beyond_a_large_block_is_a_fault)
{
    catch_signals_and_exits();

    ck_assert_int_eq(run_with(write_after_large_block, -1), OC_RETURNED);
    ck_assert_int_eq(run_with(write_after_large_block, 0), OC_CRASHED);
    end_test_process();
}
END_TEST

START_TEST(double_check_finds_a_read_after_free)
{
    catch_signals_and_exits();

    ck_assert_int_eq(run_with(read_after_free, 0), OC_RETURNED);
    ck_assert_int_eq(double_check(input.words, OC_RETURNED), OC_CRASHED);
    end_test_process();
}
END_TEST

START_TEST(block_has_to_be_freed_exactly_once)
{
    run_with(allocate_and_free_times, 0);
    find_silent_fault();
    ck_assert_int_eq(fault.kind, OC_FAULT_LEAK);

    run_with(allocate_and_free_times, 1);
    find_silent_fault();
    ck_assert_int_eq(fault.kind, OC_FAULT_NONE);

    ck_assert_int_eq(run_with(allocate_and_free_times, 2), OC_MEMORY);
}
END_TEST

TCase *runs_tcase(void)
{
    TCase *tcase = worker_tcase("runs");

    tcase_add_test(tcase, each_run_starts_with_the_same_variables_and_chance);
    tcase_add_test(tcase, endless_loop_ends_at_the_step_limit);
    tcase_add_test(tcase, exit_ends_only_the_run);
    tcase_add_test(tcase, write_beyond_a_block_is_a_fault_in_its_padding_and_at_its_guard_page);
    tcase_add_test(tcase, heap_is_at_its_address_and_has_guards_of_a_whole_page);
    tcase_add_test(tcase, write_beyond_a_large_block_is_a_fault);
    tcase_add_test(tcase, double_check_finds_a_read_after_free);
    tcase_add_test(tcase, block_has_to_be_freed_exactly_once);
    return tcase;
}
