#include "sequence.h"

#include <stdlib.h>
#include <string.h>

#include "channel.h"
#include "input.h"
#include "run.h"
#include "traces.h"

enum { MAX_LIVE = 4, MAX_BUFFER_LENGTH = 16, CALL_WORK = 12 };

struct live_object {
    void *address;
    int serial, producer;
};

static KEPT struct {
    struct live_object objects[MAX_LIVE];
    int count, last_serial;
} live;

static void forget_object(int serial)
{
    int kept = 0;

    for (int i = 0; i < live.count; i++)
        if (live.objects[i].serial != serial)
            live.objects[kept++] = live.objects[i];
    live.count = kept;
}

/* Gives the call its objects. Returns false if the live ones do not suit it. */
static bool pick_objects(struct oc_call *call, const struct oc_operation *operation, const struct oc_step *step)
{
    bool is_body = call->part == OC_BODY;

    for (int i = 0; i < operation->object_count; i++) {
        if (is_body && step->picks[i] == OC_NULL_PICK)
            continue;
        if (live.count == 0)
            return false;
        const struct live_object *object = &live.objects[(i + step->picks[i]) % live.count];
        if (i == 0 && !is_body && operation->producer >= 0 && operation->producer != object->producer)
            return false;
        call->objects[i] = object->address;
        call->serials[i] = object->serial;
    }
    bool has_same_twice = operation->object_count == 2 && call->serials[0] == call->serials[1];
    return !has_same_twice || (is_body && !operation->consumes);
}

static void ask_driver(struct oc_call *call)
{
    ocelot_call(target.caller, (char *)call);
}

static void probe_state(struct oc_call *call, int moment)
{
    int operation = call->operation;

    call->operation = moment;
    if (call->part == OC_BODY && call->serials[0])
        ask_driver(call);
    call->operation = operation;
}

/* Returns whether the call can be made. */
static bool fit_to_ranges(struct oc_call *call)
{
    call->is_fitting = true;
    call->is_first = shared->call_count == 0;
    ask_driver(call);
    call->is_fitting = false;
    return !call->is_refused;
}

static size_t buffer_size(const struct oc_call *call, const struct oc_operation *operation)
{
    return call->numbers[operation->buffer_length] * operation->element_size;
}

/* Gives the call all its arguments. Returns false if it has to be left out. */
static bool prepare_call(struct oc_call *call, const struct oc_operation *operation, const struct oc_step *step)
{
    if (!pick_objects(call, operation, step) || (operation->makes && live.count == MAX_LIVE))
        return false;
    for (size_t i = 0; i < COUNT(step->numbers); i++)
        call->numbers[i] = step->numbers[i];
    memcpy(call->reals, step->reals, sizeof call->reals);
    for (size_t i = 0; i < COUNT(step->texts); i++)
        memcpy(call->texts[i], step->texts[i], sizeof step->texts[i]);
    if (operation->buffer_length >= 0) {
        long *length = &call->numbers[operation->buffer_length];
        *length = labs(*length) % (MAX_BUFFER_LENGTH + 1);
    }
    if (operation->makes && layout->object_size > 0)
        call->made = allocate_zeroed(layout->object_size);
    if (!fit_to_ranges(call))
        return false;
    if (operation->buffer_length >= 0)
        call->buffer = allocate_zeroed(buffer_size(call, operation));
    return true;
}

static void take_results(struct oc_call *call, const struct oc_operation *operation)
{
    call->is_done = true;
    if (operation->makes && call->made) {
        call->made_serial = ++live.last_serial;
        live.objects[live.count++] = (struct live_object){call->made, call->made_serial, call->operation};
    } else if (operation->makes && call->part != OC_BODY) {
        end_run(OC_REJECTED);
    }
    if (operation->buffer_length >= 0 && !operation->makes)
        memcpy(call->bytes, call->buffer, MIN(buffer_size(call, operation), sizeof call->bytes));
    if (call->operation == layout->destructor)
        forget_object(call->serials[0]);
    else
        probe_state(call, OC_AFTER_BODY);
    if (operation->consumes && call->serials[0])
        forget_object(call->serials[1]);
}

