/* The probes of a library, for a program of tests. Each goal that is hit sets a byte of the file OCELOT_GOALS, which
 * is mapped, so that the tests may fork or crash. */
#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

static unsigned char *hits;

__attribute__((constructor(101))) static void map_hits(void)
{
    int file = open(getenv("OCELOT_GOALS") ?: "", O_RDWR);
    hits = mmap(NULL, lseek(file, 0, SEEK_END), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    if (hits == MAP_FAILED)
        _exit(70);
    close(file);
}

void ocelot_hit(int goal)
{
    hits[goal] = 1;
}

int ocelot_branch(int goal, int is_true)
{
    ocelot_hit(goal + !is_true);
    return is_true;
}

int ocelot_compare(int goal, int is_true, long left, long right)
{
    (void)left, (void)right;
    return ocelot_branch(goal, is_true);
}

void ocelot_case(int goal, long value)
{
    (void)value;
    ocelot_hit(goal);
}
