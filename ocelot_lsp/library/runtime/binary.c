#include "coverage.h"
#include "random.h"
#include "text.h"

static uint8_t random_byte(void)
{
    static const uint8_t usual[] = {0, 1, 2, 3, 4, 8, 16, 0x7F, 0x80, 0xFF, 0xFE, '\n', '\r', '\t', ' '};
    if (one_in(3))
        return PICK(usual);
    return (uint8_t)(one_in(2) ? ' ' + random_below(95) : random_below(256));
}

static int encode_number(uint8_t *bytes, int64_t number, int width, bool is_big_endian)
{
    for (int i = 0; i < width; i++)
        bytes[is_big_endian ? width - 1 - i : i] = (uint8_t)((uint64_t)number >> 8 * i);
    return width;
}

/* Puts `wanted` where `seen` is, or else anywhere. */
static void replace_operand(struct buffer *buffer, const uint8_t *seen, int seen_size, const uint8_t *wanted, int size)
{
    int start = random_below(buffer->size + 1);
    for (int i = 0; i <= buffer->size && seen_size && !one_in(40); i++) {
        int at = (start + i) % (buffer->size + 1), same = 0;
        while (same < seen_size && at + same < buffer->size && buffer->bytes[at + same] == seen[same])
            same++;
        if (same == seen_size) {
            replace_bytes(buffer, at, one_in(5) ? 0 : seen_size, wanted, size);
            return;
        }
    }
    replace_bytes(buffer, one_in(2) ? buffer->size : start, 0, wanted, size);
}

static void apply_number_hint(struct buffer *buffer, struct number_hint hint)
{
    uint8_t seen[8], wanted[8];
    if (one_in(5))
        hint = (struct number_hint){hint.wanted, hint.seen};
    if (one_in(5))
        hint.wanted += one_in(2) ? 1 : -1;
    uint64_t both =
        (uint64_t)(hint.seen < 0 ? ~hint.seen : hint.seen) | (uint64_t)(hint.wanted < 0 ? ~hint.wanted : hint.wanted);
    int width = 1 << random_below(one_in(6) ? 3 : 1);
    while (width < 8 && both >> 8 * width)
        width *= 2;
    bool is_big_endian = one_in(3);
    encode_number(seen, hint.seen, width, is_big_endian);
    replace_operand(buffer, seen, width, wanted, encode_number(wanted, hint.wanted, width, is_big_endian));
}

void apply_hint(struct buffer *buffer)
{
    if (hints.text_count && (!hints.number_count || one_in(3))) {
        const struct text_hint *hint = &hints.texts[random_below(MIN(hints.text_count, MAX_HINTS))];
        if (one_in(3))
            replace_operand(buffer, hint->wanted, hint->wanted_size, hint->seen, hint->seen_size);
        else
            replace_operand(buffer, hint->seen, hint->seen_size, hint->wanted, hint->wanted_size);
    } else if (hints.number_count) {
        apply_number_hint(buffer, hints.numbers[random_below(MIN(hints.number_count, MAX_HINTS))]);
    }
}

static void insert_character(struct buffer *buffer, int at)
{
    static const char *const encoded[] = {
        "\xC3\xA9",         "\xC2\xB7",         "\xE2\x82\xAC", "\xE4\xB8\x80", "\xF0\x9F\x98\x80",
        "\xEF\xBB\xBF",     "\xED\xA0\x80",     "\xEF\xBF\xBF", "\xFE\xFF",     "\xFF\xFE",
        "\xD8\x3D\xDE\x01", "\x3D\xD8\x01\xDE", "\r\n"};
    const char *character = PICK(encoded);
    replace_bytes(buffer, at, 0, character, (int)strlen(character));
}

void change_bytes(struct buffer *buffer)
{
    int at = random_below(buffer->size), gap = random_below(buffer->size + 1);
    int count = buffer->size ? random_size(buffer->size - at) : 0, added = random_size(one_in(8) ? 48 : 4);
    uint8_t bytes[48] = {0};
    for (int i = 0; i < added; i++)
        bytes[i] = random_byte();
    switch (buffer->size ? random_below(12) : 0) {
    case 0:
    case 1:
        replace_bytes(buffer, one_in(2) ? buffer->size : gap, 0, bytes, added);
        break;
    case 2:
        replace_bytes(buffer, gap, 0, bytes, 1);
        break;
    case 3:
    case 4:
        buffer->bytes[at] = bytes[0];
        break;
    case 5:
    case 6:
        buffer->bytes[at] ^= 1 << random_below(8);
        break;
    case 7:
        buffer->bytes[at] += random_below(9) - 4;
        break;
    case 8:
        replace_bytes(buffer, at, count, NULL, 0);
        break;
    case 9:
        replace_bytes(buffer, one_in(2) ? at : gap, 0, buffer->bytes + at, count);
        break;
    case 10:
        insert_character(buffer, gap);
        break;
    default:
        buffer->size = at;
    }
}
