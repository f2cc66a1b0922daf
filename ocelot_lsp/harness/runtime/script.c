/* Plays a sequence of a module's own calls: a preamble, the target, calls that observe it, and the destructors.
 * The frame is a `struct oc_script`, and its result a hash of what the written test would assert. */

enum { MAX_LIVE = 4, LONGEST_BUFFER = 16 };

KEPT struct { void *object; int serial, producer; } live[MAX_LIVE];
KEPT int live_count, serials;

static void forget_object(int serial)
{
    int kept = 0;
    for (int i = 0; i < live_count; i++)
        if (live[i].serial != serial)
            live[kept++] = live[i];
    live_count = kept;
}

static void *zeroed(size_t size) { return memset(allocate_region(size), 0, size); }

static int pick_objects(struct oc_turn *turn, const struct oc_operation *operation, const struct oc_step *step)
{
    for (int i = 0; i < operation->object_count; i++) {
        int is_null = turn->part == OC_BODY && step->picks[i] == OC_NULL_PICK;
        if (!live_count && !is_null)
            return 0;
        if (!is_null) {
            int at = (i + step->picks[i]) % live_count;
            if (!i && turn->part != OC_BODY && operation->producer >= 0 && operation->producer != live[at].producer)
                return 0;
            turn->objects[i] = live[at].object, turn->serials[i] = live[at].serial;
        }
    }
    return operation->object_count < 2 || turn->serials[0] != turn->serials[1] || (turn->part == OC_BODY && !operation->consumes);
}

static void probe_state(struct oc_turn *turn, int when)
{
    int call = turn->call;
    turn->call = when;
    if (turn->part == OC_BODY && turn->serials[0])
        ocelot_call(calling, (char *)turn);
    turn->call = call;
}

/* Returns whether the call can be made. */
static int fit_to_ranges(struct oc_turn *turn)
{
    turn->is_fitting = 1, turn->is_first = shared->turn_count == 0;
    ocelot_call(calling, (char *)turn);
    turn->is_fitting = 0;
    return !turn->is_refused;
}

static struct oc_turn *perform(int call, int part, const struct oc_step *step)
{
    const struct oc_operation *operation = &layout->operations[call];
    struct oc_turn *turn = memset(&shared->turns[shared->turn_count], 0, sizeof *turn);
    turn->call = call, turn->part = part;
    extra_work += 12;
    if (!pick_objects(turn, operation, step) || (operation->makes && live_count == MAX_LIVE))
        return NULL;
    for (int i = 0; i < 4; i++)
        turn->numbers[i] = step->numbers[i];
    memcpy(turn->reals, step->reals, sizeof turn->reals);
    for (int i = 0; i < 2; i++)
        memcpy(turn->texts[i], step->texts[i], sizeof step->texts[i]);
    if (operation->buffer_length >= 0)
        turn->numbers[operation->buffer_length] = labs(turn->numbers[operation->buffer_length]) % (LONGEST_BUFFER + 1);
    if (operation->makes && layout->object_size)
        turn->made = zeroed(layout->object_size);
    if (!fit_to_ranges(turn))
        return NULL;
    if (operation->buffer_length >= 0)
        turn->buffer = zeroed(turn->numbers[operation->buffer_length] * operation->element_size);
    shared->turn_count++;
    probe_state(turn, OC_BEFORE_BODY);
    ocelot_call(calling, (char *)turn);
    turn->is_done = 1;
    if (operation->makes && turn->made)
        live[live_count].object = turn->made, live[live_count].producer = call, live[live_count++].serial = turn->made_serial = ++serials;
    else if (operation->makes && part != OC_BODY)
        end_run(OC_REJECTED);
    if (operation->buffer_length >= 0 && !operation->makes) {
        size_t size = turn->numbers[operation->buffer_length] * operation->element_size;
        memcpy(turn->bytes, turn->buffer, size < sizeof turn->bytes ? size : sizeof turn->bytes);
    }
    if (call == layout->destructor)
        forget_object(turn->serials[0]);
    else
        probe_state(turn, OC_AFTER_BODY);
    if (operation->consumes && turn->serials[0])
        forget_object(turn->serials[1]);
    return turn;
}

