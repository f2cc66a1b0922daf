/* The compiled code's own word: it runs each of random_c.py's functions on every a and b, with and without an alias.
 * It prints the goals that were reached before any undefined behaviour, and the path and result of a few inputs. */
#include <setjmp.h>
#include <stdio.h>

#include "probes.h"

extern int (*const functions[])(signed char, unsigned char, int *, int *);
extern const int function_count, goal_count;
extern int shared, setting;
extern volatile int ticks;

static char reached[1 << 16];
static int path[1 << 16], length;
static sigjmp_buf escape;

void ocelot_enter(int goal) { reached[path[length++ & 0xFFFF] = goal] = 1; }
void ocelot_step(void) {}
int ocelot_truth(int goal, int outcome) { return ocelot_enter(goal + !outcome), outcome; }
int ocelot_signed(int goal, int outcome, int test, long a, long b) { return ocelot_truth(goal, outcome); }
int ocelot_unsigned(int goal, int outcome, int test, unsigned long a, unsigned long b) { return ocelot_truth(goal, outcome); }
int ocelot_real(int goal, int outcome, int test, double a, double b) { return ocelot_truth(goal, outcome); }

void ocelot_switch(int taken, unsigned long value, int is_signed, const struct ocelot_case *cases, int count)
{
    for (int i = 0; i < count; i++)
        if (value - cases[i].low <= cases[i].high - cases[i].low)
            taken = cases[i].goal;
    ocelot_enter(taken);
}

/* The test makes this stand for each of UBSan's handlers. */
void on_fault(void) { siglongjmp(escape, 1); }

static void call(int function, int input)
{
    int a = (signed char)input, b = input >> 8 & 0xFF, alias = input >> 16, is_shown = !alias && input % 8191 == 515;
    int p = a * b % 7, q = b - 100;
    shared = ticks = alias ? a : 0;
    setting = alias ? b : 4;
    length = 0;
    if (is_shown)
        printf("\nrun %d %d %d %d %d", function, a, b, p, q);
    if (sigsetjmp(escape, 0))
        return;
    int result = functions[function](a, b, &p, alias ? &p : &q);
    for (int i = -1; is_shown && i < length; i++)
        printf(" %d", i < 0 ? result : path[i]);
}

int main(void)
{
    for (int function = 0; function < function_count; function++)
        for (int input = 0; input < 2 << 16; input++)
            call(function, input);
    printf("\nreached");
    for (int goal = 0; goal < goal_count; goal++)
        if (reached[goal])
            printf(" %d", goal);
    return 0;
}
