/* The profiler of a run, and the other collectors that add to its profile. */
#pragma once

#include "profiler/flow/collector.h"
#include "profiler/profiler.h"
#include "profiler/values/collector.h"
#include "shell/options.h"

/* Empty when zeroed. */
struct collectors {
    struct profiler *profiler;
    struct value_collector *values; /* NULL without --values */
    struct flow_collector *flow;    /* NULL without --flow */
    bool counts;                    /* or else only the call stacks are kept */
    uint64_t since;                 /* the event that the profile starts at */
};

/* `weights` may be NULL. It and the options must outlive them. */
void collectors_start(struct collectors *collectors, struct machine *machine,
                      const struct options *options, const struct profile *weights);
void collectors_start_stacks(struct collectors *collectors, struct machine *machine);
void collectors_stop(struct collectors *collectors);

/* The caller destroys it. */
struct profile *collectors_take(const struct collectors *collectors, const char *command);
void collectors_reset(struct collectors *collectors, uint64_t now);
