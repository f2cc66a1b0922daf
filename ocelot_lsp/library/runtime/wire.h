/* The memory that Python shares with the worker. A request and its answer are sequences of 64-bit words. */
#ifndef OCELOT_WIRE_H
#define OCELOT_WIRE_H

#include "base.h"

enum { REQUEST_WORDS = 4 << 20, ANSWER_WORDS = 8 << 20 };

struct channel {
    struct oc_tally tally;
    volatile int64_t pulse;     /* changes for as long as the worker gets on */
    volatile int64_t jobs_done; /* each has left its length and its words in `answer` */
    volatile int64_t answer_size;
    int64_t request[REQUEST_WORDS];
    int64_t answer[ANSWER_WORDS];
};

INTERNAL struct channel *channel;
INTERNAL const int64_t *reading;

INTERNAL int64_t read_word(void);
INTERNAL const uint8_t *read_bytes(int *size);

INTERNAL void begin_answer(void);
INTERNAL void write_word(int64_t word);
INTERNAL void write_bytes(const void *bytes, size_t size);
/* Makes what has been written count, even if the job dies later. */
INTERNAL void commit_answer(void);
/* Closes the job's answer at its last commit. */
INTERNAL void end_answer(void);

#endif
