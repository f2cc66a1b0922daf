/* One stretch of the search: it changes programs of the corpus, and answers with those that cover something new. */
#ifndef OCELOT_SEARCH_H
#define OCELOT_SEARCH_H

#include "base.h"

INTERNAL void search_job(void);

#endif
