#include <float.h>
#include <math.h>

#include "coverage.h"
#include "edits.h"
#include "random.h"

static int64_t random_choice(const struct parameter *parameter)
{
    int64_t number = parameter->choices[random_below(parameter->choice_count)];
    while (parameter->traits & HAS_FLAGS && one_in(2))
        number |= parameter->choices[random_below(parameter->choice_count)];
    return number;
}

static int64_t hinted_number(int64_t number)
{
    const struct number_hint *hint = &hints.numbers[random_below(MIN(hints.number_count, MAX_HINTS))];
    for (int tries = 0; tries < 8 && hint->seen != number; tries++)
        hint = &hints.numbers[random_below(MIN(hints.number_count, MAX_HINTS))];
    uint64_t offset = one_in(2) ? 0 : random_below(3) - 1;
    if (one_in(3))
        return (int64_t)((uint64_t)number + hint->wanted - hint->seen + offset);
    return (int64_t)(hint->wanted + offset);
}

static int64_t new_real(void)
{
    static const double usual[] = {0,     1,    -1,   2,     0.5,    1.5,     -2.5,    0.1,      100,       1e10,
                                   -1e10, 1e-9, 1e20, 1e300, 1 / 3., DBL_MAX, DBL_MIN, INFINITY, -INFINITY, NAN};
    return (int64_t)ocelot_bits(one_in(4) ? random_below(2000) / 8. - 100 : PICK(usual));
}

static int64_t new_capacity(const struct parameter *parameter)
{
    static const int usual[] = {64, 256, 256, 1024, 4096};
    if (parameter->least == parameter->greatest)
        return parameter->least;
    if (one_in(2))
        return one_in(8) ? parameter->greatest : PICK(usual);
    return random_size(one_in(4) ? (int)parameter->greatest : 32) - 1;
}

static int64_t any_number(const struct parameter *parameter)
{
    int choice = random_below(100);
    if (parameter->choice_count && (parameter->traits & IS_CLOSED || choice < 50))
        return random_choice(parameter);
    if (choice < 75)
        return random_below(6) - 2;
    if (choice < 88)
        return random_below(one_in(2) ? 20 : 128) - (one_in(4) ? 20 : 0);
    if (choice < 97)
        return random_size(1 << 17);
    return one_in(2) ? parameter->least : parameter->greatest;
}

static bool is_in_range(const struct parameter *parameter, int64_t number)
{
    return number >= parameter->least && number <= parameter->greatest;
}

int64_t new_number(const struct parameter *parameter)
{
    if (parameter->kind == REAL)
        return new_real();
    for (int tries = 0; tries < 8; tries++) {
        int64_t number = parameter->kind == OUTPUT ? new_capacity(parameter) : any_number(parameter);
        if (is_in_range(parameter, number))
            return number;
    }
    return parameter->least + random_below((int64_t)MIN((uint64_t)parameter->greatest - parameter->least, 1000) + 1);
}

int64_t changed_number(const struct parameter *parameter, int64_t number)
{
    if (parameter->kind == REAL || parameter->traits & IS_CLOSED || one_in(2))
        return new_number(parameter);
    int64_t changed = (int64_t)((uint64_t)number + (one_in(2) ? random_size(16) : -random_size(16)));
    if (hints.number_count && one_in(2))
        changed = hinted_number(number);
    return is_in_range(parameter, changed) ? changed : new_number(parameter);
}
