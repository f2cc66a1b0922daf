#include "executor.h"

#include <errno.h>

#include "coverage.h"
#include "wire.h"

enum { CALL_WORK = 40, RESTORED_BYTES_PER_WORK = 64 };

INTERNAL_DATA struct ocelot_slot values[MAX_STEPS][OCELOT_SLOTS];
INTERNAL_DATA struct progress progress;
INTERNAL_DATA bool has_allocation_failed;

/* The linker puts the variables of the library and of the driver between these. */
extern char ocelot_data_start[], ocelot_data_end[], ocelot_bss_start[], ocelot_bss_end[];
extern char ocelot_data_of_driver[], ocelot_bss_of_driver[];
void __asan_init(void) __attribute__((weak));

static uint8_t *first_statics;
static const struct program *running;

static size_t data_size(void)
{
    return (uintptr_t)ocelot_data_end - (uintptr_t)ocelot_data_start;
}

static size_t bss_size(void)
{
    return (uintptr_t)ocelot_bss_end - (uintptr_t)ocelot_bss_start;
}

static void save_statics(uint8_t *to)
{
    memcpy(to, ocelot_data_start, data_size());
    memcpy(to + data_size(), ocelot_bss_start, bss_size());
}

static void restore_statics(const uint8_t *from)
{
    memcpy(ocelot_data_start, from, data_size());
    memcpy(ocelot_bss_start, from + data_size(), bss_size());
    coverage.work += (int64_t)((data_size() + bss_size()) / RESTORED_BYTES_PER_WORK);
}

void prepare_executor(void)
{
    prepare_heap();
    prepare_world();
    if (!__asan_init) /* with it, each program has a process of its own */
        save_statics(first_statics = reserve(data_size() + bss_size(), 1));
}

int __real_memcmp(const void *left, const void *right, size_t size);

bool has_changed_statics(void)
{
    size_t data = (uintptr_t)ocelot_data_of_driver - (uintptr_t)ocelot_data_start;
    size_t bss = (uintptr_t)ocelot_bss_of_driver - (uintptr_t)ocelot_bss_start;
    return first_statics && (__real_memcmp(first_statics, ocelot_data_start, data) != 0 ||
                             __real_memcmp(first_statics + data_size(), ocelot_bss_start, bss) != 0);
}

const struct block *leaked_block(void)
{
    const void *const ranges[][2] = {{ocelot_data_start, ocelot_data_of_driver},
                                     {ocelot_bss_start, ocelot_bss_of_driver}};
    return lost_block(ranges, COUNT(ranges));
}

void start_program(int variant)
{
    if (first_statics)
        restore_statics(first_statics);
    reset_heap(variant);
    reset_world(variant);
    memset(&progress, 0, sizeof progress);
}

void take_snapshot(struct snapshot *snapshot)
{
    size_t blocks = heap.block_count * sizeof *heap.blocks, size = heap.used + blocks + data_size() + bss_size();
    snapshot->progress = progress;
    snapshot->heap = heap;
    snapshot->world = world;
    snapshot->is_usable = !world.uses_files;
    if (!snapshot->is_usable)
        return;
    if (size > snapshot->capacity) {
        __real_free(snapshot->memory);
        snapshot->memory = reserve(snapshot->capacity = 2 * size, 1);
    }
    memcpy(snapshot->memory, heap.arena, heap.used);
    memcpy(snapshot->memory + heap.used, heap.blocks, blocks);
    save_statics(snapshot->memory + heap.used + blocks);
    coverage.work += (int64_t)(size / RESTORED_BYTES_PER_WORK);
}

enum ending resume(const struct snapshot *snapshot, const struct program *program)
{
    if (!snapshot->is_usable) {
        start_program(snapshot->world.variant);
        return run_steps(program, snapshot->progress.step_count);
    }
    reset_world(0);
    progress = snapshot->progress;
    heap = snapshot->heap;
    world = snapshot->world;
    size_t blocks = heap.block_count * sizeof *heap.blocks;
    memcpy(heap.arena, snapshot->memory, heap.used);
    memcpy(heap.blocks, snapshot->memory + heap.used, blocks);
    restore_statics(snapshot->memory + heap.used + blocks);
    coverage.work += (int64_t)((heap.used + blocks) / RESTORED_BYTES_PER_WORK);
    return RETURNED;
}

