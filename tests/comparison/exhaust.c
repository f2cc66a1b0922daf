/* Runs pairs of functions on every `a` and `b`, with a few states of memory, and prints those pairs that differ. */
#include <setjmp.h>
#include <stdio.h>

typedef int function(signed char a, unsigned char b, int *p, int *q);

struct pair {
    const char *name;
    function *old, *new;
};

struct result {
    int is_defined, value, p, q, shared;
};

extern const struct pair pairs[];
extern int shared;
static jmp_buf escape;
static const int states[][4] = {{0, 0, 0, 0}, {7, -3, 100, 0}, {2147483647, -2147483647 - 1, -1, 0}, {5, 0, 1, 1}};

/* The linker sends each of the sanitizer's handlers here. */
void on_fault(void)
{
    _longjmp(escape, 1);
}

/* A state has `*p`, `*q`, `shared`, and whether the two pointers are the same. */
static struct result run(function *called, int a, int b, const int *state)
{
    static int p, q;

    p = state[0];
    q = state[1];
    shared = state[2];
    if (_setjmp(escape))
        return (struct result){0};
    int value = called(a, b, &p, state[3] ? &p : &q);
    return (struct result){1, value, p, q, shared};
}

static int differs(const struct pair *pair)
{
    for (size_t state = 0; state < sizeof states / sizeof *states; state++) {
        for (int input = 0; input < 65536; input++) {
            struct result old = run(pair->old, input / 256 - 128, input % 256, states[state]);
            if (!old.is_defined)
                continue;
            struct result new = run(pair->new, input / 256 - 128, input % 256, states[state]);
            if (!new.is_defined || old.value != new.value || old.p != new.p || old.q != new.q ||
                old.shared != new.shared)
                return 1;
        }
    }
    return 0;
}

int main(void)
{
    for (const struct pair *pair = pairs; pair->name; pair++)
        if (differs(pair))
            puts(pair->name);
    return 0;
}
