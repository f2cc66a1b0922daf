/* Chooses which slots of the candidate to change, and by which kind of move. */
#ifndef OCELOT_MOVES_H
#define OCELOT_MOVES_H

#include "base.h"

/* Makes one move, or a few. */
INTERNAL void change_candidate(void);

/* Returns a new word for a slot that holds a number or a character. */
INTERNAL uint64_t moved_number(int slot);

#endif
