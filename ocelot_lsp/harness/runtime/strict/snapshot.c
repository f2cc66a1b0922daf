#include "snapshot.h"

#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "call_log.h"
#include "channel.h"
#include "input.h"
#include "producers.h"
#include "run.h"
#include "world.h"

enum { STACK_SIZE = 8 << 20, MAX_TEXT_SIZE = 1 << 16 };

void snapshot_before_call(void)
{
    struct oc_snapshot *snapshot = &shared->snapshot;

    snapshot->block_count = 0; /* what producers allocated is not the call's */
    snapshot->unstable_in_making = world.unstable_calls;
    for (int i = 0; i < input.region_count; i++) {
        const struct placed *place = nth_placed(i);
        struct oc_span span = {.address = (uintptr_t)place->address, .size = place->size};
        if (place->size > 0)
            span.before = (uintptr_t)memcpy(reserve(place->size, 1), place->address, place->size);
        snapshot->regions[input.regions[i]] = span;
    }
}

static void read_file(int descriptor, struct oc_span *span)
{
    struct stat status;
    size_t limit = fstat(descriptor, &status) == 0 ? MIN(status.st_size, MAX_TEXT_SIZE) : MAX_TEXT_SIZE;
    char *text = reserve(limit, 1);
    long size = syscall(SYS_pread64, descriptor, text, limit, 0);

    span->text = (uintptr_t)text;
    span->text_size = size < 0 ? 0 : size;
}

void snapshot_after_call(void)
{
    struct oc_snapshot *snapshot = &shared->snapshot;

    fflush(NULL);
    snapshot->error = run.error;
    snapshot->call_count = call_log.count;
    snapshot->was_left = run.was_left;
    snapshot->jump_buffer = (uintptr_t)run.jump_buffer;
    snapshot->stack_high = (uintptr_t)__builtin_frame_address(0) + OC_PAGE;
    snapshot->stack_low = snapshot->stack_high - STACK_SIZE;
    read_file(STDOUT_FILENO, &snapshot->printed[0]);
    read_file(STDERR_FILENO, &snapshot->printed[1]);
    for (int i = 0; i < produced.count; i++)
        snapshot->regions[produced.regions[i]].freed = !is_alive(produced.regions[i]);
    for (int i = 0; i < input.region_count; i++) {
        const struct placed *place = nth_placed(i);
        struct oc_span *span = &snapshot->regions[input.regions[i]];
        if (place->stream) {
            span->freed = place->is_closed;
            read_file(place->descriptor, span);
        }
    }
    for (int i = 0; i < MIN(ocelot_symbol_count, OC_MAX_REGIONS); i++)
        snapshot->symbols[i] = (uintptr_t)ocelot_address(i);
}

/* The kernel does the copying, so a bad address is an error and not a crash. */
void pause_for_reading(void)
{
    answer(OC_PAUSED);
    while (next_command() == OC_PEEK) {
        off_t page = offsetof(struct oc_shared, page);
        shared->count = (int)syscall(SYS_pwrite64, channel.memory, shared->address, OC_PAGE, page);
        answer(OC_PAUSED);
    }
}
