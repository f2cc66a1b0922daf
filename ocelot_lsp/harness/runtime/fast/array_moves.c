#include "array_moves.h"

#include <stdio.h>
#include <string.h>

#include "candidate.h"
#include "channel.h"
#include "corpus.h"
#include "input.h"
#include "integer_moves.h"
#include "moves.h"
#include "random.h"

/* A move that does not apply gives way to the next one that does. The later ones are only for bytes. */
enum array_move {
    INSERT,
    INSERT_AGAIN, /* which doubles its odds */
    REMOVE,
    REMOVE_AGAIN,
    REPEAT,
    ARRAY_MOVES,
    PUT_LITERAL = ARRAY_MOVES,
    PUT_DIGITS,
    PUT_ENCODED,
    PUT_PIECE,
    PUT_PIECE_AGAIN,
    BYTE_MOVES
};

enum { FORMATTING_WORK = 20 };

static int length_of(const struct oc_region *region)
{
    return element_count(region, candidate.words);
}

static bool can_resize(const struct oc_region *region)
{
    return region->length >= 0 && region->scale < 0 && layout->slots[region->length].role == OC_LENGTH;
}

static int first_slot_of(const struct oc_region *region, int element)
{
    return region->run + element * region->per_element;
}

static void copy_element(const struct oc_region *region, int to, int from)
{
    for (int i = 0; i < region->per_element; i++)
        set_slot(first_slot_of(region, to) + i, candidate.words[first_slot_of(region, from) + i]);
}

/* Opens a gap of `count` elements, or closes one if `count` is negative. */
static void shift_elements(const struct oc_region *region, int position, int count)
{
    int length = MIN(length_of(region) + count, region->capacity);

    if (can_resize(region))
        set_slot(region->length, length);
    for (int i = length - 1; count > 0 && i >= position + count; i--)
        copy_element(region, i, i - count);
    for (int i = position; count < 0 && i < length; i++)
        copy_element(region, i, i - count);
}

static void overwrite(const struct oc_region *region, int position, const uint8_t *bytes, int count, bool ends_here)
{
    int end = MIN(position + count, region->capacity);

    for (int i = position; i < end; i++)
        set_slot(region->run + i, bytes[i - position]);
    if (can_resize(region) && (ends_here || end > length_of(region)))
        set_slot(region->length, end);
    else if (ends_here && end < region->capacity)
        set_slot(region->run + end, 0);
}

static void insert_or_overwrite(const struct oc_region *region, int position, const uint8_t *bytes, int count)
{
    if (one_in(2))
        shift_elements(region, position, count);
    overwrite(region, position, bytes, count, one_in(8));
}

/* Puts a number as text, for code that parses one. */
static void put_digits(const struct oc_region *region, int position)
{
    static const char *const awkward[] = {"-1",
                                          "0.5",
                                          "1e999",
                                          "-1e999",
                                          "0x1F",
                                          "256",
                                          "65536",
                                          "2147483648",
                                          "-2147483649",
                                          "9223372036854775807",
                                          "18446744073709551616"};
    char digits[32];
    const char *text = digits;
    uint64_t number = one_in(2) || layout->integer_count == 0 ? any_operand() : any_literal();

    if (one_in(3)) {
        text = PICK(awkward);
    } else {
        number = nudged(number);
        snprintf(digits, sizeof digits, one_in(3) ? "%04lX" : "%ld", (long)number);
    }
    insert_or_overwrite(region, position, (const uint8_t *)text, (int)strlen(text));
    shared->work += FORMATTING_WORK;
}

/* Puts a number as bytes, for code that assembles one. */
static void put_encoded(const struct oc_region *region, int position)
{
    uint64_t number = any_operand();
    int size = 2 << below(3);
    bool is_big_endian = one_in(2);
    uint8_t bytes[8] = {0};

    for (int i = 0; i < size; i++)
        bytes[is_big_endian ? size - 1 - i : i] = number >> (8 * i);
    overwrite(region, position, bytes, size, false);
}

static const struct oc_region *any_region_of_bytes(void)
{
    for (int tries = 0; tries < 8; tries++) {
        const struct oc_region *region = &layout->regions[any_region()];
        if (is_bytes(region))
            return region;
    }
    return NULL;
}

