#include "observe.h"

#include "clean_up.h"
#include "coverage.h"
#include "wire.h"

enum { MAX_SHOWN = 4096, OTHER_POINTER = 1, FIRST_PLACE = 2, PLACE_BITS = 16 };

static struct program observed;

/* Says where a pointer points, in a form that does not depend on addresses: at which value, and how far into it. */
static int64_t identity_of(const struct program *program, uint64_t word, int at, int position)
{
    if (ocelot_item_number((const void *)word) != NONE)
        return -1 - ocelot_item_number((const void *)word);
    for (int step = 0; step <= at && word; step++) {
        const struct operation *operation = operation_of(&program->steps[step]);
        for (int slot = 0; slot <= OCELOT_RESULT && (step < at || slot != position); slot++) {
            const struct parameter *given = &operation->slots[slot];
            const struct block *block = block_at(values[step][slot].word);
            bool is_buffer = block && block->state == OF_TEST && (given->kind == INPUT || given->kind == OUTPUT);
            uint64_t offset = word - values[step][slot].word;
            if (is_buffer ? block == block_at(word) && word >= values[step][slot].word
                          : gives_object(given, slot) && !offset)
                return (int64_t)(FIRST_PLACE + step * OCELOT_SLOTS + slot + (offset << PLACE_BITS));
        }
    }
    return word ? OTHER_POINTER : 0;
}

static bool is_visible(int step, int slot)
{
    const struct parameter *given = &operation_of(&observed.steps[step])->slots[slot];
    return values[step][slot].bytes || (given->traits & (GIVES_NUMBER | GIVES_POINTER) && !values[step][slot].is_null);
}

struct sight look_at(const struct program *program, int step, int slot)
{
    const struct ocelot_slot *value = &values[step][slot];
    int traits = operation_of(&program->steps[step])->slots[slot].traits;
    struct sight sight = {traits & GIVES_NUMBER ? (int64_t)value->word : 0, value->bytes ? value->size : 0, 0};
    if (traits & GIVES_POINTER)
        sight.number = identity_of(program, value->word, step, slot);
    for (size_t i = 0; i < sight.size; i++)
        sight.hash = hash_with(sight.hash + 1, ((const uint8_t *)value->bytes)[i]);
    return sight;
}

static void write_step(int step, uint8_t *bits)
{
    memset(bits, 0, model.goal_count / 8 + 1);
    for (int i = 0; i < coverage.hit_count; i++)
        bits[coverage.hit[i] / 8] |= 1 << coverage.hit[i] % 8;
    write_word(has_allocation_failed);
    write_word(heap.allocated_count);
    write_bytes(bits, model.goal_count / 8 + 1);
    for (int slot = 0; slot < OCELOT_SLOTS; slot++) {
        if (!is_visible(step, slot))
            continue;
        struct sight sight = look_at(&observed, step, slot);
        write_word(slot);
        write_word(sight.number);
        write_word(values[step][slot].bytes ? (int64_t)sight.size : NONE);
        write_word((int64_t)sight.hash);
        write_bytes(values[step][slot].bytes, MIN(sight.size, MAX_SHOWN));
    }
    write_word(NONE);
}

static void write_fault(enum ending ending)
{
    const struct block *block = ending == LEAKED ? leaked_block() : block_at(fault.address);
    for (int back = 1; back < 32 && !block; back++) /* an overrun lies just behind its block */
        block = block_at(fault.address - back);
    write_bytes(fault.description, strlen(fault.description));
    write_word(block ? block->state : NONE);
    write_word(block ? block->step : NONE);
    write_word(fault.frame_count);
    for (int i = 0; i < fault.frame_count; i++)
        write_word((intptr_t)fault.frames[i]);
}

static void begin_run(int variant, int64_t most_work)
{
    coverage.work = 0;
    coverage.work_limit = most_work;
    start_program(variant);
}

void observe_job(void)
{
    static uint8_t *bits;
    bits = bits ? bits : reserve(model.goal_count / 8 + 1, 1);
    int variant = (int)read_word();
    read_program(&observed);
    memset(&fault, 0, sizeof fault);
    memset(coverage.reached_mutants, 0, model.mutant_count);
    begin_run(variant, MAX_WORK);
    enum ending ending = RETURNED;
    while (progress.step_count < observed.step_count && (ending = run_step(&observed)) == RETURNED) {
        write_word(true);
        write_step(progress.step_count - 1, bits);
    }
    if (ending == RETURNED && (leaked_block() || has_open_files()))
        ending = LEAKED;
    write_word(false);
    write_word(ending);
    write_word(coverage.work);
    write_word(has_changed_statics());
    write_word(world.ticks > 0);
    write_fault(ending);
    write_bytes(coverage.reached_mutants, model.mutant_count);
    reset_world(0);
}

void complete_job(void)
{
    read_program(&observed);
    begin_run(0, 4 * (int64_t)MAX_WORK);
    enum ending ending = run_steps(&observed, observed.step_count);
    if (ending == RETURNED)
        ending = clean_up(&observed);
    write_word(ending);
    write_program(&observed);
}
