/* What the probes record: the goals that a call hits, its work, and the operands that stand in an open goal's way. */
#ifndef OCELOT_COVERAGE_H
#define OCELOT_COVERAGE_H

#include "model.h"

enum { MAX_HINTS = 192, MAX_HINT_SIZE = 32 };

/* The library compared `seen` with `wanted`. */
struct number_hint {
    int64_t seen, wanted;
};

struct text_hint {
    uint8_t seen[MAX_HINT_SIZE], wanted[MAX_HINT_SIZE];
    int seen_size, wanted_size;
};

struct hints {
    int number_count, text_count, function_count; /* each may be above MAX_HINTS, of which a sample is kept */
    struct number_hint numbers[MAX_HINTS];
    struct text_hint texts[MAX_HINTS];
    int functions[MAX_HINTS]; /* that ran up to an open goal */
};

struct coverage {
    uint32_t *counts; /* of the last call, by goal */
    int *hit;         /* the goals whose count is not 0 */
    int hit_count;
    int64_t work, work_limit; /* one unit for each probe */
    const uint8_t *known;     /* by goal: 0 if it is open. While this is set, hints are gathered */
    int mutant;               /* the one that is switched on, or NONE */
    uint8_t *reached_mutants;
};

INTERNAL struct coverage coverage;
INTERNAL struct hints hints;

INTERNAL void prepare_coverage(void);
INTERNAL void clear_counts(void);
/* Counts work that no probe sees, and ends the call if that is too much. */
INTERNAL void spend(int64_t work);

#endif
