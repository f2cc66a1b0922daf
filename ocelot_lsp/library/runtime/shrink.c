#include "shrink.h"

#include <ctype.h>

#include "clean_up.h"
#include "corpus.h"
#include "coverage.h"
#include "observe.h"
#include "text.h"
#include "wire.h"

enum {
    LONGEST_SPELLED = 48, /* bytes that read better without a loop */
    LONGEST_COPIED = 300  /* of an earlier call's text that a test had better hold itself */
};

static struct {
    struct program *best, trial;
    const struct features *kept;
    bool (*is_good)(const struct program *);
    struct snapshot start; /* before the step that is being changed */
    int failure_count;
    int64_t deadline, work_of_one;
    bool is_final;
} shrinking;

static bool has_features(void)
{
    for (int i = 0; i < shrinking.kept->count; i++) {
        int feature = shrinking.kept->list[i], goal = feature / LEVELS;
        if (!coverage.counts[goal] || level_of(coverage.counts[goal]) < feature % LEVELS)
            return false;
    }
    return true;
}

static struct program *new_trial(void)
{
    copy_program(&shrinking.trial, shrinking.best);
    return &shrinking.trial;
}

/* Counts the arguments that are the same object as an earlier one of their call. */
static int count_doubles(const struct program *program)
{
    int count = 0;
    for (const struct step *step = program->steps; step < program->steps + program->step_count; step++) {
        for (int i = 0; i < operation_of(step)->parameter_count; i++) {
            const struct argument *one = &step->arguments[i];
            for (const struct argument *other = step->arguments; other < one && one->source == EARLIER; other++)
                count += other->source == EARLIER && other->step == one->step && other->slot == one->slot ? 1 : 0;
        }
    }
    return count;
}

/* Keeps the trial if it is still good. A call that succeeded has to go on succeeding. */
static bool accept_trial(void)
{
    struct program *trial = &shrinking.trial;
    int count = trial->step_count;
    if (coverage.work > shrinking.deadline || !has_room_for_bytes() || count <= shrinking.start.progress.step_count)
        return false;
    if (count_doubles(trial) > count_doubles(shrinking.best) || (shrinking.is_good && !shrinking.is_good(trial)))
        return false;
    coverage.work_limit = coverage.work + 2 * shrinking.work_of_one + 20000;
    if (resume(&shrinking.start, trial) != RETURNED || run_steps(trial, count) != RETURNED ||
        progress.failure_count > shrinking.failure_count || !has_features())
        return false;
    int failure_count = progress.failure_count;
    coverage.work_limit = coverage.work + MAX_WORK;
    if (shrinking.is_final && clean_up(trial) != RETURNED)
        return false;
    trial->step_count = count;
    shrinking.failure_count = failure_count;
    copy_program(shrinking.best, trial);
    return true;
}

static bool start_at(int step)
{
    coverage.work_limit = coverage.work + MAX_WORK;
    start_program(0);
    bool is_sound = run_steps(shrinking.best, step) == RETURNED;
    take_snapshot(&shrinking.start);
    shrinking.start.is_usable &= !shrinking.is_good; /* its runs change the values of the earlier steps */
    return is_sound;
}

static bool try_argument(int at, int slot, struct argument argument)
{
    new_trial()->steps[at].arguments[slot] = argument;
    return accept_trial();
}

static bool try_number(int at, int slot, int64_t number)
{
    const struct parameter *parameter = &operation_of(&shrinking.best->steps[at])->slots[slot];
    const struct argument *old = &shrinking.best->steps[at].arguments[slot];
    bool is_legal = parameter->kind == REAL || (number >= parameter->least && number <= parameter->greatest);
    if (old->source == LITERAL && old->number == number)
        return true;
    return is_legal && try_argument(at, slot, (struct argument){.number = number});
}

static void shrink_number(int at, int slot)
{
    static const int64_t plain[] = {1, 0, 2, -1, 3, 4, 5, 8, 10, -2, 16, 32, 100, 256, 1000, 10000, 100000};
    const struct parameter *parameter = &operation_of(&shrinking.best->steps[at])->slots[slot];
    int64_t number = shrinking.best->steps[at].arguments[slot].number;
    if (parameter->kind == REAL) {
        for (size_t i = 0; i < 4 && !try_number(at, slot, (int64_t)ocelot_bits((double)plain[i] * 1.5)); i++)
            continue;
        return;
    }
    for (int i = 0; i < parameter->choice_count && i < 16; i++)
        if (try_number(at, slot, parameter->choices[i]))
            return;
    for (int bit = 0; bit < 32 && parameter->traits & HAS_FLAGS; bit++)
        if (number >> bit & 1 && try_number(at, slot, number & ~((int64_t)1 << bit)))
            number &= ~((int64_t)1 << bit);
    for (size_t i = 0; i < COUNT(plain) && !(parameter->traits & IS_CLOSED); i++)
        if (try_number(at, slot, plain[i]))
            return;
}

