/* The climber's moves on arrays, strings and linked objects. */

static int length_now(const struct oc_region *region)
{
    vector = current;
    return count_of(region);
}

static int can_resize(const struct oc_region *region)
{
    return region->length >= 0 && region->scale < 0 && layout->slots[region->length].role == OC_LENGTH;
}

static int is_bytes(const struct oc_region *region) { return region->stride == 1 && region->per_element == 1; }
static int slot_in(const struct oc_region *region, int element) { return region->run + element * region->per_element; }

static void copy_element(const struct oc_region *region, int to, int from)
{
    for (int i = 0; i < region->per_element; i++)
        set(slot_in(region, to) + i, current[slot_in(region, from) + i]);
}

/* Open a gap of `count` elements at `at`, or close one if `count` is negative. */
static void shift(const struct oc_region *region, int at, int count)
{
    int length = length_now(region), wanted = length + count > region->capacity ? region->capacity : length + count;
    if (can_resize(region))
        set(region->length, wanted);
    for (int i = wanted - 1; count > 0 && i >= at + count; i--)
        copy_element(region, i, i - count);
    for (int i = at; count < 0 && i < wanted; i++)
        copy_element(region, i, i - count);
}

static void write_bytes(const struct oc_region *region, int at, const uint8_t *bytes, int count, int ends_here)
{
    int end = at + count > region->capacity ? region->capacity : at + count;
    for (int i = at; i < end; i++)
        set(region->run + i, bytes[i - at]);
    if (can_resize(region) && (ends_here || end > length_now(region)))
        set(region->length, end);
    else if (ends_here && end < region->capacity)
        set(region->run + end, 0);
}

static void put_bytes(const struct oc_region *region, int at, const uint8_t *bytes, int count)
{
    if (one_in(2))
        shift(region, at, count);
    write_bytes(region, at, bytes, count, one_in(8));
}

/* A number as text, for code that parses one. */
static void put_number(const struct oc_region *region, int at)
{
    static const char *const odd[] = {"-1", "0.5", "1e999", "-1e999", "0x1F", "256", "65536", "2147483648", "-2147483649",
                                      "9223372036854775807", "18446744073709551616"};
    char text[32];
    uint64_t number = one_in(2) || !layout->integer_count ? operand_word() : layout->integers[below(layout->integer_count)];
    if (one_in(3))
        strcpy(text, PICK(odd));
    else
        snprintf(text, sizeof text, one_in(3) ? "%04lX" : "%ld", (long)number + nudge());
    put_bytes(region, at, (uint8_t *)text, strlen(text));
    shared->work += 20;
}

/* A number as bytes, for code that assembles one. */
static void put_encoded(const struct oc_region *region, int at)
{
    uint64_t number = operand_word();
    uint8_t bytes[8];
    int size = 2 << below(3), big_endian = one_in(2);
    for (int i = 0; i < size; i++)
        bytes[big_endian ? size - 1 - i : i] = number >> 8 * i;
    write_bytes(region, at, bytes, size, 0);
}

static const struct oc_region *any_bytes(void)
{
    for (int tries = 0; tries < 8; tries++) {
        const struct oc_region *region = &layout->regions[parent.regions[below(parent.region_count)]];
        if (is_bytes(region))
            return region;
    }
    return NULL;
}

static const uint64_t *any_kept_input(void);

/* A piece of this or another string, from this input or from an earlier one. */
static void put_piece(const struct oc_region *region, int at)
{
    const struct oc_region *source = one_in(2) ? region : any_bytes();
    uint8_t bytes[OC_WORD_BYTES];
    if (!source)
        return;
    vector = source == region && one_in(2) ? any_kept_input() : current;
    int length = count_of(source), whole = one_in(3), start = whole ? 0 : below(length + 1);
    int count = whole || one_in(2) ? length - start : (int)below(length - start + 1);
    count = count > OC_WORD_BYTES ? OC_WORD_BYTES : count;
    for (int i = 0; i < count; i++)
        bytes[i] = vector[source->run + start + i];
    if (whole && source != region)
        write_bytes(region, 0, bytes, count, 1);
    else
        put_bytes(region, at, bytes, count);
}

/* The last few elements before `at`, again and again: this is how a counter in a parser reaches its limit. */
static void repeat(const struct oc_region *region, int at)
{
    int period = 1 + below(at < 5 ? at : 5), count = period * (1 + below(one_in(4) ? region->capacity / period : 8));
    shift(region, at, count);
    for (int i = at; i < at + count && i < region->capacity; i++)
        copy_element(region, i, i - period);
}

static void edit_sequence(const struct oc_region *region, int near)
{
    int length = length_now(region), at = near < 0 || near > length || one_in(3) ? length : near;
    int move = below(is_bytes(region) ? 10 : 5);
    if (move <= 1 && at < region->capacity) {
        shift(region, at, 1);
        int slot = slot_in(region, at) + below(region->per_element);
        if (layout->slots[slot].role <= OC_TEXT)
            set(slot, moved(slot));
    } else if (move <= 3 && length) {
        at -= at == length;
        shift(region, at, one_in(2) ? -1 : -1 - (int)below(length - at));
    } else if (move == 4 && at) {
        repeat(region, at);
    } else if (move == 5 && layout->word_count) {
        const struct oc_word *word = &layout->words[below(layout->word_count)];
        put_bytes(region, one_in(4) ? 0 : at, word->bytes, word->length);
    } else if (move == 6) {
        put_number(region, at);
    } else if (move == 7 && !parent.aim.is_real && operand_word() > 0xFF) {
        put_encoded(region, near < 0 ? 0 : near);
    } else if (move >= 5) {
        put_piece(region, at);
    }
}

