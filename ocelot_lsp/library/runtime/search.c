#include "search.h"

#include "clean_up.h"
#include "corpus.h"
#include "coverage.h"
#include "edits.h"
#include "observe.h"
#include "random.h"
#include "shrink.h"
#include "wire.h"

enum {
    BURST_WORK = 250000,  /* that is spent on one program before the next is picked */
    SHRINK_WORK = 500000, /* for a program that joins the corpus */
    EDIT_WORK = 150,
    INPUT_WEIGHT = 12, /* how much more often an input is changed than another argument */
    MAX_SUSPECTS = 6   /* faults that one stretch reports */
};

/* What the answer has a list of. */
enum record { FOUND, SUSPECT };

static struct program parent, child, found;
static struct snapshot burst_start;
static bool has_lost_start; /* other programs have run since the snapshot, and changed `values` */
static bool is_cleaning_up; /* not while Ocelot is still learning which calls release what */
static int suspect_count;

static void find_new_features(struct features *new)
{
    new->count = 0;
    for (int i = 0; i < coverage.hit_count && new->count < MAX_FEATURES; i++) {
        int goal = coverage.hit[i], level = level_of(coverage.counts[goal]);
        if (!(corpus.levels[goal] >> level & 1))
            new->list[new->count++] = goal *LEVELS + level;
    }
}

/* A new goal is reason enough, so the program need not keep its new levels too. */
static void prefer_goals(struct features *features)
{
    int count = 0;
    for (int i = 0; i < features->count; i++)
        if (!corpus.levels[features->list[i] / LEVELS])
            features->list[count++] = features->list[i] / LEVELS * LEVELS;
    if (count)
        features->count = count;
}

static uint64_t live_types(const struct program *program)
{
    uint64_t types = 0;
    for (int step = 0; step < program->step_count; step++)
        for (int slot = 0; slot <= OCELOT_RESULT; slot++)
            if (is_live(program, step, slot))
                types |= (uint64_t)1 << operation_of(&program->steps[step])->slots[slot].type % 64;
    return types;
}

/* Python looks into a few of the faults. Most come from misuse, so only those of a changed input are worth it. */
static void report_suspect(const struct program *program, enum ending ending)
{
    static uint64_t reported[MAX_SUSPECTS];
    uint64_t mark = hash_with(ending, coverage.hit_count ? coverage.hit[coverage.hit_count - 1] : 0);
    for (int i = 0; i < suspect_count; i++)
        if (reported[i] == mark)
            return;
    if (ending < CRASHED || suspect_count == MAX_SUSPECTS || !is_cleaning_up)
        return;
    reported[suspect_count++] = mark;
    write_word(SUSPECT);
    write_word((int64_t)mark);
    write_program(program);
    commit_answer();
}

static void add_to_corpus(const struct features *new, uint64_t types, int64_t work)
{
    const int64_t *saved = reading, *start = &channel->answer[channel->answer_size + 1];
    start += channel->answer[channel->answer_size] + 1;
    write_word(FOUND);
    write_word((int64_t)types);
    write_word(work);
    write_word(new->count);
    for (int i = 0; i < new->count; i++)
        write_word(new->list[i]);
    write_program(&found);
    commit_answer();
    reading = start;
    read_entry();
    reading = saved;
}

/* Misuse often reaches new code. After each such program its features are less likely to be looked at again. */
static void doubt(const struct features *features)
{
    for (int i = 0; i < features->count; i++) {
        int goal = features->list[i] / LEVELS;
        if (one_in(6))
            corpus.levels[goal] |= 1 << features->list[i] % LEVELS;
    }
}

static enum ending finish(struct program *program)
{
    int count = program->step_count;
    coverage.work_limit = coverage.work + MAX_WORK;
    enum ending ending = is_cleaning_up ? clean_up(program) : RETURNED;
    program->step_count = count;
    return ending;
}

/* The last call that has run had these new features. */
static void admit(const struct program *program, struct features *new, bool is_suspect)
{
    copy_program(&found, program);
    found.step_count = progress.step_count;
    has_lost_start = true;
    enum ending ending = finish(&found);
    if (ending == RETURNED) {
        prefer_goals(new);
        shrink(&found, new, NULL, SHRINK_WORK, false);
        int64_t before = coverage.work;
        coverage.work_limit = before + MAX_WORK;
        start_program(0);
        ending = run_steps(&found, found.step_count);
        int64_t work = coverage.work - before;
        uint64_t types = live_types(&found);
        find_new_features(new);
        if (ending == RETURNED && (ending = finish(&found)) == RETURNED && new->count)
            add_to_corpus(new, types, work);
    }
    if (ending != RETURNED)
        doubt(new);
    if (is_suspect)
        report_suspect(&found, ending);
}

static int64_t allowance(const struct program *program, int64_t usual_work)
{
    int64_t work = 60000 + 6 * usual_work;
    for (const struct step *step = program->steps; step < program->steps + program->step_count; step++) {
        work += 600 * (int64_t)step->rounds;
        for (int i = 0; i < operation_of(step)->parameter_count; i++)
            work += 100 * (int64_t)input_size(&step->arguments[i]);
    }
    return MIN(work, MAX_WORK / 3);
}

/* Runs the program's remaining steps. */
static void evaluate(const struct program *program, int64_t usual_work, bool is_suspect)
{
    static struct features new;
    coverage.work += EDIT_WORK;
    coverage.work_limit = coverage.work + allowance(program, usual_work);
    while (progress.step_count < program->step_count) {
        enum ending ending = run_step(program);
        if (ending != RETURNED) {
            if (is_suspect)
                report_suspect(program, ending);
            return;
        }
        coverage.work += coverage.hit_count;
        find_new_features(&new);
        if (new.count) {
            admit(program, &new, is_suspect);
            return;
        }
    }
}

