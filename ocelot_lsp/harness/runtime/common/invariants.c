#include "invariants.h"

#include <math.h>

#include "channel.h"
#include "run.h"
#include "traces.h"

bool reveals_fault(uint64_t broken)
{
    return broken != 0 && (broken & layout->entry_invariants) == 0;
}

static enum oc_sign sign_of(long double number)
{
    if (number < 0)
        return OC_BELOW;
    return number > 0 ? OC_ABOVE : OC_ZERO;
}

bool is_broken(const struct oc_invariant *invariant, const long double *values)
{
    long double terms[COUNT(invariant->variables)];
    long double sum = invariant->constant;

    for (size_t i = 0; i < COUNT(terms); i++) {
        terms[i] = invariant->variables[i] < 0 ? 0 : values[invariant->variables[i]];
        if (isnan(terms[i]))
            return false;
    }
    if (invariant->multiplies)
        terms[1] *= terms[2];
    for (size_t i = 0; i < COUNT(terms); i++)
        sum += terms[i] * invariant->factors[i];
    return (invariant->signs & sign_of(sum)) == 0;
}

static enum oc_call_class class_of(uint64_t broken)
{
    bool at_exit = broken & ~layout->entry_invariants;

    if (broken & layout->entry_invariants)
        return at_exit ? OC_BROKE_BOTH : OC_BROKE_ENTRY;
    return at_exit ? OC_BROKE_EXIT : OC_BROKE_NONE;
}

void ocelot_values(int function, int exit, const long double *values, int count UNUSED)
{
    uint64_t broken = 0;

    if (!run.seeks_faults || !run.is_running || function != target.first_goal)
        return;
    for (int i = 0; i < layout->invariant_count; i++) {
        const struct oc_invariant *invariant = &layout->invariants[i];
        if ((invariant->exit < 0 || invariant->exit == exit) && is_broken(invariant, values))
            broken |= UINT64_C(1) << i;
    }
    run.extra_work += 2 * (uint64_t)layout->invariant_count;
    shared->classes[class_of(broken)]++;
    if (!reveals_fault(traces.broken_invariants))
        traces.broken_invariants = broken;
}
