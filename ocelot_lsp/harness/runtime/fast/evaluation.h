/* One run in the fast worker, with the checks that follow it. */
#ifndef OCELOT_EVALUATION_H
#define OCELOT_EVALUATION_H

#include "base.h"

/* Drops the heap and restores the variables. Returns the work that it took. */
INTERNAL size_t reset_memory(void);

/* Runs an input, and counts that as one of the search's evaluations. */
INTERNAL enum oc_ending evaluate(const uint64_t *words);

/* With `guards_front` a run finds reads before a block and uses after free, and it releases the produced objects. */
INTERNAL enum oc_ending run_checked(const uint64_t *words, bool guards_front);

/* Runs an input that ended cleanly again with `guards_front`, which can save a strict replay. */
INTERNAL enum oc_ending double_check(const uint64_t *words, enum oc_ending ending);

/* Looks for what a run that returned has done wrong all the same. */
INTERNAL void find_silent_fault(void);

/* Large blocks are hashed only in part. */
INTERNAL uint64_t hash_with_bytes(uint64_t hash, const char *bytes, size_t size);

#endif