static bool is_freed(uintptr_t address)
{
    const struct block *block = block_at(address);
    return block && block->state == FREED;
}

bool has_failed(const struct program *program, int step)
{
    const struct operation *operation = operation_of(&program->steps[step]);
    int64_t result = (int64_t)values[step][OCELOT_RESULT].word;
    return result < operation->least_success || result > operation->greatest_success;
}

bool is_live(const struct program *program, int step, int slot)
{
    const struct parameter *given = &operation_of(&program->steps[step])->slots[slot];
    uint64_t word = values[step][slot].word;
    if (!gives_object(given, slot) || values[step][slot].is_null || progress.released[step] >> slot & 1 ||
        has_failed(program, step))
        return false;
    switch (model.types[given->type].kind) {
    case NUMBER_TYPE:
        return (int64_t)word >= 0;
    case STREAM_TYPE:
        return is_open_stream((void *)word);
    case DESCRIPTOR_TYPE:
        return is_open_descriptor((int)word);
    default:
        return word && !is_freed(word);
    }
}

void *ocelot_variable(struct ocelot_slot *slot, unsigned long size)
{
    return slot->is_null ? NULL : allocate_for_test(size);
}

void *ocelot_strings(struct ocelot_slot *slot)
{
    if (slot->is_null)
        return NULL;
    const char **strings = allocate_for_test((slot->size + 1) * sizeof *strings), *text = (const char *)slot->word;
    for (size_t i = 0; i < slot->size; i++, text += strlen(text) + 1)
        strings[i] = text;
    return strings;
}

double ocelot_real(unsigned long word)
{
    double real;
    return *(double *)memcpy(&real, &word, sizeof real);
}

unsigned long ocelot_bits(double real)
{
    unsigned long word;
    return *(unsigned long *)memcpy(&word, &real, sizeof word);
}

static void pass_input(const struct parameter *parameter, const struct argument *argument, struct ocelot_slot *slot)
{
    if (argument->source == EARLIER) {
        const struct ocelot_slot *given = &values[argument->step][argument->slot];
        if (!given->bytes || !given->size || is_freed((uintptr_t)given->bytes) || has_failed(running, argument->step))
            end_call(ILLEGAL);
        slot->word = (uintptr_t)given->bytes;
        slot->size = given->size;
        return;
    }
    slot->size = input_size(argument);
    uint8_t *bytes = allocate_for_test(slot->size + 1);
    expand_input(argument, bytes);
    spend((int64_t)slot->size / 4);
    slot->word = (uintptr_t)bytes;
    if (parameter->traits & IS_LIST) {
        size_t count = 1;
        for (size_t i = 0; i < slot->size; i++)
            count += bytes[i] ? 0 : 1;
        slot->size = count;
    }
}

/* A member that keeps its value still points into the buffer of the last step that set it. */
static void pass_kept(const struct operation *operation, int position, struct ocelot_slot *slots)
{
    const struct parameter *parameter = &operation->slots[position];
    if (parameter->traits & (IS_ALLOCATOR | IS_DEALLOCATOR) && !(parameter->traits & IS_NULLABLE) &&
        !slots[parameter->partner].is_null)
        end_call(ILLEGAL); /* the library is going to call it without a look */
    slots[position].is_kept = true;
    for (int step = progress.step_count - 1; step >= 0; step--) {
        const struct operation *earlier = operation_of(&running->steps[step]);
        for (int i = 0; i < earlier->parameter_count; i++) {
            if (earlier->slots[i].member != parameter->member || values[step][i].is_kept ||
                values[step][earlier->slots[i].partner].word != slots[parameter->partner].word)
                continue;
            slots[position].word = values[step][i].word;
            slots[position].size = values[step][i].is_null ? 0 : running->steps[step].arguments[i].number;
            return;
        }
    }
}

