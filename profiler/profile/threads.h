/* A profile's threads, processes and processors. */
#pragma once

#include "profiler/activity.h"
#include "profiler/profile/parts.h"

/* For a profile that was made from the same tally. */
void profile_set_activity(struct profile *profile, const struct activity *activity);

/* A profile of the processes that `process` names, by id or program, which the caller destroys. It
 * has their threads and what each procedure cost in them, and nothing finer. NULL if none has that
 * name. */
struct profile *profile_create_for_process(const struct profile *profile, const char *process);

/* The rest is for the making of those. */

/* Sorts a list, and leaves it one cost for each procedure. */
void profile_combine_costs(profile_costs *costs);
void profile_put_costs(const struct profile *profile, const profile_costs *costs,
                       struct buffer *out);
void profile_take_costs(const struct profile *profile, profile_costs *costs, struct reader *in);
void profile_add_costs(const struct profile_merge *merge, profile_costs *sum,
                       const profile_costs *more);
/* Makes the processes, once the profile has all of its threads. */
void profile_group_threads(struct profile *profile);