static void perform_on(int call, int part, int serial)
{
    for (int at = 0; at < live_count; at++)
        if (live[at].serial == serial)
            return (void)perform(call, part, &(struct oc_step){.picks = {at}});
}

static uint64_t hash_of_results(void)
{
    uint64_t hash = 0;
    for (const struct oc_turn *turn = shared->turns; turn < shared->turns + shared->turn_count; turn++) {
        if (turn->part == OC_BODY || turn->part == OC_OBSERVING) {
            hash = mix(mix(mix(mix(hash, turn->result), turn->outputs[0]), turn->outputs[1]), !turn->made);
            for (const double *real = &turn->real_result; real < &turn->real_result + 3; real++)
                hash = mix(hash, as_word((float)*real));
            for (size_t i = 0; i < sizeof turn->bytes && turn->bytes[i]; i++)
                hash = mix(hash, turn->bytes[i]);
        }
    }
    return hash;
}

/* A test is there for what its body does. The other calls of the preamble still guide the search. */
static void forget_own_goals(void)
{
    int kept = 0;
    for (int i = 0; i < touched_count; i++) {
        if (is_own(touched[i]))
            traces[touched[i]].run = 0;
        else
            touched[kept++] = touched[i];
    }
    touched_count = kept, trail = violated = 0;
}

KEPT struct { struct trace *traces; int *touched, touched_count, is_away; uint64_t trail, violated; } aside;

/* Until the run ends, the probes write to a spare set of traces. */
static void look_away(void)
{
    if (!aside.traces) {
        running = 0;
        aside.traces = reserve(ocelot_goal_count, sizeof *traces), aside.touched = reserve(ocelot_goal_count, sizeof *touched);
        running = 1;
    }
    __auto_type spare = aside;
    aside = (__typeof__(aside)){traces, touched, touched_count, !aside.is_away, trail, violated};
    traces = spare.traces, touched = spare.touched;
    touched_count = aside.is_away ? 0 : spare.touched_count, trail = spare.trail, violated = spare.violated;
}

static void look_back(void)
{
    if (aside.is_away)
        look_away();
}

static void play_sequence(void)
{
    struct oc_sequence *sequence = (struct oc_sequence *)placed[0].address;
    int producers = layout->producer_count, needed = layout->operations[layout->body].object_count;
    live_count = serials = shared->turn_count = 0;
    for (const struct oc_step *step = sequence->preamble; step < sequence->preamble + sequence->preamble_count; step++) {
        /* Counting on from the producers lets a step of zeros change the object, and not make another. */
        int call = serials < needed ? step->call % producers : (producers + step->call) % (producers + layout->modifier_count);
        int others = live_count;
        /* An object that is to become a part of another is mostly made on the spot. */
        if (layout->operations[call].consumes && others && step->picks[1] < 3 && perform(step->picks[1] % producers, OC_PREAMBLE, step)) {
            struct oc_step joining = *step;
            joining.picks[0] %= others, joining.picks[1] = others - 1;
            perform(call, OC_PREAMBLE, &joining);
        } else {
            perform(call, OC_PREAMBLE, step);
        }
    }
    forget_own_goals();
    const struct oc_turn *body = perform(layout->body, OC_BODY, &sequence->body);
    if (!body)
        end_run(OC_REJECTED);
    look_away();
    for (int i = 0; i < layout->getter_count; i++)
        perform_on(layout->getters[i], OC_OBSERVING, body->made_serial ? body->made_serial : body->serials[0]);
    for (const struct oc_step *step = sequence->sequel; layout->follower_count && step < sequence->sequel + sequence->sequel_count; step++)
        perform(producers + step->call % layout->follower_count, OC_OBSERVING, step);
    sequence->result = hash_of_results();
    while (live_count && layout->destructor >= 0)
        perform_on(layout->destructor, OC_RELEASING, live[live_count - 1].serial);
}
