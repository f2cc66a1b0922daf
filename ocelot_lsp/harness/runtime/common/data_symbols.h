/* Finds the variables among the program's data. The rest is mostly the sanitizers' descriptions of the source, which
 * never change and are many times larger, so restoring only the variables makes a run much quicker. */
#ifndef OCELOT_DATA_SYMBOLS_H
#define OCELOT_DATA_SYMBOLS_H

#include "base.h"

/* Some bytes of the program's data, with a copy of what they held at first. */
struct static_area {
    char *start, *copy;
    size_t size;
};

struct statics {
    struct static_area *areas;
    int count;
};

/* Reads the symbol table from the worker's own file. */
INTERNAL void read_data_symbols(const char *program);

/* Adds an area, with no copy yet. */
INTERNAL void add_area(struct statics *list, char *start, const char *end);

/* Adds areas for all variables between two addresses. */
INTERNAL void add_variables(struct statics *list, char *start, char *end);

#endif
