#include <ctype.h>

#include "corpus.h"
#include "random.h"
#include "text.h"

struct span {
    int start, end;
};

static const char marks[] = "!\"#$%&'()*+,-./:;<=>?@[\\]^_{|}~ \n";
static const char pairs[] = "()[]{}<>''\"\"";

static bool is_in_word(uint8_t byte)
{
    return isalnum(byte) || byte == '_' || byte >= 0x80;
}

int token_end(const uint8_t *bytes, int size, int at)
{
    int end = at + 1;
    while (end < size && is_in_word(bytes[at]) && is_in_word(bytes[end]))
        end++;
    return end;
}

int group_end(const uint8_t *bytes, int size, int at)
{
    const char *pair = bytes[at] ? strchr(pairs, bytes[at]) : NULL;
    for (int end = at + 1, depth = 1; pair && (pair - pairs) % 2 == 0 && end < size; end++) {
        if (bytes[end] == (uint8_t)pair[1] && --depth == 0)
            return end + 1;
        if (bytes[end] == (uint8_t)pair[0])
            depth++;
    }
    return token_end(bytes, size, at);
}

/* Returns a token, or a group in brackets or quotes. Each token is equally likely to start it. */
static struct span random_span(const uint8_t *bytes, int size)
{
    int start = 0;
    if (size == 0)
        return (struct span){0, 0};
    for (int at = 0, count = 0; at < size; at = token_end(bytes, size, at))
        if (one_in(++count))
            start = at;
    return (struct span){start, one_in(5) ? token_end(bytes, size, start) : group_end(bytes, size, start)};
}

static struct span random_spans(const uint8_t *bytes, int size)
{
    struct span span = random_span(bytes, size);
    for (int more = random_size(8) - 1; more > 0 && span.end < size; more--)
        span.end = group_end(bytes, size, span.end);
    return span;
}

static int random_boundary(const struct buffer *buffer)
{
    struct span span = random_span(buffer->bytes, buffer->size);
    if (one_in(5))
        return one_in(3) ? 0 : buffer->size;
    return one_in(2) ? span.start : span.end;
}

/* Puts a piece in, and mostly keeps it from running into the words beside it. */
static void put(struct buffer *buffer, struct span span, const uint8_t *bytes, int size)
{
    int old_size = buffer->size;
    replace_bytes(buffer, span.start, span.end - span.start, bytes, size);
    int end = span.end + buffer->size - old_size;
    if (one_in(8) || size == 0 || end < span.start)
        return;
    if (end > 0 && end < buffer->size && is_in_word(buffer->bytes[end - 1]) && is_in_word(buffer->bytes[end]))
        replace_bytes(buffer, end, 0, " ", 1);
    if (span.start > 0 && span.start < buffer->size && is_in_word(buffer->bytes[span.start - 1]) &&
        is_in_word(buffer->bytes[span.start]))
        replace_bytes(buffer, span.start, 0, " ", 1);
}

static struct span place_for_piece(const struct buffer *buffer)
{
    int at = random_boundary(buffer);
    return one_in(2) ? random_span(buffer->bytes, buffer->size) : (struct span){at, at};
}

/* Returns a neighbour of this word, if it is among the first `count` that are known. */
static const struct word *word_like(const uint8_t *bytes, int size, int count)
{
    for (int i = 0, start = random_below(count); i < count; i++) {
        const struct word *word = &model.words[(start + i) % count];
        int same = 0;
        while (word->size == size && same < size && word->bytes[same] == bytes[same])
            same++;
        if (word->size == size && same == size)
            return &model.words[word->group_first + random_below(word->group_count)];
    }
    return random_known_word();
}

static void replace_with_neighbour(struct buffer *buffer)
{
    struct span span = random_span(buffer->bytes, buffer->size);
    for (int tries = 0; tries < 3 && span.start < buffer->size && !isalpha(buffer->bytes[span.start]); tries++)
        span = random_span(buffer->bytes, buffer->size);
    const struct word *word = word_like(buffer->bytes + span.start, span.end - span.start, model.word_count);
    put(buffer, span, word->bytes, word->size);
}

/* Adds an item to a list in brackets, or gives it new ones. */
static void change_list(struct buffer *buffer)
{
    struct buffer items = {.size = 0};
    struct span span = random_span(buffer->bytes, buffer->size);
    for (int tries = 0; tries < 8 && (span.end - span.start < 2 || !ispunct(buffer->bytes[span.start])); tries++)
        span = random_span(buffer->bytes, buffer->size);
    if (span.end - span.start < 2)
        return;
    bool is_replaced = one_in(3) || span.end - span.start == 2, is_first = one_in(3);
    for (int count = is_replaced ? 1 + random_below(3) : 1; count > 0; count--) {
        replace_bytes(&items, items.size, 0, ",", is_replaced || is_first ? 0 : 1);
        append_phrase(&items, random_below(2));
        replace_bytes(&items, items.size, 0, ",", count > 1 || (is_first && !is_replaced) ? 1 : 0);
    }
    if (is_replaced)
        replace_bytes(buffer, span.start + 1, span.end - span.start - 2, items.bytes, items.size);
    else
        replace_bytes(buffer, is_first ? span.start + 1 : span.end - 1, 0, items.bytes, items.size);
}

