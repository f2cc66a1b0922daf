/* Turns AddressSanitizer's errors into faults, and records the calls that led to a fault. */
#include "base.h"

#include <string.h>
#include <unwind.h>

#include "channel.h"
#include "faults.h"
#include "input.h"
#include "run.h"
#include "traces.h"
#include "worker.h"

enum { NEAR_BYTES = 256 }; /* an access so near to a block was meant for it */

const char *__asan_get_report_description(void);
void *__asan_get_report_address(void);

const char *__asan_default_options(void)
{
    return "detect_leaks=0:symbolize=0:handle_segv=0:handle_sigbus=0:handle_sigfpe=0:use_sigaltstack=0:"
           "detect_stack_use_after_return=0:malloc_context_size=0:max_allocation_size_mb=1024";
}

static _Unwind_Reason_Code record_frame(struct _Unwind_Context *context, void *argument)
{
    int *count = argument;
    int is_exact;
    uintptr_t address = _Unwind_GetIPInfo(context, &is_exact);

    shared->frames[(*count)++] = is_exact ? address : address - 1; /* a return address is past its call */
    return *count < OC_MAX_FRAMES - 1 ? _URC_NO_REASON : _URC_END_OF_STACK;
}

void record_frames(void)
{
    int count = 0;

    if (shared->seeks_faults)
        _Unwind_Backtrace(record_frame, &count);
    shared->frames[count] = 0;
}

void record_bad_access(const char *address, uintptr_t site)
{
    record_fault((uintptr_t)address < OC_PAGE ? OC_FAULT_NULL : OC_FAULT_OTHER, site);
}

static bool is_near(uintptr_t address, uintptr_t start, size_t size)
{
    return address + NEAR_BYTES >= start && address < start + size + NEAR_BYTES;
}

static enum oc_fault classify_heap_overflow(uintptr_t address)
{
    const struct oc_snapshot *snapshot = &shared->snapshot;

    for (int i = 0; i < input.region_count; i++) {
        if (is_near(address, (uintptr_t)nth_placed(i)->address, nth_placed(i)->size)) {
            fault.region = input.regions[i];
            return OC_FAULT_OVERRUN;
        }
    }
    for (int i = 0; i < snapshot->block_count; i++)
        if (is_near(address, snapshot->blocks[i].address, snapshot->blocks[i].size))
            return OC_FAULT_MEMORY;
    return OC_FAULT_OTHER; /* most likely a large index into an input, whose size Ocelot chose */
}

static enum oc_fault classify_error(void)
{
    const char *kind = __asan_get_report_description();

    if (strstr(kind, "use-after"))
        return OC_FAULT_USE_AFTER_FREE;
    if (strcmp(kind, "double-free") == 0)
        return OC_FAULT_DOUBLE_FREE;
    if (strcmp(kind, "heap-buffer-overflow") == 0)
        return classify_heap_overflow((uintptr_t)__asan_get_report_address());
    return strstr(kind, "buffer-") ? OC_FAULT_MEMORY : OC_FAULT_OTHER;
}

/* This never returns, since writing the sanitizer's report would take longer than the run did. */
void __asan_on_error(void)
{
    run.is_running = false;
    record_fault(classify_error(), 0);
    resume_tracing();
    report(&shared->outcomes[0], run.is_in_producer ? OC_REJECTED : OC_MEMORY);
    leave(0);
}
