/* The jobs that run one finished program: to see what it does, and to see which mutants change that. */
#ifndef OCELOT_OBSERVE_H
#define OCELOT_OBSERVE_H

#include "executor.h"

enum { MAX_WORK = 30000000 }; /* of one program; a test should take milliseconds */

INTERNAL void observe_job(void);
INTERNAL void complete_job(void);
INTERNAL void mutants_job(void);

#endif
