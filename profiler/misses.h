/* The part of a profile that `qsim cache` adds: where caches, TLBs and branch predictors missed. */
#pragma once

#include "profiler/profile.h"

/* Adds one that has no misses yet. It lasts until the next is added. */
struct profile_cache *misses_add_cache(struct profile *profile, const char *name,
                                       const char *shape);
/* Call it once all of a cache's misses have been pushed, in any order. */
void misses_complete(struct profile_cache *cache);

/* Those of `count` instructions in a row of the profile's array, such as a procedure's. */
uint64_t misses_of(const struct profile_cache *cache, const struct profile_insn *first,
                   size_t count);
