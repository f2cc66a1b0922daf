/* Probes for a program that has a main of its own, such as a suite of tests.
 * They mark goals in a file, which the processes of its tests share. harness/probed_program.py names its rows. */
#undef _DEFAULT_SOURCE
#define _DEFAULT_SOURCE
#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "probes.h"

enum { REACHED_ROW, PASSED_ROW };

static char *rows;
static char *marks; /* of this process, or the row of the test that it runs */
static long width, size;

static void start_own_marks(void)
{
    marks = mmap(NULL, width, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

/* A test that fails covers nothing, and its process does not exit with 0. */
static void publish_own_marks(int status, void *unused)
{
    for (long goal = 0; goal < width && status == 0; goal++)
        rows[PASSED_ROW * width + goal] |= marks[goal];
}

__attribute__((constructor(101))) static void open_marks(void)
{
    int file = open(getenv("OCELOT_MARKS"), O_RDWR);
    size = lseek(file, 0, SEEK_END);
    rows = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    close(file);
    width = atol(getenv("OCELOT_GOALS"));
    start_own_marks();
    pthread_atfork(NULL, NULL, start_own_marks);
    on_exit(publish_own_marks, NULL);
}

void ocelot_begin_test(int row) { marks = rows + row * width; }

/* For a framework that runs its tests one after another in this process. */
void ocelot_end_test(int has_passed)
{
    if (marks >= rows && marks < rows + size)
        return;
    publish_own_marks(!has_passed, NULL);
    memset(marks, 0, width);
}

void ocelot_enter(int goal) { marks[goal] = rows[REACHED_ROW * width + goal] = 1; }

void ocelot_aim(int goal, int hit, int test, int is_signed, unsigned long left, unsigned long right)
{
    if (hit)
        ocelot_enter(goal);
}

void ocelot_aim_real(int goal, int hit, int test, double left, double right) { ocelot_aim(goal, hit, test, 0, 0, 0); }

int ocelot_decided(int outcome, const unsigned long *seen, const struct ocelot_vector *vectors, int count, const int *goals)
{
    for (int i = 0; i < count; i++)
        if ((vectors[i].seen & ~*seen) == 0)
            ocelot_enter(vectors[i].goal);
    return outcome;
}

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
void *ocelot_outliving(const volatile void *pointer, void *top) { return (void *)pointer; }
