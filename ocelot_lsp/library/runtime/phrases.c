#include <stdio.h>

#include "corpus.h"
#include "coverage.h"
#include "random.h"
#include "text.h"

static void append(struct buffer *buffer, const char *text)
{
    replace_bytes(buffer, buffer->size, 0, text, (int)strlen(text));
}

static const struct word *word_of(int function)
{
    const struct function *owner = &model.functions[function];
    return owner->word_count ? &model.words[owner->words[random_below(owner->word_count)]] : NULL;
}

/* The likeliest words are those of a function that the program runs, or of any function, that has open goals. */
const struct word *random_known_word(void)
{
    static const struct word letter = {(const uint8_t *)"a", 1, 0, 0};
    const struct word *word = NULL;
    for (int tries = one_in(2) ? 4 : 0; tries && hints.function_count && !word; tries--)
        word = word_of(hints.functions[random_below(MIN(hints.function_count, MAX_HINTS))]);
    for (int tries = one_in(2) ? 12 : 0; tries && !word; tries--) {
        int goal = random_below(model.goal_count);
        word = corpus.levels[goal] ? NULL : word_of(model.goals[goal].function);
    }
    if (word || !model.word_count)
        return word ? word : &letter;
    return &model.words[random_below(model.table_word_count && !one_in(3) ? model.table_word_count : model.word_count)];
}

const struct text *random_text(int operation, int slot)
{
    static const struct text letter = {(const uint8_t *)"a", 1, NONE, NONE};
    const struct text *text = &letter;
    if (corpus.sample_count && one_in(4))
        return &corpus.texts[random_below(corpus.sample_count)];
    for (int tries = one_in(4) ? 1 : 12; tries && corpus.text_count; tries--) {
        text = &corpus.texts[random_below(corpus.text_count)];
        if (text->operation == operation && text->slot == slot)
            break;
    }
    return text;
}

static void append_word(struct buffer *buffer)
{
    const struct word *word = random_known_word();
    replace_bytes(buffer, buffer->size, 0, word->bytes, word->size);
}

static void append_number(struct buffer *buffer)
{
    static const char *const usual[] = {"0",    "1",    "2",     "3",          "-1",
                                        "-2",   "0.5",  "1.0",   "1e3",        "255",
                                        "256",  "0x10", "1e308", "2147483648", "9223372036854775807",
                                        "-0.0", "100",  "1e-5",  "65536",      "40",
                                        "10",   "0x1p4"};
    char text[24];
    if (hints.number_count && one_in(6)) {
        int64_t wanted = hints.numbers[random_below(MIN(hints.number_count, MAX_HINTS))].wanted;
        snprintf(text, sizeof text, one_in(4) ? "%lx" : "%ld", (long)((uint64_t)wanted + random_below(3) - 1));
        append(buffer, text);
    } else {
        append(buffer, usual[random_below(one_in(2) ? 6 : COUNT(usual))]);
    }
}

static void append_name(struct buffer *buffer)
{
    static const char *const names[] = {"a", "a", "a", "b", "b", "c", "A", "ab"};
    append(buffer, PICK(names));
}

static void append_quoted(struct buffer *buffer)
{
    const char *quote = one_in(2) ? "'" : "\"";
    append(buffer, quote);
    for (int count = random_below(4); count > 0; count--) {
        void (*const kinds[])(struct buffer *) = {append_word, append_word, append_name, append_name, append_number};
        PICK(kinds)(buffer);
    }
    append(buffer, quote);
}

static void append_list(struct buffer *buffer, const char *brackets, int depth) /* NOLINT(misc-no-recursion) */
{
    static const char *const separators[] = {",", ",", ",", ",", ",", ",", " ", "|", ";"};
    static const char *const pairings[] = {":", "="};
    const char *separator = PICK(separators), *pairing = *brackets != '(' && one_in(2) ? PICK(pairings) : NULL;
    replace_bytes(buffer, buffer->size, 0, brackets, 1);
    for (int count = random_below(4); count > 0; count--) {
        if (pairing) {
            (one_in(2) ? append_name : *pairing == ':' ? append_quoted : append_word)(buffer);
            append(buffer, pairing);
        }
        append_phrase(buffer, depth - 1);
        append(buffer, count > 1 ? separator : "");
    }
    replace_bytes(buffer, buffer->size, 0, brackets + 1, 1);
}

/* Appends a word or a group from another input, with what is attached to it. */
static void append_borrowed(struct buffer *buffer)
{
    const struct text *text = random_text(NONE, NONE);
    int start = 0;
    for (int wanted = one_in(3) ? 0 : random_below(text->size); token_end(text->bytes, text->size, start) <= wanted;)
        start = token_end(text->bytes, text->size, start);
    int end = group_end(text->bytes, text->size, start);
    while (end < text->size && text->bytes[end] && strchr("([{.", text->bytes[end]) && !one_in(8))
        end = group_end(text->bytes, text->size, end + (text->bytes[end] == '.' && end + 1 < text->size ? 1 : 0));
    replace_bytes(buffer, buffer->size, 0, text->bytes + start, MIN(end - start, MAX_LITERAL / 4));
}

static void append_operator(struct buffer *buffer)
{
    static const char *const operators[] = {"=",  "=",  "+", "-", "*", "/", "%", "<", ">",
                                            "==", "<=", "&", "|", ".", ":", ",", "^"};
    if (one_in(4)) {
        append(buffer, " ");
        append_word(buffer);
        append(buffer, " ");
    } else {
        append(buffer, PICK(operators));
    }
}

void append_phrase(struct buffer *buffer, int depth) /* NOLINT(misc-no-recursion) */
{
    static const char *const brackets[] = {"()", "[]", "{}", "{}", "<>"};
    void (*const simple[])(struct buffer *) = {append_number, append_number, append_quoted,   append_quoted,
                                               append_name,   append_word,   append_borrowed, append_borrowed};
    switch (depth > 0 ? random_below(10) : NONE) {
    case 0:
        append_list(buffer, PICK(brackets), depth);
        break;
    case 1:
        append_word(buffer);
        append(buffer, ".");
        append_word(buffer);
        append_list(buffer, "()", depth);
        break;
    case 2:
        (one_in(3) ? append_name : append_word)(buffer);
        append_list(buffer, "()", depth);
        break;
    case 3:
        append_phrase(buffer, depth - 1);
        append_operator(buffer);
        append_phrase(buffer, depth - 1);
        break;
    case 4:
        append_word(buffer);
        append(buffer, " ");
        append_phrase(buffer, depth - 1);
        break;
    default:
        PICK(simple)(buffer);
    }
}
