#include "corpus.h"
#include "coverage.h"
#include "random.h"
#include "text.h"

enum { MAX_RUN = 24 }; /* bytes that are repeated */

static bool is_text(const struct buffer *buffer)
{
    int printable = 0;
    for (int i = 0; i < buffer->size; i++)
        if ((buffer->bytes[i] >= ' ' && buffer->bytes[i] < 0x7F) || buffer->bytes[i] == '\n')
            printable++;
    return 3 * printable >= 2 * buffer->size;
}

int zero_place(const uint8_t *bytes, int size)
{
    for (int place = 1; place <= 2 && size >= 4 && size % 2 == 0; place++) {
        int at = 0;
        while (at < size && !bytes[at + place - 1] && bytes[at + 2 - place])
            at += 2;
        if (at == size)
            return place;
    }
    return 0;
}

static void widen(struct buffer *buffer, int place)
{
    buffer->size = MIN(buffer->size, MAX_LITERAL / 2);
    for (int i = buffer->size - 1; i >= 0; i--) {
        uint8_t byte = buffer->bytes[i];
        buffer->bytes[2 * i + place - 1] = 0;
        buffer->bytes[2 * i + 2 - place] = byte;
    }
    buffer->size *= 2;
}

static void narrow(struct buffer *buffer, int place)
{
    buffer->size /= 2;
    for (int i = 0; i < buffer->size; i++)
        buffer->bytes[i] = buffer->bytes[2 * i + 2 - place];
}

static void store(struct argument *argument, struct buffer *buffer, const struct parameter *parameter)
{
    for (int i = 0; i < buffer->size; i++)
        if (!buffer->bytes[i] && parameter->traits & IS_STRING)
            buffer->size = i;
    buffer->size = (int)MIN(buffer->size, parameter->greatest);
    argument->source = LITERAL;
    argument->bytes = keep_bytes(buffer->bytes, buffer->size);
    argument->size = buffer->size;
    bool is_legal_run = argument->run_start + argument->run_size <= buffer->size &&
                        (int64_t)input_size(argument) <= parameter->greatest;
    for (int i = 0; i < buffer->size && argument->run_size; i++)
        is_legal_run = is_legal_run && buffer->bytes[i]; /* a test builds such an input from strings */
    if (!is_legal_run || argument->times < 2)
        argument->run_start = argument->run_size = argument->times = 0;
}

static int random_length(int64_t greatest)
{
    int64_t wanted = hints.number_count ? hints.numbers[random_below(MIN(hints.number_count, MAX_HINTS))].wanted : 0;
    if (wanted > 8 && wanted < greatest - 2 && one_in(2))
        return (int)wanted + random_below(4) - 1;
    return random_size((int)MIN(greatest, one_in(6) ? MAX_INPUT : 1500));
}

static void repeat_a_part(struct argument *argument, const struct buffer *buffer, int64_t greatest)
{
    if (!argument->run_size || one_in(2)) {
        int start = random_below(buffer->size), end = start + 1;
        for (int more = random_size(6) - 1; more > 0 && end < buffer->size; more--)
            end = group_end(buffer->bytes, buffer->size, end);
        argument->run_start = start;
        argument->run_size = MIN(end - start, MAX_RUN);
    }
    argument->times = random_length(greatest) / (one_in(2) ? 1 : argument->run_size);
}

static void take_piece(struct buffer *buffer, const struct text *text)
{
    int size = MIN(text->size, MAX_LITERAL), start = one_in(2) ? 0 : random_below(text->size - size + 1);
    buffer->size = 0;
    replace_bytes(buffer, 0, 0, text->bytes + start, size);
}

void new_input(struct argument *argument, int operation, int slot)
{
    const struct parameter *parameter = &model.operations[operation].slots[slot];
    struct buffer buffer = {.size = 0};
    int choice = random_below(100);
    *argument = (struct argument){.source = LITERAL};
    if (choice < 4 && parameter->greatest > MAX_LITERAL && !(parameter->traits & IS_STRING)) {
        static const int alphabets[] = {2, 4, 8, 26, 256, 256};
        *argument =
            (struct argument){.source = NOISE, .number = PICK(alphabets), .times = random_length(parameter->greatest)};
        return;
    }
    if (choice < 45) {
        take_piece(&buffer, random_text(operation, slot));
    } else if (choice < 60) {
        replace_bytes(&buffer, 0, 0, &"abcd"[random_below(2)], random_size(3));
    } else if (choice < 75) {
        const struct word *word = random_known_word();
        replace_bytes(&buffer, 0, 0, word->bytes, word->size);
    } else if (choice < 90) {
        append_phrase(&buffer, 2);
    } else if (choice < 97) {
        change_bytes(&buffer);
    }
    store(argument, &buffer, parameter);
}

static void change_noise(struct argument *argument, const struct parameter *parameter)
{
    if (one_in(3))
        argument->number = 1 + random_size(255);
    else
        argument->times = random_length(parameter->greatest);
}

void change_input(struct argument *argument, int operation, int slot)
{
    const struct parameter *parameter = &model.operations[operation].slots[slot];
    struct buffer buffer = {.size = 0};
    if (argument->source == NOISE && !one_in(4)) {
        change_noise(argument, parameter);
        return;
    }
    if (argument->source != LITERAL || one_in(24)) {
        new_input(argument, operation, slot);
        return;
    }
    replace_bytes(&buffer, 0, 0, argument->bytes, argument->size);
    int place = one_in(4) ? 0 : zero_place(buffer.bytes, buffer.size);
    if (place)
        narrow(&buffer, place);
    for (int count = one_in(2) ? 1 : random_size(4); count > 0; count--) {
        if (one_in(8) && (hints.number_count || hints.text_count))
            apply_hint(&buffer);
        else if (percent(is_text(&buffer) ? 80 : 8))
            change_tokens(&buffer, operation, slot);
        else
            change_bytes(&buffer);
    }
    if (!(parameter->traits & IS_STRING) && is_text(&buffer) && one_in(place ? 8 : 30))
        place = 1 + random_below(2);
    if (place)
        widen(&buffer, place);
    if (buffer.size && parameter->greatest > MAX_LITERAL && one_in(argument->run_size ? 4 : 40))
        repeat_a_part(argument, &buffer, parameter->greatest);
    store(argument, &buffer, parameter);
}
