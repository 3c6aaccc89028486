/* A profile or trace that the user named, opened for reading. */
#pragma once

#include "profiler/profile.h"
#include "shell/options.h"
#include "sim/machine.h"
#include "traces/trace.h"

struct stored {
    struct container *container;
    struct trace *trace; /* NULL if the file is a profile */
};

/* Warns of a trace that was cut short, which is still of use up to the cut. */
struct stored *stored_create(const char *path, struct error *error);
/* The same, but fails unless the file is a trace. */
struct stored *stored_create_trace(const char *path, struct error *error);
/* A saved state has a `trace` too. The others refuse one. */
struct stored *stored_create_state(const char *path, struct error *error);
struct stored *stored_create_any(const char *path, struct error *error);
void stored_destroy(struct stored *stored); /* takes NULL */

/* The profile in a file of either kind. The caller destroys it. */
struct profile *stored_read_profile(const char *path, struct meter *meter, struct error *error);
/* The sum of those in all the files that the options name, within their focus. */
struct profile *stored_read_profiles(const struct options *options, struct error *error);

/* Whether it is a regular file that starts as a profile, a trace or counts do. */
bool stored_is_own_file(const char *path);
/* Leaves `settings` empty for a trace that has none. */
bool stored_read_settings(const struct stored *stored, struct buffer *settings,
                          struct error *error);
/* Records in a new profile how it came about. */
void stored_label_profile(struct profile *profile, const struct buffer *settings,
                          const struct options *options);
/* For the new profile of this machine, in case its focus was never reached. */
void stored_warn_if_empty(const struct profile *profile, const struct options *options,
                          struct machine *machine);
