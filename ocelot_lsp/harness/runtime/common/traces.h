/* What the probes have seen in this run: for each goal, how near the run came, and with which operands. */
#ifndef OCELOT_TRACES_H
#define OCELOT_TRACES_H

#include "base.h"

#include "distance.h"
#include "run.h"

struct trace {
    uint64_t distance;    /* 0 if the goal was hit */
    uint64_t left, right; /* the operands at the nearest point */
    uint32_t run;         /* the rest holds only if this is the current run's number */
    uint32_t hits;
    /* These two let the corpus dismiss most runs quickly. A clean run teaches it nothing unless it comes nearer than
     * `news_below`, or hits the goal N times while bit N of `known_counts` is clear. */
    uint64_t news_below;
    uint32_t known_counts;
    short is_real;
    short is_compound; /* the distance is more than the gap between the operands */
};

struct traces {
    struct trace *of_goal;
    int *touched; /* the goals that this run hit or came near */
    int touched_count;
    uint64_t trail;             /* a hash of the target's branches, in the order that they were taken */
    uint64_t broken_invariants; /* by the run's call that reveals a fault, or else by its last */
};

INTERNAL struct traces traces;

INTERNAL void reserve_traces(struct traces *empty);

/* Between these two the probes write to a spare set of traces. The end of a run resumes too. */
INTERNAL void pause_tracing(void);
INTERNAL void resume_tracing(void);

/* Forgets what the run has done in the target and its helpers so far. What it has done in other functions still guides
 * the search. */
INTERNAL void forget_own_goals(void);

static inline bool was_touched(int goal)
{
    return traces.of_goal[goal].run == run.number;
}

static inline bool was_hit(int goal)
{
    return was_touched(goal) && traces.of_goal[goal].distance == 0;
}

static inline struct trace *touch(int goal)
{
    struct trace *trace = &traces.of_goal[goal];

    if (trace->run != run.number) {
        trace->run = run.number;
        trace->distance = FAR;
        trace->hits = 0;
        traces.touched[traces.touched_count++] = goal;
    }
    return trace;
}

static inline void note_hit(int goal)
{
    struct trace *trace = touch(goal);

    trace->distance = 0;
    trace->hits++;
}

static inline void note_branch(int goal)
{
    note_hit(goal);
    if (is_own_goal(goal))
        traces.trail = (traces.trail ^ (goal - target.first_goal + 1)) * 0x100000001B3u;
}

static inline void note_miss(int goal, uint64_t distance, uint64_t left, uint64_t right, bool is_real)
{
    struct trace *trace = touch(goal);

    if (distance <= trace->distance) {
        trace->distance = distance;
        trace->left = left;
        trace->right = right;
        trace->is_real = is_real;
    }
}

/* Notes a goal that is no branch, such as one that a coverage criterion adds, or a fault. */
static inline void note_aim(int goal, bool is_hit, uint64_t distance, uint64_t left, uint64_t right, bool is_real)
{
    if (!run.is_running)
        return;
    if (is_hit)
        note_hit(goal);
    else
        note_miss(goal, distance, left, right, is_real);
}

#endif
