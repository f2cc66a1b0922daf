/* Turns a vector of slots into the memory that the layout describes. Only what a pointer chooses is made. */
#include <stdio_ext.h>

enum { EXTRA_BITS = 11, OVERSIZED_COUNT = 8 };

KEPT const uint64_t *vector;
KEPT uint32_t *slot_run; /* the last run in which each slot existed */
KEPT int *roots, root_count;
KEPT int *postponed, postponed_count;

static uint64_t length_in(int slot, uint64_t most)
{
    if (layout->slots[slot].domain == OC_SIGNED && (int64_t)vector[slot] < 0)
        return 0;
    return vector[slot] < most ? vector[slot] : most;
}

static int count_of(const struct oc_region *region)
{
    if (region->length < 0)
        return region->capacity;
    int count = length_in(region->length, region->capacity + 1);
    if (count > region->capacity)
        return region->capacity < OVERSIZED_COUNT ? region->capacity : OVERSIZED_COUNT;
    if (region->scale >= 0)
        count *= length_in(region->scale, region->capacity);
    return count < region->least ? region->least : count > region->capacity ? region->capacity : count;
}

/* A real file, as in the written test, that holds the region's bytes. */
static void open_stream(const struct oc_region *region, struct placed *place)
{
    char bytes[OC_PAGE];
    for (int i = 0; i < place->count; i++)
        bytes[i] = vector[region->run + i];
    place->descriptor = memfd_create("stream", 0);
    if (pwrite(place->descriptor, bytes, place->count, 0) < 0)
        end_run(OC_MEMORY);
    if (region->home == OC_HOME_STDIN) {
        __fpurge(stdin);
        fflush(stdin);
        clearerr(stdin);
        dup2(place->descriptor, STDIN_FILENO);
        close(place->descriptor);
    } else {
        place->stream = fdopen(place->descriptor, "r+");
        place->address = (char *)place->stream;
    }
    extra_work += 6 * SYSTEM_CALL_WORK;
}

int __wrap_fclose(FILE *stream)
{
    if (stream == stdin || stream == stdout || stream == stderr)
        return fflush(stream);
    for (int i = 0; i < present_count; i++) {
        struct placed *place = &placed[present[i]];
        if (place->stream == stream && stream) {
            if (place->closed++)
                end_run(OC_MEMORY);
            return fflush(stream);
        }
    }
    return __real_fclose(stream);
}

static struct placed *place_region(int index)
{
    const struct oc_region *region = &layout->regions[index];
    struct placed *place = &placed[index];
    if (place->run == run_number)
        return place;
    *place = (struct placed){.run = run_number, .count = count_of(region)};
    present[present_count++] = index;
    if (region->home >= OC_HOME_STREAM) {
        open_stream(region, place);
        return place;
    }
    if (region->home == OC_HOME_MADE) {
        make_object(index);
        return place;
    }
    size_t spare = region->spare < 0 ? 0 : vector[region->spare];
    if (index == shared->larger_region)
        spare += shared->more_elements;
    place->size = region->header + (place->count + spare + region->terminated) * region->stride;
    if (region->home == OC_HOME_GLOBAL) {
        place->address = ocelot_address(region->symbol);
    } else {
        place->address = memset(allocate_region(place->size), 0, place->size);
        spend_on_bytes(place->size);
    }
    return place;
}

static void store_pointer(const struct oc_choice *choice, char *at, const uint64_t *words)
{
    void *pointer = NULL;
    if (choice->aim == OC_AIM_SYMBOL) {
        pointer = ocelot_address(choice->target);
    } else if (choice->aim != OC_AIM_NULL) {
        struct placed *place = place_region(choice->target);
        uint64_t position = choice->aim == OC_AIM_INSIDE ? words[1] : choice->aim == OC_AIM_END ? FAR : 0;
        position = position < (uint64_t)place->count ? position : (uint64_t)place->count;
        pointer = place->address + position * layout->regions[choice->target].stride;
    }
    memcpy(at, &pointer, sizeof pointer);
}

static void store_bits(const struct oc_slot *slot, char *at, uint64_t word)
{
    unsigned __int128 bits = 0, mask = (((unsigned __int128)1 << slot->width) - 1) << slot->bit;
    size_t size = (slot->bit + slot->width + 7) / 8;
    memcpy(&bits, at, size);
    bits = (bits & ~mask) | ((unsigned __int128)word << slot->bit & mask);
    memcpy(at, &bits, size);
}

static long double extended(const uint64_t *words)
{
    int exponent;
    double value = as_real(words[0]);
    if (!value || !isfinite(value))
        return value;
    long double low = copysignl(ldexpl(words[1], -53 - EXTRA_BITS), value), fraction = frexp(value, &exponent);
    return ldexpl(fraction + low, exponent + (int64_t)words[2]);
}

#define STORE(type, value) memcpy(at, &(type){value}, sizeof(type))

