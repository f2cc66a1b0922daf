#include "edits.h"

#include "corpus.h"
#include "executor.h"
#include "random.h"
#include "text.h"

enum { MAX_DEPTH = 3, MAX_ROUNDS = 300 };

INTERNAL_DATA const int64_t *operation_weights;

int random_operation(void)
{
    int64_t point = random_below(operation_weights[model.operation_count - 1]);
    int low = 0, high = model.operation_count - 1;
    while (low < high) {
        int middle = (low + high) / 2;
        if (operation_weights[middle] > point)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

static bool can_supply(const struct parameter *given, int slot, const struct parameter *wanted)
{
    if (wanted->kind == OBJECT)
        return given->type == wanted->type && gives_object(given, slot);
    bool is_whole = given->traits & IS_STRING || !(wanted->traits & IS_STRING);
    return given->traits & GIVES_BYTES && given->element_size == 1 && wanted->element_size == 1 && is_whole &&
           !(wanted->traits & IS_LIST);
}

static bool is_released_before(const struct program *program, int at, int step, int slot)
{
    for (const struct step *later = &program->steps[step + 1]; later < &program->steps[at]; later++) {
        for (int i = 0; i < operation_of(later)->parameter_count; i++)
            if (operation_of(later)->slots[i].traits & IS_RELEASED && later->arguments[i].source == EARLIER &&
                later->arguments[i].step == step && later->arguments[i].slot == slot)
                return true;
    }
    return false;
}

/* Picks a value of the steps from `first` up to `at`. */
static bool pick_earlier(const struct program *program, int first, int at, const struct parameter *wanted,
                         struct argument *argument)
{
    int count = 0;
    for (int step = first; step < at; step++) {
        const struct operation *operation = operation_of(&program->steps[step]);
        for (int slot = 0; slot <= OCELOT_RESULT;
             slot = slot + 1 < operation->parameter_count || slot == OCELOT_RESULT ? slot + 1 : OCELOT_RESULT)
            if (can_supply(&operation->slots[slot], slot, wanted) && !is_released_before(program, at, step, slot) &&
                one_in(++count))
                *argument = (struct argument){.source = EARLIER, .step = step, .slot = slot};
    }
    return count > 0;
}

static bool takes_object(const struct operation *operation)
{
    for (int i = 0; i < operation->parameter_count; i++)
        if (operation->slots[i].kind == OBJECT)
            return true;
    return false;
}

static int random_maker(const struct parameter *wanted, int depth)
{
    int maker = NONE, count = 0;
    bool must_stand_alone = depth >= MAX_DEPTH || !one_in(4);
    if (wanted->usual_maker != NONE && one_in(3))
        return wanted->usual_maker;
    for (int pass = 0; pass < 2 && maker == NONE; pass++, must_stand_alone = depth > MAX_DEPTH) {
        for (int i = 0; i < model.operation_count; i++) {
            const struct operation *operation = &model.operations[i];
            bool gives = can_supply(&operation->slots[OCELOT_RESULT], OCELOT_RESULT, wanted);
            for (int slot = 0; slot < operation->parameter_count; slot++)
                gives = gives || can_supply(&operation->slots[slot], slot, wanted);
            if (gives && operation->is_searched && !(must_stand_alone && takes_object(operation)) && one_in(++count))
                maker = i;
        }
    }
    return maker;
}

/* Inserts all the steps of a program of the corpus, and returns the place after them. */
static int insert_entry(struct program *program, int at, const struct entry *entry)
{
    static struct program other;
    load_entry(entry, &other);
    if (program->step_count + other.step_count >= MAX_SEARCHED_STEPS)
        return NONE;
    for (int i = 0; i < other.step_count; i++) {
        struct step *step = insert_step(program, at + i, other.steps[i].operation);
        copy_step(step, &other.steps[i]);
        step->allowed = NONE;
        for (int slot = 0; slot < operation_of(step)->parameter_count; slot++)
            step->arguments[slot].step += step->arguments[slot].source == EARLIER ? at : 0;
    }
    return at + other.step_count;
}

static int insert_producer(struct program *program, int at, const struct parameter *wanted, int depth) /* NOLINT */
{
    for (int tries = one_in(2) ? 20 : 0; tries && corpus.entry_count; tries--) {
        const struct entry *entry = &corpus.entries[random_below(corpus.entry_count)];
        int after = entry->types >> wanted->type % 64 & 1 ? insert_entry(program, at, entry) : NONE;
        if (after != NONE)
            return after;
    }
    int maker = random_maker(wanted, depth);
    return maker == NONE ? NONE : insert_call(program, at, maker, depth + 1);
}

static bool is_used_by(const struct step *step, int before, const struct argument *argument)
{
    for (int i = 0; i < before; i++)
        if (step->arguments[i].source == EARLIER && step->arguments[i].step == argument->step)
            return true;
    return false;
}

/* Gives the step, which is to stand at `at`, a new argument. Returns its place, since calls may be inserted first. */
static int new_argument(struct program *program, int at, struct step *step, int slot, int depth) /* NOLINT */
{
    const struct parameter *parameter = &operation_of(step)->slots[slot];
    struct argument *argument = &step->arguments[slot];
    bool is_buffer = parameter->kind == INPUT || parameter->kind == OUTPUT;
    *argument = (struct argument){.source = LITERAL};
    if (parameter->kind == LENGTH && !(parameter->traits & IS_NULLABLE))
        return at;
    if (parameter->member != NONE && percent(is_buffer ? 20 : 50)) {
        argument->source = KEPT;
    } else if (parameter->traits & IS_NULLABLE && parameter->member == NONE && percent(depth ? 4 : 8)) {
        argument->source = NOTHING;
    } else if (parameter->kind == OBJECT) {
        bool is_found = pick_earlier(program, 0, at, parameter, argument);
        if (is_found && !percent(is_used_by(step, slot, argument) ? 75 : 8))
            return at;
        int after = insert_producer(program, at, parameter, depth);
        return after != NONE && pick_earlier(program, at, after, parameter, argument) ? after : NONE;
    } else if (parameter->kind == INPUT) {
        if (!one_in(3) || !pick_earlier(program, 0, at, parameter, argument))
            new_input(argument, step->operation, slot);
    } else if (parameter->kind != VARIABLE && parameter->kind != LENGTH) {
        argument->number = new_number(parameter);
    }
    return at;
}

static bool has_call(const struct program *program, int before, int operation)
{
    for (int i = 0; i < before; i++)
        if (program->steps[i].operation == operation)
            return true;
    return false;
}

/* Some arguments come from a call of the same function in the corpus, where they are known to get somewhere. */
static void borrow_arguments(struct step *step)
{
    static struct program other;
    for (int tries = 0; tries < 6 && corpus.entry_count; tries++) {
        load_entry(&corpus.entries[random_below(corpus.entry_count)], &other);
        for (const struct step *each = other.steps; each < other.steps + other.step_count; each++) {
            if (each->operation != step->operation)
                continue;
            for (int i = 0; i < operation_of(step)->parameter_count; i++)
                if (each->arguments[i].source != EARLIER && step->arguments[i].source != EARLIER)
                    step->arguments[i] = each->arguments[i];
            return;
        }
    }
}

int insert_call(struct program *program, int at, int operation, int depth) /* NOLINT(misc-no-recursion) */
{
    struct step step = {.operation = operation, .role = BODY, .rounds = 1, .allowed = NONE};
    int prerequisite = model.operations[operation].prerequisite;
    if (depth > MAX_DEPTH + 2)
        return NONE;
    if (prerequisite != NONE && !has_call(program, at, prerequisite))
        at = insert_call(program, at, prerequisite, depth + 1);
    for (int slot = 0; slot < model.operations[operation].parameter_count && at != NONE; slot++)
        at = new_argument(program, at, &step, slot, depth);
    if (at == NONE || program->step_count >= MAX_SEARCHED_STEPS)
        return NONE;
    if (one_in(3))
        borrow_arguments(&step);
    copy_step(insert_step(program, at, operation), &step);
    return at + 1;
}

bool change_argument(struct program *program, int at, int slot)
{
    struct step *step = &program->steps[at], changed;
    const struct parameter *parameter = &operation_of(step)->slots[slot];
    struct argument *argument = &step->arguments[slot];
    bool has_value = argument->source == LITERAL || argument->source == NOISE;
    if (parameter->kind == INPUT && has_value && !one_in(30)) {
        change_input(argument, step->operation, slot);
    } else if (has_value && (parameter->kind <= REAL || parameter->kind == OUTPUT) && !one_in(8)) {
        argument->number = changed_number(parameter, argument->number);
    } else {
        copy_step(&changed, step);
        if ((at = new_argument(program, at, &changed, slot, 0)) == NONE)
            return false;
        copy_step(&program->steps[at], &changed);
    }
    return true;
}

void freeze_input(struct program *program, int at, int slot)
{
    struct argument *argument = &program->steps[at].arguments[slot];
    const struct ocelot_slot *given = &values[argument->step][argument->slot];
    const struct block *block = block_at((uintptr_t)given->bytes);
    if (given->bytes && given->size <= MAX_LITERAL && !(block && block->state == FREED))
        *argument = (struct argument){.bytes = keep_bytes(given->bytes, (int)given->size), .size = (int)given->size};
}

/* Prefers a function that takes what the program already has. */
static int related_operation(const struct program *program, int at)
{
    struct argument unused;
    for (int tries = at && !one_in(12) ? 12 : 0; tries; tries--) {
        int operation = random_operation();
        for (int i = 0; i < model.operations[operation].parameter_count; i++) {
            const struct parameter *parameter = &model.operations[operation].slots[i];
            bool may_be_related = parameter->kind == OBJECT || (parameter->kind == INPUT && one_in(4));
            if (may_be_related && pick_earlier(program, 0, at, parameter, &unused))
                return operation;
        }
    }
    return random_operation();
}

static bool can_loop(const struct step *step)
{
    for (int i = 0; i < operation_of(step)->parameter_count; i++) {
        if (operation_of(step)->slots[i].kind == VARIABLE || operation_of(step)->slots[i].kind == LENGTH ||
            operation_of(step)->slots[i].kind == OUTPUT || operation_of(step)->slots[i].member != NONE ||
            operation_of(step)->slots[i].traits & GIVES_BYTES)
            return false;
    }
    return takes_object(operation_of(step));
}

static bool passes_allocator(const struct step *steps, int count)
{
    for (const struct step *step = steps; step < steps + count; step++)
        for (int i = 0; i < operation_of(step)->parameter_count; i++)
            if (operation_of(step)->slots[i].traits & IS_ALLOCATOR && step->arguments[i].source == LITERAL)
                return true;
    return false;
}

/* Starts the program as one of the corpus does that passes an allocator, in the place of its own maker. */
static bool start_with_allocator(struct program *program)
{
    static struct program other;
    for (int tries = 0; tries < 8 && corpus.entry_count && program->step_count < MAX_SEARCHED_STEPS; tries++) {
        load_entry(&corpus.entries[random_below(corpus.entry_count)], &other);
        if (!passes_allocator(other.steps, 1))
            continue;
        copy_step(insert_step(program, 0, other.steps[0].operation), &other.steps[0]);
        int type = operation_of(&other.steps[0])->slots[OCELOT_RESULT].type;
        if (type != NONE && type == operation_of(&program->steps[1])->slots[OCELOT_RESULT].type)
            remove_step(program, 1);
        return true;
    }
    return false;
}

static bool fail_an_allocation(struct program *program, int from)
{
    if (!passes_allocator(program->steps, program->step_count) && !(from == 0 && start_with_allocator(program)))
        return false;
    struct step *last = &program->steps[program->step_count - 1];
    if (last->rounds == 1)
        last->allowed = random_size(40) - 1;
    return true;
}

/* Goes on with the calls of another program, on this one's objects where it has some of their types. */
static bool continue_with_entry(struct program *program, int at)
{
    int after =
        corpus.entry_count ? insert_entry(program, at, &corpus.entries[random_below(corpus.entry_count)]) : NONE;
    if (after == NONE)
        return false;
    int count = program->step_count;
    if (!one_in(4))
        remove_step(program, at);
    after -= count - program->step_count;
    for (struct step *step = &program->steps[at]; step < &program->steps[after]; step++)
        for (int i = 0; i < operation_of(step)->parameter_count; i++)
            if (operation_of(step)->slots[i].kind == INPUT && one_in(3))
                pick_earlier(program, 0, at, &operation_of(step)->slots[i], &step->arguments[i]);
    return true;
}

static bool takes_input(const struct operation *operation)
{
    for (int i = 0; i < operation->parameter_count; i++)
        if (operation->slots[i].kind == INPUT)
            return true;
    return false;
}

/* Calls another function in a step's place, with those of its arguments that fit. An input mostly goes to a function
 * that has got far with others. */
static bool swap_call(struct program *program, int at)
{
    struct step old;
    copy_step(&old, &program->steps[at]);
    int reader = takes_input(operation_of(&old)) && !one_in(4) ? random_text(NONE, NONE)->operation : NONE;
    int after = insert_call(program, at, reader == NONE ? related_operation(program, at) : reader, 0);
    if (after == NONE)
        return false;
    struct step *step = &program->steps[after - 1];
    for (int i = 0; i < operation_of(step)->parameter_count; i++) {
        const struct parameter *wanted = &operation_of(step)->slots[i];
        for (int j = operation_of(&old)->parameter_count - 1; j >= 0 && wanted->kind == INPUT;
             j--) { /* the first wins */
            if (operation_of(&old)->slots[j].kind == INPUT && old.arguments[j].source == LITERAL &&
                (int64_t)input_size(&old.arguments[j]) <= wanted->greatest &&
                !(wanted->traits & IS_STRING && memchr(old.arguments[j].bytes, 0, old.arguments[j].size)))
                step->arguments[i] = old.arguments[j];
        }
    }
    remove_step(program, after);
    return true;
}

static bool change_step(struct program *program, int from, int at, int choice)
{
    struct step *step = &program->steps[at];
    if (choice < 12) {
        remove_step(program, at);
    } else if (choice < 27) {
        return swap_call(program, at);
    } else if (choice < 35 && program->step_count < MAX_SEARCHED_STEPS) {
        struct step *copy = insert_step(program, at + 1, step->operation);
        copy_step(copy, step);
        return !operation_of(copy)->parameter_count || one_in(2) ||
               change_argument(program, at + 1, random_below(operation_of(copy)->parameter_count));
    } else if (choice < 42 && can_loop(step)) {
        step->rounds = random_size(MAX_ROUNDS);
    } else if (choice >= 55 || !fail_an_allocation(program, from)) {
        int count = operation_of(step)->parameter_count;
        return count && change_argument(program, at, random_below(count));
    }
    return true;
}

bool change_program(struct program *program, int from)
{
    int open = program->step_count - from, choice = random_below(100), at = from + random_below(open + 1);
    bool is_done;
    if (choice < 10)
        is_done = continue_with_entry(program, at);
    else if (choice < 55 || open == 0)
        is_done = insert_call(program, at, related_operation(program, at), 0) != NONE;
    else
        is_done = change_step(program, from, from + random_below(open), random_below(100));
    for (int i = from; i + 1 < program->step_count; i++)
        program->steps[i].allowed = NONE;
    return is_done && program->step_count > from;
}