/* Returns the record of the call, or NULL if it was left out. */
static struct oc_call *perform(int number, enum oc_part part, const struct oc_step *step)
{
    const struct oc_operation *operation = &layout->operations[number];
    struct oc_call *call = memset(&shared->calls[shared->call_count], 0, sizeof *call);

    call->operation = number;
    call->part = part;
    run.extra_work += CALL_WORK;
    if (!prepare_call(call, operation, step))
        return NULL;
    shared->call_count++;
    probe_state(call, OC_BEFORE_BODY);
    ask_driver(call);
    take_results(call, operation);
    return call;
}

static void perform_on(int number, enum oc_part part, int serial)
{
    for (int i = 0; i < live.count; i++) {
        if (live.objects[i].serial == serial) {
            perform(number, part, &(struct oc_step){.picks = {i}});
            return;
        }
    }
}

static uint64_t hash_with_results(uint64_t hash, const struct oc_call *call)
{
    hash = hash_with(hash, call->result);
    for (size_t i = 0; i < COUNT(call->outputs); i++)
        hash = hash_with(hash, call->outputs[i]);
    hash = hash_with(hash, call->made == NULL);
    hash = hash_with(hash, as_word((float)call->real_result));
    for (size_t i = 0; i < COUNT(call->real_outputs); i++)
        hash = hash_with(hash, as_word((float)call->real_outputs[i]));
    for (size_t i = 0; i < sizeof call->bytes && call->bytes[i]; i++)
        hash = hash_with(hash, call->bytes[i]);
    return hash;
}

static uint64_t hash_of_results(void)
{
    uint64_t hash = 0;

    for (int i = 0; i < shared->call_count; i++)
        if (shared->calls[i].part == OC_BODY || shared->calls[i].part == OC_OBSERVING)
            hash = hash_with_results(hash, &shared->calls[i]);
    return hash;
}

static void play_preamble_step(const struct oc_step *step)
{
    int producers = layout->producer_count;
    bool needs_object = live.last_serial < layout->operations[layout->body].object_count;
    /* Counting on from the producers lets a step of zeros change the object, and not make another. */
    int number =
        needs_object ? step->call % producers : (producers + step->call) % (producers + layout->modifier_count);
    int others = live.count;
    /* An object that is to become a part of another is mostly made on the spot. */
    bool makes_part = layout->operations[number].consumes && others > 0 && step->picks[1] < 3;

    if (makes_part && perform(step->picks[1] % producers, OC_PREAMBLE, step)) {
        struct oc_step joining = *step;
        joining.picks[0] %= others;
        joining.picks[1] = others - 1;
        perform(number, OC_PREAMBLE, &joining);
    } else {
        perform(number, OC_PREAMBLE, step);
    }
}

static void observe(const struct oc_sequence *sequence, int serial)
{
    for (int i = 0; i < layout->getter_count; i++)
        perform_on(layout->getters[i], OC_OBSERVING, serial);
    for (long i = 0; layout->follower_count > 0 && i < sequence->sequel_count; i++) {
        const struct oc_step *step = &sequence->sequel[i];
        perform(layout->producer_count + step->call % layout->follower_count, OC_OBSERVING, step);
    }
}

void play_sequence(void)
{
    struct oc_sequence *sequence = (struct oc_sequence *)input.placed[FRAME_REGION].address;

    live.count = live.last_serial = shared->call_count = 0;
    for (long i = 0; i < sequence->preamble_count; i++)
        play_preamble_step(&sequence->preamble[i]);

    forget_own_goals(); /* a test is there for what its body does */
    const struct oc_call *body = perform(layout->body, OC_BODY, &sequence->body);
    if (!body)
        end_run(OC_REJECTED);

    pause_tracing();
    observe(sequence, body->made_serial ? body->made_serial : body->serials[0]);
    sequence->result = hash_of_results();
    while (live.count > 0 && layout->destructor >= 0)
        perform_on(layout->destructor, OC_RELEASING, live.objects[live.count - 1].serial);
}
