/* What went wrong in a run, and where. Only a run's first fault is kept. */
#ifndef OCELOT_FAULTS_H
#define OCELOT_FAULTS_H

#include "base.h"

struct fault {
    enum oc_fault kind;
    uintptr_t site;   /* the same for each run with the same fault */
    const char *file; /* this and the line are known only if a check gave them */
    int line;
    int region; /* the one that was overrun, or -1 */
};

INTERNAL struct fault fault;

INTERNAL void record_fault(enum oc_fault kind, uintptr_t site);
INTERNAL void report_fault(struct oc_outcome *outcome);

#endif
