/* comparison/readings.py walks the same views in the strict worker's memory, and has the last word. */
#include "views.h"

#include <math.h>
#include <string.h>
#include <unistd.h>

#include "arena.h"
#include "call_log.h"
#include "channel.h"
#include "input.h"
#include "run.h"
#include "worker.h"

enum { DEEPEST = 48, LONGEST_FOREIGN_TEXT = 1024, LONGEST_VIEWED = 1 << 16 };
enum { NOT_NULL = 1, SEEN_BEFORE, FREED };
#define END_OF_PROGRAM ((uintptr_t)1 << 32) /* a worker is not position-independent */

/* A value in memory. */
struct viewed {
    const char *at, *end; /* the end is that of its whole object */
    uint64_t path;        /* a hash of the way to it */
    int depth;
    bool is_foreign; /* it is in neither the input nor the heap */
};

static KEPT struct {
    uint64_t sum, number;
    uint64_t seen_in[MAX_BLOCKS]; /* the number of the last walk that came to each block */
} walk;

static void look_at(int view, struct viewed value);

/* The sum does not depend on the order, and a zero counts as nothing, so that spare room makes no difference. */
static void add_value(struct viewed value, uint64_t word)
{
    shared->work++;
    if (word != 0)
        walk.sum += hash_with(hash_with(value.path, 1), word);
}

static struct viewed stepped(struct viewed value, uint64_t step, size_t offset)
{
    value.path = hash_with(value.path + 1, step);
    value.at += offset;
    return value;
}

static uint64_t bits_at(const char *at, int bit, int width, bool is_signed)
{
    unsigned __int128 bytes = 0;

    memcpy(&bytes, at, (bit + width + 7) / 8);
    uint64_t high = (uint64_t)(bytes >> bit) << (64 - width);
    return is_signed ? (uint64_t)((int64_t)high >> (64 - width)) : high >> (64 - width);
}

static void look_at_real(struct viewed value, size_t size)
{
    union {
        float single;
        double real;
        long double extended;
    } stored;

    memcpy(&stored, value.at, size);
    double real = size == sizeof(float) ? stored.single : stored.real;
    if (size > sizeof(double))
        real = (double)stored.extended;
    add_value(value, isnan(real) ? NOT_NULL : as_word(real));
    if (size > sizeof(double) && isfinite(real))
        add_value(stepped(value, 1, 0), as_word((double)(stored.extended - real)));
}

static bool is_all(const char *bytes, size_t size, unsigned char byte)
{
    return (unsigned char)bytes[0] == byte && memcmp(bytes, bytes + 1, size - 1) == 0;
}

static void look_at_elements(int element, struct viewed first, size_t size)
{
    const struct oc_view *view = &layout->views[element];

    size = MIN(size, LONGEST_VIEWED);
    if (view->kind == OC_VIEW_NOTHING || size < (size_t)view->size)
        return;
    if (view->kind == OC_VIEW_CHARACTER)
        size = strnlen(first.at, size);
    shared->work += size / BYTES_PER_WORK;
    for (size_t i = 0; i < size / view->size; i++) {
        const char *at = first.at + i * view->size;
        if (at[0] == 0 && is_all(at, size - i * view->size, 0))
            break;
        if (i == 0 || !is_all(at, view->size, FRESH_BYTE))
            look_at(element, stepped(first, i, i * view->size));
    }
}

/* Returns the number of the region that the pointer is in, or -1. */
static int region_at(const char *pointer)
{
    int found = -1;

    for (int i = 1; i < input.region_count; i++) {
        const struct placed *place = nth_placed(i);
        if (place->address == pointer || (found < 0 && (uintptr_t)pointer - (uintptr_t)place->address <= place->size))
            found = input.regions[i];
    }
    return found;
}

static void follow_into_region(int inner, struct viewed pointer, const char *address, int region)
{
    const struct placed *place = &input.placed[region];
    size_t offset = address - place->address, stride = layout->regions[region].stride;

    add_value(pointer, hash_with(hash_with(region, stride ? offset / stride : 0), stride ? offset % stride : 0));
    pointer.at = address;
    if (layout->views[inner].kind == OC_VIEW_CHARACTER && usable_bytes(address, 1) > 0)
        look_at_elements(inner, pointer, place->size - offset);
}

static void follow(int inner, struct viewed pointer, const char *address)
{
    const struct oc_view *view = &layout->views[inner];
    const struct block *block = block_at(address);
    const int region = region_at(address);
    struct viewed object = {address, address + view->size, pointer.path, pointer.depth + 1, !block};

    if (region >= 0) {
        follow_into_region(inner, pointer, address, region);
    } else if (block && (block->is_freed || walk.seen_in[block - arena.blocks] == walk.number)) {
        add_value(pointer, block->is_freed ? FREED : SEEN_BEFORE);
    } else if (block) {
        size_t size = usable_bytes(address, LONGEST_VIEWED);
        bool is_one_record = view->kind == OC_VIEW_RECORD && size % view->size != 0;
        add_value(pointer, NOT_NULL);
        walk.seen_in[block - arena.blocks] = walk.number;
        object.end = address + size;
        if (object.depth < DEEPEST)
            look_at_elements(inner, object, is_one_record ? MIN(size, (size_t)view->size) : size);
    } else {
        add_value(pointer, NOT_NULL);
        if (view->kind == OC_VIEW_CHARACTER)
            look_at_elements(inner, object, strnlen(address, LONGEST_FOREIGN_TEXT));
        else if ((uintptr_t)address < END_OF_PROGRAM && !pointer.is_foreign)
            look_at_elements(inner, object, view->size);
    }
}

