/* Keeps the host's protection of guest memory in step with the guest's, once an engine has asked.
 * The host always allows at least what the pages' flags let an engine do. It allows more where qsim
 * itself has needed that, until the engine next runs. */
#pragma once

#include "sim/memory.h"

struct guard {
    enum { GUARD_OFF, GUARD_ON, GUARD_REFUSED } state;
    ARRAY(struct memory_range) loose; /* where the host may allow more; with permissions, all */
};

/* Lets qsim read and write these bytes. */
void guard_open(const struct memory *memory, guest_addr start, uint64_t size);
/* Their flags let an engine do less than they did. */
void guard_review(const struct memory *memory, guest_addr start, uint64_t size);
/* Takes back all that the host allows beyond the flags. */
void guard_tighten(const struct memory *memory);
