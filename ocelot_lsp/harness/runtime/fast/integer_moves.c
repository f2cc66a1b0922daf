#include "integer_moves.h"

#include <math.h>

#include "candidate.h"
#include "channel.h"
#include "random.h"
#include "slots.h"

/* The plain moves come first. */
enum integer_move {
    TINY_INTEGER,
    SMALL_INTEGER,
    SMALL_STEP,
    OTHER_SLOT,
    OPERAND,
    CLOSE_GAP,
    LITERAL,
    STEP_BY_BIT,
    STEP_BY_BIT_AGAIN, /* which doubles its odds */
    PLAIN_INTEGER_MOVES,
    FLIP_BIT = PLAIN_INTEGER_MOVES,
    BOUND,
    POWER_OF_TWO,
    SCALE,
    ANY_INTEGER,
    INTEGER_MOVES
};

uint64_t any_literal(void)
{
    return layout->integers[below(layout->integer_count)];
}

uint64_t nudged(uint64_t word)
{
    return word + nudge();
}

static uint64_t truncated(double real)
{
    return fabs(real) < 9e18 ? (uint64_t)(int64_t)real : 0;
}

static uint64_t any_option(const struct oc_slot *slot)
{
    return layout->options[slot->first + below(slot->count)];
}

/* An option is a value that the code names for this slot. It may be a flag, to be toggled. */
static uint64_t moved_to_option(const struct oc_slot *slot, uint64_t value)
{
    uint64_t option = any_option(slot);
    bool is_single_bit = (option & (option - 1)) == 0;

    if (one_in(4) && (!slot->is_enum || is_single_bit))
        return value ^ option;
    return slot->is_enum ? option : nudged(option);
}

static uint64_t near_other_slot(const struct oc_slot *slot)
{
    bool negates = one_in(8) && slot->domain == OC_SIGNED;
    int other = any_slot();
    uint64_t word = candidate.words[other];

    if (is_real(&layout->slots[other]))
        word = truncated(as_real(word));
    return nudged(negates ? -word : word);
}

/* Now and then its bytes are reversed, for code that reads a number in network order. */
static uint64_t near_operand(const struct oc_slot *slot)
{
    if (parent.aim.is_real)
        return nudged(truncated(as_real(any_operand())));

    uint64_t word = nudged(any_operand());
    if (slot->size > 1 && slot->size <= 8 && one_in(8))
        return __builtin_bswap64(word) >> (64 - 8 * slot->size);
    return word;
}

static uint64_t small_step(void)
{
    int sign = random_sign();

    return one_in(2) ? sign : sign * (1 + below(16));
}

static uint64_t near_bound(const struct oc_slot *slot)
{
    uint64_t bound = one_in(2) ? slot->low : slot->high;

    return one_in(4) ? nudged(bound) : bound;
}

static uint64_t scaled(const struct oc_slot *slot, uint64_t value)
{
    if (one_in(2))
        return value * (2 + below(9));
    return slot->domain == OC_SIGNED ? (uint64_t)((int64_t)value / 2) : value / 2;
}

static uint64_t any_integer(const struct oc_slot *slot, uint64_t highest_bit)
{
    uint64_t start = one_in(2) ? slot->low : 0;
    uint64_t word = random_word();
    uint64_t mask = 2 * highest_bit - 1;

    if (one_in(2))
        mask += slot->high - slot->low;
    return start + (word & mask);
}

uint64_t moved_integer(const struct oc_slot *slot, uint64_t value)
{
    int width = 64 - __builtin_clzll((slot->high - slot->low) | 1);
    uint64_t bit = UINT64_C(1) << below(width);

    if (slot->count > 0 && ((shared->plain && slot->is_enum) || one_in(4)))
        return moved_to_option(slot, value);

    switch (below(shared->plain ? PLAIN_INTEGER_MOVES : INTEGER_MOVES)) {
    case TINY_INTEGER:
        return below(4);
    case SMALL_INTEGER:
        return slot->domain == OC_SIGNED ? below(33) - 16 : below(33);
    case SMALL_STEP:
        return value + small_step();
    case OTHER_SLOT:
        return near_other_slot(slot);
    case OPERAND:
        return near_operand(slot);
    case CLOSE_GAP:
        return parent.aim.is_real ? value + 1 : nudged(value + random_sign() * (parent.aim.right - parent.aim.left));
    case LITERAL:
        return layout->integer_count > 0 ? nudged(any_literal()) : 0;
    case STEP_BY_BIT:
    case STEP_BY_BIT_AGAIN:
        return value + random_sign() * bit;
    case FLIP_BIT:
        return value ^ bit;
    case BOUND:
        return near_bound(slot);
    case POWER_OF_TWO:
        return nudged(slot->domain == OC_SIGNED ? random_sign() * bit : bit);
    case SCALE:
        return scaled(slot, value);
    default:
        return any_integer(slot, bit);
    }
}

/* The first six letters are more likely, since they are hexadecimal digits. */
static uint64_t any_letter(void)
{
    int first = one_in(2) ? 'a' : 'A';
    int count = one_in(2) ? 6 : 26;

    return first + below(count);
}

uint64_t moved_character(const struct oc_slot *slot, uint64_t value)
{
    switch (below(8)) {
    case 0:
        return ' ' + below('~' - ' ' + 1);
    case 1:
        return '0' + below(10);
    case 2:
        return one_in(2) ? any_letter() : (uint64_t)below(256);
    case 3:
        return any_operand() & 0xFF;
    case 4:
        return slot->count > 0 ? any_option(slot) : (uint64_t)(' ' + below('@' - ' '));
    case 5:
        return layout->integer_count > 0 ? any_literal() & 0xFF : '.';
    default:
        return moved_integer(slot, value);
    }
}