static void pass_argument(const struct step *step, int position, struct ocelot_slot *slots)
{
    const struct parameter *parameter = &operation_of(step)->slots[position];
    const struct argument *argument = &step->arguments[position];
    struct ocelot_slot *slot = &slots[position];
    if (argument->source == NOTHING) {
        slot->is_null = true;
    } else if (argument->source == KEPT) {
        pass_kept(operation_of(step), position, slots);
    } else if (parameter->kind == INPUT) {
        pass_input(parameter, argument, slot);
    } else if (parameter->kind == OUTPUT) {
        slot->size = argument->number;
        slot->word = (uintptr_t)allocate_for_test(MAX(slot->size, 1) * parameter->element_size);
    } else if (parameter->kind == OBJECT) {
        if (argument->source != EARLIER || !is_live(running, argument->step, argument->slot))
            end_call(ILLEGAL);
        slot->word = values[argument->step][argument->slot].word;
    } else {
        slot->word = argument->number;
    }
}

static void check_buffers(const struct operation *operation, const struct ocelot_slot *slots)
{
    for (int i = 0; i < operation->parameter_count; i++) {
        const struct block *block = operation->slots[i].kind >= INPUT ? block_at(slots[i].word) : NULL;
        fault.address = slots[i].word;
        if (block && block->state != FREED && is_overrun(block))
            end_call(OVERRUN);
    }
    for (int i = 0; i <= OCELOT_RESULT; i++) { /* the test is going to read these bytes */
        const struct block *block = block_at((uintptr_t)slots[i].bytes);
        if (block && (block->state == FREED || slots[i].size > (size_t)(heap.arena + block->start + block->size -
                                                                        (const uint8_t *)slots[i].bytes)))
            end_call(ILLEGAL);
    }
}

/* A call for arrays may not change a string. The test does not make this check, so its goals do not count. */
static void check_varieties(const struct operation *operation, const struct ocelot_slot *slots)
{
    if (coverage.mutant != NONE || has_failed(running, progress.step_count))
        return;
    for (int i = 0; i < operation->parameter_count; i++) {
        if (operation->slots[i].variety_test == NONE || slots[i].is_null || is_freed(slots[i].word))
            continue;
        struct ocelot_slot question[OCELOT_SLOTS] = {{.word = slots[i].word}};
        int hit_count = coverage.hit_count;
        ocelot_operations[operation->slots[i].variety_test](question);
        while (coverage.hit_count > hit_count)
            coverage.counts[coverage.hit[--coverage.hit_count]] = 0;
        if (!question[OCELOT_RESULT].word)
            end_call(ILLEGAL);
    }
}

/* No call may read the very buffer that it is told to write to. */
static void check_overlaps(const struct operation *operation, const struct ocelot_slot *slots)
{
    for (int in = 0; in < operation->parameter_count; in++)
        for (int out = 0; out < operation->parameter_count && operation->slots[in].kind == INPUT; out++)
            if (operation->slots[out].kind == OUTPUT && slots[out].word && slots[out].word == slots[in].word)
                end_call(ILLEGAL);
}

static void call_step(struct ocelot_slot *slots)
{
    const struct step *step = &running->steps[progress.step_count];
    const struct operation *operation = operation_of(step);
    for (int round = 0; round < step->rounds; round++) {
        memset(slots, 0, OCELOT_SLOTS * sizeof *slots);
        for (int i = 0; i < operation->parameter_count; i++) {
            pass_argument(step, i, slots);
            if (operation->slots[i].traits & IS_COUNTED)
                slots[i].word += round;
        }
        for (int i = 0; i < operation->parameter_count; i++) {
            if (operation->slots[i].kind == LENGTH) {
                slots[i].word = slots[operation->slots[i].partner].size;
                slots[i].is_kept = slots[operation->slots[i].partner].is_kept;
            }
        }
        check_overlaps(operation, slots);
        spend(CALL_WORK);
        errno = world.variant; /* a test framework may leave any value there */
        if (ocelot_fail_after)
            ocelot_fail_after(step->allowed);
        ocelot_operations[step->operation](slots);
    }
    ocelot_take_calls(&slots[OCELOT_CALLS]);
    has_allocation_failed = ocelot_has_failed && ocelot_has_failed();
    check_buffers(operation, slots);
    check_varieties(operation, slots);
}

