/* Finds the calls that release what a program has made. */
#ifndef OCELOT_CLEAN_UP_H
#define OCELOT_CLEAN_UP_H

#include "executor.h"

/* The program's steps must all have run. This appends the clean-up, runs it, and says how that ends. */
INTERNAL enum ending clean_up(struct program *program);

#endif
