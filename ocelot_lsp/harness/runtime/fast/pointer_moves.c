#include "pointer_moves.h"

#include "candidate.h"
#include "channel.h"
#include "random.h"

/* A pointer's word is the number of one of its choices. The first is its simplest, which is mostly NULL. */
static const struct oc_choice *choice_of(const struct oc_slot *slot, uint64_t word)
{
    return &layout->choices[slot->first + word];
}

static bool is_in_input(const struct oc_choice *choice)
{
    return choice->aim == OC_AIM_REGION && parent.has_region[choice->target];
}

static bool is_allowed(const struct oc_slot *pointer, const struct oc_choice *choice)
{
    bool is_to_itself = choice->aim == OC_AIM_REGION && choice->target == pointer->region;

    return (is_to_itself ? OC_TANGLED : choice->odd) <= shared->complexity;
}

static bool have_same_region(const struct oc_choice *a, const struct oc_choice *b)
{
    return a->aim == OC_AIM_REGION && b->aim == OC_AIM_REGION && a->target == b->target;
}

/* Returns the choice for a link of a new object, which points to `successor` if that is given and it can. */
static int fresh_link(const struct oc_slot *link, const struct oc_choice *successor)
{
    int choice = link->count == 2 && one_in(2) && is_allowed(link, choice_of(link, 1)) ? 1 : 0;

    for (int i = 0; successor && i < link->count; i++)
        if (have_same_region(choice_of(link, i), successor))
            choice = i;
    return choice;
}

/* An object that joins the input may copy the values of another, and may link to the one that it replaces. */
static void initialise_object(const struct oc_region *region, const struct oc_slot *pointer,
                              const struct oc_choice *replaced)
{
    const struct oc_region *model = &layout->regions[any_region()];
    bool copies_values = model->end - model->first == region->end - region->first && one_in(2);
    bool splices = one_in(2);

    if (region->header > 0 || region->capacity != 1)
        return;
    for (int i = region->first; i < region->end; i++) {
        const struct oc_slot *slot = &layout->slots[i];
        int counterpart = model->first + i - region->first;
        if (slot->role == OC_VALUE && copies_values && slot->kin == layout->slots[counterpart].kin)
            set_slot(i, candidate.words[counterpart]);
        else if (slot->role == OC_POINTER)
            set_slot(i, fresh_link(slot, splices && slot->kin == pointer->kin ? replaced : NULL));
    }
}

void change_pointer(int index)
{
    const struct oc_slot *slot = &layout->slots[index];
    const struct oc_choice *replaced = choice_of(slot, candidate.words[index]);
    bool wants_alias = shared->complexity > OC_ORDINARY && one_in(3);

    if (slot->count > 2 && one_in(5)) { /* back to one of the two simplest */
        const struct oc_choice *second = choice_of(slot, 1);
        set_slot(index, !one_in(2) && second->odd == OC_ORDINARY && !is_in_input(second) ? 1 : 0);
        return;
    }
    for (int tries = 0; tries < 16; tries++) {
        uint64_t pick = below(slot->count);
        const struct oc_choice *choice = choice_of(slot, pick);
        bool is_wanted = wants_alias ? is_in_input(choice) : !is_in_input(choice) && !choice->alias;

        if (pick == candidate.words[index] || !is_allowed(slot, choice) || (slot->count > 2 && !is_wanted))
            continue;
        set_slot(index, pick);
        if (choice->aim == OC_AIM_REGION && !is_in_input(choice) && !one_in(4))
            initialise_object(&layout->regions[choice->target], slot, replaced);
        return;
    }
}