/* Puts a piece of this or another string, from this input or from an earlier one. */
static void put_piece(const struct oc_region *region, int position)
{
    const struct oc_region *source = one_in(2) ? region : any_region_of_bytes();
    uint8_t bytes[OC_WORD_BYTES] = {0};

    if (!source)
        return;

    const uint64_t *words = source == region && one_in(2) ? any_kept_input() : candidate.words;
    int length = element_count(source, words);
    bool is_whole = one_in(3);
    int start = is_whole ? 0 : below(length + 1);
    int count = is_whole || one_in(2) ? length - start : below(length - start + 1);

    count = MIN(count, OC_WORD_BYTES);
    for (int i = 0; i < count; i++)
        bytes[i] = words[source->run + start + i];
    if (is_whole && source != region)
        overwrite(region, 0, bytes, count, true);
    else
        insert_or_overwrite(region, position, bytes, count);
}

/* Repeats the last few elements before the position, which is how a counter in a parser reaches its limit. */
static void repeat_elements(const struct oc_region *region, int position)
{
    int period = 1 + below(MIN(position, 5));
    int max_repeats = one_in(4) ? region->capacity / period : 8;
    int count = period * (1 + below(max_repeats));

    shift_elements(region, position, count);
    for (int i = position; i < MIN(position + count, region->capacity); i++)
        copy_element(region, i, i - period);
}

static void insert_element(const struct oc_region *region, int position)
{
    shift_elements(region, position, 1);

    int slot = first_slot_of(region, position) + below(region->per_element);
    if (layout->slots[slot].role == OC_VALUE || layout->slots[slot].role == OC_TEXT)
        set_slot(slot, moved_number(slot));
}

static void remove_elements(const struct oc_region *region, int position, int length)
{
    int first = MIN(position, length - 1);
    int count = one_in(2) ? 1 : 1 + below(length - first);

    shift_elements(region, first, -count);
}

void edit_array(const struct oc_region *region, int element)
{
    int length = length_of(region);
    int position = element < 0 || element > length || one_in(3) ? length : element;
    enum array_move move = below(is_bytes(region) ? BYTE_MOVES : ARRAY_MOVES);

    if (move <= INSERT_AGAIN && position < region->capacity) {
        insert_element(region, position);
    } else if (move <= REMOVE_AGAIN && length > 0) {
        remove_elements(region, position, length);
    } else if (move == REPEAT && position > 0) {
        repeat_elements(region, position);
    } else if (move == PUT_LITERAL && layout->word_count > 0) {
        const struct oc_word *word = &layout->words[below(layout->word_count)];
        insert_or_overwrite(region, one_in(4) ? 0 : position, word->bytes, word->length);
    } else if (move == PUT_DIGITS) {
        put_digits(region, position);
    } else if (move == PUT_ENCODED && !parent.aim.is_real && any_operand() > UINT8_MAX) {
        put_encoded(region, element < 0 ? 0 : element);
    } else if (move >= ARRAY_MOVES) {
        put_piece(region, position);
    }
}

/* The bytes belong into an array inside a struct or a global. */
static void write_into_member(const struct oc_region *region, const struct token *token, const uint8_t *bytes,
                              int count)
{
    for (int i = region->first; i < region->end; i++) {
        int position = layout->slots[i].offset - token->offset;
        if (layout->slots[i].size != 1 || position < 0)
            continue;
        if (position < count)
            set_slot(i, bytes[position]);
        else if (position == count && token->fit == FIT_WHOLE)
            set_slot(i, 0);
    }
}

void write_token(const struct token *token)
{
    const struct oc_region *region = token->region < 0 ? any_region_of_bytes() : &layout->regions[token->region];
    const uint8_t *bytes = token->word.bytes;
    int count = token->word.length;

    if (token->fit == FIT_ONE_OF) {
        bytes += below(count);
        count = MIN(count, 1);
    }
    if (!region)
        return;
    if (!is_bytes(region))
        write_into_member(region, token, bytes, count);
    else if (token->region >= 0 && (token->fit == FIT_WHOLE || token->fit == FIT_PREFIX))
        overwrite(region, token->offset, bytes, count, token->fit == FIT_WHOLE && !one_in(4));
    else
        insert_or_overwrite(region, one_in(3) ? 0 : below(length_of(region) + 1), bytes, count);
}

static int any_length(const struct oc_region *region)
{
    int longest = one_in(4) ? region->capacity : MIN(region->capacity, 8);

    return below(longest + 1);
}

void change_length(int slot)
{
    const struct oc_region *region = &layout->regions[layout->slots[slot].sizes];
    int eighth = below(8);

    if (eighth < 4 && region->per_element > 0)
        edit_array(region, -1);
    else if (eighth < 7)
        set_slot(slot, one_in(2) ? candidate.words[slot] + 1 : (uint64_t)any_length(region));
    else
        set_slot(slot, moved_integer(&layout->slots[slot], candidate.words[slot]));
}
