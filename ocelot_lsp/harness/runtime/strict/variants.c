#include "variants.h"

#include <alloca.h>
#include <errno.h>
#include <fenv.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "channel.h"
#include "heap.h"
#include "run.h"
#include "scratch.h"
#include "world.h"

enum { MAX_VARIANTS = 16, FILLED_STACK_SIZE = 1 << 15, FURTHER_VARIABLES = 3 };

static KEPT struct {
    int descriptors[MAX_VARIANTS];
    unsigned descriptor_count;
    char home[PATH_MAX + 8], temporary[PATH_MAX + 8];
    char *environment[2 + FURTHER_VARIABLES + 1];
} held;

/* Holds some descriptors open, which moves the numbers of those that are opened next. */
static void shift_descriptors(uint64_t count)
{
    while (held.descriptor_count > count)
        close(held.descriptors[--held.descriptor_count]);
    while (held.descriptor_count < MIN(count, MAX_VARIANTS))
        held.descriptors[held.descriptor_count++] = dup(STDERR_FILENO);
}

static void vary_folder_and_environment(uint64_t variant)
{
    static char *const further[][FURTHER_VARIABLES] = {
        {"TZ=UTC0", "PATH=/usr/bin:/bin", "LC_ALL=C"},
        {"TZ=EAST-9:30", "PATH=/bin:/usr/bin:/sbin", NULL},
        {"TZ=WEST11", "PATH=/usr/local/bin:/usr/bin", "LC_ALL=POSIX"},
    };
    enum scratch_folder work = variant % 2 ? SECOND_FOLDER : WORK_FOLDER;
    enum scratch_folder home = variant % 2 ? SECOND_FOLDER : HOME_FOLDER;

    if (work != scratch.current) {
        scratch.current = work;
        syscall(SYS_chdir, scratch.folders[work]);
    }
    snprintf(held.home, sizeof held.home, "HOME=%s", scratch.folders[home]);
    snprintf(held.temporary, sizeof held.temporary, "TMPDIR=%s", scratch.folders[work]);
    held.environment[0] = held.home;
    held.environment[1] = held.temporary;
    for (int i = 0; i < FURTHER_VARIABLES; i++)
        held.environment[2 + i] = further[variant % COUNT(further)][i];
    held.environment[2 + FURTHER_VARIABLES] = NULL;
    environ = held.environment;
}

void enter_variant(void)
{
    static char *const program_names[] = {"one", "second", "the-third"};

    choose_fill(shared->variant);
    world.variant = shared->only_fill ? 0 : shared->variant;
    program_invocation_name = program_names[world.variant % COUNT(program_names)];
    program_invocation_short_name = program_invocation_name;
    shift_descriptors(world.variant);
    vary_folder_and_environment(world.variant);
    shift_heap(world.variant);
}

static __attribute__((noinline)) void fill_stack(void)
{
    char *below = alloca(FILLED_STACK_SIZE);

    fill_uninitialised(below, FILLED_STACK_SIZE);
    __asm__ volatile("" : : "r"(below) : "memory");
}

/* The padding moves the stack, and puts the call below what the frame of `fill_stack` itself left behind. */
static __attribute__((noinline)) void call_on_shifted_stack(void)
{
    char *padding = alloca(512 + 272 * world.variant);

    __asm__ volatile("" : : "r"(padding) : "memory");
    call_target();
    __asm__ volatile("" : : : "memory");
}

static int rounding_mode(int direction)
{
    if (direction == 0)
        return FE_TONEAREST;
    return direction > 0 ? FE_UPWARD : FE_DOWNWARD;
}

void call_target_in_variant(void)
{
    fesetround(rounding_mode(shared->rounding));
    fill_stack();
    call_on_shifted_stack();
}
