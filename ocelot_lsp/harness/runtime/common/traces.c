#include "traces.h"

INTERNAL_DATA struct traces traces;

static KEPT struct {
    struct traces other; /* the spare set, or the real one while tracing is paused */
    bool is_paused;
} pausing;

void reserve_traces(struct traces *empty)
{
    empty->of_goal = reserve(ocelot_goal_count, sizeof *empty->of_goal);
    empty->touched = reserve(ocelot_goal_count, sizeof *empty->touched);
}

static void swap_traces(void)
{
    struct traces other = pausing.other;

    pausing.other = traces;
    traces = other;
    pausing.is_paused = !pausing.is_paused;
}

void pause_tracing(void)
{
    if (!pausing.other.of_goal) {
        run.is_running = false; /* or this memory would count as allocated by the code under test */
        reserve_traces(&pausing.other);
        run.is_running = true;
    }
    swap_traces();
    traces.touched_count = 0;
}

void resume_tracing(void)
{
    if (pausing.is_paused)
        swap_traces();
}

void forget_own_goals(void)
{
    int kept = 0;

    for (int i = 0; i < traces.touched_count; i++) {
        int goal = traces.touched[i];
        if (target.number_of[goal] >= 0)
            traces.of_goal[goal].run = 0;
        else
            traces.touched[kept++] = goal;
    }
    traces.touched_count = kept;
    traces.trail = traces.broken_invariants = 0;
}