static bool try_bytes(int at, int slot, int start, int count, const char *bytes, int size)
{
    struct argument argument = shrinking.best->steps[at].arguments[slot];
    struct buffer buffer = {.size = 0};
    replace_bytes(&buffer, 0, 0, argument.bytes, argument.size);
    replace_bytes(&buffer, start, count, bytes, size);
    if (start + count <= argument.run_start)
        argument.run_start += size - count;
    else if (start >= argument.run_start && start + count <= argument.run_start + argument.run_size)
        argument.run_size += size - count;
    else if (start < argument.run_start + argument.run_size)
        argument.run_size = 0;
    if (!argument.run_size)
        argument.run_start = argument.times = 0;
    argument.bytes = keep_bytes(buffer.bytes, argument.size = buffer.size);
    return try_argument(at, slot, argument);
}

static void shrink_times(int at, int slot)
{
    struct argument argument = shrinking.best->steps[at].arguments[slot];
    static const int plain[] = {2,   3,    5,    10,   20,    50,    100,   200,   300,
                                500, 1000, 2000, 5000, 10000, 20000, 40000, 70000, 100000};
    for (size_t i = 0; i < COUNT(plain) && plain[i] < shrinking.best->steps[at].arguments[slot].times; i++) {
        argument.times = plain[i];
        try_argument(at, slot, argument);
    }
}

static void remove_bytes(int at, int slot)
{
    const struct argument *argument = &shrinking.best->steps[at].arguments[slot];
    int unit = zero_place(argument->bytes, argument->size) ? 2 : 1;
    for (int count = argument->size / 2 / unit * unit; count > 4; count = count / 2 / unit * unit)
        for (int start = argument->size - count; start >= 0; start -= count)
            try_bytes(at, slot, start, count, NULL, 0);
    for (int start = 0; start < argument->size && unit == 1;
         start = token_end(argument->bytes, argument->size, start)) {
        for (int end = start, groups = 0; groups < 3 && end < argument->size; groups++) {
            end = group_end(argument->bytes, argument->size, end);
            if (end - start > 1 && end - start < argument->size && try_bytes(at, slot, start, end - start, NULL, 0))
                end = start, groups = -1;
        }
    }
    for (int count = 2; count >= unit; count--)
        for (int start = argument->size - count; start >= 0 && argument->size > count; start -= unit)
            if (start + count <= argument->size)
                try_bytes(at, slot, start, count, NULL, 0);
}

/* Takes away a pair of brackets, and with it the word before them. */
static void unwrap_groups(int at, int slot)
{
    const struct argument *argument = &shrinking.best->steps[at].arguments[slot];
    for (int start = 0; start < argument->size; start++) {
        int end = group_end(argument->bytes, argument->size, start), word = start;
        if (!ispunct(argument->bytes[start]) || end - start < 3)
            continue;
        while (word > 0 && isalnum(argument->bytes[word - 1]))
            word--;
        const char *inside = (const char *)argument->bytes + start + 1;
        if (try_bytes(at, slot, word, end - word, inside, end - start - 2) ||
            (word < start && try_bytes(at, slot, start, end - start, inside, end - start - 2)) ||
            try_bytes(at, slot, start, end - start, "1", 1))
            start = word - 1;
    }
}

static void try_narrow_text(int at, int slot)
{
    const struct argument *argument = &shrinking.best->steps[at].arguments[slot];
    struct buffer buffer = {.size = 0};
    for (int i = 0; i < argument->size; i++)
        if (argument->bytes[i])
            buffer.bytes[buffer.size++] = argument->bytes[i];
    if (buffer.size < argument->size)
        try_bytes(at, slot, 0, argument->size, (const char *)buffer.bytes, buffer.size);
}

/* Text that an earlier call has made is plainer as a literal, which can then be shrunk. */
static void try_literal_text(int at, int slot)
{
    const struct argument *argument = &shrinking.best->steps[at].arguments[slot];
    const struct ocelot_slot *given = &values[argument->step][argument->slot];
    if (!start_at(at) || !given->bytes || given->size > LONGEST_COPIED)
        return;
    const uint8_t *text = given->bytes;
    int size = (int)given->size;
    for (int i = 0; i < size; i++)
        if (!isprint(text[i]) && !isspace(text[i]))
            return;
    try_argument(at, slot, (struct argument){.bytes = keep_bytes(text, size), .size = size});
}

