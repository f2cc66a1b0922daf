/* The climber's moves on pointers, which grow and rearrange linked objects. */
#ifndef OCELOT_POINTER_MOVES_H
#define OCELOT_POINTER_MOVES_H

#include "base.h"

INTERNAL void change_pointer(int slot);

#endif
