#include "leaks.h"

#include <string.h>

#include "arena.h"
#include "channel.h"
#include "faults.h"
#include "run.h"
#include "statics.h"

static KEPT bool is_reachable[MAX_BLOCKS];

static bool is_live_allocation(const struct block *block)
{
    return !block->is_freed && !block->is_region;
}

static void follow_pointers(const char *start, size_t size)
{
    for (size_t offset = 0; offset + sizeof(void *) <= size; offset += sizeof(void *)) {
        const void *pointer;
        memcpy(&pointer, start + offset, sizeof pointer);
        const struct block *block = (uintptr_t)pointer > UINT32_MAX ? block_at(pointer) : NULL;
        if (block && is_live_allocation(block) && !is_reachable[block - arena.blocks]) {
            is_reachable[block - arena.blocks] = true;
            spend_on_bytes(8 * block->size);
            follow_pointers(block->start, block->size);
        }
    }
}

static void mark_reachable_blocks(void)
{
    memset(is_reachable, false, arena.block_count);
    for (const struct block *block = arena.blocks; block < arena.blocks + arena.block_count; block++) {
        if (block->is_region && !block->is_freed) {
            spend_on_bytes(8 * block->size);
            follow_pointers(block->start, block->size);
        }
    }
    for (const struct static_area *area = statics.areas; area < statics.areas + statics.count; area++) {
        spend_on_bytes(8 * counted_size(area->size));
        size_t unaligned = -(uintptr_t)area->start % sizeof(void *);
        if (area->size >= unaligned)
            follow_pointers(area->start + unaligned, area->size - unaligned);
    }
}

static bool has_live_allocation(void)
{
    for (int i = 0; i < arena.block_count; i++)
        if (is_live_allocation(&arena.blocks[i]))
            return true;
    return false;
}

void find_leak(void)
{
    if (run.was_left) /* a task still holds its memory, and after a `longjmp` the caller cleans up */
        return;
    if (!has_live_allocation() || arena.block_count > CELL_COUNT) /* beyond the cells, each pointer needs a search */
        return;
    run.extra_work = 0;
    mark_reachable_blocks();
    shared->work += run.extra_work;
    for (int i = 0; i < arena.block_count; i++) {
        if (is_live_allocation(&arena.blocks[i]) && !is_reachable[i]) {
            record_fault(OC_FAULT_LEAK, arena.blocks[i].site);
            return;
        }
    }
}
