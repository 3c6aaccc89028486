/* Checking a trace: its checksums, and its two streams against each other. */
#pragma once

#include "sim/machine.h"

/* What was checked. */
struct verdict {
    size_t chunks;
    uint64_t instructions;
    bool regenerated; /* the address stream gives the recorded counts */
    bool replayed;    /* so does a re-execution; with both, they agree at every instruction */
};

/* A check that fails is an error of kind ERROR_DAMAGED, as is a trace that was cut short. Any other
 * kind means that the file could not be checked: it is missing, say, or no trace. */
bool verify_trace(const char *path, const struct machine_options *options, struct verdict *verdict,
                  struct error *error);

/* What a verdict amounts to, as a phrase for the user. The caller frees it. */
char *verdict_describe(const struct verdict *verdict);
