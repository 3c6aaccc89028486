/* Estimated cycles, worked out from a profile's counts by the model of isa/cycles.h. */
#pragma once

#include "profiler/profile.h"

/* Of all of its executions, with the stalls after a load and the outcomes of a branch. */
uint64_t profile_insn_cycles(const struct profile_insn *insn);
/* The sums over a procedure's own instructions, and over all. */
uint64_t profile_procedure_cycles(const struct profile_procedure *procedure);
uint64_t profile_cycles(const struct profile *profile);
