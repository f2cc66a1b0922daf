#include "moves.h"

#include "array_moves.h"
#include "candidate.h"
#include "channel.h"
#include "corpus.h"
#include "integer_moves.h"
#include "pointer_moves.h"
#include "random.h"
#include "real_moves.h"
#include "slots.h"

enum { MAX_SCANNED_SLOTS = 256, CHANGE_WORK = 6 };

uint64_t moved_number(int index)
{
    const struct oc_slot *slot = &layout->slots[index];
    uint64_t word = candidate.words[index];

    if (is_real(slot))
        return as_word(moved_real(slot, as_real(word)));
    return slot->role == OC_TEXT ? moved_character(slot, word) : moved_integer(slot, word);
}

/* Where the input holds one operand of the comparison, this puts the other. */
static void replace_operand(void)
{
    bool is_flipped = one_in(4);
    int start = one_in(2) ? parent.slot_count - 1 : below(parent.slot_count);
    uint64_t from = is_flipped ? parent.aim.right : parent.aim.left;
    uint64_t to = is_flipped ? parent.aim.left : parent.aim.right;

    for (int i = 0; i < MIN(parent.slot_count, MAX_SCANNED_SLOTS); i++) {
        int index = parent.slots[(start + parent.slot_count - i) % parent.slot_count];
        const struct oc_slot *slot = &layout->slots[index];
        uint64_t mask = slot->size == 1 ? UINT8_MAX : UINT64_MAX;
        bool holds_operand = is_real(slot) == parent.aim.is_real && (candidate.words[index] & mask) == (from & mask);

        if (slot->role != OC_POINTER && holds_operand) {
            set_slot(index, is_real(slot) && shared->plain ? to : nudged(to));
            return;
        }
    }
}

/* Gives the slot's value to the same field of other objects, or to the rest of its array. */
static void spread_value(int index)
{
    bool is_for_all = one_in(2);

    for (int i = 0; i < parent.slot_count; i++)
        if (layout->slots[parent.slots[i]].kin == layout->slots[index].kin && (is_for_all || one_in(2)))
            set_slot(parent.slots[i], candidate.words[index]);
}

static void change_value(int index)
{
    const struct oc_slot *slot = &layout->slots[index];

    set_slot(index, one_in(32) ? any_kept_input()[index] : moved_number(index));
    if (slot->role != OC_SHAPE && one_in(slot->role == OC_TEXT ? 40 : 10)) {
        spread_value(index);
    } else if (one_in(12)) {
        int other = any_slot();
        if (layout->slots[other].role == OC_VALUE && layout->slots[other].domain == slot->domain)
            set_slot(other, candidate.words[index]);
    }
}

static void make_move(void)
{
    int index = pick_slot();
    const struct oc_slot *slot = &layout->slots[index];
    const struct oc_region *region = &layout->regions[slot->region];
    bool is_in_array = region->per_element > 0 && region->capacity > 1 && slot->element >= 0;

    if (parent.token_count > 0 && one_in(6))
        write_token(&parent.tokens[below(parent.token_count)]);
    else if (parent.aim.left != parent.aim.right && one_in(12))
        replace_operand();
    else if (slot->role == OC_POINTER)
        change_pointer(index);
    else if (slot->role == OC_LENGTH)
        change_length(index);
    else if (is_in_array && one_in(is_bytes(region) ? 3 : 6))
        edit_array(region, slot->element);
    else if (slot->role != OC_SHAPE || !shared->plain || slot->weight > 1)
        change_value(index);
}

void change_candidate(void)
{
    static const uint8_t counts[] = {1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1,
                                     2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 3, 3, 4, 4, 6, 8};
    int count = PICK(counts);

    if (count > 2 * parent.slot_count)
        count = 1;
    for (int i = 0; i < count; i++)
        make_move();
    shared->work += CHANGE_WORK + candidate.change_count;
}