/* Marks every value that is the same object as this argument. */
static void mark_object(uint32_t *marks, int type, uint64_t word)
{
    for (int step = 0; step < progress.step_count; step++)
        for (int slot = 0; slot <= OCELOT_RESULT; slot++)
            if (values[step][slot].word == word && operation_of(&running->steps[step])->slots[slot].type == type)
                marks[step] |= 1u << slot;
}

/* A call that changes an object may not get it twice, unless it refuses that. Nor may it change a view. */
static bool misuses_objects(const struct program *program, int at)
{
    const struct step *step = &program->steps[at];
    const struct parameter *parameters = operation_of(step)->slots;
    for (int i = 0, count = 0; i < operation_of(step)->parameter_count; i++) {
        const struct argument *argument = &step->arguments[i];
        if (parameters[i].kind != OBJECT || argument->source != EARLIER)
            continue;
        bool is_view = operation_of(&program->steps[argument->step])->slots[argument->slot].traits & IS_VIEW;
        if (count++ == 0 && is_view && !(parameters[i].traits & (IS_CONSTANT | IS_RELEASED)))
            return true;
        for (int j = 0; j < i; j++) {
            if (parameters[j].kind == OBJECT && values[at][j].word == values[at][i].word &&
                !(parameters[i].traits & parameters[j].traits & IS_CONSTANT) &&
                !(has_failed(program, at) && operation_of(step)->slots[OCELOT_RESULT].traits & GIVES_NUMBER))
                return true;
        }
    }
    return false;
}

/* An allocator for the whole library has to be there before anything is allocated. */
static bool is_late_allocator(const struct step *step)
{
    bool is_allocator = false;
    for (int i = 0; i <= OCELOT_RESULT; i++) {
        const struct parameter *parameter = &operation_of(step)->slots[i];
        if (parameter->kind == OBJECT || (parameter->type != NONE && model.types[parameter->type].release != NONE))
            return false;
        is_allocator = is_allocator || parameter->traits & (IS_ALLOCATOR | IS_DEALLOCATOR);
    }
    return is_allocator && heap.allocated_count > 0;
}

static bool has_prerequisite(const struct program *program, int operation)
{
    for (int i = 0; i < progress.step_count; i++)
        if (program->steps[i].operation == operation && !has_failed(program, i))
            return true;
    return operation == NONE;
}

enum ending run_step(const struct program *program)
{
    int at = heap.step = progress.step_count;
    const struct operation *operation = operation_of(&program->steps[at]);
    struct ocelot_slot *slots = values[at];
    uint32_t refusals = channel->tally.refusals;
    running = program;
    printed[0].size = printed[1].size = 0;
    clear_counts();
    if (!has_prerequisite(program, operation->prerequisite) || is_late_allocator(&program->steps[at]))
        return ILLEGAL;
    enum ending ending = call_guarded(call_step, slots);
    if (ending != RETURNED)
        return ending;
    if (misuses_objects(program, at))
        return ILLEGAL;
    if (refusals != channel->tally.refusals || MAX(printed[0].size, printed[1].size) > MAX_PRINTED)
        return FORBIDDEN;
    for (int i = 0; i < 2; i++)
        if (printed[i].size)
            slots[OCELOT_STDOUT + i] = (struct ocelot_slot){.bytes = printed[i].text, .size = printed[i].size};
    bool is_failure = has_failed(program, at);
    for (int i = 0; i < operation->parameter_count; i++) {
        if (operation->slots[i].traits & IS_RELEASED && !slots[i].is_null)
            mark_object(progress.released, operation->slots[i].type, slots[i].word);
        if (operation->slots[i].traits & IS_TAKEN && !is_failure)
            mark_object(progress.taken, operation->slots[i].type, slots[i].word);
    }
    bool is_idle = operation->slots[0].kind == OBJECT && slots[0].is_null; /* such a call tests little */
    ocelot_hit(model.goal_count - 2 * (model.operation_count - program->steps[at].operation) + (is_failure || is_idle));
    progress.failure_count += is_failure ? 1 : 0;
    progress.step_count++;
    return RETURNED;
}

enum ending run_steps(const struct program *program, int until)
{
    enum ending ending = RETURNED;
    while (ending == RETURNED && progress.step_count < until)
        ending = run_step(program);
    return ending;
}
