/* The climber's moves on one number. While `plain` is set they keep to values that a person would write. */

#define PICK(array) (array)[below(COUNT(array))]

static int either_sign(void) { return 2 * (int)below(2) - 1; }
static int nudge(void) { return (const int8_t[]){0, 0, 1, -1}[below(4)]; }
static int bits_of(const struct oc_slot *slot) { return 64 - __builtin_clzll((slot->high - slot->low) | 1); }

static uint64_t operand_word(void) { return one_in(4) ? parent.aim.left : parent.aim.right; }

static double word_as_real(const struct oc_slot *slot, uint64_t word)
{
    return is_real(slot) ? as_real(word) : slot->domain == OC_SIGNED ? (double)(int64_t)word : (double)word;
}

static uint64_t real_as_integer(double real) { return fabs(real) < 9e18 ? (uint64_t)(int64_t)real : 0; }

static uint64_t other_integer(void)
{
    int other = any_slot();
    return is_real(&layout->slots[other]) ? real_as_integer(as_real(current[other])) : current[other];
}

/* Sometimes with its bytes reversed, for code that reads a number in network order. */
static uint64_t in_either_order(const struct oc_slot *slot, uint64_t word)
{
    return slot->size > 1 && slot->size <= 8 && one_in(8) ? __builtin_bswap64(word) >> (64 - 8 * slot->size) : word;
}

static uint64_t moved_integer(const struct oc_slot *slot, uint64_t value)
{
    uint64_t bit = UINT64_C(1) << below(bits_of(slot));
    if (slot->count && (shared->plain && slot->is_enum ? 1 : one_in(4))) {
        uint64_t option = layout->options[slot->first + below(slot->count)];
        return one_in(4) && (!slot->is_enum || !(option & (option - 1))) ? value ^ option : option + (slot->is_enum ? 0 : nudge());
    }
    switch (below(shared->plain ? 9 : 14)) {
    case 0: return below(4);
    case 1: return slot->domain == OC_SIGNED ? (int64_t)below(33) - 16 : below(33);
    case 2: return value + either_sign() * (one_in(2) ? 1 : 1 + (int)below(16));
    case 3: return (one_in(8) && slot->domain == OC_SIGNED ? -other_integer() : other_integer()) + nudge();
    case 4: return parent.aim.is_real ? real_as_integer(as_real(operand_word())) + nudge() : in_either_order(slot, operand_word() + nudge());
    case 5: return parent.aim.is_real ? value + 1 : value + either_sign() * (parent.aim.right - parent.aim.left) + nudge();
    case 6: return layout->integer_count ? layout->integers[below(layout->integer_count)] + nudge() : 0;
    case 7:
    case 8: return value + either_sign() * bit;
    case 9: return value ^ bit;
    case 10: return (one_in(2) ? slot->low : slot->high) + (one_in(4) ? nudge() : 0);
    case 11: return (slot->domain == OC_SIGNED ? either_sign() : 1) * bit + nudge();
    case 12: return one_in(2) ? value * (2 + below(9)) : slot->domain == OC_SIGNED ? (uint64_t)((int64_t)value / 2) : value / 2;
    default: return (one_in(2) ? slot->low : 0) + (random_word() & (2 * bit - 1 + (one_in(2) ? slot->high - slot->low : 0)));
    }
}

static double plain_real(const struct oc_slot *slot, double value)
{
    static const double scales[] = {2, 0.5, 2, 0.5, -1, 4, 0.25};
    switch (below(11)) {
    case 0: return below(3);
    case 1: return (int)below(21) - 10;
    case 2: return ((int)below(17) - 8) / 4.0;
    case 3: return below(9) / 8.0;
    case 4: return one_in(2) ? (int)below(601) - 300 : either_sign() * pow(10, (int)below(41) - 20);
    case 5: return value + either_sign() * (one_in(2) ? 1 : 0.25);
    case 6: return value * PICK(scales);
    case 7: {
        int other = any_slot();
        return word_as_real(&layout->slots[other], current[other]) * (one_in(6) ? -1 : 1);
    }
    case 8: return slot->bounded && isfinite(as_real(slot->high) - as_real(slot->low))
                       ? as_real(slot->low) + (as_real(slot->high) - as_real(slot->low)) * below(17) / 16 : -value;
    case 9: return slot->count ? as_real(layout->options[slot->first + below(slot->count)]) : 0;
    default: return layout->real_count ? layout->reals[below(layout->real_count)] * (one_in(4) ? -1 : 1) : 1;
    }
}

