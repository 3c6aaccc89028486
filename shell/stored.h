/* A profile or trace that the user named, opened for reading. */
#pragma once

#include "profiler/profile.h"
#include "traces/trace.h"

struct stored {
    struct container *container;
    struct trace *trace; /* NULL if the file is a profile */
};

/* Warns of a trace that was cut short, which is still of use up to the cut. */
struct stored *stored_create(const char *path, struct error *error);
/* The same, but fails unless the file is a trace. */
struct stored *stored_create_trace(const char *path, struct error *error);
void stored_destroy(struct stored *stored); /* takes NULL */

/* The profile in a file of either kind. The caller destroys it. */
struct profile *stored_read_profile(const char *path, struct error *error);
