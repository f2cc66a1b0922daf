#include "mutants.h"

#include "clean_up.h"
#include "coverage.h"
#include "edits.h"
#include "observe.h"
#include "random.h"
#include "shrink.h"
#include "wire.h"

enum { MAX_HUNTED = 64, HUNT_SHRINK_WORK = 1500000 };

/* How a test checks a slot. Each has two bits. */
enum check { IGNORED, EXACT, NOT_ZERO, AT_MOST };

static struct {
    const struct program *program;
    int64_t checks[MAX_STEPS];
    struct sight expected[MAX_STEPS][OCELOT_SLOTS];
    int64_t most_work; /* of a mutant's run */
    bool is_recording, has_differed;
} trial;

static bool passes(enum check check, const struct sight *actual, const struct sight *expected)
{
    switch (check) {
    case EXACT:
        return actual->number == expected->number && actual->size == expected->size && actual->hash == expected->hash;
    case NOT_ZERO:
        return !actual->number == !expected->number;
    case AT_MOST:
        return actual->number <= expected->number && actual->size <= expected->size;
    default:
        return true;
    }
}

static void compare_last_step(struct ocelot_slot *unused)
{
    int step = progress.step_count - 1;
    (void)unused;
    trial.has_differed = false;
    for (int slot = 0; slot < OCELOT_SLOTS; slot++) {
        enum check check = (enum check)(trial.checks[step] >> 2 * slot & 3);
        if (check == IGNORED)
            continue;
        struct sight sight = look_at(trial.program, step, slot);
        if (trial.is_recording)
            trial.expected[step][slot] = sight;
        trial.has_differed |= !passes(check, &sight, &trial.expected[step][slot]);
    }
}

/* Returns a bit for each step at which a test would fail. It stops at the first that the test cannot do without. */
static uint64_t failing_steps(int mutant)
{
    uint64_t steps = 0;
    coverage.mutant = mutant;
    coverage.work_limit = coverage.work + trial.most_work;
    start_program(0);
    for (int step = 0; step < trial.program->step_count; step++) {
        enum ending ending = run_step(trial.program);
        if (ending == BAD_FREE || ending == OVERRUN || ending == ILLEGAL) /* a written test need not notice these */
            break;
        bool has_ended = ending != RETURNED || call_guarded(compare_last_step, NULL) != RETURNED;
        if (has_ended || trial.has_differed)
            steps |= (uint64_t)1 << step;
        if (has_ended || (trial.has_differed && trial.program->steps[step].role != INSPECTION))
            break;
    }
    coverage.mutant = NONE;
    return steps;
}

static void record_original(const struct program *program, int64_t most_work)
{
    int64_t before = coverage.work;
    trial.program = program;
    trial.most_work = most_work;
    trial.is_recording = true;
    failing_steps(NONE);
    trial.is_recording = false;
    trial.most_work = 4 * (coverage.work - before) + 200000;
}

void mutants_job(void)
{
    static struct program program;
    read_program(&program);
    for (int step = 0; step < program.step_count; step++)
        trial.checks[step] = read_word();
    record_original(&program, MAX_WORK);
    for (int64_t count = read_word(); count > 0; count--) {
        write_word((int64_t)failing_steps((int)read_word()));
        commit_answer();
    }
}

static struct {
    const int64_t *checks; /* by operation */
    struct program inspections, inspected;
    int64_t most_work;
    int mutant; /* that is being shrunk for */
} hunt;

/* Runs a body with the test's inspections of its last object, as far as they are legal. Says whether the body is. */
static bool record_inspected(const struct program *body)
{
    struct program *program = &hunt.inspected;
    const struct step *last = &body->steps[body->step_count - 1];
    copy_program(program, body);
    for (int i = 0; i < hunt.inspections.step_count; i++) {
        struct step *step = &program->steps[program->step_count];
        copy_step(step, &hunt.inspections.steps[i]);
        int type = operation_of(step)->slots[0].type;
        step->arguments[0] = (struct argument){.source = EARLIER, .step = body->step_count - 1, .slot = OCELOT_RESULT};
        bool is_bound = operation_of(last)->slots[OCELOT_RESULT].type == type;
        for (int slot = 0; slot < operation_of(last)->parameter_count && !is_bound; slot++)
            if ((is_bound = operation_of(last)->slots[slot].type == type && last->arguments[slot].source == EARLIER))
                step->arguments[0] = last->arguments[slot];
        program->step_count += is_bound && operation_of(step)->slots[0].kind == OBJECT ? 1 : 0;
    }
    for (int step = 0; step < program->step_count; step++)
        trial.checks[step] = hunt.checks[program->steps[step].operation];
    record_original(program, hunt.most_work);
    program->step_count = progress.step_count;
    return progress.step_count >= body->step_count;
}

