#include "corpus.h"

#include <stdlib.h>
#include <string.h>

#include "candidate.h"
#include "channel.h"
#include "random.h"
#include "run.h"
#include "traces.h"

/* A run is new if it hits a goal 1, 2, 3, 4, 5 to 7, 8 to 15, 16 to 31, or more times, and none has done so before. */
enum { COUNT_CLASSES = 8 };

INTERNAL_DATA struct corpus corpus;

size_t input_size(void)
{
    return layout->slot_count * sizeof(uint64_t);
}

void reserve_corpus(void)
{
    corpus.of_goal = reserve(ocelot_goal_count, sizeof *corpus.of_goal);
    corpus.near_goals = reserve(ocelot_goal_count, sizeof *corpus.near_goals);
}

void clear_corpus(void)
{
    for (int goal = 0; goal < ocelot_goal_count; goal++) {
        __real_free(corpus.of_goal[goal].clean.words);
        __real_free(corpus.of_goal[goal].failing.words);
        corpus.of_goal[goal] = (struct progress){0};
    }
    for (int i = 0; i < corpus.input_count; i++) {
        __real_free(corpus.inputs[i]);
        corpus.inputs[i] = NULL;
    }
    corpus.input_count = corpus.near_count = 0;
    corpus.max_steps = 0;
    doubt_what_is_known();
}

const uint64_t *any_kept_input(void)
{
    return corpus.input_count > 0 ? corpus.inputs[below(corpus.input_count)] : candidate.words;
}

static enum oc_want want_of(int goal)
{
    return target.number_of[goal] >= 0 ? shared->wanted[target.number_of[goal]] : OC_WANT_NOTHING;
}

bool is_sought(int goal)
{
    return is_own_goal(goal) || want_of(goal) != OC_WANT_NOTHING;
}

/* A goal that is not sought only guides the search, and is open until a clean run hits it. */
bool is_open_goal(int goal)
{
    return is_sought(goal) ? want_of(goal) == OC_WANT_ANY : corpus.of_goal[goal].count_classes == 0;
}

void keep_input(uint64_t **place, const uint64_t *words)
{
    if (!*place)
        *place = reserve(layout->slot_count, sizeof *words);
    memcpy(*place, words, input_size());
    shared->work += input_size() / BYTES_PER_WORK;
}

static int count_class(uint32_t hits)
{
    if (hits <= 4)
        return (int)hits - 1;
    if (hits < 8)
        return 4;
    if (hits < 16)
        return 5;
    return hits < 32 ? 6 : 7;
}

static bool is_nearer_than(uint64_t distance, const struct nearest *nearest)
{
    return !nearest->words || distance < nearest->distance;
}

static void keep_if_nearer(int goal, const uint64_t *words, bool is_clean_run)
{
    struct progress *progress = &corpus.of_goal[goal];
    struct nearest *nearest = is_clean_run ? &progress->clean : &progress->failing;
    uint64_t distance = traces.of_goal[goal].distance;

    if (!is_open_goal(goal) || !is_nearer_than(distance, nearest) || !is_nearer_than(distance, &progress->clean))
        return;
    keep_input(&nearest->words, words);
    nearest->distance = distance;
    nearest->idle_bursts = 0;
    if (!progress->is_listed)
        corpus.near_goals[corpus.near_count++] = goal;
    progress->is_listed = true;

    int closeness = 1 + (distance == 0 ? 64 : __builtin_clzll(distance));
    if (is_clean_run && is_sought(goal) && closeness > progress->closeness) {
        progress->closeness = closeness;
        shared->progress_at = shared->work;
    }
}

/* Most runs teach nothing. This finds that out without a branch for each goal. */
static bool may_teach(void)
{
    const int count = traces.touched_count;
    unsigned news = 0;

    for (int i = 0; i < count; i++) {
        const struct trace *trace = &traces.of_goal[traces.touched[i]];
        news |= trace->distance < trace->news_below;
        news |= (~trace->known_counts >> MIN(trace->hits, 31)) & 1;
    }
    return news != 0;
}

