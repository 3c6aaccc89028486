/* Reaching definitions: which instructions may have given a register the value that another one
 * finds there, along the edges that a profile's run took. */
#pragma once

#include "profiler/profile.h"

struct reaching;

/* The profile must outlive it. */
struct reaching *reaching_create(const struct profile *profile);
void reaching_destroy(struct reaching *reaching); /* takes NULL */

struct definitions {
    ARRAY(const struct profile_insn *) insns; /* in the profile's order */
    bool from_outside; /* the value may also be from the kernel, or from beyond where it looked */
};

/* It looks into the procedures that were called, and with `into_callers` a few calls up as well.
 * The caller clears `insns`. */
struct definitions reaching_find(struct reaching *reaching, const struct profile_insn *use,
                                 unsigned reg, bool into_callers);
