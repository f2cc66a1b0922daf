#include "random.h"

INTERNAL_DATA uint64_t random_state;