/* Returns a bit for each number of hits whose class has been seen. The last stands for 31 and more. */
static uint32_t known_counts(uint8_t classes)
{
    static const uint32_t counts_in_class[COUNT_CLASSES] = {1 << 1, 1 << 2, 1 << 3,     1 << 4,
                                                            0xE0,   0xFF00, 0x7FFF0000, 0};
    const uint8_t last_two_classes = 0xC0;
    uint32_t counts = 1;

    for (int i = 0; i < COUNT_CLASSES; i++)
        if (classes & (1 << i))
            counts |= counts_in_class[i];
    if ((classes & last_two_classes) == last_two_classes)
        counts |= UINT32_C(1) << 31;
    return counts;
}

static void note_what_is_known(int goal)
{
    const struct progress *progress = &corpus.of_goal[goal];
    struct trace *trace = &traces.of_goal[goal];

    trace->news_below = 0;
    if (is_open_goal(goal))
        trace->news_below = progress->clean.words ? progress->clean.distance : FAR;
    if (trace->news_below == 0 && want_of(goal) != OC_WANT_NOTHING)
        trace->news_below = 1; /* any hit is news */
    trace->known_counts = known_counts(progress->count_classes);
}

void doubt_what_is_known(void)
{
    for (int goal = 0; goal < ocelot_goal_count; goal++)
        traces.of_goal[goal].news_below = FAR;
}

static void learn_from_hit(int goal, enum oc_ending ending)
{
    struct progress *progress = &corpus.of_goal[goal];
    uint8_t class = 1 << count_class(traces.of_goal[goal].hits);

    if (progress->count_classes == 0)
        shared->progress_at = shared->work;
    if (!(progress->count_classes & class))
        corpus.was_novel = true;
    progress->count_classes |= class;
    if (want_of(goal) == OC_WANT_ANY || (want_of(goal) == OC_WANT_RETURN && ending == OC_RETURNED))
        corpus.hit_wanted_goal = true;
}

static void learn_from_clean_run(const uint64_t *words, enum oc_ending ending)
{
    for (int i = 0; i < traces.touched_count; i++) {
        int goal = traces.touched[i];
        if (traces.of_goal[goal].distance == 0)
            learn_from_hit(goal, ending);
        else
            keep_if_nearer(goal, words, true);
    }
    for (int i = 0; i < traces.touched_count; i++)
        note_what_is_known(traces.touched[i]);
    if (corpus.was_novel) {
        int position = corpus.input_count < CORPUS_SIZE ? corpus.input_count++ : below(CORPUS_SIZE);
        keep_input(&corpus.inputs[position], words);
    }
}

static void learn_from_failing_run(const uint64_t *words, enum oc_ending ending)
{
    bool was_cut_short = ending == OC_ENDLESS && run.step_limit < layout->step_limit;

    for (int i = 0; i < traces.touched_count; i++) {
        int goal = traces.touched[i];
        keep_if_nearer(goal, words, false);
        if (traces.of_goal[goal].distance == 0 && is_own_goal(goal) && ending != OC_REJECTED && !was_cut_short)
            shared->spoiled[goal - target.first_goal] = ending;
    }
}

void learn(const uint64_t *words, enum oc_ending ending)
{
    corpus.was_novel = corpus.hit_wanted_goal = false;
    if (!is_clean(ending)) {
        learn_from_failing_run(words, ending);
        return;
    }
    if (run.steps > corpus.max_steps)
        corpus.max_steps = run.steps;
    if (may_teach())
        learn_from_clean_run(words, ending);
}

static void copy_out(const struct nearest *nearest)
{
    if (nearest->words && (shared->count + 1) * layout->slot_count <= OC_VECTOR_WORDS) {
        memcpy(shared->vectors + (size_t)shared->count * layout->slot_count, nearest->words, input_size());
        shared->count++;
    }
}

void copy_out_nearest(void)
{
    shared->count = 0;
    for (int i = 0; i < corpus.near_count; i++) {
        int goal = corpus.near_goals[i];
        if (is_sought(goal) && is_open_goal(goal)) {
            copy_out(&corpus.of_goal[goal].clean);
            copy_out(&corpus.of_goal[goal].failing);
        }
    }
}
