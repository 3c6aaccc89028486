/* Which parts of an address space are mappings of segments. For memory.c, which has checked the
 * ranges. */
#pragma once

#include "sim/memory.h"

/* Neither changes anything if the host refuses. Removing leaves private zeros. */
bool shares_add(struct memory *memory, struct memory_share share);
bool shares_remove(struct memory *memory, guest_addr start, guest_addr end);
void shares_clear(struct memory *memory);
