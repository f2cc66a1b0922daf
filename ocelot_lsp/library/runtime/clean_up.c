/* No model says who owns what. Each object is released on trial, and one that goes with another is the other's. */
#include "clean_up.h"

enum { MAX_OBJECTS = 24 };

struct object {
    int step, slot, type;
    int freed_count; /* blocks that its release frees, or NONE if that goes wrong */
    uint32_t ended;  /* a bit for each object that its release ends */
};

static int type_at(const struct program *program, int step, int slot)
{
    return operation_of(&program->steps[step])->slots[slot].type;
}

static bool needs_release(const struct program *program, int step, int slot)
{
    const struct parameter *given = &operation_of(&program->steps[step])->slots[slot];
    if (!is_live(program, step, slot) || model.types[given->type].release == NONE || given->traits & IS_BORROWED ||
        progress.taken[step] >> slot & 1)
        return false;
    const struct block *block = block_at(values[step][slot].word);
    bool is_allocated = block && block->state == ALLOCATED;
    if (model.types[given->type].kind == MEMORY_TYPE) /* a marked block is one that the library's variables lead to */
        return is_allocated && !block->is_marked && (uintptr_t)heap.arena + block->start == values[step][slot].word;
    return model.types[given->type].kind != POINTER_TYPE || is_allocated;
}

static int find_objects(const struct program *program, struct object *objects)
{
    int count = 0;
    for (int step = 0; step < program->step_count; step++) {
        for (int slot = 0; slot <= OCELOT_RESULT && count < MAX_OBJECTS; slot++) {
            bool is_new = needs_release(program, step, slot);
            for (int i = 0; i < count && is_new; i++)
                is_new = values[objects[i].step][objects[i].slot].word != values[step][slot].word ||
                         objects[i].type != type_at(program, step, slot);
            if (is_new)
                objects[count++] = (struct object){step, slot, type_at(program, step, slot), 0, 0};
        }
    }
    return count;
}

/* Any other object that the release takes is the one that the maker took, as with a pool. */
static void append_release(struct program *program, const struct object *object)
{
    const struct step *maker = &program->steps[object->step];
    struct step *step = insert_step(program, program->step_count, model.types[object->type].release);
    step->role = CLEAN_UP;
    for (int i = 0; i < operation_of(step)->parameter_count; i++) {
        const struct parameter *parameter = &operation_of(step)->slots[i];
        struct argument *argument = &step->arguments[i];
        argument->source = parameter->member != NONE ? KEPT : parameter->traits & IS_NULLABLE ? NOTHING : LITERAL;
        for (int j = 0; j < operation_of(maker)->parameter_count && parameter->kind == OBJECT; j++)
            if (operation_of(maker)->slots[j].kind == OBJECT && operation_of(maker)->slots[j].type == parameter->type)
                *argument = maker->arguments[j];
        if (parameter->traits & IS_RELEASED)
            *argument = (struct argument){.source = EARLIER, .step = object->step, .slot = object->slot};
    }
}

static void try_release(struct program *program, struct object *objects, int count, struct object *object)
{
    int allocated = heap.allocated_count;
    append_release(program, object);
    object->freed_count = run_step(program) == RETURNED ? allocated - heap.allocated_count : NONE;
    for (int i = 0; i < count && object->freed_count != NONE; i++)
        if (!is_live(program, objects[i].step, objects[i].slot))
            object->ended |= 1u << i;
    program->step_count--;
}

static bool is_owned_by_another(const struct object *objects, int count, int which)
{
    for (int i = 0; i < count; i++) {
        bool is_mutual = objects[which].ended >> i & 1;
        bool is_greater = objects[i].freed_count > objects[which].freed_count ||
                          (objects[i].freed_count == objects[which].freed_count && i < which);
        if (i != which && objects[i].ended >> which & 1 && (!is_mutual || is_greater))
            return true;
    }
    return false;
}

static enum ending release_all(struct program *program, const struct object *objects, int count, uint32_t skipped)
{
    for (int i = count; i-- > 0;) {
        if (skipped >> i & 1 || is_owned_by_another(objects, count, i) ||
            !is_live(program, objects[i].step, objects[i].slot))
            continue;
        append_release(program, &objects[i]);
        enum ending ending = run_step(program);
        if (ending != RETURNED)
            return ending;
    }
    return leaked_block() || has_open_files() ? LEAKED : RETURNED;
}

/* A call can take over what a struct holds, which no trial shows, since the struct itself stays. Returns a bit for each
 * struct that has been handed to another object. */
static uint32_t handed_over(const struct program *program, const struct object *objects, int count)
{
    uint32_t bits = 0;
    for (const struct step *step = program->steps; step < program->steps + program->step_count; step++) {
        for (int slot = 1; slot < operation_of(step)->parameter_count && operation_of(step)->slots[0].kind == OBJECT;
             slot++) {
            const struct argument *argument = &step->arguments[slot];
            for (int i = 0; i < count && argument->source == EARLIER; i++)
                if (argument->step == objects[i].step && argument->slot == objects[i].slot &&
                    model.types[objects[i].type].kind == STRUCT_TYPE)
                    bits |= 1u << i;
        }
    }
    return bits;
}

enum ending clean_up(struct program *program)
{
    static struct snapshot before;
    struct object objects[MAX_OBJECTS];
    leaked_block();
    int count = find_objects(program, objects), step_count = program->step_count;
    if (step_count + count > MAX_STEPS)
        return TOO_COSTLY;
    if (count > 1)
        take_snapshot(&before);
    for (int i = 0; i < count && count > 1; i++) {
        try_release(program, objects, count, &objects[i]);
        if (resume(&before, program) != RETURNED)
            return ILLEGAL;
    }
    uint32_t handed = count > 1 ? handed_over(program, objects, count) : 0;
    enum ending ending = release_all(program, objects, count, 0);
    if (ending == RETURNED || ending == LEAKED || !handed)
        return ending;
    program->step_count = step_count;
    return resume(&before, program) == RETURNED ? release_all(program, objects, count, handed) : ILLEGAL;
}
