/* What the climber has learnt: the inputs that did something new, and the nearest input for each goal. */
#ifndef OCELOT_CORPUS_H
#define OCELOT_CORPUS_H

#include "base.h"

enum { CORPUS_SIZE = 1024 };

struct nearest {
    uint64_t *words; /* or NULL */
    uint64_t distance;
    int idle_bursts; /* since it last came nearer */
};

struct progress {
    struct nearest clean;
    struct nearest failing; /* of the runs that end badly, since a small change may turn one of them into a test */
    uint8_t count_classes;  /* a bit for each class of hit counts that a clean run has had */
    uint8_t closeness;      /* one more than the most leading zeros that its distance has had */
    bool is_listed;         /* among the near goals */
};

struct corpus {
    uint64_t *inputs[CORPUS_SIZE];
    int input_count;
    struct progress *of_goal;
    int *near_goals; /* those that have a nearest input */
    int near_count;
    uint64_t max_steps; /* of a clean run */
    /* These two are about the last run that was learnt from. */
    bool was_novel, hit_wanted_goal;
};

INTERNAL struct corpus corpus;

INTERNAL void reserve_corpus(void);
INTERNAL void clear_corpus(void);

/* Learns from the run that has just ended, whose input was `words`. */
INTERNAL void learn(const uint64_t *words, enum oc_ending ending);

/* Has the next runs looked at in full. This is needed after the wanted goals have changed. */
INTERNAL void doubt_what_is_known(void);

/* The target's own goals are sought, and those of its helpers that Python asks for. */
INTERNAL bool is_sought(int goal);
INTERNAL bool is_open_goal(int goal);

/* Copies an input to `*place`, which gets its memory first if it is NULL. */
INTERNAL void keep_input(uint64_t **place, const uint64_t *words);

/* Returns an input of the corpus, or the candidate if there is none. */
INTERNAL const uint64_t *any_kept_input(void);

/* Gives Python the nearest inputs of the target's open goals. */
INTERNAL void copy_out_nearest(void);

/* Returns the size of an input in bytes. */
INTERNAL size_t input_size(void);

#endif
