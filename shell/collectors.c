#include "shell/collectors.h"

void collectors_start(struct collectors *collectors, struct machine *machine,
                      const struct options *options, const struct profile *weights)
{
    struct profiler_options profiler_options = {.slow = options->counters == COUNTERS_SLOW,
                                                .weights = weights,
                                                .focus = {options->only, options->process}};
    *collectors = (struct collectors){.profiler = profiler_create(machine, &profiler_options),
                                      .counts = true,
                                      .since = machine_now(machine)};
    if (options->value_period)
        collectors->values = value_collector_create(machine, collectors->profiler,
                                                    options->value_period, options->seed);
    if (options->flow)
        collectors->flow = flow_collector_create(machine, collectors->profiler);
}

void collectors_start_stacks(struct collectors *collectors, struct machine *machine)
{
    *collectors = (struct collectors){
        .profiler = profiler_create(machine, &(struct profiler_options){.stack_only = true})};
}

void collectors_stop(struct collectors *collectors)
{
    flow_collector_destroy(collectors->flow);
    value_collector_destroy(collectors->values);
    profiler_destroy(collectors->profiler);
    *collectors = (struct collectors){0};
}

struct profile *collectors_take(const struct collectors *collectors, const char *command)
{
    struct profile *profile = profiler_take(collectors->profiler, command);
    if (collectors->values)
        value_collector_add_to_profile(collectors->values, profile);
    if (collectors->flow)
        flow_collector_add_to_profile(collectors->flow, profile);
    return profile;
}

void collectors_reset(struct collectors *collectors, uint64_t now)
{
    profiler_reset(collectors->profiler);
    if (collectors->values)
        value_collector_reset(collectors->values);
    if (collectors->flow)
        flow_collector_reset(collectors->flow);
    collectors->since = now;
}
