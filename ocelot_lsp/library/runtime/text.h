/* Changes to byte strings. */
#ifndef OCELOT_TEXT_H
#define OCELOT_TEXT_H

#include "program.h"

struct buffer {
    uint8_t bytes[MAX_LITERAL];
    int size;
};

/* Replaces `count` bytes at `at`. Nothing changes if the result would not fit. */
static inline void replace_bytes(struct buffer *buffer, int at, int count, const void *bytes, int size)
{
    uint8_t copy[MAX_LITERAL];
    if (buffer->size - count + size > MAX_LITERAL)
        return;
    for (int i = 0; i < size; i++)
        copy[i] = ((const uint8_t *)bytes)[i];
    memmove(buffer->bytes + at + size, buffer->bytes + at + count, buffer->size - at - count);
    memcpy(buffer->bytes + at, copy, size);
    buffer->size += size - count;
}

/* binary.c: changes that know nothing of words. */
INTERNAL void change_bytes(struct buffer *buffer);
INTERNAL void apply_hint(struct buffer *buffer);

/* phrases.c: words, numbers and brackets, put together as most text formats and languages do. */
INTERNAL const struct word *random_known_word(void);
INTERNAL const struct text *random_text(int operation, int slot);
INTERNAL void append_phrase(struct buffer *buffer, int depth);

/* tokens.c: changes to whole words and to what stands between brackets. */
INTERNAL void change_tokens(struct buffer *buffer, int operation, int slot);
INTERNAL int token_end(const uint8_t *bytes, int size, int at);
/* Returns where the bracket or quote that opens at `at` ends, or else the token. */
INTERNAL int group_end(const uint8_t *bytes, int size, int at);

/* inputs.c */
INTERNAL void new_input(struct argument *argument, int operation, int slot);
INTERNAL void change_input(struct argument *argument, int operation, int slot);
/* Returns 0, or for UTF-16 the place of the zero in each pair of bytes, counting from 1. */
INTERNAL int zero_place(const uint8_t *bytes, int size);

#endif
