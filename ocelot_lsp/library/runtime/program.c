#include "program.h"

#include "wire.h"

enum { POOL_SIZE = 32 << 20 };
static uint8_t pool[POOL_SIZE];
static size_t pool_used;

void read_program(struct program *program)
{
    program->step_count = (int)read_word();
    for (struct step *step = program->steps; step < program->steps + program->step_count; step++) {
        step->operation = (int)read_word();
        step->role = (enum role)read_word();
        step->rounds = (int)read_word();
        step->allowed = (int)read_word();
        for (int i = 0; i < operation_of(step)->parameter_count; i++) {
            struct argument *argument = &step->arguments[i];
            argument->source = (uint8_t)read_word();
            argument->step = (uint8_t)read_word();
            argument->slot = (uint8_t)read_word();
            argument->number = read_word();
            argument->run_start = (int)read_word();
            argument->run_size = (int)read_word();
            argument->times = (int)read_word();
            argument->bytes = read_bytes(&argument->size);
        }
    }
}

void write_program(const struct program *program)
{
    write_word(program->step_count);
    for (const struct step *step = program->steps; step < program->steps + program->step_count; step++) {
        const int64_t head[] = {step->operation, step->role, step->rounds, step->allowed};
        for (size_t i = 0; i < COUNT(head); i++)
            write_word(head[i]);
        for (int i = 0; i < operation_of(step)->parameter_count; i++) {
            const struct argument *each = &step->arguments[i];
            const int64_t words[] = {each->source,    each->step,     each->slot, each->number,
                                     each->run_start, each->run_size, each->times};
            for (size_t j = 0; j < COUNT(words); j++)
                write_word(words[j]);
            write_bytes(each->bytes, each->size);
        }
    }
}

void copy_step(struct step *to, const struct step *from)
{
    memmove(to, from, offsetof(struct step, arguments) + operation_of(from)->parameter_count * sizeof(struct argument));
}

void copy_program(struct program *to, const struct program *from)
{
    to->step_count = from->step_count;
    for (int i = 0; i < from->step_count; i++)
        copy_step(&to->steps[i], &from->steps[i]);
}

static void shift_references(struct step *step, int from, int by)
{
    for (int i = 0; i < operation_of(step)->parameter_count; i++)
        if (step->arguments[i].source == EARLIER && step->arguments[i].step >= from)
            step->arguments[i].step += by;
}

struct step *insert_step(struct program *program, int at, int operation)
{
    for (int i = program->step_count++; i > at; i--) {
        copy_step(&program->steps[i], &program->steps[i - 1]);
        shift_references(&program->steps[i], at, 1);
    }
    struct step *step = &program->steps[at];
    step->operation = operation;
    step->role = BODY;
    step->rounds = 1;
    step->allowed = NONE;
    memset(step->arguments, 0, operation_of(step)->parameter_count * sizeof(struct argument));
    return step;
}

static bool rebind(const struct program *program, int user, int gone, int type, struct argument *argument)
{
    for (int step = user - 1; step >= 0 && type != NONE; step--) {
        for (int slot = 0; slot <= OCELOT_RESULT && step != gone; slot++) {
            const struct parameter *given = &operation_of(&program->steps[step])->slots[slot];
            if (given->type == type && gives_object(given, slot)) {
                *argument = (struct argument){.source = EARLIER, .step = step, .slot = slot};
                return true;
            }
        }
    }
    return false;
}

void remove_step(struct program *program, int at) /* NOLINT(misc-no-recursion) */
{
    for (int user = program->step_count - 1; user > at; user--) {
        struct step *step = &program->steps[user];
        for (int i = 0; i < operation_of(step)->parameter_count; i++) {
            struct argument *argument = &step->arguments[i];
            bool is_lost = argument->source == EARLIER && argument->step == at;
            if (is_lost && !rebind(program, user, at, operation_of(step)->slots[i].type, argument)) {
                remove_step(program, user);
                break;
            }
        }
    }
    program->step_count--;
    for (int i = at; i < program->step_count; i++) {
        copy_step(&program->steps[i], &program->steps[i + 1]);
        shift_references(&program->steps[i], at + 1, -1);
    }
}

size_t input_size(const struct argument *argument)
{
    if (argument->source == NOISE)
        return argument->times;
    return argument->size + (argument->run_size ? (size_t)argument->run_size * (argument->times - 1) : 0);
}

void expand_input(const struct argument *argument, uint8_t *bytes)
{
    if (argument->source == NOISE) { /* as `fill_with_noise` of a test file does */
        uint32_t state = 1;
        for (int i = 0; i < argument->times; i++) {
            state = state * 1103515245u + 12345u;
            bytes[i] = (uint8_t)('a' + (state >> 16) % argument->number);
        }
        return;
    }
    int head = argument->run_size ? argument->run_start + argument->run_size : argument->size;
    for (int i = 0; i < head; i++)
        *bytes++ = argument->bytes[i];
    size_t repeated = input_size(argument) - argument->size;
    for (size_t i = 0; i < repeated; i++, bytes++)
        *bytes = bytes[-argument->run_size];
    for (int i = head; i < argument->size; i++)
        *bytes++ = argument->bytes[i];
}

const uint8_t *keep_bytes(const uint8_t *bytes, int size)
{
    if (pool_used + size > POOL_SIZE)
        __real__exit(70);
    pool_used += size;
    return size ? memcpy(pool + pool_used - size, bytes, size) : pool;
}

void forget_bytes(void)
{
    pool_used = 0;
}

bool has_room_for_bytes(void)
{
    return pool_used < POOL_SIZE / 2;
}
