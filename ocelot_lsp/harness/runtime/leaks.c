/* Finds a block that the call allocated, and that neither a result, an input nor a variable leads to. */

KEPT uint8_t is_led_to[MAX_BLOCKS];

static void follow_pointers(const char *start, size_t size)
{
    spend_on_bytes(8 * size);
    for (size_t at = 0; at + sizeof(void *) <= size; at += sizeof(void *)) {
        const void *pointer;
        memcpy(&pointer, start + at, sizeof pointer);
        const struct block *block = (uintptr_t)pointer >> 32 ? block_at(pointer) : NULL;
        if (block && !block->freed && !block->is_region && !is_led_to[block - blocks]) {
            is_led_to[block - blocks] = 1;
            follow_pointers(block->start, block->size);
        }
    }
}

static void look_for_leak(void)
{
    int live = 0;
    for (int i = 0; i < block_count; i++)
        live |= !blocks[i].freed && !blocks[i].is_region;
    if (!live || block_count > CELLS)
        return;
    extra_work = 0;
    memset(is_led_to, 0, block_count);
    for (int i = 0; i < block_count; i++)
        if (blocks[i].is_region && !blocks[i].freed)
            follow_pointers(blocks[i].start, blocks[i].size);
    for (size_t i = 0; i < COUNT(statics) && statics[i].start; i++) {
        size_t skipped = -(uintptr_t)statics[i].start % sizeof(void *);
        follow_pointers(statics[i].start + skipped, statics[i].size < skipped ? 0 : statics[i].size - skipped);
    }
    shared->work += extra_work;
    for (int i = 0; i < block_count && !fault.kind; i++)
        if (!blocks[i].freed && !blocks[i].is_region && !is_led_to[i])
            blame(OC_FAULT_LEAK, blocks[i].site, NULL, 0);
}

/* A made object has been released, and has not taken all its memory with it. */
static int has_leaked(void)
{
    look_for_leak();
    int leaked = fault.kind == OC_FAULT_LEAK;
    fault.kind = OC_FAULT_NONE;
    return leaked;
}

/* For what a run that returned has done wrong all the same. */
static void look_closer(void)
{
    look_for_leak();
    if (violated)
        blame(OC_FAULT_INVARIANT, violated, NULL, 0);
}
