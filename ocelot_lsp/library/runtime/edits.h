/* Changes to a program: its arguments, and its list of calls. None of them touches a step before `from`. */
#ifndef OCELOT_EDITS_H
#define OCELOT_EDITS_H

#include "program.h"

/* numbers.c */
INTERNAL int64_t new_number(const struct parameter *parameter);
INTERNAL int64_t changed_number(const struct parameter *parameter, int64_t number);

/* edits.c */
INTERNAL const int64_t *operation_weights; /* running totals */

INTERNAL int random_operation(void);
/* Inserts a call, and the calls that make its objects. Returns the place after them, or NONE if they do not fit. */
INTERNAL int insert_call(struct program *program, int at, int operation, int depth);
INTERNAL bool change_argument(struct program *program, int at, int slot);
INTERNAL bool change_program(struct program *program, int from);
/* Turns an argument that is an earlier call's output into a copy of it. The steps before `at` must have run. */
INTERNAL void freeze_input(struct program *program, int at, int slot);

#endif
