/* Turns a vector of slots into the memory that the layout describes. Only what a pointer chooses is made. */
#ifndef OCELOT_INPUT_H
#define OCELOT_INPUT_H

#include "base.h"

#include <stdio.h>

enum { FRAME_REGION = 0 }; /* holds the arguments and the result of each call */

/* Where a region is in this run. */
struct placed {
    char *address;
    size_t size;
    int count;    /* of its elements */
    uint32_t run; /* the rest holds only if this is the current run's number */
    FILE *stream;
    int descriptor;
    bool is_closed, is_filled;
};

struct input {
    bool has_wrong_length; /* for a fixed string */
    const uint64_t *words;
    struct placed *placed; /* for each region of the layout */
    uint32_t *slot_run;    /* for each slot of the layout, the last run in which it existed */
    int *regions;          /* those that exist in this run */
    int *slots;            /* likewise */
    int region_count, slot_count;
};

INTERNAL struct input input;

INTERNAL void reserve_input(void);

/* Finds the regions of the layout that exist in every run, and reads the initial values of the globals. */
INTERNAL void find_roots(void);

INTERNAL void build_input(const uint64_t *words);

/* Gives a region its memory, and then its values. Each does nothing the second time in a run. */
INTERNAL struct placed *place_region(int index);
INTERNAL void fill_region(int index);

/* Returns how many elements the region has in the input that `words` describe. */
INTERNAL int element_count(const struct oc_region *region, const uint64_t *words);

INTERNAL void *allocate_zeroed(size_t size);

/* Returns the place of one of `input.regions`. */
static inline struct placed *nth_placed(int position)
{
    return &input.placed[input.regions[position]];
}

#endif
