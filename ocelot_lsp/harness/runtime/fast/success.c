#include "success.h"

#include <string.h>

#include "arena.h"
#include "call_log.h"
#include "channel.h"
#include "evaluation.h"
#include "input.h"
#include "producers.h"
#include "run.h"

static bool had_effect;

static uint64_t hash_of_memory(void)
{
    const char *frames = input.placed[FRAME_REGION].address;
    uint64_t hash = call_log.count;

    for (const struct block *block = arena.blocks; block < arena.blocks + arena.block_count; block++) {
        if (!block->is_freed && block->start != frames) {
            hash = hash_with_bytes(hash, block->start, block->size);
            shared->work += MIN(block->size, MAX_READ_BYTES) / 16;
        }
    }
    for (int i = 1; i < input.region_count; i++)
        if (layout->regions[input.regions[i]].home == OC_HOME_GLOBAL)
            hash = hash_with_bytes(hash, nth_placed(i)->address, nth_placed(i)->size);
    return hash;
}

void call_target_noting_effect(void)
{
    const bool releases_objects = run.releases_objects;
    const uint64_t before = hash_of_memory();

    run.releases_objects = false;
    call_target();
    had_effect = hash_of_memory() != before;
    run.releases_objects = releases_objects;
    finish_objects();
}

/* No argument is NULL, and no buffer that an argument points to is empty. */
static bool has_ordinary_arguments(void)
{
    for (int i = 0; i < input.slot_count; i++) {
        const struct oc_slot *slot = &layout->slots[input.slots[i]];
        if (slot->region != FRAME_REGION || slot->role != OC_POINTER)
            continue;
        const struct oc_choice *choice = &layout->choices[slot->first + input.words[input.slots[i]]];
        if (choice->aim == OC_AIM_NULL && slot->count > 1)
            return false;
        if (choice->aim == OC_AIM_REGION && input.placed[choice->target].count == 0)
            return false;
    }
    return true;
}

bool was_success(void)
{
    const unsigned char *result = (unsigned char *)run.frame - layout->regions[FRAME_REGION].stride;
    static const unsigned char zeros[sizeof(uint64_t)];

    if (run.was_left || !has_ordinary_arguments())
        return false;
    result += layout->result_offset;
    switch (shared->success) {
    case OC_SUCCESS_NOT_ZERO:
        return memcmp(result, zeros, MIN((size_t)layout->result_size, sizeof zeros)) != 0;
    case OC_SUCCESS_NOT_NEGATIVE:
        return (signed char)result[layout->result_size - 1] >= 0;
    case OC_SUCCESS_EFFECT:
        return had_effect;
    default:
        return true;
    }
}