/* Puts a part of the text, or all of it, in the place of a part of another. */
static void wrap_in(struct buffer *buffer, const struct text *other)
{
    struct buffer outer = {.size = 0};
    struct span span = one_in(2) ? (struct span){0, buffer->size} : random_spans(buffer->bytes, buffer->size);
    replace_bytes(&outer, 0, 0, other->bytes, MIN(other->size, MAX_LITERAL));
    put(&outer, place_for_piece(&outer), buffer->bytes + span.start, span.end - span.start);
    put(buffer, span, outer.bytes, outer.size);
}

static void join_with(struct buffer *buffer, const struct text *other)
{
    static const char *const separators[] = {"", " ", " ", "\n", ";", ","};
    const char *separator = PICK(separators);
    int at = one_in(2) ? buffer->size : 0;
    replace_bytes(buffer, at, 0, separator, (int)strlen(separator));
    replace_bytes(buffer, at ? buffer->size : 0, 0, other->bytes, MIN(other->size, MAX_LITERAL));
}

static void insert_words(struct buffer *buffer)
{
    struct buffer piece = {.size = 0};
    const struct word *word = random_known_word();
    for (int count = one_in(3) ? 1 + random_size(3) : 1; count > 0; count--) {
        put(&piece, (struct span){piece.size, piece.size}, word->bytes, word->size);
        if (count > 1 && one_in(2)) {
            replace_bytes(&piece, piece.size, 0, " ", 1);
            append_phrase(&piece, 0);
        }
        word = word->group_count && one_in(2) ? &model.words[word->group_first + random_below(word->group_count)]
                                              : random_known_word();
    }
    if (one_in(4))
        replace_bytes(buffer, random_below(buffer->size + 1), 0, piece.bytes, piece.size);
    else
        put(buffer, place_for_piece(buffer), piece.bytes, piece.size);
}

/* Returns a word from the same table as one that the text has, as the keywords of a language are. */
static const struct word *related_word(const struct buffer *buffer)
{
    struct span span = {0, 0};
    for (int at = 0, count = 0, end; at < buffer->size; at = end) {
        end = token_end(buffer->bytes, buffer->size, at);
        if (end - at > 1 && isalpha(buffer->bytes[at]) && one_in(++count))
            span = (struct span){at, end};
    }
    return word_like(buffer->bytes + span.start, span.end - span.start, span.end ? model.table_word_count : 0);
}

/* Closes some of the brackets and quotes that are still open, the innermost first. */
static void close_groups(struct buffer *buffer)
{
    uint8_t closers[MAX_LITERAL];
    int depth = 0;
    for (int at = 0; at < buffer->size; at++) {
        const char *pair = buffer->bytes[at] ? strchr(pairs, buffer->bytes[at]) : NULL;
        bool is_quoted = depth && (closers[depth - 1] == '"' || closers[depth - 1] == '\'');
        if (depth && buffer->bytes[at] == closers[depth - 1])
            depth--;
        else if (pair && (pair - pairs) % 2 == 0 && !is_quoted)
            closers[depth++] = pair[1];
    }
    for (int left = one_in(2) ? 0 : random_below(depth); depth > left;)
        replace_bytes(buffer, buffer->size, 0, &closers[--depth], 1);
}

/* The search keeps the shortest text that gets somewhere, so most of its texts stop where a parser wants more. */
static void continue_text(struct buffer *buffer)
{
    for (int count = random_size(5); count > 0; count--) {
        struct buffer piece = {.size = 0};
        int choice = random_below(100);
        if (choice < 45) {
            const struct word *word = related_word(buffer);
            replace_bytes(&piece, 0, 0, word->bytes, word->size);
        } else if (choice < 62) {
            replace_bytes(&piece, 0, 0, &marks[random_below(sizeof marks - 1)], 1);
        } else if (choice < 85) {
            append_phrase(&piece, 0);
        } else {
            close_groups(buffer);
        }
        if (piece.size && one_in(4))
            replace_bytes(buffer, buffer->size, 0, " ", 1);
        put(buffer, (struct span){buffer->size, buffer->size}, piece.bytes, piece.size);
    }
}

void change_tokens(struct buffer *buffer, int operation, int slot)
{
    const struct text *other = random_text(operation, slot);
    struct span own = random_spans(buffer->bytes, buffer->size);
    struct buffer piece = {.size = 0};
    int choice = random_below(100);
    if (one_in(5)) {
        continue_text(buffer);
    } else if (choice < 18) {
        insert_words(buffer);
    } else if (choice < 36) {
        append_phrase(&piece, random_below(3));
        put(buffer, place_for_piece(buffer), piece.bytes, piece.size);
    } else if (choice < 44) {
        replace_with_neighbour(buffer);
    } else if (choice < 56) {
        change_list(buffer);
    } else if (choice < 72) {
        struct span part = one_in(3) ? (struct span){0, other->size} : random_spans(other->bytes, other->size);
        put(buffer, place_for_piece(buffer), other->bytes + part.start, MIN(part.end - part.start, MAX_LITERAL));
    } else if (choice < 78) {
        wrap_in(buffer, other);
    } else if (choice < 83) {
        join_with(buffer, other);
    } else if (choice < 92) {
        struct span place = place_for_piece(buffer);
        replace_bytes(buffer, place.start, place.end - place.start, &marks[random_below(sizeof marks - 1)], 1);
    } else if (choice < 96) {
        put(buffer, place_for_piece(buffer), buffer->bytes + own.start, own.end - own.start);
    } else {
        replace_bytes(buffer, own.start, own.end - own.start, NULL, 0);
    }
}
