#include "producers.h"

#include "channel.h"
#include "input.h"
#include "run.h"
#include "traces.h"
#include "worker.h"

enum { MAX_PRODUCER_STEPS = 1000000 };

INTERNAL_DATA struct produced produced;

void reserve_produced(void)
{
    produced.regions = reserve(OC_MAX_REGIONS, sizeof *produced.regions);
}

struct aside step_aside(void)
{
    const struct aside aside = {run.steps, run.step_limit, run.blocks_entered, run.is_running};

    run.is_in_producer = true;
    run.is_running = true;
    run.steps = 0;
    run.step_limit = MAX_PRODUCER_STEPS;
    pause_tracing();
    return aside;
}

void step_back(struct aside aside)
{
    resume_tracing();
    run.extra_work += run.steps + (run.blocks_entered - aside.blocks_entered) / BLOCKS_PER_WORK;
    run.is_running = aside.was_running;
    run.is_in_producer = false;
    run.steps = aside.steps;
    run.step_limit = aside.step_limit;
    run.blocks_entered = aside.blocks_entered;
}

static void call_producer(int index, enum oc_action action)
{
    const struct oc_region *region = &layout->regions[index];
    struct placed *place = &input.placed[index];
    char *owner = region->owner < 0 ? NULL : input.placed[region->owner].address;
    char *setup = input.placed[region->setup].address;
    const struct aside aside = step_aside();

    place->address = ocelot_make(region->producer, action, place->address, owner, setup);
    step_back(aside);
}

void produce_object(int index)
{
    const struct oc_region *region = &layout->regions[index];
    struct placed *place = &input.placed[index];

    if (region->owner >= 0)
        place_region(region->owner);
    place_region(region->setup);
    fill_region(region->setup);
    if (region->is_stored)
        place->address = allocate_zeroed(region->stride);
    if (!restore_set_up(index)) {
        call_producer(index, OC_MAKE_OBJECT);
        call_producer(index, OC_OBSERVE_OBJECT);
        save_set_up(index);
    }
    place->size = usable_bytes(place->address, region->stride);
    produced.regions[produced.count++] = index;
}

bool is_alive(int index)
{
    return usable_bytes(input.placed[index].address, 1) > 0;
}

static bool is_usable(int index)
{
    return is_alive(index) && !layout->regions[index].is_released_by_target;
}

/* Releasing takes as long as making, so only a run that may become a test does it. */
void finish_objects(void)
{
    for (int i = 0; i < produced.count; i++)
        if (is_usable(produced.regions[i]))
            call_producer(produced.regions[i], OC_OBSERVE_OBJECT);
    if (!run.releases_objects)
        return;

    bool has_owners = false;
    for (int i = 0; i < produced.count; i++)
        has_owners |= layout->regions[produced.regions[i]].owner >= 0;
    /* An object goes before its owner. Otherwise the first goes first, as it may have taken in the others. */
    for (int i = 0; i < produced.count; i++) {
        int region = produced.regions[has_owners ? produced.count - 1 - i : i];
        shared->snapshot.regions[region].was_released = is_usable(region);
        if (is_usable(region))
            call_producer(region, OC_RELEASE_OBJECT);
    }
}
