#include "model.h"

#include "wire.h"

INTERNAL_DATA struct model model;

int64_t *read_list(int *count)
{
    *count = (int)read_word();
    int64_t *list = reserve(*count, sizeof *list);
    for (int i = 0; i < *count; i++)
        list[i] = read_word();
    return list;
}

static void read_words(void)
{
    model.table_word_count = (int)read_word();
    model.word_count = (int)read_word();
    model.words = reserve(model.word_count, sizeof *model.words);
    for (struct word *word = model.words; word < model.words + model.word_count; word++) {
        const uint8_t *bytes = read_bytes(&word->size);
        word->bytes = memcpy(reserve(word->size, 1), bytes, word->size);
        word->group_first = (int)read_word();
        word->group_count = (int)read_word();
    }
}

void read_code(void)
{
    model.mutant_count = (int)read_word();
    model.goal_count = (int)read_word();
    model.goals = reserve(model.goal_count, sizeof *model.goals);
    for (struct goal *goal = model.goals; goal < model.goals + model.goal_count; goal++) {
        goal->first = (int)read_word();
        goal->count = (int)read_word();
        goal->function = (int)read_word();
        goal->constant = read_word();
    }
    read_words();
    model.function_count = (int)read_word();
    model.functions = reserve(model.function_count, sizeof *model.functions);
    for (int i = 0; i < model.function_count; i++) {
        model.functions[i].words = read_list(&model.functions[i].word_count);
        model.functions[i].callers = read_list(&model.functions[i].caller_count);
    }
}

static void read_parameter(struct parameter *parameter)
{
    parameter->kind = (enum kind)read_word();
    parameter->traits = (int)read_word();
    parameter->type = (int)read_word();
    parameter->partner = (int)read_word();
    parameter->member = (int)read_word();
    parameter->element_size = (int)read_word();
    parameter->usual_maker = (int)read_word();
    parameter->variety_test = (int)read_word();
    parameter->least = read_word();
    parameter->greatest = read_word();
    parameter->choices = read_list(&parameter->choice_count);
}

void read_operations(void)
{
    model.type_count = (int)read_word();
    model.types = reserve(model.type_count, sizeof *model.types);
    for (int i = 0; i < model.type_count; i++) {
        model.types[i].kind = (enum type_kind)read_word();
        model.types[i].release = (int)read_word();
    }
    model.operation_count = (int)read_word();
    model.operations = reserve(model.operation_count, sizeof *model.operations);
    for (struct operation *each = model.operations; each < model.operations + model.operation_count; each++) {
        each->is_searched = read_word();
        each->least_success = read_word();
        each->greatest_success = read_word();
        each->prerequisite = (int)read_word();
        each->parameter_count = (int)read_word();
        for (int i = 0; i < OCELOT_SLOTS; i++)
            each->slots[i].type = each->slots[i].member = NONE;
        for (int i = 0; i < each->parameter_count; i++)
            read_parameter(&each->slots[i]);
        read_parameter(&each->slots[OCELOT_RESULT]);
    }
}
