/* Gives a profile its calling-context tree. */
#pragma once

#include "profiler/context_sums.h"
#include "profiler/profile.h"

/* The profile's own procedure for one of the sums'. */
typedef const struct profile_procedure *(*profile_procedure_finder)(const struct profile *profile,
                                                                    const void *procedure);

void profile_set_contexts(struct profile *profile, const struct context_sums *sums,
                          profile_procedure_finder find);