static void store(const struct oc_slot *slot, char *at, const uint64_t *words)
{
    switch (slot->store) {
    case OC_STORE_INTEGER:
        if (slot->width)
            store_bits(slot, at, *words);
        else if (slot->size == 1)
            STORE(uint8_t, *words);
        else if (slot->size == 2)
            STORE(uint16_t, *words);
        else if (slot->size == 4)
            STORE(uint32_t, *words);
        else
            STORE(uint64_t, *words);
        break;
    case OC_STORE_FLOAT:
        STORE(float, as_real(*words));
        break;
    case OC_STORE_DOUBLE:
        STORE(uint64_t, *words);
        break;
    case OC_STORE_EXTENDED:
        *(long double *)at = extended(words); /* an assignment leaves the padding zero */
        break;
    case OC_STORE_WIDE:
        STORE(uint64_t, *words);
        at += 8;
        STORE(uint64_t, words[1] - (slot->domain == OC_SIGNED && (int64_t)*words < 0));
        break;
    case OC_STORE_POINTER:
        store_pointer(&layout->choices[slot->first + *words], at, words);
        break;
    }
}

/* The number that memory holds for a slot, in the slot's own form. */
static uint64_t load(const struct oc_slot *slot, const char *at)
{
    union { unsigned __int128 bits; float single; long double extended; } value = {0};
    int width = slot->width ? slot->width : slot->size > 8 ? 64 : 8 * slot->size;
    memcpy(&value, at, slot->width ? (slot->bit + slot->width + 7) / 8 : slot->size);
    if (slot->store == OC_STORE_FLOAT || slot->store == OC_STORE_EXTENDED)
        return as_word(slot->store == OC_STORE_FLOAT ? value.single : value.extended);
    uint64_t raised = (uint64_t)(value.bits >> slot->bit) << (64 - width);
    return slot->domain == OC_SIGNED ? (uint64_t)((int64_t)raised >> (64 - width)) : raised >> (64 - width);
}

static int holds_number(const struct oc_slot *slot) { return slot->store && slot->store != OC_STORE_POINTER; }

static int is_at_start(int index)
{
    const struct oc_slot *slot = &layout->slots[index];
    int width = slot->store == OC_STORE_EXTENDED ? 3 : slot->store == OC_STORE_WIDE ? 2 : 1;
    for (int i = 0; i < width; i++)
        if (vector[index + i] != slot[i].start)
            return 0;
    return slot->store != OC_STORE_POINTER || layout->choices[slot->first].aim == OC_AIM_KEEP;
}

/* A test sets globals, and the fields of a made object, only once it has made all its objects. */
static void postpone(int index)
{
    const struct oc_slot *slot = &layout->slots[index];
    const struct oc_choice *choice = slot->store == OC_STORE_POINTER ? &layout->choices[slot->first + vector[index]] : NULL;
    if (choice && choice->aim != OC_AIM_NULL && choice->aim != OC_AIM_SYMBOL)
        place_region(choice->target);
    postponed[postponed_count++] = index;
}

static void fill(int index)
{
    const struct oc_region *region = &layout->regions[index];
    struct placed *place = &placed[index];
    if (place->filled++)
        return;
    for (int i = region->first; i < region->end; i++) {
        const struct oc_slot *slot = &layout->slots[i];
        if (slot->element >= place->count)
            break;
        if (slot->guard >= 0 && (slot_run[slot->guard] != run_number || vector[slot->guard] != (uint64_t)slot->arm))
            continue;
        slot_run[i] = run_number;
        active[active_count++] = i;
        if (region->home < OC_HOME_GLOBAL)
            store(slot, place->address + slot->offset, &vector[i]);
        else if (region->home <= OC_HOME_MADE && !is_at_start(i))
            postpone(i);
    }
}

static void build_input(const uint64_t *words)
{
    for (int i = 0; i < present_count; i++)
        if (placed[present[i]].stream)
            __real_fclose(placed[present[i]].stream);
    vector = words;
    present_count = active_count = postponed_count = made_count = 0;
    for (int i = 0; i < root_count; i++)
        place_region(roots[i]);
    for (int i = 0; i < present_count; i++)
        fill(present[i]);
    for (int i = 0; i < postponed_count; i++) {
        const struct oc_slot *slot = &layout->slots[postponed[i]];
        store(slot, placed[slot->region].address + slot->offset, &vector[postponed[i]]);
    }
}

/* The globals must hold their initial values. */
static void load_layout(void)
{
    root_count = 0;
    calling = layout->target;
    first_goal = layout->first_goal;
    goal_count = layout->goal_count;
    step_limit = layout->step_limit;
    for (int index = 0; index < layout->region_count; index++) {
        const struct oc_region *region = &layout->regions[index];
        if (region->home == OC_HOME_FRAME || region->home == OC_HOME_GLOBAL || region->home == OC_HOME_STDIN)
            roots[root_count++] = index;
        for (int i = region->first; i < region->end && region->home == OC_HOME_GLOBAL; i++)
            if (holds_number(&layout->slots[i]))
                layout->slots[i].start = load(&layout->slots[i], (char *)ocelot_address(region->symbol) + layout->slots[i].offset);
    }
}
