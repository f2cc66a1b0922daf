/* The folders that sandbox/sandbox.py gives a worker. */
#ifndef OCELOT_SCRATCH_H
#define OCELOT_SCRATCH_H

#include "base.h"

#include <limits.h>

enum scratch_folder { WORK_FOLDER, SECOND_FOLDER, HOME_FOLDER, FOLDER_COUNT };

struct scratch {
    char folders[FOLDER_COUNT][PATH_MAX];
    enum scratch_folder current;
    uint32_t writes_when_empty; /* the sandbox's count of writes when they were last emptied */
};

INTERNAL struct scratch scratch;

INTERNAL void find_scratch_folders(void);

/* No run may find what an earlier one wrote, since its test will not. */
INTERNAL void empty_scratch_folders(void);

#endif
