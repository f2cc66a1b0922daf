#include "set_ups.h"

#include <string.h>

#include "arena.h"
#include "channel.h"
#include "input.h"
#include "producers.h"
#include "run.h"
#include "statics.h"
#include "worker.h"
#include "world.h"

enum {
    SET_UP_COUNT = 16,
    MAX_SET_UP_BYTES = 1 << 16, /* copying more takes about as long as making it */
    MAX_SPANS = 2 * CELL_COUNT,
    LEAST_SAVED_WORK = 150 /* and so does copying what was made with less work */
};

struct span {
    char *start;
    size_t size;
};

struct set_up {
    uint64_t key; /* or 0 */
    char *object;
    struct world world;
    int block_count, span_count;
    size_t byte_count, bytes_allocated;
    struct span spans[MAX_SPANS];
    char bytes[MAX_SET_UP_BYTES];
};

static KEPT struct {
    struct set_up *saved;
    uint64_t key; /* of the object that is being made, and of all that this run has made before it */
    uint32_t run;
    uint64_t work_before;
    size_t allocated_before;
} set_ups;

void forget_set_ups(void)
{
    for (int i = 0; set_ups.saved && i < SET_UP_COUNT; i++)
        set_ups.saved[i].key = 0;
}

/* The arguments of the region's producer have just been filled in, so their slots are the last. */
static uint64_t key_of(int region)
{
    const int setup = layout->regions[region].setup;
    uint64_t key = hash_with(set_ups.run == run.number ? set_ups.key : 0, region);

    key = hash_with(hash_with(key, arena.block_count), (uintptr_t)input.placed[setup].address);
    for (int i = input.slot_count - 1; i >= 0 && layout->slots[input.slots[i]].region == setup; i--)
        key = hash_with(hash_with(key, input.slots[i]), input.words[input.slots[i]]);
    return key | 1;
}

static struct set_up *current_set_up(void)
{
    return &set_ups.saved[(set_ups.key >> 32) % SET_UP_COUNT];
}

bool restore_set_up(int region)
{
    if (arena.guards_front)
        return false;
    if (!set_ups.saved)
        set_ups.saved = reserve(SET_UP_COUNT, sizeof *set_ups.saved);
    set_ups.key = key_of(region);
    set_ups.run = run.number;
    set_ups.work_before = run.extra_work;
    set_ups.allocated_before = arena.bytes_allocated;

    const struct set_up *set_up = current_set_up();
    if (set_up->key != set_ups.key)
        return false;

    const char *bytes = set_up->bytes;
    for (const struct span *span = set_up->spans; span < set_up->spans + set_up->span_count; span++) {
        memcpy(span->start, bytes, span->size);
        bytes += span->size;
    }
    restore_statics_from(bytes);
    arena.block_count = set_up->block_count;
    arena.bytes_allocated += set_up->bytes_allocated;
    world = set_up->world;
    input.placed[region].address = set_up->object;
    run.extra_work += set_up->span_count;
    spend_on_bytes(set_up->byte_count);
    return true;
}

static bool add_span(struct set_up *set_up, void *start, size_t size)
{
    if (set_up->span_count == MAX_SPANS || size > MAX_SET_UP_BYTES - set_up->byte_count)
        return false;
    memcpy(set_up->bytes + set_up->byte_count, start, size);
    set_up->spans[set_up->span_count++] = (struct span){start, size};
    set_up->byte_count += size;
    return true;
}

static bool add_blocks(struct set_up *set_up)
{
    for (struct block *block = arena.blocks; block < arena.blocks + arena.block_count; block++) {
        if (!block->is_produced)
            continue;
        if (!is_in_cells(block->room) || !add_span(set_up, block->start, block->size + padding_for(block->size)) ||
            !add_span(set_up, block, sizeof *block))
            return false;
    }
    return true;
}

/* The caller's own memory that a producer fills is a region of the input. */
static bool add_storage(struct set_up *set_up, int region)
{
    const struct oc_region *described = &layout->regions[region];
    char *address = input.placed[region].address;

    return !described->is_stored || (is_in_cells(address) && add_span(set_up, address, described->stride));
}

void save_set_up(int region)
{
    bool has_hidden_state = ocelot_has_called_out || layout->hides_call_outs;

    if (arena.guards_front || has_hidden_state || run.extra_work - set_ups.work_before < LEAST_SAVED_WORK)
        return;
    if (arena.bytes_allocated - set_ups.allocated_before > MAX_SET_UP_BYTES)
        return;

    struct set_up *set_up = current_set_up();
    const struct placed *arguments = &input.placed[layout->regions[region].setup];
    set_up->key = 0;
    set_up->span_count = 0;
    set_up->byte_count = 0;

    bool fits = add_blocks(set_up) && add_span(set_up, arguments->address, arguments->size);
    fits = fits && add_storage(set_up, region);
    for (int i = 0; fits && i < produced.count; i++)
        fits = add_storage(set_up, produced.regions[i]);
    if (!fits || !copy_statics_to(set_up->bytes + set_up->byte_count, MAX_SET_UP_BYTES - set_up->byte_count))
        return;
    set_up->key = set_ups.key;
    set_up->object = input.placed[region].address;
    set_up->world = world;
    set_up->block_count = arena.block_count;
    set_up->bytes_allocated = arena.bytes_allocated - set_ups.allocated_before;
    spend_on_bytes(set_up->byte_count);
}
