/* Conditions that a careless probe would change or fail to compile. Every branch can be reached. */
#include <alloca.h>
#include <assert.h>
#include <ctype.h>
#include <setjmp.h>
#include <stdatomic.h>
#include <stddef.h>
#include <string.h>

#define likely(x) __builtin_expect(!!(x), 1)
#define MAX(a, b) ({ __typeof__(a) a_ = (a); __typeof__(b) b_ = (b); a_ > b_ ? a_ : b_; })
#define KIND(x) _Generic((x), int: 1, double: 2.0, default: 3L)

struct bits { unsigned low : 3; int high : 5; };
struct pair { int a, b; };
static jmp_buf escape;
static _Atomic int hits;
static _Thread_local int depth;

int mixed_signs(int a, unsigned b) { return a < b ? 1 : 0; }

int bit_fields(struct bits v) { return v.low - 4 < v.high && v.high ? 1 : 0; }

int hinted(int a, int b)
{
    if (likely(a == 12345 && b == -54321))
        return 1;
    if (((a > 7) || (b > 7)) != 0)
        return 2;
    return 0;
}

int literal_lives(int a)
{
    const struct pair *p;

    if ((p = &(struct pair){a, 2})->a > 5)
        return p->b;
    else
        return p->a;
}

int stack_lives(unsigned char size)
{
    char *p;

    if ((p = memset(alloca(size + 1u), 7, size + 1u))[size] + size > 100)
        return p[0];
    return p[size] + 1;
}

static void fail_if(int bad)
{
    if (bad)
        longjmp(escape, 1);
}

int jumps(int a)
{
    if (setjmp(escape) != 0)
        return -1;
    fail_if(a == 99);
    return 0;
}

int constants(int a)
{
    static const int limit = sizeof(int) > 2 ? 40 : 4;
    int table[sizeof(long) == 8 ? 2 : 1] = {0};

    switch (a) {
    case 1 > 0 ? 3 : 4:
        return (int)sizeof(a > 0 ? a : 0) + table[0];
    }
    if (0 && a == 5)
        return -1;
    return a > limit ? KIND(a) : (int)offsetof(struct pair, b);
}

int statements(int a, int b) { return MAX(a, b) == 50 ? 1 : 0; }

int computed_goto(unsigned op)
{
    static void *const labels[] = {&&first, &&second};

    if (op > 1)
        return -1;
    goto *labels[op];
first:
    return 10;
second:
    return 20;
}

int duff(int count)
{
    int rounds = (count + 1) / 2, done = 0;

    if (count < 1 || count > 50)
        return 0;
    switch (count % 2) {
    default:
        do {
            done++;
        case 1:
            done++;
        } while (--rounds > 0);
    }
    return done;
}

int dangling_else(int a, int b)
{
    if (a)
        if (b)
            goto out;
        else
            return 1;
    else
        return 2;
out:
    return 3;
}

int loops(unsigned char n)
{
    int total = 0;

    for (int i = 0;; i++)
        if (i >= n)
            break;
    for (; n > 200;)
        n--, total++;
    while (1)
        if (total++ > 3)
            return total;
}

int nested_choice(int a, int b, int c) { return (a ? b > 3 : c > 3) ? 1 : 0; }

int classes(char c) { return isdigit((unsigned char)c) ? 1 : isupper((unsigned char)c) ? 2 : 0; }

int shared_state(void)
{
    if (hits > 3)
        return 1;
    return depth++ < 0 ? 2 : 0;
}

int checked(int count, const int *total)
{
    assert(count > 0);
    assert(total != NULL);
    return *total / count > 10 ? 1 : 0;
}

inline int only_inline(int a) { return a > 9 ? 9 : a; }

size_t recursive(const char *s) { return *s ? 1 + recursive(s + 1) : 0; }

/* Check must go on using the library's, which does not stop at a space. */
size_t strlen(const char *s)
{
    size_t length = 0;

    while (s[length] > ' ')
        length++;
    return length;
}

/* The compiler and the C library both have another idea of this function. */
int ffs(int c) { return c > 127 ? -1 : c + 1; }
