#include "wire.h"

INTERNAL_DATA struct channel *channel;
INTERNAL_DATA const int64_t *reading;
static int64_t written;

int64_t read_word(void)
{
    return *reading++;
}

const uint8_t *read_bytes(int *size)
{
    *size = (int)read_word();
    const uint8_t *bytes = (const uint8_t *)reading;
    reading += (*size + 7) / 8;
    return bytes;
}

void begin_answer(void)
{
    channel->answer[channel->answer_size] = written = 0;
}

static int64_t *room_for(size_t words)
{
    int64_t start = channel->answer_size + 1 + written;
    if (start + (int64_t)words + 4096 > ANSWER_WORDS) /* the rest is for the lengths of the jobs that follow */
        __real__exit(70);
    written += (int64_t)words;
    return &channel->answer[start];
}

void write_word(int64_t word)
{
    *room_for(1) = word;
}

void write_bytes(const void *bytes, size_t size)
{
    write_word((int64_t)size);
    if (size)
        memcpy(room_for((size + 7) / 8), bytes, size);
}

void commit_answer(void)
{
    channel->answer[channel->answer_size] = written;
}

void end_answer(void)
{
    channel->answer_size += 1 + channel->answer[channel->answer_size];
    channel->jobs_done++;
    begin_answer();
}
