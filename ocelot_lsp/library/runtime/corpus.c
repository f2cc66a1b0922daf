#include "corpus.h"

#include "wire.h"

enum { MAX_ENTRIES = 200000, MAX_TEXTS = 400000 };

INTERNAL_DATA struct corpus corpus;

void prepare_corpus(void)
{
    corpus = (struct corpus){0};
    corpus.entries = reserve(MAX_ENTRIES, sizeof *corpus.entries);
    corpus.texts = reserve(MAX_TEXTS, sizeof *corpus.texts);
    corpus.levels = reserve(model.goal_count, 1);
    corpus.doubts = reserve(model.goal_count, 1);
    corpus.open_goals = reserve(model.function_count, sizeof *corpus.open_goals);
    corpus.pioneers = reserve(model.function_count, sizeof *corpus.pioneers);
    for (int goal = 0; goal < model.goal_count; goal++)
        corpus.open_goals[model.goals[goal].function]++;
}

void load_entry(const struct entry *entry, struct program *program)
{
    const int64_t *saved = reading;
    reading = entry->words;
    read_program(program);
    reading = saved;
}

static void add_texts(const struct program *program)
{
    for (const struct step *step = program->steps; step < program->steps + program->step_count; step++) {
        for (int i = 0; i < operation_of(step)->parameter_count && corpus.text_count < MAX_TEXTS; i++) {
            const struct argument *argument = &step->arguments[i];
            if (operation_of(step)->slots[i].kind == INPUT && argument->source == LITERAL && argument->size > 1)
                corpus.texts[corpus.text_count++] = (struct text){argument->bytes, argument->size, step->operation, i};
        }
    }
}

/* The entry that is being read has reached one. */
static void note_new_goal(int function)
{
    struct pioneers *pioneers = &corpus.pioneers[function];
    corpus.open_goals[function]--;
    if (!pioneers->count || pioneers->entries[(pioneers->count - 1) % MAX_PIONEERS] != corpus.entry_count)
        pioneers->entries[pioneers->count++ % MAX_PIONEERS] = corpus.entry_count;
}

void read_entry(void)
{
    static struct program program;
    struct entry entry = {.home = NONE};
    entry.types = read_word();
    entry.work = read_word();
    for (int64_t count = read_word(); count > 0; count--) {
        int64_t feature = read_word(), goal = feature / LEVELS;
        int function = model.goals[goal].function;
        if (!corpus.levels[goal])
            note_new_goal(function);
        if (entry.home == NONE || corpus.open_goals[function] > corpus.open_goals[entry.home])
            entry.home = function;
        corpus.levels[goal] |= 1 << feature % LEVELS;
    }
    const int64_t *start = reading;
    read_program(&program);
    if (corpus.entry_count == MAX_ENTRIES || program.step_count == 0)
        return;
    entry.words = memcpy(reserve(reading - start, sizeof *start), start, (reading - start) * sizeof *start);
    corpus.entries[corpus.entry_count++] = entry;
    load_entry(&entry, &program);
    add_texts(&program);
}

void read_additions(void)
{
    for (int64_t count = read_word(); count > 0; count--) {
        struct text *sample = &corpus.texts[corpus.text_count++];
        const uint8_t *bytes = read_bytes(&sample->size);
        *sample = (struct text){memcpy(reserve(sample->size, 1), bytes, sample->size), sample->size, NONE, NONE};
        corpus.sample_count++;
    }
    for (int64_t count = read_word(); count > 0; count--)
        read_entry();
    for (int64_t count = read_word(); count > 0; count--) {
        uint8_t *doubts = &corpus.doubts[read_word()];
        *doubts = MIN(*doubts + 1, 30);
    }
}