/* Code that takes a float apart compares its bits, or their upper half, or its exponent, with an integer. */
static double from_bits(const struct oc_slot *slot, uint64_t integer, double value)
{
    if (slot->domain == OC_FLOAT) {
        union { uint32_t word; float real; } pun = {one_in(2) ? integer : integer << 23};
        return pun.real;
    }
    switch (below(4)) {
    case 0: return as_real(integer);
    case 1: return as_real(integer << 52 | (one_in(2) ? 0 : as_word(value) << 12 >> 12));
    case 2: return as_real(as_word(value) >> 32 << 32 | (uint32_t)integer);
    default: return as_real(integer << 32 | (one_in(2) ? 0 : (uint32_t)as_word(value)));
    }
}

static double moved_real(const struct oc_slot *slot, double value)
{
    static const double specials[] = {0, 0, 1, INFINITY, INFINITY, NAN, NAN, DBL_MAX, DBL_MIN, 5e-324, DBL_EPSILON,
                                      FLT_MAX, FLT_MIN, 1e-45, M_PI, M_PI_2, M_PI_4, 0x1p31, 0x1p53, 0x1p63};
    int lowest = slot->domain == OC_FLOAT ? 29 : 0, exponent;
    uint64_t bit = UINT64_C(1) << (lowest + below(64 - lowest));
    if (shared->plain || one_in(5))
        return plain_real(slot, value);
    switch (below(13)) {
    case 0: return either_sign() * PICK(specials);
    case 1:
    case 2: return as_real(as_word(value) + either_sign() * bit);
    case 3: return as_real(as_word(value) ^ bit);
    case 4: return as_real(as_word(value) & -bit);
    case 5: return value + either_sign() * ldexp(1, (int)below(40) - 20);
    case 6: return frexp(value, &exponent), value + either_sign() * ldexp(1, exponent - (int)below(54));
    case 7: return one_in(2) ? as_real(random_word()) : ldexp((int64_t)random_word(), (int)below(80) - 103);
    case 8: return value * (one_in(2) ? 1 + below(8) : ldexp(1, either_sign() * (int)below(one_in(2) ? 64 : 1024)));
    case 9:
        if (!parent.aim.is_real)
            return as_real(as_word(value) + either_sign() * ((parent.aim.right - parent.aim.left) << (one_in(2) ? 32 : 52)));
        if (one_in(2))
            return value * as_real(parent.aim.right) / as_real(parent.aim.left);
        return value + either_sign() * (as_real(parent.aim.right) - as_real(parent.aim.left));
    case 10: return layout->integer_count ? either_sign() * from_bits(slot, layout->integers[below(layout->integer_count)] + nudge(), value) : 0;
    case 11: return rint(value);
    default: return parent.aim.is_real ? as_real(operand_word() + ((uint64_t)nudge() << lowest)) : either_sign() * from_bits(slot, operand_word() + nudge(), value);
    }
}

static uint64_t moved_character(const struct oc_slot *slot, uint64_t value)
{
    switch (below(8)) {
    case 0: return ' ' + below(95);
    case 1: return '0' + below(10);
    case 2: return one_in(2) ? (one_in(2) ? 'a' : 'A') + below(one_in(2) ? 6 : 26) : below(256);
    case 3: return operand_word() & 0xFF;
    case 4: return slot->count ? layout->options[slot->first + below(slot->count)] : ' ' + below(32);
    case 5: return layout->integer_count ? layout->integers[below(layout->integer_count)] & 0xFF : '.';
    default: return moved_integer(slot, value);
    }
}

static uint64_t moved(int index)
{
    const struct oc_slot *slot = &layout->slots[index];
    if (is_real(slot))
        return as_word(moved_real(slot, as_real(current[index])));
    return slot->role == OC_TEXT ? moved_character(slot, current[index]) : moved_integer(slot, current[index]);
}

/* Where the input holds one operand of the comparison, put the other. */
static void replace_operand(void)
{
    int flipped = one_in(4), start = one_in(2) ? parent.slot_count - 1 : (int)below(parent.slot_count);
    uint64_t from = flipped ? parent.aim.right : parent.aim.left, to = flipped ? parent.aim.left : parent.aim.right;
    for (int i = 0; i < parent.slot_count && i < 256; i++) {
        int index = parent.slots[(start + parent.slot_count - i) % parent.slot_count];
        const struct oc_slot *slot = &layout->slots[index];
        uint64_t mask = slot->size == 1 ? 0xFF : FAR;
        if (slot->role != OC_POINTER && is_real(slot) == parent.aim.is_real && !((current[index] ^ from) & mask)) {
            set(index, to + (is_real(slot) && shared->plain ? 0 : nudge()));
            return;
        }
    }
}
