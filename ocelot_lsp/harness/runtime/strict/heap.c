#include "heap.h"

#include <stdlib.h>

#include "channel.h"
#include "input.h"
#include "run.h"
#include "worker.h"
#include "world.h"

enum {
    MAX_FILLED_BYTES = 1 << 20,
    SMALL_BLOCK = 1 << 15, /* calloc clears such a block after the hook has seen it */
    ORDERED_REGIONS = 8
};

INTERNAL_DATA struct heap heap;

int __sanitizer_install_malloc_and_free_hooks(void (*on_malloc)(const volatile void *, size_t),
                                              void (*on_free)(const volatile void *));
void *__asan_region_is_poisoned(const void *start, size_t size);

void choose_fill(uint64_t variant)
{
    heap.fill_variant = variant;
    heap.bytes_filled = 0;
}

/* No two places get the same bytes, or comparing them would always give the same answer. */
void fill_uninitialised(void *memory, size_t size)
{
    unsigned char *bytes = memory;
    unsigned char high_bits = heap.fill_variant % 2 ? 0x40 : 0xC0;

    for (size_t i = 0; i < size; i++)
        bytes[i] = heap.fill_variant == 0 ? 0 : high_bits | (hash_with(heap.fill_variant, heap.bytes_filled++) >> 58);
}

void shift_heap(uint64_t blocks)
{
    for (size_t size = 16; size <= 512; size += 16)
        for (uint64_t i = 0; i < blocks; i++)
            __asm__ volatile("" : : "r"(__real_malloc(size)));
}

/* The allocator keeps each size class at addresses of its own, and an alignment chooses the class.
 * So odd variants have the regions in the opposite order, which shows code that compares their addresses. */
static void *allocate_in_order(size_t size, int position)
{
    int rank = position % ORDERED_REGIONS;
    void *memory = NULL;

    if (world.variant % 2)
        rank = ORDERED_REGIONS - 1 - rank;
    if (posix_memalign(&memory, (size_t)512 << rank, size) != 0)
        end_run(OC_MEMORY);
    return memory;
}

void *allocate_region(size_t size)
{
    if (size == 0)
        return (char *)allocate_in_order(1, input.region_count) + 1;
    return allocate_in_order(size, input.region_count);
}

size_t usable_bytes(const char *address, size_t limit)
{
    const char *end = __asan_region_is_poisoned(address, limit);

    return end ? (size_t)(end - address) : limit;
}

void *__wrap_malloc(size_t size)
{
    void *memory = __real_malloc(size);

    if (memory && run.is_running && size > SMALL_BLOCK)
        fill_uninitialised(memory, MIN(size, MAX_FILLED_BYTES));
    return memory;
}

static void on_allocation(const volatile void *pointer, size_t size)
{
    struct oc_snapshot *snapshot = &shared->snapshot;

    heap.bytes_allocated += size + 1;
    if (!run.is_running)
        return;
    if (size <= SMALL_BLOCK)
        fill_uninitialised((void *)pointer, size);
    if (snapshot->block_count < OC_MAX_BLOCKS)
        snapshot->blocks[snapshot->block_count++] = (struct oc_span){.address = (uintptr_t)pointer, .size = size};
}

static void on_release(const volatile void *pointer)
{
    struct oc_snapshot *snapshot = &shared->snapshot;

    if (!run.is_running)
        return;
    for (int i = 0; i < input.region_count; i++)
        if (nth_placed(i)->address == pointer)
            snapshot->regions[input.regions[i]].freed = true;
    for (int i = 0; i < snapshot->block_count; i++)
        if (snapshot->blocks[i].address == (uintptr_t)pointer)
            snapshot->blocks[i].freed = true;
}

void watch_heap(void)
{
    __sanitizer_install_malloc_and_free_hooks(on_allocation, on_release);

    /* Otherwise each child would set up the allocator's size classes again. */
    shift_heap(1);
    for (int position = ORDERED_REGIONS; position > 0; position--)
        __asm__ volatile("" : : "r"(allocate_in_order(1, position)));
}