static void use_token(const struct token *token)
{
    const struct oc_region *region = token->region < 0 ? any_bytes() : &layout->regions[token->region];
    const uint8_t *bytes = token->word.bytes + (token->fit == ONE_OF ? below(token->word.length) : 0);
    int count = token->fit == ONE_OF && token->word.length ? 1 : token->word.length;
    if (region && !is_bytes(region)) { /* an array inside a struct or a global */
        for (int i = region->first; i < region->end; i++) {
            int at = layout->slots[i].offset - token->offset;
            if (layout->slots[i].size == 1 && at >= 0 && at < count + (token->fit == WHOLE))
                set(i, at < count ? bytes[at] : 0);
        }
    } else if (region && token->region >= 0 && token->fit <= PREFIX) {
        write_bytes(region, token->offset, bytes, count, token->fit == WHOLE && !one_in(4));
    } else if (region) {
        put_bytes(region, one_in(3) ? 0 : below(length_now(region) + 1), bytes, count);
    }
}

static void change_length(int index)
{
    const struct oc_slot *slot = &layout->slots[index];
    const struct oc_region *region = &layout->regions[slot->sizes];
    int move = below(8);
    if (move < 4 && region->per_element)
        edit_sequence(region, -1);
    else if (move < 7)
        set(index, one_in(2) ? current[index] + 1 : below(1 + (one_in(4) ? region->capacity : region->capacity < 8 ? region->capacity : 8)));
    else
        set(index, moved_integer(slot, current[index]));
}

static const struct oc_choice *choice_of(const struct oc_slot *slot, uint64_t word) { return &layout->choices[slot->first + word]; }

static int is_taken(const struct oc_choice *choice) { return choice->aim == OC_AIM_REGION && parent.has_region[choice->target]; }

static int complexity_of(const struct oc_slot *pointer, const struct oc_choice *choice)
{
    return choice->aim == OC_AIM_REGION && choice->target == pointer->region ? OC_TANGLED : choice->odd;
}

/* An object that joins the input starts with no links, except that it may take over the one it replaces. */
static void refresh(const struct oc_region *region, const struct oc_slot *pointer, const struct oc_choice *replaced)
{
    const struct oc_region *model = &layout->regions[parent.regions[below(parent.region_count)]];
    int alike = model->end - model->first == region->end - region->first && one_in(2), splice = one_in(2);
    for (int i = region->first; i < region->end && !region->header && region->capacity == 1; i++) {
        const struct oc_slot *slot = &layout->slots[i];
        if (slot->role == OC_VALUE && alike && slot->kin == layout->slots[model->first + i - region->first].kin) {
            set(i, current[model->first + i - region->first]);
        } else if (slot->role == OC_POINTER) {
            int link = slot->count == 2 && one_in(2) && complexity_of(slot, choice_of(slot, 1)) <= shared->complexity;
            for (int c = 0; splice && slot->kin == pointer->kin && c < slot->count; c++)
                if (replaced->aim == OC_AIM_REGION && choice_of(slot, c)->aim == OC_AIM_REGION && choice_of(slot, c)->target == replaced->target)
                    link = c;
            set(i, link);
        }
    }
}

static void change_pointer(int index)
{
    const struct oc_slot *slot = &layout->slots[index];
    int alias = shared->complexity && one_in(3);
    if (slot->count > 2 && one_in(5)) {
        set(index, below(2) && !choice_of(slot, 1)->odd && !is_taken(choice_of(slot, 1)));
        return;
    }
    for (int tries = 0; tries < 16; tries++) {
        uint64_t pick = below(slot->count);
        const struct oc_choice *choice = choice_of(slot, pick), *replaced = choice_of(slot, current[index]);
        if (pick == current[index] || complexity_of(slot, choice) > shared->complexity)
            continue;
        if (slot->count > 2 && (alias ? !is_taken(choice) : is_taken(choice) || choice->alias))
            continue;
        set(index, pick);
        if (choice->aim == OC_AIM_REGION && !is_taken(choice) && !one_in(4))
            refresh(&layout->regions[choice->target], slot, replaced);
        return;
    }
}

/* The same value for the same field of other objects, or for the rest of an array. */
static void spread(int index)
{
    int all = one_in(2);
    for (int i = 0; i < parent.slot_count; i++)
        if (layout->slots[parent.slots[i]].kin == layout->slots[index].kin && (all || one_in(2)))
            set(parent.slots[i], current[index]);
}

static void mutate(void)
{
    int index = pick_slot();
    const struct oc_slot *slot = &layout->slots[index];
    const struct oc_region *region = &layout->regions[slot->region];
    if (parent.token_count && one_in(6)) {
        use_token(&parent.tokens[below(parent.token_count)]);
    } else if (parent.aim.left != parent.aim.right && one_in(12)) {
        replace_operand();
    } else if (slot->role == OC_POINTER) {
        change_pointer(index);
    } else if (slot->role == OC_LENGTH) {
        change_length(index);
    } else if (region->per_element && region->capacity > 1 && slot->element >= 0 && one_in(is_bytes(region) ? 3 : 6)) {
        edit_sequence(region, slot->element);
    } else if (slot->role != OC_SHAPE || !shared->plain || slot->weight > 1) {
        set(index, one_in(32) ? any_kept_input()[index] : moved(index));
        if (slot->role != OC_SHAPE && one_in(slot->role == OC_TEXT ? 40 : 10))
            spread(index);
        else if (one_in(12) && layout->slots[index = any_slot()].role == OC_VALUE && layout->slots[index].domain == slot->domain)
            set(index, current[slot - layout->slots]);
    }
}
