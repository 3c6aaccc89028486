/* Counts from a trace: its address stream serves as a profile. */
#pragma once

#include "profiler/tally.h"
#include "traces/trace.h"

struct batch;
struct counter;

/* The profile of the part of the run that the trace covers. The caller destroys it. NULL if the
 * trace has no addresses or is damaged. */
struct profile *profile_create_from_trace(const struct trace *trace, struct error *error);

/* For a reader that has the batches in hand anyway. NULL if an image is damaged. */
struct counter *counter_create(const struct trace *trace, struct error *error);
void counter_destroy(struct counter *counter); /* takes NULL */
/* Takes consecutive batches. */
void counter_add(struct counter *counter, const struct batch *batch);
/* The profile of all of them, which the caller destroys. Add no more afterwards. */
struct profile *counter_take_profile(struct counter *counter);
/* The images that its places refer to, by their numbers in the trace. */
struct image *const *counter_images(const struct counter *counter);

/* Hears whenever the batch's thread may have changed procedure: at event `now` it is at `to`,
 * inside `depth` calls. */
typedef void (*counter_listener)(void *context, struct place to, size_t depth, uint64_t now);
void counter_listen(struct counter *counter, counter_listener listener, void *context);
