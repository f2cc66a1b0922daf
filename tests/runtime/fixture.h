/* A worker whose function under test is `under_test`, with one goal for its entry and two for a condition. */
#ifndef OCELOT_FIXTURE_H
#define OCELOT_FIXTURE_H

#include "base.h"

#include <check.h>

enum { ENTRY_GOAL, TRUE_GOAL, FALSE_GOAL, GOAL_COUNT };

struct frame {
    int argument, result;
};

extern int (*under_test)(int argument);
extern int source_variable;

/* Returns a test case whose tests start with a worker that has a layout of one int. */
TCase *worker_tcase(const char *name);

enum oc_ending run_with(int (*function)(int), int argument);

TCase *numbers_tcase(void);
TCase *runs_tcase(void);
TCase *search_tcase(void);

#endif