static void try_new_program(void)
{
    child.step_count = 0;
    coverage.work += EDIT_WORK;
    if (insert_call(&child, 0, random_operation(), 0) != NONE) {
        start_program(0);
        evaluate(&child, 20000, false);
    }
}

/* Returns NONE, or an entry that got far in a function with open goals or in a caller of one that never ran. */
static int pick_pioneer(void)
{
    for (int tries = 0; tries < 40; tries++) {
        int at = random_below(model.function_count);
        const struct function *function = &model.functions[at];
        if (corpus.pioneers[at].count ? corpus.open_goals[at] <= random_below(12) : !function->caller_count)
            continue;
        const struct pioneers *pioneers =
            &corpus.pioneers[corpus.pioneers[at].count ? at : function->callers[random_below(function->caller_count)]];
        int entry = pioneers->entries[random_below(MIN(pioneers->count, MAX_PIONEERS))];
        if (pioneers->count && entry < corpus.entry_count)
            return entry;
    }
    return NONE;
}

/* The newest entries have had the least attention, and those beside many open goals have the most to gain. */
static const struct entry *pick_entry(void)
{
    int pioneer = one_in(2) ? pick_pioneer() : NONE;
    if (pioneer != NONE)
        return &corpus.entries[pioneer];
    const struct entry *best = NULL;
    int count = corpus.entry_count, best_score = -1;
    for (int tries = 1 + random_below(3); tries > 0; tries--) {
        const struct entry *entry = &corpus.entries[one_in(3) ? count - random_size(count) : random_below(count)];
        int score = entry->home == NONE ? 3 : MIN(corpus.open_goals[entry->home], 10);
        if (score > best_score) {
            best = entry;
            best_score = score;
        }
    }
    return best;
}

static bool pick_argument(int *at, int *slot)
{
    int total = 0;
    for (int step = 0; step < parent.step_count; step++) {
        const struct operation *operation = operation_of(&parent.steps[step]);
        for (int i = 0; i < operation->parameter_count; i++) {
            enum kind kind = operation->slots[i].kind;
            int weight = kind == INPUT ? INPUT_WEIGHT + MIN(parent.steps[step].arguments[i].size, 40) : 1;
            if (kind == LENGTH || kind == OBJECT || kind == VARIABLE)
                continue;
            total += weight;
            if (random_below(total) < weight)
                *at = step, *slot = i;
        }
    }
    return total > 0 && percent(total > INPUT_WEIGHT + 4 ? 72 : 30);
}

static bool start_burst(int at)
{
    coverage.work_limit = coverage.work + MAX_WORK;
    start_program(0);
    has_lost_start = false;
    if (run_steps(&parent, at) != RETURNED)
        return false;
    take_snapshot(&burst_start);
    return true;
}

static void gather_hints(void)
{
    hints.number_count = hints.text_count = hints.function_count = 0;
    coverage.known = corpus.levels;
    run_steps(&parent, parent.step_count);
    coverage.known = NULL;
}

static void burst(const struct entry *entry)
{
    int slot = NONE, at = 0;
    load_entry(entry, &parent);
    if (!pick_argument(&at, &slot)) {
        slot = NONE;
        at = one_in(2) ? parent.step_count : random_below(parent.step_count);
        if (at == parent.step_count)
            parent.steps[at - 1].allowed = NONE;
    }
    int64_t end = coverage.work + BURST_WORK;
    if (!start_burst(at))
        return;
    bool is_input = slot != NONE && operation_of(&parent.steps[at])->slots[slot].kind == INPUT;
    if (is_input && parent.steps[at].arguments[slot].source == EARLIER)
        freeze_input(&parent, at, slot);
    gather_hints();
    do {
        copy_program(&child, &parent);
        bool is_changed = slot == NONE ? change_program(&child, at) : change_argument(&child, at, slot);
        bool is_one_change = !one_in(slot == NONE ? 2 : 10);
        for (int more = is_one_change ? 0 : random_size(3); more > 0 && is_changed; more--)
            is_changed = change_program(&child, at);
        coverage.work += EDIT_WORK;
        coverage.work_limit = coverage.work + MAX_WORK;
        if (is_changed && (has_lost_start ? start_burst(at) : resume(&burst_start, &child) == RETURNED))
            evaluate(&child, entry->work,
                     (is_input && is_one_change) || child.steps[child.step_count - 1].allowed != NONE);
    } while (coverage.work < end && has_room_for_bytes());
}

void search_job(void)
{
    random_state = read_word();
    int64_t budget = read_word();
    is_cleaning_up = read_word();
    operation_weights = reading;
    for (int goal = 0; goal < model.goal_count; goal++)
        if (corpus.doubts[goal] && !corpus.levels[goal] && !one_in(1 << MIN(corpus.doubts[goal], 12)))
            corpus.levels[goal] = (1 << LEVELS) - 1;
    coverage.work = 0;
    while (coverage.work < budget && operation_weights[model.operation_count - 1]) {
        forget_bytes();
        if (corpus.entry_count && !one_in(corpus.entry_count < 4 * model.operation_count ? 3 : 12)) {
            burst(pick_entry());
            continue;
        }
        hints.number_count = hints.text_count = hints.function_count = 0;
        for (int64_t end = coverage.work + BURST_WORK; coverage.work < end && has_room_for_bytes();)
            try_new_program();
    }
    reset_world(0);
}
