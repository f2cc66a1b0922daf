#include "inspection.h"

#include <string.h>

#include "channel.h"
#include "input.h"
#include "producers.h"
#include "run.h"

static struct oc_question *current;

void ocelot_answer_number(long number)
{
    current->number = number;
}

void ocelot_answer_text(const char *text)
{
    int size = 0;

    for (; text && size < OC_ANSWER_BYTES && text[size]; size++)
        current->text[size] = text[size];
    current->number = text ? size : -1;
}

void *last_result_as_pointer(void)
{
    const struct placed *frames = &input.placed[FRAME_REGION];
    size_t last_frame = (size_t)(frames->count - 1) * layout->regions[FRAME_REGION].stride;
    void *result = NULL;

    memcpy(&result, frames->address + last_frame + layout->result_offset, sizeof result);
    return result;
}

void inspect_objects(void)
{
    for (int i = 0; i < shared->question_count; i++) {
        current = &shared->questions[i];
        current->number = -1;

        void *object =
            current->region == FRAME_REGION ? last_result_as_pointer() : input.placed[current->region].address;
        if (object) {
            struct aside aside = step_aside();
            ocelot_inspect(current->routine, object);
            step_back(aside);
        }
    }
}

uint64_t hash_of_answers(void)
{
    uint64_t hash = 0;

    for (int i = 0; i < shared->question_count; i++) {
        const struct oc_question *question = &shared->questions[i];
        hash = hash_with(hash, question->number);
        for (int64_t at = 0; question->is_text && at < question->number; at++)
            hash = hash_with(hash, question->text[at]);
    }
    return hash;
}
