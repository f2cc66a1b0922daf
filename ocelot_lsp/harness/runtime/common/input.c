#include "input.h"

#include <string.h>

#include "channel.h"
#include "producers.h"
#include "run.h"
#include "slots.h"
#include "streams.h"
#include "worker.h"

enum { OVERSIZED_COUNT = 8 }; /* the elements of a buffer whose length is beyond its capacity */

struct indexes {
    int *items;
    int count;
};

INTERNAL_DATA struct input input;
static KEPT struct indexes roots;     /* regions */
static KEPT struct indexes postponed; /* slots */

void reserve_input(void)
{
    input.placed = reserve(OC_MAX_REGIONS, sizeof *input.placed);
    input.regions = reserve(OC_MAX_REGIONS, sizeof *input.regions);
    input.slots = reserve(OC_MAX_SLOTS, sizeof *input.slots);
    input.slot_run = reserve(OC_MAX_SLOTS, sizeof *input.slot_run);
    roots.items = reserve(OC_MAX_REGIONS, sizeof *roots.items);
    postponed.items = reserve(OC_MAX_SLOTS, sizeof *postponed.items);
}

static void read_initial_values(const struct oc_region *global)
{
    for (int i = global->first; i < global->end; i++) {
        struct oc_slot *slot = &layout->slots[i];
        if (holds_number(slot))
            slot->start = load_number(slot, (char *)ocelot_address(global->symbol) + slot->offset);
    }
}

void find_roots(void)
{
    roots.count = 0;
    for (int index = 0; index < layout->region_count; index++) {
        const struct oc_region *region = &layout->regions[index];
        if (region->home == OC_HOME_FRAME || region->home == OC_HOME_GLOBAL || region->home == OC_HOME_STDIN)
            roots.items[roots.count++] = index;
        if (region->home == OC_HOME_GLOBAL)
            read_initial_values(region);
    }
}

/* Returns the value of a slot that is a length, brought between 0 and `limit`. */
static int length_in(const uint64_t *words, int slot, int limit)
{
    if (layout->slots[slot].domain == OC_SIGNED && (int64_t)words[slot] < 0)
        return 0;
    return (int)MIN(words[slot], (uint64_t)limit);
}

int element_count(const struct oc_region *region, const uint64_t *words)
{
    if (region->length < 0)
        return region->capacity;

    int count = length_in(words, region->length, region->capacity + 1);
    if (count > region->capacity)
        return MIN(region->capacity, OVERSIZED_COUNT);
    if (region->scale >= 0)
        count *= length_in(words, region->scale, region->capacity);
    return count < region->least ? region->least : MIN(count, region->capacity);
}

void *allocate_zeroed(size_t size)
{
    return memset(allocate_region(size), 0, size);
}

static size_t size_of_region(int index, int count)
{
    const struct oc_region *region = &layout->regions[index];
    size_t elements = count + region->terminated;

    if (region->spare >= 0)
        elements += input.words[region->spare];
    if (index == shared->larger_region)
        elements += shared->more_elements;
    return region->header + elements * region->stride;
}

struct placed *place_region(int index)
{
    const struct oc_region *region = &layout->regions[index];
    struct placed *place = &input.placed[index];

    if (place->run == run.number)
        return place;
    *place = (struct placed){.run = run.number, .count = element_count(region, input.words)};
    input.regions[input.region_count++] = index;

    if (region->stated_length >= 0 && input.words[region->stated_length] != (uint64_t)place->count)
        input.has_wrong_length = true;
    switch (region->home) {
    case OC_HOME_STREAM:
    case OC_HOME_STDIN:
        open_stream(region, place);
        break;
    case OC_HOME_MADE:
        produce_object(index);
        break;
    case OC_HOME_GLOBAL:
        place->size = size_of_region(index, place->count);
        place->address = ocelot_address(region->symbol);
        break;
    default:
        place->size = size_of_region(index, place->count);
        place->address = allocate_zeroed(place->size);
        spend_on_bytes(place->size);
    }
    return place;
}

/* A pointer into the middle of a region has its position in its second word. */
static void *pointer_for(const struct oc_choice *choice, const uint64_t *words)
{
    if (choice->aim == OC_AIM_NULL)
        return NULL;
    if (choice->aim == OC_AIM_SYMBOL)
        return ocelot_address(choice->target);

    const struct placed *place = place_region(choice->target);
    uint64_t position = 0;
    if (choice->aim == OC_AIM_INSIDE)
        position = MIN(words[1], (uint64_t)place->count);
    else if (choice->aim == OC_AIM_END)
        position = place->count;
    return place->address + position * layout->regions[choice->target].stride;
}

static inline void store_slot(int index, char *region_address)
{
    const struct oc_slot *slot = &layout->slots[index];
    const uint64_t *words = &input.words[index];

    if (slot->store == OC_STORE_POINTER) {
        void *pointer = pointer_for(&layout->choices[slot->first + words[0]], words);
        memcpy(region_address + slot->offset, &pointer, sizeof pointer);
    } else {
        store_number(slot, region_address + slot->offset, words);
    }
}

static bool keeps_initial_value(int index)
{
    const struct oc_slot *slot = &layout->slots[index];

    for (int i = 0; i < word_count_of(slot); i++)
        if (input.words[index + i] != slot[i].start)
            return false;
    return slot->store != OC_STORE_POINTER || layout->choices[slot->first].aim == OC_AIM_KEEP;
}

/* A test sets globals, and the fields of a produced object, only once it has made all its objects. */
static void postpone(int index)
{
    const struct oc_slot *slot = &layout->slots[index];

    if (slot->store == OC_STORE_POINTER) {
        const struct oc_choice *choice = &layout->choices[slot->first + input.words[index]];
        if (choice->aim != OC_AIM_NULL && choice->aim != OC_AIM_SYMBOL)
            place_region(choice->target);
    }
    postponed.items[postponed.count++] = index;
}

static bool is_in_other_union_arm(const struct oc_slot *slot)
{
    if (slot->guard < 0)
        return false;
    return input.slot_run[slot->guard] != run.number || input.words[slot->guard] != (uint64_t)slot->arm;
}

void fill_region(int index)
{
    const struct oc_region *region = &layout->regions[index];
    struct placed *place = &input.placed[index];

    if (place->is_filled)
        return;
    place->is_filled = true;
    for (int i = region->first; i < region->end && layout->slots[i].element < place->count; i++) {
        if (is_in_other_union_arm(&layout->slots[i]))
            continue;
        input.slot_run[i] = run.number;
        input.slots[input.slot_count++] = i;
        if (region->home == OC_HOME_FRESH || region->home == OC_HOME_FRAME)
            store_slot(i, place->address);
        else if ((region->home == OC_HOME_GLOBAL || region->home == OC_HOME_MADE) && !keeps_initial_value(i))
            postpone(i);
    }
}

void build_input(const uint64_t *words)
{
    close_streams();
    input.words = words;
    input.has_wrong_length = false;
    input.region_count = input.slot_count = postponed.count = produced.count = 0;
    for (int i = 0; i < roots.count; i++)
        place_region(roots.items[i]);
    for (int i = 0; i < input.region_count; i++) /* filling one adds those that its pointers choose */
        fill_region(input.regions[i]);
    for (int i = 0; i < postponed.count; i++) {
        int slot = postponed.items[i];
        store_slot(slot, input.placed[layout->slots[slot].region].address);
    }
}
