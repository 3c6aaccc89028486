/* Collects the data flow of a running machine, for `--flow`. */
#pragma once

#include "profiler/profile.h"
#include "profiler/profiler.h"

struct flow_collector;

/* Attaches to the machine, and follows the focus of its profiler. Both must outlive it. What is in
 * memory by now is initial data. */
struct flow_collector *flow_collector_create(struct machine *machine,
                                             const struct profiler *profiler);
void flow_collector_destroy(struct flow_collector *collector); /* takes NULL */

/* Adds what it has seen since the start or the last reset to the profile of the same time. */
void flow_collector_add_to_profile(struct flow_collector *collector, struct profile *profile);
void flow_collector_reset(struct flow_collector *collector);