/* Nothing says which member of a union is in use, so any word of it that could be an address counts as one. */
static void look_at_words(struct viewed value, size_t size)
{
    for (size_t offset = 0; offset < size; offset += sizeof(uint64_t)) {
        uint64_t word = 0;
        memcpy(&word, value.at + offset, MIN(size - offset, sizeof word));
        add_value(stepped(value, offset, 0), block_at((void *)word) ? NOT_NULL : word);
    }
}

static void look_at_parts(const struct oc_view *record, struct viewed value)
{
    for (int i = 0; i < record->count; i++) {
        const struct oc_view_part *part = &layout->parts[record->inner + i];
        struct viewed field = stepped(value, i, part->bit_offset / 8);
        bool is_signed = layout->views[part->view].kind == OC_VIEW_SIGNED;
        if (part->width > 0)
            add_value(field, bits_at(field.at, part->bit_offset % 8, MIN(part->width, 64), is_signed));
        else
            look_at(part->view, field);
    }
}

static void look_at(int number, struct viewed value)
{
    const struct oc_view *view = &layout->views[number];
    const char *pointer;

    switch ((enum oc_view_kind)view->kind) {
    case OC_VIEW_SIGNED:
    case OC_VIEW_UNSIGNED:
    case OC_VIEW_CHARACTER:
        add_value(value, bits_at(value.at, 0, 8 * MIN(view->size, 8), view->kind == OC_VIEW_SIGNED));
        if (view->size > 8)
            add_value(stepped(value, 1, 0), bits_at(value.at + 8, 0, 64, false));
        break;
    case OC_VIEW_REAL:
        look_at_real(value, view->size);
        break;
    case OC_VIEW_POINTER:
        memcpy(&pointer, value.at, sizeof pointer);
        if (pointer)
            follow(view->inner, value, pointer);
        break;
    case OC_VIEW_ARRAY:
        look_at_elements(view->inner, value, view->size > 0 ? view->size : value.end - value.at);
        break;
    case OC_VIEW_RECORD:
        look_at_parts(view, value);
        break;
    case OC_VIEW_WORDS:
        look_at_words(value, view->size);
        break;
    case OC_VIEW_NOTHING:
    case OC_VIEW_FUNCTION: /* only Python knows a function by its name */
        break;
    }
}

/* A wild pointer ends the walk. */
static uint64_t hash_of_walk(void (*look)(void))
{
    walk.sum = 0;
    walk.number++;
    if (sigsetjmp(call_log.unreadable, 0) == 0) {
        call_log.is_reading = true;
        look();
        call_log.is_reading = false;
    }
    return walk.sum;
}

static void look_at_results(void)
{
    const struct oc_region *region = &layout->regions[FRAME_REGION];
    const struct placed *frames = &input.placed[FRAME_REGION];

    for (int call = 0; call < frames->count - run.was_left; call++) {
        const char *at = frames->address + (size_t)call * region->stride + layout->result_offset;
        if (call == frames->count - 1 || layout->views[region->view].kind != OC_VIEW_POINTER)
            look_at(region->view, (struct viewed){.at = at, .end = at + layout->result_size, .path = call});
    }
}

static void look_at_stream(const struct placed *place, struct viewed value)
{
    char text[OC_PAGE];

    fflush(place->stream);
    ssize_t size = pread(place->descriptor, text, sizeof text, 0);
    for (ssize_t i = 0; i < size; i++)
        add_value(stepped(value, i, 0), text[i] + 256);
    add_value(value, place->is_closed);
    shared->work += 2 * (uint64_t)SYSTEM_CALL_WORK;
}

static void look_at_regions(void)
{
    for (int i = 1; i < input.region_count; i++) {
        const struct oc_region *region = &layout->regions[input.regions[i]];
        const struct placed *place = nth_placed(i);
        struct viewed value = {place->address, place->address + place->size, input.regions[i], 0, false};
        if (place->stream)
            look_at_stream(place, value);
        else if (place->size > 0 && usable_bytes(place->address, 1) == 0)
            add_value(value, FREED);
        else
            look_at_elements(region->view, value, region->header > 0 ? (size_t)region->header : place->size);
    }
}

uint64_t hash_of_result_view(void)
{
    return hash_of_walk(look_at_results);
}

uint64_t hash_of_region_views(void)
{
    return hash_of_walk(look_at_regions);
}