static void shrink_input(int at, int slot)
{
    const struct argument *argument = &shrinking.best->steps[at].arguments[slot];
    struct argument plain = {.bytes = (const uint8_t *)"abc", .size = 3};
    if (operation_of(&shrinking.best->steps[at])->slots[slot].traits & IS_STRING)
        plain.size = 1;
    if (try_argument(at, slot, plain))
        return;
    if (argument->source == EARLIER)
        try_literal_text(at, slot);
    if (argument->run_size) {
        plain = (struct argument){.bytes = argument->bytes, .size = argument->size};
        try_argument(at, slot, plain);
    }
    shrink_times(at, slot);
    if (argument->source != LITERAL)
        return;
    if (argument->run_size && input_size(argument) <= LONGEST_SPELLED) {
        uint8_t bytes[LONGEST_SPELLED];
        expand_input(argument, bytes);
        int size = (int)input_size(argument);
        try_argument(at, slot, (struct argument){.bytes = keep_bytes(bytes, size), .size = size});
    }
    try_narrow_text(at, slot);
    unwrap_groups(at, slot);
    remove_bytes(at, slot);
    for (int i = 0; i < argument->size && shrinking.is_final; i++) {
        uint8_t byte = argument->bytes[i];
        if ((byte == '"' || byte == '\'') && i + 1 < argument->size && argument->bytes[i + 1] == byte)
            try_bytes(at, slot, i + 1, 0, "a", 1); /* an empty string looks as if it mattered */
        bool is_alone =
            token_end(argument->bytes, argument->size, i) == i + 1 && (!i || !isalpha(argument->bytes[i - 1]));
        if (byte && !isdigit(byte) && byte != 'a' && (!isalpha(byte) || is_alone) &&
            !try_bytes(at, slot, i, 1, "a", 1) && !isprint(byte))
            try_bytes(at, slot, i, 1, " ", 1);
    }
}

/* The plainest argument is an ordinary one, which is not NULL. The plainest member is one that is left alone. */
static void shrink_argument(int at, int slot)
{
    const struct parameter *parameter = &operation_of(&shrinking.best->steps[at])->slots[slot];
    const struct argument *argument = &shrinking.best->steps[at].arguments[slot];
    if (parameter->traits & IS_DEALLOCATOR) { /* an allocator's two halves go together */
        bool has_allocator = false;
        for (int i = 0; i < operation_of(&shrinking.best->steps[at])->parameter_count; i++)
            has_allocator |= operation_of(&shrinking.best->steps[at])->slots[i].traits & IS_ALLOCATOR &&
                             shrinking.best->steps[at].arguments[i].source == LITERAL;
        if (has_allocator && try_argument(at, slot, (struct argument){.source = LITERAL}))
            return;
    }
    if (argument->source == KEPT ||
        (parameter->member != NONE && try_argument(at, slot, (struct argument){.source = KEPT})))
        return;
    if (parameter->kind == INPUT && (argument->source != EARLIER || shrinking.is_final))
        shrink_input(at, slot);
    if (!shrinking.is_final)
        return;
    bool is_odd_size = parameter->kind == OUTPUT && !try_number(at, slot, 64) && !try_number(at, slot, 256);
    if (parameter->kind == NUMBER || parameter->kind == REAL || is_odd_size)
        shrink_number(at, slot);
    else if (parameter->kind == LENGTH && argument->source == NOTHING)
        try_argument(at, slot, (struct argument){.source = LITERAL});
}

/* Passes NULL for the texts that a maker can do without, as callers do when they want its defaults. */
static bool leave_out_texts(struct step *maker)
{
    const struct operation *operation = operation_of(maker);
    bool has_changed = false;
    for (int i = 0; i < operation->parameter_count && operation->slots[OCELOT_RESULT].kind == OBJECT; i++) {
        int traits = operation->slots[i].traits;
        bool is_optional = operation->slots[i].kind == INPUT && traits & IS_NULLABLE && traits & IS_STRING;
        if (is_optional && maker->arguments[i].source != NOTHING) {
            maker->arguments[i] = (struct argument){.source = NOTHING};
            has_changed = true;
        }
    }
    return has_changed;
}

static void use_usual_maker(int at, int slot)
{
    const struct argument *argument = &shrinking.best->steps[at].arguments[slot];
    int maker = operation_of(&shrinking.best->steps[at])->slots[slot].usual_maker;
    if (maker == NONE || argument->source != EARLIER || argument->slot != OCELOT_RESULT ||
        shrinking.best->steps[argument->step].operation == maker)
        return;
    new_trial()->steps[argument->step] = (struct step){.operation = maker, .rounds = 1, .allowed = NONE};
    leave_out_texts(&shrinking.trial.steps[argument->step]);
    accept_trial();
}

