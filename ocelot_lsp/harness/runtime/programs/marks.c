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

#include "../probes.h"

#define UNUSED __attribute__((unused))

enum { REACHED_ROW, PASSED_ROW };

/* A row has a byte for each goal. */
static struct {
    char *rows;
    char *own; /* the marks of this process, or the row of the test that it runs */
    long width, size;
} marks;

static void start_own_marks(void)
{
    marks.own = mmap(NULL, marks.width, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

static void publish_own_marks(void)
{
    char *passed = marks.rows + PASSED_ROW * marks.width;

    for (long goal = 0; goal < marks.width; goal++)
        if (marks.own[goal])
            passed[goal] = 1;
}

/* A test that fails covers nothing, and its process does not exit with 0. */
static void on_program_exit(int status, void *argument UNUSED)
{
    if (status == 0)
        publish_own_marks();
}

__attribute__((constructor(101))) static void open_marks(void)
{
    const char *path = getenv("OCELOT_MARKS");
    const char *goal_count = getenv("OCELOT_GOALS");

    if (!path || !goal_count)
        abort();

    int file = open(path, O_RDWR);
    marks.size = lseek(file, 0, SEEK_END);
    marks.rows = mmap(NULL, marks.size, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    marks.width = atol(goal_count);
    close(file);
    start_own_marks();
    pthread_atfork(NULL, NULL, start_own_marks);
    on_exit(on_program_exit, NULL);
}

void ocelot_begin_test(int row)
{
    marks.own = marks.rows + row * marks.width;
}

/* This is for a framework that runs its tests one after another in this process. */
void ocelot_end_test(int has_passed)
{
    int has_own_row = marks.own >= marks.rows && marks.own < marks.rows + marks.size;

    if (has_own_row)
        return;
    if (has_passed)
        publish_own_marks();
    memset(marks.own, 0, marks.width);
}

void ocelot_enter(int goal)
{
    marks.own[goal] = 1;
    marks.rows[REACHED_ROW * marks.width + goal] = 1;
}

void ocelot_aim(int goal, int hit, int test UNUSED, int is_signed UNUSED, unsigned long left UNUSED,
                unsigned long right UNUSED)
{
    if (hit)
        ocelot_enter(goal);
}

void ocelot_aim_real(int goal, int hit, int test UNUSED, double left UNUSED, double right UNUSED)
{
    if (hit)
        ocelot_enter(goal);
}

int ocelot_decided(int outcome, const unsigned long *seen, const struct ocelot_vector *vectors, int count,
                   const int *goals UNUSED)
{
    for (int i = 0; i < count; i++)
        if ((vectors[i].seen & ~*seen) == 0)
            ocelot_enter(vectors[i].goal);
    return outcome;
}

int ocelot_truth(int goal, int outcome)
{
    ocelot_enter(outcome ? goal : goal + 1);
    return outcome;
}

int ocelot_signed(int goal, int outcome, int test UNUSED, long left UNUSED, long right UNUSED)
{
    return ocelot_truth(goal, outcome);
}

int ocelot_unsigned(int goal, int outcome, int test UNUSED, unsigned long left UNUSED, unsigned long right UNUSED)
{
    return ocelot_truth(goal, outcome);
}

int ocelot_real(int goal, int outcome, int test UNUSED, double left UNUSED, double right UNUSED)
{
    return ocelot_truth(goal, outcome);
}

void ocelot_switch(int otherwise, unsigned long value, int is_signed UNUSED, const struct ocelot_case *cases, int count)
{
    int taken = otherwise;

    for (int i = 0; i < count; i++)
        if (value - cases[i].low <= cases[i].high - cases[i].low)
            taken = cases[i].goal;
    ocelot_enter(taken);
}

void *ocelot_outliving(const volatile void *pointer, void *top UNUSED)
{
    return (void *)pointer;
}

/* Only a worker has a use for the remaining probes. */
void ocelot_step(void)
{
}

void ocelot_spend(int work UNUSED)
{
}

void ocelot_va_start(int entry_goal UNUSED)
{
}

void ocelot_va_end(void)
{
}
