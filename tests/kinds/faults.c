/* Each marked line has the finding that its comment names. No other line has any. */
#include <assert.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int area(int side)
{
    if (side < 0 || side > 100000)
        return -1;
    return side * side; /* signed-overflow */
}

unsigned bit_at(unsigned position)
{
    if (position > 32)
        return 0;
    return 1u << position; /* bad-shift */
}

unsigned char level_of(int percent)
{
    if (percent < 0 || percent > 100)
        return 0;
    return (unsigned char)(percent * 2.56); /* bad-conversion */
}

int first_or_zero(const int *values)
{
    int first = *values; /* null-dereference */
    return values == NULL ? 0 : first;
}

int after_colon(const char *text)
{
    return strchr(text, ':')[1]; /* null-dereference */
}

int sum_of(const int *values, size_t count)
{
    unsigned sum = 0;
    for (size_t i = 0; i <= count; i++)
        sum += (unsigned)values[i]; /* out-of-bounds */
    return sum > 9;
}

int count_plain(const char *text)
{
    int count = 0;
    for (; *text != '\0'; text++) /* out-of-bounds */
        *text == '\\' ? text++ : (count++, text);
    return count;
}

void drop(int twice)
{
    char *block = malloc(4);
    if (twice == 12)
        free(block);
    free(block); /* double-free */
}

int label_length(int code)
{
    char *label = malloc(16); /* leak */
    if (label == NULL || code == 404)
        return -1;
    int length = snprintf(label, 16, "%d", code);
    free(label);
    return length;
}

int half_up(unsigned char value)
{
    int half = (value + 1) / 2;
    assert(half < 128); /* failed-assertion */
    return half;
}

int sign_of(int value)
{
    int sign;
    if (value > 0)
        sign = 1;
    else if (value < 0)
        sign = -1;
    return sign; /* uninitialised */
}

int steps_to_ten(unsigned char start)
{
    int steps = 0;
    while (start != 10) { /* hang */
        start += 2;
        steps ^= 1;
    }
    return steps;
}

/* The rest are correct for every reasonable caller. */

int length_ok(const char *text) { return (int)strlen(text); }
int twice_ok(int value) { return value * 2; }
int at_ok(const int *values, int index) { return values[index]; }
void copy_ok(char *to, const char *from) { strcpy(to, from); }
int *boxed_ok(void) { return malloc(sizeof(int)); }
int fibonacci_ok(unsigned char n) { return n < 2 ? n : (fibonacci_ok(n - 1) + fibonacci_ok(n - 2)) % 1000; }

int ratio_ok(unsigned part, unsigned whole)
{
    assert(whole != 0);
    return part / whole > 0;
}

struct stack { int top, items[4]; };
int peek_ok(const struct stack *stack) { return stack->items[stack->top]; }

enum day { MONDAY, TUESDAY };
int hours_ok(enum day day)
{
    static const int hours[] = {8, 6};
    return hours[day];
}
