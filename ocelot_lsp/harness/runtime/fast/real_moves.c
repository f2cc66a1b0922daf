#include "real_moves.h"

#include <float.h>
#include <math.h>

#include "candidate.h"
#include "channel.h"
#include "integer_moves.h"
#include "random.h"
#include "slots.h"

enum plain_real_move {
    TINY_WHOLE,
    SMALL_WHOLE,
    QUARTERS,
    EIGHTHS,
    ROUND_NUMBER,
    PLAIN_STEP,
    PLAIN_SCALE,
    OTHER_NUMBER,
    PART_OF_RANGE,
    REAL_OPTION,
    REAL_LITERAL,
    PLAIN_REAL_MOVES
};

enum real_move {
    SPECIAL_VALUE,
    STEP_IN_BITS,
    STEP_IN_BITS_AGAIN, /* which doubles its odds */
    FLIP_REAL_BIT,
    CLEAR_LOW_BITS,
    ABSOLUTE_STEP,
    RELATIVE_STEP,
    ANY_REAL,
    WIDE_SCALE,
    CLOSE_REAL_GAP,
    BITS_OF_LITERAL,
    NEAREST_WHOLE,
    REAL_OPERAND,
    REAL_MOVES
};

double number_in(const struct oc_slot *slot, uint64_t word)
{
    if (is_real(slot))
        return as_real(word);
    return slot->domain == OC_SIGNED ? (double)(int64_t)word : (double)word;
}

static double round_number(void)
{
    if (one_in(2))
        return below(601) - 300;

    int sign = random_sign();
    return sign * pow(10, below(41) - 20);
}

static double plain_step(void)
{
    int sign = random_sign();

    return one_in(2) ? sign : sign * 0.25;
}

static double negated_one_in(uint32_t odds, double value)
{
    return value * (one_in(odds) ? -1 : 1);
}

static double plain_real(const struct oc_slot *slot, double value)
{
    static const double scales[] = {2, 0.5, 2, 0.5, -1, 4, 0.25};
    double width = as_real(slot->high) - as_real(slot->low);

    switch (below(PLAIN_REAL_MOVES)) {
    case TINY_WHOLE:
        return below(3);
    case SMALL_WHOLE:
        return below(21) - 10;
    case QUARTERS:
        return (below(17) - 8) / 4.0;
    case EIGHTHS:
        return below(9) / 8.0;
    case ROUND_NUMBER:
        return round_number();
    case PLAIN_STEP:
        return value + plain_step();
    case PLAIN_SCALE:
        return value * PICK(scales);
    case OTHER_NUMBER: {
        int other = any_slot();
        return negated_one_in(6, number_in(&layout->slots[other], candidate.words[other]));
    }
    case PART_OF_RANGE:
        return slot->bounded && isfinite(width) ? as_real(slot->low) + width * below(17) / 16 : -value;
    case REAL_OPTION:
        return slot->count > 0 ? as_real(layout->options[slot->first + below(slot->count)]) : 0;
    default:
        return layout->real_count > 0 ? negated_one_in(4, layout->reals[below(layout->real_count)]) : 1;
    }
}

/* Code that takes a float apart compares its bits, or their upper half, or its exponent, with an integer. */
static double from_bits(const struct oc_slot *slot, uint64_t integer, double value)
{
    const uint64_t bits = as_word(value);

    if (slot->domain == OC_FLOAT) {
        union {
            uint32_t word;
            float real;
        } both = {one_in(2) ? integer : integer << (FLT_MANT_DIG - 1)};
        return both.real;
    }
    switch (below(4)) {
    case 0:
        return as_real(integer);
    case 1:
        return as_real((integer << 52) | (one_in(2) ? 0 : bits & ((UINT64_C(1) << 52) - 1)));
    case 2:
        return as_real((bits & ~(uint64_t)UINT32_MAX) | (uint32_t)integer);
    default:
        return as_real((integer << 32) | (one_in(2) ? 0 : (uint32_t)bits));
    }
}

static double special_value(void)
{
    static const double values[] = {0,       0,       1,      INFINITY,    INFINITY, NAN,     NAN,
                                    DBL_MAX, DBL_MIN, 5e-324, DBL_EPSILON, FLT_MAX,  FLT_MIN, 1e-45,
                                    M_PI,    M_PI_2,  M_PI_4, 0x1p31,      0x1p53,   0x1p63};
    int sign = random_sign();

    return sign * PICK(values);
}

static double absolute_step(void)
{
    int sign = random_sign();

    return sign * ldexp(1, below(40) - 20);
}

static double relative_step(double value)
{
    int sign = random_sign();
    int exponent;

    frexp(value, &exponent);
    return sign * ldexp(1, exponent - below(DBL_MANT_DIG + 1));
}

static double any_real(void)
{
    if (one_in(2))
        return as_real(random_word());

    int exponent = below(80) - 103;
    return ldexp((double)(int64_t)random_word(), exponent);
}

static double wide_scale(void)
{
    if (one_in(2))
        return 1 + below(8);

    int sign = random_sign();
    int limit = one_in(2) ? 64 : DBL_MAX_EXP;
    return ldexp(1, sign * below(limit));
}

static double with_gap_closed(double value)
{
    const struct trace *aim = &parent.aim;

    if (!aim->is_real) { /* the integers may be the upper half of the value, or its exponent */
        int sign = random_sign();
        int shift = one_in(2) ? 32 : 52;
        return as_real(as_word(value) + sign * ((aim->right - aim->left) << shift));
    }
    if (one_in(2))
        return value * as_real(aim->right) / as_real(aim->left);
    return value + random_sign() * (as_real(aim->right) - as_real(aim->left));
}

static double from_bits_of_literal(const struct oc_slot *slot, double value)
{
    int sign = random_sign();

    return sign * from_bits(slot, nudged(any_literal()), value);
}

static double near_real_operand(const struct oc_slot *slot, double value, int lowest_bit)
{
    if (parent.aim.is_real) {
        uint64_t operand = any_operand();
        return as_real(operand + ((uint64_t)nudge() << lowest_bit));
    }

    int sign = random_sign();
    return sign * from_bits(slot, nudged(any_operand()), value);
}

double moved_real(const struct oc_slot *slot, double value)
{
    int lowest_bit = slot->domain == OC_FLOAT ? DBL_MANT_DIG - FLT_MANT_DIG : 0;
    uint64_t bit = UINT64_C(1) << (lowest_bit + below(64 - lowest_bit));

    if (shared->plain || one_in(5))
        return plain_real(slot, value);

    switch (below(REAL_MOVES)) {
    case SPECIAL_VALUE:
        return special_value();
    case STEP_IN_BITS:
    case STEP_IN_BITS_AGAIN:
        return as_real(as_word(value) + random_sign() * bit);
    case FLIP_REAL_BIT:
        return as_real(as_word(value) ^ bit);
    case CLEAR_LOW_BITS:
        return as_real(as_word(value) & ~(bit - 1));
    case ABSOLUTE_STEP:
        return value + absolute_step();
    case RELATIVE_STEP:
        return value + relative_step(value);
    case ANY_REAL:
        return any_real();
    case WIDE_SCALE:
        return value * wide_scale();
    case CLOSE_REAL_GAP:
        return with_gap_closed(value);
    case BITS_OF_LITERAL:
        return layout->integer_count > 0 ? from_bits_of_literal(slot, value) : 0;
    case NEAREST_WHOLE:
        return rint(value);
    default:
        return near_real_operand(slot, value, lowest_bit);
    }
}