static void use_one_path(void)
{
    struct program *trial = new_trial();
    bool has_changed = false;
    for (struct step *step = trial->steps; step < trial->steps + trial->step_count; step++) {
        for (int i = 0; i < operation_of(step)->parameter_count; i++) {
            if (operation_of(step)->slots[i].traits & IS_PATH && step->arguments[i].number) {
                step->arguments[i].number = 0;
                has_changed = true;
            }
        }
    }
    if (has_changed)
        accept_trial();
}

/* Two calls that each feed a piece of input are plainer as one. */
static void join_inputs(int at)
{
    const struct step *first = &shrinking.best->steps[at], *second = first + 1;
    for (int slot = 0; slot < operation_of(first)->parameter_count && first->operation == second->operation; slot++) {
        const struct argument *head = &first->arguments[slot], *tail = &second->arguments[slot];
        if (operation_of(first)->slots[slot].kind != INPUT || head->source != LITERAL || tail->source != LITERAL ||
            head->run_size || tail->run_size)
            continue;
        struct buffer buffer = {.size = 0};
        replace_bytes(&buffer, 0, 0, head->bytes, head->size);
        replace_bytes(&buffer, buffer.size, 0, tail->bytes, tail->size);
        int count = new_trial()->step_count;
        shrinking.trial.steps[at + 1].arguments[slot] =
            (struct argument){.bytes = keep_bytes(buffer.bytes, buffer.size), .size = buffer.size};
        remove_step(&shrinking.trial, at);
        if (shrinking.trial.step_count == count - 1 && buffer.size <= operation_of(first)->slots[slot].greatest)
            accept_trial();
        return;
    }
}

static void shrink_steps(void)
{
    struct program *best = shrinking.best;
    if (!start_at(0))
        return;
    for (int at = 0; at < best->step_count && shrinking.is_final; at++)
        for (int slot = 0; slot < operation_of(&best->steps[at])->parameter_count; slot++)
            use_usual_maker(at, slot);
    for (int at = 0; at < best->step_count - 1 && shrinking.is_final; at++)
        if (leave_out_texts(&new_trial()->steps[at]))
            accept_trial();
    for (int at = best->step_count - 2; at >= 0; at = MIN(at, best->step_count - 1) - 1) {
        int last = best->steps[best->step_count - 1].operation;
        struct program *trial = new_trial();
        remove_step(trial, at);
        if (trial->step_count && trial->steps[trial->step_count - 1].operation == last)
            accept_trial();
    }
    for (int at = best->step_count - 2; at >= 0; at--)
        join_inputs(at);
    if (shrinking.is_final)
        use_one_path();
    for (int at = 0; at < best->step_count; at++) {
        for (int rounds = 1; rounds < best->steps[at].rounds; rounds = rounds < 5 ? rounds + 1 : 2 * rounds) {
            new_trial()->steps[at].rounds = rounds;
            accept_trial();
        }
        if (best->steps[at].allowed != NONE) {
            new_trial()->steps[at].allowed = NONE;
            accept_trial();
        }
    }
}

void shrink(struct program *program, const struct features *kept, bool (*is_good)(const struct program *), int64_t work,
            bool is_final)
{
    int64_t before = coverage.work;
    shrinking.best = program;
    shrinking.kept = kept;
    shrinking.is_good = is_good;
    shrinking.is_final = is_final;
    if (!start_at(program->step_count))
        return;
    shrinking.failure_count = progress.failure_count;
    shrinking.work_of_one = coverage.work - before;
    shrinking.deadline = coverage.work + work + 12 * shrinking.work_of_one;
    for (int pass = is_final ? 2 : 1; pass > 0; pass--) {
        shrink_steps();
        for (int at = program->step_count - 1; at >= 0; at--)
            if (operation_of(&program->steps[at])->parameter_count && start_at(at))
                for (int slot = 0; slot < operation_of(&program->steps[at])->parameter_count; slot++)
                    shrink_argument(at, slot);
    }
    shrink_steps();
}

void shrink_job(void)
{
    static struct program program;
    static struct features kept;
    int64_t work = read_word();
    kept.count = 0;
    for (int64_t count = read_word(); count > 0; count--) {
        int feature = (int)read_word();
        if (kept.count < MAX_FEATURES)
            kept.list[kept.count++] = feature;
    }
    read_program(&program);
    forget_bytes();
    shrink(&program, &kept, NULL, work, true);
    write_program(&program);
}
