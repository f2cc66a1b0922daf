/* Objects that the project's own functions make, watch and release. The probes look away from those calls. */

enum { MAKING_STEPS = 1000000 };

static void call_producer(int index, enum oc_deed deed)
{
    const struct oc_region *region = &layout->regions[index];
    struct placed *place = &placed[index];
    uint64_t old_steps = steps, old_limit = step_limit, old_blocks = blocks_entered;
    int was_running = running;
    running = making = 1, steps = 0, step_limit = MAKING_STEPS;
    look_away();
    char *owner = region->owner < 0 ? NULL : placed[region->owner].address;
    place->address = ocelot_make(region->producer, deed, place->address, owner, placed[region->setup].address);
    look_back();
    extra_work += steps + (blocks_entered - old_blocks) / BLOCKS_PER_WORK;
    running = was_running, making = 0, steps = old_steps, step_limit = old_limit, blocks_entered = old_blocks;
}

static void make_object(int index)
{
    const struct oc_region *region = &layout->regions[index];
    struct placed *place = &placed[index];
    if (region->owner >= 0)
        place_region(region->owner);
    place_region(region->setup);
    fill(region->setup);
    if (region->is_stored)
        place->address = memset(allocate_region(region->stride), 0, region->stride);
    call_producer(index, OC_MAKE);
    call_producer(index, OC_WATCH);
    place->size = bytes_held(place->address, region->stride);
    made[made_count++] = index;
}

static int is_alive(int index) { return bytes_held(placed[index].address, 1) > 0; }

static int is_usable(int index) { return is_alive(index) && !layout->regions[index].is_released_by_target; }

/* After the target's call. Releasing takes as long as making, so only a run that may become a test does it. */
static void finish_objects(void)
{
    for (int i = 0; i < made_count; i++)
        if (is_usable(made[i]))
            call_producer(made[i], OC_WATCH);
    for (int i = made_count; releasing && i--;)
        if (is_usable(made[i]))
            call_producer(made[i], OC_RELEASE_OBJECT);
}

/* A linked file calls this at each basic block. */
void __sanitizer_cov_trace_pc(void)
{
    if (running && ++blocks_entered > BLOCKS_PER_STEP * step_limit)
        end_run(OC_ENDLESS);
}
