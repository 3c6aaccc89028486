/* Collects the values that a running machine's instructions give, for `--values`. */
#pragma once

#include "profiler/profile.h"
#include "profiler/profiler.h"

struct value_collector;

/* Attaches to the machine, and follows the focus of its profiler. Both must outlive it. It sees one
 * in `period` of the executions of each instruction, chosen by the seed. */
struct value_collector *value_collector_create(struct machine *machine,
                                               const struct profiler *profiler, uint32_t period,
                                               uint64_t seed);
void value_collector_destroy(struct value_collector *collector); /* takes NULL */

/* Adds what it has seen since the start or the last reset to the profile of the same time. */
void value_collector_add_to_profile(struct value_collector *collector, struct profile *profile);
void value_collector_reset(struct value_collector *collector);
