#include "slots.h"

#include <float.h>
#include <math.h>
#include <string.h>

enum { EXTRA_BITS = 11 }; /* that the significand of a long double has beyond that of a double */

#define STORE(address, type, value) memcpy(address, &(type){value}, sizeof(type))

int word_count_of(const struct oc_slot *slot)
{
    if (slot->store == OC_STORE_EXTENDED)
        return 3;
    return slot->store == OC_STORE_WIDE ? 2 : 1;
}

static size_t bytes_of_bit_field(const struct oc_slot *slot)
{
    return (slot->bit + slot->width + 7) / 8;
}

static void store_bit_field(const struct oc_slot *slot, char *address, uint64_t word)
{
    unsigned __int128 mask = (((unsigned __int128)1 << slot->width) - 1) << slot->bit;
    unsigned __int128 bits = 0;

    memcpy(&bits, address, bytes_of_bit_field(slot));
    bits = (bits & ~mask) | (((unsigned __int128)word << slot->bit) & mask);
    memcpy(address, &bits, bytes_of_bit_field(slot));
}

static void store_integer(const struct oc_slot *slot, char *address, uint64_t word)
{
    if (slot->width > 0)
        store_bit_field(slot, address, word);
    else if (slot->size == 1)
        STORE(address, uint8_t, word);
    else if (slot->size == 2)
        STORE(address, uint16_t, word);
    else if (slot->size == 4)
        STORE(address, uint32_t, word);
    else
        STORE(address, uint64_t, word);
}

/* The words are a double, the further bits of the significand, and a power of two. */
static long double long_double_from(const uint64_t *words)
{
    double value = as_real(words[0]);
    int exponent;

    if (value == 0 || !isfinite(value))
        return value;
    long double low_bits = copysignl(ldexpl(words[1], -DBL_MANT_DIG - EXTRA_BITS), value);
    long double fraction = frexp(value, &exponent);
    return ldexpl(fraction + low_bits, (int)(exponent + (int64_t)words[2]));
}

/* The second word is added to the upper half of the first one's value. */
static void store_wide_integer(const struct oc_slot *slot, char *address, const uint64_t *words)
{
    bool is_negative = slot->domain == OC_SIGNED && (int64_t)words[0] < 0;

    STORE(address, uint64_t, words[0]);
    STORE(address + 8, uint64_t, is_negative ? words[1] - 1 : words[1]);
}

void store_number(const struct oc_slot *slot, char *address, const uint64_t *words)
{
    switch (slot->store) {
    case OC_STORE_INTEGER:
        store_integer(slot, address, words[0]);
        break;
    case OC_STORE_FLOAT:
        STORE(address, float, as_real(words[0]));
        break;
    case OC_STORE_DOUBLE:
        STORE(address, uint64_t, words[0]);
        break;
    case OC_STORE_EXTENDED:
        *(long double *)address = long_double_from(words); /* an assignment leaves the padding zero */
        break;
    case OC_STORE_WIDE:
        store_wide_integer(slot, address, words);
        break;
    default:
        break;
    }
}

uint64_t load_number(const struct oc_slot *slot, const char *address)
{
    union {
        unsigned __int128 bits;
        float single;
        long double extended;
    } value = {0};

    if (slot->width > 0) {
        memcpy(&value, address, bytes_of_bit_field(slot));
        return widened(slot, (uint64_t)(value.bits >> slot->bit), slot->width);
    }
    memcpy(&value, address, slot->size);
    if (slot->store == OC_STORE_FLOAT)
        return as_word(value.single);
    if (slot->store == OC_STORE_EXTENDED)
        return as_word((double)value.extended);
    return widened(slot, (uint64_t)value.bits, MIN(8 * slot->size, 64));
}
