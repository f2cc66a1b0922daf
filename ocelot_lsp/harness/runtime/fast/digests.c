#include "digests.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "call_log.h"
#include "channel.h"
#include "climber.h"
#include "corpus.h"
#include "evaluation.h"
#include "run.h"
#include "set_ups.h"
#include "statics.h"
#include "traces.h"
#include "views.h"

static KEPT struct {
    int wanted; /* by the request to lead, or else 0 */
    bool captures_output;
    uint64_t printed[2];
} digesting;

static ssize_t hash_printed(void *cookie, const char *bytes, size_t size)
{
    uint64_t *hash = cookie;

    for (size_t i = 0; i < size; i++)
        *hash = hash_with(*hash, (unsigned char)bytes[i] + 1);
    return (ssize_t)size;
}

static FILE *hashing_stream(uint64_t *hash)
{
    FILE *stream = fopencookie(hash, "w", (cookie_io_functions_t){.write = hash_printed});

    if (!stream)
        leave(EXIT_NO_MEMORY);
    setvbuf(stream, NULL, _IONBF, 0);
    return stream;
}

/* The two pointers are among the variables that each run gets back, so those are saved again. */
static void begin_digests(void)
{
    if (!digesting.captures_output) {
        reset_memory();
        stdout = hashing_stream(&digesting.printed[0]);
        stderr = hashing_stream(&digesting.printed[1]);
        save_statics();
        forget_set_ups();
        digesting.captures_output = true;
    }
    digesting.printed[0] = digesting.printed[1] = 0;
    shared->digest_count = 0;
}

static uint64_t hash_with_real(uint64_t hash, double real)
{
    return hash_with(hash, isnan(real) ? 1 : as_word(real));
}

static void digest_sequence(struct oc_digest *digest)
{
    for (const struct oc_call *call = shared->calls; call < shared->calls + shared->call_count; call++) {
        uint64_t *part = &digest->parts[MIN(call->part, OC_OBSERVING)];
        *part = hash_with(hash_with(*part, call->is_done), call->made != NULL);
        *part = hash_with_real(hash_with(*part, call->result), call->real_result);
        for (size_t i = 0; i < COUNT(call->outputs); i++)
            *part = hash_with_real(hash_with(*part, call->outputs[i]), call->real_outputs[i]);
        *part = hash_with_bytes(*part, call->bytes, sizeof call->bytes);
        shared->work += sizeof call->bytes / 4;
    }
}

static void digest_call(struct oc_digest *digest, enum oc_ending ending)
{
    if (is_clean(ending))
        digest->parts[0] = hash_with(run.exit_status, run.was_left);
    if (ending != OC_RETURNED)
        return;
    digest->parts[0] = hash_with(digest->parts[0] + hash_of_result_view(), layout->compares_errno ? run.error : 0);
    digest->parts[1] = hash_of_region_views();
    digest->parts[2] = hash_with(hash_with(call_log.hash, digesting.printed[0]), digesting.printed[1]);
}

static void note_reached_goals(void)
{
    for (int i = 0; i < traces.touched_count; i++) {
        int goal = traces.touched[i];
        if (target.number_of[goal] >= 0 && was_hit(goal))
            set_bit(shared->reached, target.number_of[goal]);
    }
}

static void take_digest(enum oc_ending ending, bool is_novel)
{
    struct oc_digest *digest = &shared->digests[shared->digest_count++];

    *digest = (struct oc_digest){.ending = ending, .trail = traces.trail, .is_novel = is_novel};
    if (layout->operation_count > 0)
        digest_sequence(digest);
    else
        digest_call(digest, ending);
    if (is_novel)
        note_reached_goals();
    digesting.printed[0] = digesting.printed[1] = 0;
}

void keep_for_follower(const uint64_t *words, enum oc_ending ending)
{
    bool was_cut_short = ending == OC_ENDLESS && run.step_limit < layout->step_limit;

    if (ending == OC_REJECTED || was_cut_short || has_led_enough()) {
        digesting.printed[0] = digesting.printed[1] = 0;
        return;
    }
    memcpy(shared->vectors + (size_t)shared->digest_count * layout->slot_count, words, input_size());
    shared->work += input_size() / BYTES_PER_WORK;
    take_digest(ending, corpus.was_novel);
}

bool is_leading(void)
{
    return digesting.wanted > 0;
}

bool has_led_enough(void)
{
    return is_leading() && shared->digest_count >= digesting.wanted;
}

void lead(void)
{
    begin_digests();
    digesting.wanted = shared->count;
    climb();
    digesting.wanted = 0;
}

void follow_leader(void)
{
    begin_digests();
    doubt_what_is_known();
    for (int i = 0; i < shared->count && (i == 0 || shared->work < shared->work_limit); i++) {
        const uint64_t *words = shared->vectors + (size_t)i * layout->slot_count;
        enum oc_ending ending = evaluate(words);
        if (shared->learn)
            learn(words, ending);
        take_digest(ending, shared->learn && corpus.was_novel);
    }
}
