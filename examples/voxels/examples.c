/* Two ordinary tests. They pass on voxels.c, and on each version in faults/. */
#include <check.h>
#include <stdlib.h>

#include "voxels.h"

START_TEST(a_staircase_is_painted_step_by_step)
{
    struct grid *grid = grid_new(5, 4, 4);

    for (int step = 0; step < 4; step++) {
        ck_assert_int_eq(grid_count(grid), step);
        ck_assert_int_eq(grid_paint(grid, step, 3 - step, step, 3 - step + 4), 0);
        ck_assert_int_eq(grid_get(grid, step, 3 - step, step), 7 - step);
    }
    ck_assert_int_eq(grid_get(grid, 0, 3, 0), 7);
    ck_assert_int_eq(grid_get(grid, 1, 1, 1), 0);
    ck_assert_int_eq(grid_paint(grid, 5, 0, 0, 1), -1);
    grid_free(grid);
}
END_TEST

START_TEST(a_cell_can_be_painted_over_and_cleared)
{
    struct grid *grid = grid_new(3, 2, 2);

    ck_assert_int_eq(grid_paint(grid, 2, 0, 1, 9), 0);
    ck_assert_int_eq(grid_paint(grid, 2, 0, 1, 100), 0);
    ck_assert_int_eq(grid_get(grid, 2, 0, 1), 100);
    ck_assert_int_eq(grid_paint(grid, 2, 0, 1, 0), 0);
    ck_assert_int_eq(grid_count(grid), 0);
    ck_assert_int_eq(grid_get(grid, -1, 0, 0), -1);
    grid_free(grid);
}
END_TEST

int main(void)
{
    Suite *suite = suite_create("voxels");
    TCase *tcase = tcase_create("examples");

    tcase_add_test(tcase, a_staircase_is_painted_step_by_step);
    tcase_add_test(tcase, a_cell_can_be_painted_over_and_cleared);
    suite_add_tcase(suite, tcase);
    SRunner *runner = srunner_create(suite);
    srunner_run_all(runner, CK_ENV);
    int failed = srunner_ntests_failed(runner);
    srunner_free(runner);
    return failed == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
