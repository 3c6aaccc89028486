/* An address space as the changes that would build it from nothing. */
#pragma once

#include "sim/memory.h"

/* Gives a MEMORY_MAP for each mapping, and after a private one a MEMORY_POKE for each run of its
 * pages that are not all zero. */
void memory_describe(const struct memory *memory,
                     void (*take)(void *context, const struct memory_change *change),
                     void *context);

/* Makes `to`, which is empty, as `fork` would. False if the host has no room. */
bool memory_copy(struct memory *to, const struct memory *from);
