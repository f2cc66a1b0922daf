#include "evaluation.h"

#include <string.h>

#include "arena.h"
#include "channel.h"
#include "comparisons.h"
#include "faults.h"
#include "leaks.h"
#include "producers.h"
#include "run.h"
#include "statics.h"
#include "success.h"
#include "traces.h"

size_t reset_memory(void)
{
    clear_arena();
    return counted_size(restore_statics()) / BYTES_PER_WORK;
}

/* A produced object has been released, and has not taken all its memory with it. */
static bool has_leaked_object(void)
{
    find_leak();

    bool has_leaked = fault.kind == OC_FAULT_LEAK;
    fault.kind = OC_FAULT_NONE;
    return has_leaked;
}

enum oc_ending run_checked(const uint64_t *words, bool guards_front)
{
    shared->work += reset_memory();
    arena.guards_front = run.releases_objects = guards_front;
    comparisons.count = 0;

    enum oc_ending ending = run_input(words, shared->success ? call_target_noting_effect : call_target);
    run.is_failure = shared->success && !(ending == OC_RETURNED && was_success());
    if (ending == OC_RETURNED && produced.count > 0 && run.releases_objects && has_leaked_object())
        return OC_REJECTED;
    return is_clean(ending) && find_overrun() ? OC_MEMORY : ending;
}

enum oc_ending evaluate(const uint64_t *words)
{
    shared->evaluations++;
    return run_checked(words, false);
}

enum oc_ending double_check(const uint64_t *words, enum oc_ending ending)
{
    return is_clean(ending) ? run_checked(words, true) : ending;
}

void find_silent_fault(void)
{
    find_leak();
    if (traces.broken_invariants)
        record_fault(OC_FAULT_INVARIANT, traces.broken_invariants);
}

uint64_t hash_with_bytes(uint64_t hash, const char *bytes, size_t size)
{
    const char *end = bytes + MIN(size, MAX_READ_BYTES);

    for (uint64_t word; end - bytes >= (ptrdiff_t)sizeof word; bytes += sizeof word) {
        memcpy(&word, bytes, sizeof word);
        hash = hash_with(hash, word);
    }
    for (; bytes < end; bytes++)
        hash = hash_with(hash, (unsigned char)*bytes);
    return hash;
}
