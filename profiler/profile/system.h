/* The part of a board's profile that tells the kernel, interrupts and user mode apart, and says
 * where exceptions happened. */
#pragma once

#include "profiler/profile.h"
#include "profiler/tally.h"

/* For a profile that was made from the same tally, and has its threads. */
void profile_set_system(struct profile *profile, const struct tally *tally);

bool profile_has_modes(const struct profile *profile);
/* The instructions of one process, or of all if that is NULL. */
uint64_t profile_time_in_mode(const struct profile *profile, const struct profile_process *process,
                              enum run_mode mode);
