/* Counts from a trace: its address stream serves as a profile. */
#pragma once

#include "profiler/tally.h"
#include "traces/trace.h"

/* The profile of the part of the run that the trace covers. The caller destroys it. NULL if the
 * trace has no addresses or is damaged. */
struct profile *profile_create_from_trace(const struct trace *trace, struct error *error);