static bool kills_hunted(const struct program *body)
{
    return record_inspected(body) && failing_steps(hunt.mutant);
}

/* Answers with the body if it is sound, up to the step that notices the mutant. */
static bool report_killer(const struct program *body, int mutant, uint64_t steps)
{
    static struct program killer;
    static const struct features none;
    copy_program(&killer, body);
    int count = killer.step_count = MIN(body->step_count, __builtin_ctzll(steps) + 1);
    coverage.work_limit = coverage.work + MAX_WORK;
    start_program(0);
    if (run_steps(&killer, count) != RETURNED || clean_up(&killer) != RETURNED)
        return false;
    killer.step_count = count;
    hunt.mutant = mutant;
    shrink(&killer, &none, kills_hunted, HUNT_SHRINK_WORK, true);
    if (record_inspected(&killer) && (steps = failing_steps(mutant))) /* an earlier step may notice it by now */
        killer.step_count = MIN(killer.step_count, __builtin_ctzll(steps) + 1);
    write_word(mutant);
    write_program(&killer);
    commit_answer();
    return true;
}

static bool change_body(struct program *body)
{
    int at = body->step_count - 1 - (one_in(2) ? 0 : random_below(body->step_count));
    const struct operation *operation = operation_of(&body->steps[at]);
    for (int tries = one_in(3) ? 0 : 4; tries && operation->parameter_count; tries--) {
        int slot = random_below(operation->parameter_count);
        if (operation->slots[slot].kind == INPUT || (tries == 1 && operation->slots[slot].kind != LENGTH))
            return change_argument(body, at, slot);
    }
    return change_program(body, one_in(2) ? body->step_count : 0) && body->steps[body->step_count - 1].allowed == NONE;
}

/* Tries the mutants that a body reaches, and forgets those that it kills. Returns how many it reaches. */
static int try_body(const struct program *body, int *mutants, int *count)
{
    int reached[MAX_HUNTED], reached_count = 0;
    for (int i = 0; i < *count; i++)
        coverage.reached_mutants[mutants[i]] = 0;
    if (!record_inspected(body))
        return 0;
    for (int i = *count - 1; i >= 0; i--)
        if (coverage.reached_mutants[mutants[i]])
            reached[reached_count++] = i;
    for (int i = 0; i < reached_count; i++) {
        uint64_t steps = failing_steps(mutants[reached[i]]);
        if (!steps)
            continue;
        if (report_killer(body, mutants[reached[i]], steps))
            mutants[reached[i]] = mutants[--*count];
        record_inspected(body);
    }
    return reached_count;
}

void hunt_job(void)
{
    static struct program start, current, changed;
    int mutants[MAX_HUNTED], count = 0;
    random_state = read_word();
    int64_t budget = read_word();
    hunt.most_work = read_word();
    hunt.checks = reading;
    operation_weights = reading += model.operation_count;
    reading += model.operation_count;
    read_program(&start);
    read_program(&hunt.inspections);
    for (int64_t left = read_word(); left > 0 && count < MAX_HUNTED; left--)
        mutants[count++] = (int)read_word();
    forget_bytes();
    copy_program(&current, &start);
    for (coverage.work = 0; coverage.work < budget && count && has_room_for_bytes(); coverage.work += 300) {
        copy_program(&changed, one_in(12) ? &start : &current);
        if (change_body(&changed) && try_body(&changed, mutants, &count) && one_in(3))
            copy_program(&current, &changed);
    }
}
