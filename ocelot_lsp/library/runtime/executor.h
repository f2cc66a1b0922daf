/* The one executor of programs. The search, the shrinker, the mutants and the sanitizers all go through it. */
#ifndef OCELOT_EXECUTOR_H
#define OCELOT_EXECUTOR_H

#include "guard.h"
#include "heap.h"
#include "program.h"
#include "world.h"

struct progress {
    int step_count; /* how many have run */
    int failure_count;
    uint32_t released[MAX_STEPS]; /* a bit for each slot whose object may no longer be used */
    uint32_t taken[MAX_STEPS];    /* and for each that the library has to release */
};

/* All that the steps so far have done, so that many programs with the same start can go on from here. */
struct snapshot {
    bool is_usable;
    struct progress progress;
    struct heap heap;
    struct world world;
    uint8_t *memory;
    size_t capacity;
};

INTERNAL struct ocelot_slot values[MAX_STEPS][OCELOT_SLOTS];
INTERNAL struct progress progress;
INTERNAL bool has_allocation_failed; /* in the last call */

INTERNAL void prepare_executor(void);
INTERNAL void start_program(int variant);
/* Runs the program's next step. Afterwards `coverage` is about this call alone. */
INTERNAL enum ending run_step(const struct program *program);
INTERNAL enum ending run_steps(const struct program *program, int until);

INTERNAL void take_snapshot(struct snapshot *snapshot);
/* Gets back to where the snapshot was taken. The program must have the same steps up to there. */
INTERNAL enum ending resume(const struct snapshot *snapshot, const struct program *program);

INTERNAL bool is_live(const struct program *program, int step, int slot);
INTERNAL bool has_failed(const struct program *program, int step);
INTERNAL bool has_changed_statics(void);
/* Returns a block that nothing would free, or NULL. */
INTERNAL const struct block *leaked_block(void);

#endif
