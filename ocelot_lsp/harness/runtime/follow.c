/* Probes for a program that has a main of its own, such as the user's edited tests.
 * They mark goals in a file, which Check's child processes share. */
#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "probes.h"

static char *marks;

__attribute__((constructor(101))) static void open_marks(void)
{
    int file = open(getenv("OCELOT_MARKS"), O_RDWR);
    marks = mmap(NULL, lseek(file, 0, SEEK_END), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    close(file);
}

void ocelot_enter(int goal) { marks[goal] = 1; }

int ocelot_truth(int goal, int outcome)
{
    ocelot_enter(goal + !outcome);
    return outcome;
}

int ocelot_signed(int goal, int outcome, int test, long left, long right) { return ocelot_truth(goal, outcome); }
int ocelot_real(int goal, int outcome, int test, double left, double right) { return ocelot_truth(goal, outcome); }
int ocelot_unsigned(int goal, int outcome, int test, unsigned long left, unsigned long right)
{
    return ocelot_truth(goal, outcome);
}

void ocelot_switch(int otherwise, unsigned long value, int is_signed, const struct ocelot_case *cases, int count)
{
    for (int i = 0; i < count; i++)
        if (value - cases[i].low <= cases[i].high - cases[i].low)
            otherwise = cases[i].goal;
    ocelot_enter(otherwise);
}

void ocelot_step(void) {}
void ocelot_spend(int work) {}
void ocelot_call_out(int work) {}
void ocelot_va_start(int entry_goal) {}
void ocelot_va_end(void) {}
