/* Profiles a running machine: places its counters, keeps its call stack, and derives the counts. */
#pragma once

#include "profiler/calls.h"
#include "sim/machine.h"

struct profiler;

struct profiler_options {
    bool slow;                     /* count every block and edge */
    bool stack_only;               /* keep the stack and place the clock; no profile is wanted */
    const struct profile *weights; /* may be NULL; must outlive the profiler */
    struct focus focus;            /* its strings must too */
};

/* Attaches to the machine, which must outlive it. Create it before any other observer. */
struct profiler *profiler_create(struct machine *machine, const struct profiler_options *options);
void profiler_destroy(struct profiler *profiler);

/* What has run since the start or the last reset. The caller destroys it. */
struct profile *profiler_take(struct profiler *profiler, const char *command);
void profiler_reset(struct profiler *profiler);

/* The stacks of all threads, for a profiler that is `stack_only` and whose machine has been put
 * back to where they were saved. */
void profiler_save_stacks(const struct profiler *profiler, struct buffer *stacks);
void profiler_restore_stacks(struct profiler *profiler, const struct buffer *stacks);

/* Gives a new profiler the calls that a saved state had open; see stacks.h. */
void profiler_reopen_calls(struct profiler *profiler, const struct buffer *stacks);

/* NULL without a focus. */
const struct gate *profiler_gate(const struct profiler *profiler);
/* Exact whenever the machine is stopped. */
const struct calls *profiler_calls(const struct profiler *profiler);
