/* Gives the source's variables their first values again, in a process under AddressSanitizer. */
#ifndef OCELOT_VARIABLES_H
#define OCELOT_VARIABLES_H

#include "base.h"

INTERNAL void save_variables(void);

/* Returns false if they cannot be restored, so that the next run needs a new process. */
INTERNAL bool restore_variables(void);

#endif
