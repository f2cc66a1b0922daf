/* The programs that the search goes on from, and what they have covered. */
#ifndef OCELOT_CORPUS_H
#define OCELOT_CORPUS_H

#include "program.h"

/* A feature is a goal with a level, which grows with how often one call hits it. */
enum { LEVELS = 4, MAX_PIONEERS = 8 };

struct entry {
    const int64_t *words; /* the program, as it travels */
    int home;             /* the function in which it found something new */
    uint64_t types;       /* a bit for each type of which it leaves an object to use */
    int64_t work;
};

/* A piece of input from a program of the corpus, or from a sample. */
struct text {
    const uint8_t *bytes;
    int size;
    int operation, slot; /* that took it; NONE for a sample */
};

/* The latest entries that reached a new goal of one function. */
struct pioneers {
    int count; /* of all so far */
    int entries[MAX_PIONEERS];
};

struct corpus {
    struct entry *entries;
    struct text *texts;
    int entry_count, text_count, sample_count; /* the samples are the first texts */
    uint8_t *levels;                           /* by goal: a bit for each level that is covered */
    uint8_t *doubts;                           /* by goal: how many of its programs the sanitizers have rejected */
    int *open_goals;                           /* by function: how many */
    struct pioneers *pioneers;                 /* by function */
};

INTERNAL struct corpus corpus;

INTERNAL void prepare_corpus(void);
/* Reads an entry with its features, in the form in which the search writes them. */
INTERNAL void read_entry(void);
INTERNAL void read_additions(void);
INTERNAL void load_entry(const struct entry *entry, struct program *program);

#endif
