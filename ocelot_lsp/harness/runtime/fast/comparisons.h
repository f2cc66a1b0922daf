/* Watches strcmp and its kin, so that the climber can write what the code was looking for where it looked. */
#ifndef OCELOT_COMPARISONS_H
#define OCELOT_COMPARISONS_H

#include "base.h"

enum { MAX_TOKENS = 24 };

/* How the input has to hold a token's bytes. */
enum fit { FIT_WHOLE, FIT_PREFIX, FIT_ANYWHERE, FIT_ONE_OF };

struct token {
    int region, offset; /* where in the input; the region is -1 if the code looked at a copy */
    enum fit fit;
    struct oc_word word;
};

struct comparisons {
    struct token tokens[MAX_TOKENS]; /* a fair sample, if there were more */
    unsigned count;                  /* of all that this run has made */
};

INTERNAL struct comparisons comparisons;

#endif
