/* Checks the target's inferred invariants whenever it returns. A value that is missing is NaN, and breaks none. */

KEPT uint64_t violated; /* by the run's call that reveals a fault, or else by its last */

static int is_revealing(uint64_t violations) { return violations && !(violations & layout->entry_invariants); }

static int is_broken(const struct oc_invariant *invariant, const long double *values)
{
    long double terms[3], sum = invariant->constant;
    for (int i = 0; i < 3; i++)
        if (isnan(terms[i] = invariant->variables[i] < 0 ? 0 : values[invariant->variables[i]]))
            return 0;
    terms[1] = invariant->multiplies ? terms[1] * terms[2] : terms[1];
    for (int i = 0; i < 3; i++)
        sum += terms[i] * invariant->factors[i];
    return !(invariant->signs & (sum < 0 ? OC_BELOW : sum > 0 ? OC_ABOVE : OC_ZERO));
}

void ocelot_values(int function, int exit, const long double *values, int count)
{
    if (!hunting_faults || !running || function != first_goal)
        return;
    uint64_t found = 0;
    for (int i = 0; i < layout->invariant_count; i++)
        if (layout->invariants[i].exit < 0 || layout->invariants[i].exit == exit)
            found |= (uint64_t)is_broken(&layout->invariants[i], values) << i;
    extra_work += 2 * layout->invariant_count;
    shared->classes[!!(found & layout->entry_invariants) + 2 * !!(found & ~layout->entry_invariants)]++;
    violated = is_revealing(violated) ? violated : found;
}
