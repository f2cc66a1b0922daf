/* A program is a list of calls, whose arguments are literals or what earlier calls gave. */
#ifndef OCELOT_PROGRAM_H
#define OCELOT_PROGRAM_H

#include "model.h"

enum source {
    LITERAL,
    NOTHING, /* NULL */
    EARLIER, /* the value in `slot` of `step` */
    KEPT,    /* a member stays as it is */
    NOISE    /* `times` pseudo-random bytes, each one of `number` values */
};

struct argument {
    uint8_t source, step, slot;
    int size; /* of `bytes`, which are never changed in place */
    const uint8_t *bytes;
    int64_t number;                 /* of an output, its capacity */
    int run_start, run_size, times; /* this part of the bytes is repeated, if its size is not 0 */
};

enum role { BODY, INSPECTION, CLEAN_UP };

struct step {
    int operation;
    enum role role;
    int rounds;  /* above 1 for a loop */
    int allowed; /* how many allocations succeed during the call, or NONE for all */
    struct argument arguments[MAX_PARAMETERS];
};

struct program {
    int step_count;
    struct step steps[MAX_STEPS];
};

static inline const struct operation *operation_of(const struct step *step)
{
    return &model.operations[step->operation];
}

/* The bytes of the program stay where they are, in the words that it is read from. */
INTERNAL void read_program(struct program *program);
INTERNAL void write_program(const struct program *program);
INTERNAL void copy_step(struct step *to, const struct step *from);
INTERNAL void copy_program(struct program *to, const struct program *from);

/* Makes room for a step, and returns it with no arguments. */
INTERNAL struct step *insert_step(struct program *program, int at, int operation);
/* Removes a step. Those that need its values take others of the same type, or else go too. */
INTERNAL void remove_step(struct program *program, int at);

INTERNAL size_t input_size(const struct argument *argument);
INTERNAL void expand_input(const struct argument *argument, uint8_t *bytes);

/* Returns a copy that lasts until `forget_bytes` is called. */
INTERNAL const uint8_t *keep_bytes(const uint8_t *bytes, int size);
INTERNAL void forget_bytes(void);
INTERNAL bool has_room_for_bytes(void);

#endif
