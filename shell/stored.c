#include "shell/stored.h"

#include <sys/stat.h>

#include "profiler/profile/threads.h"
#include "profiler/profiler.h"
#include "profiler/rewrite/counts.h"
#include "profiler/values/collector.h"
#include "shell/message.h"
#include "shell/rewrite_command.h"
#include "shell/symbols.h"
#include "sim/base/outfile.h"
#include "traces/counts.h"
#include "traces/replay.h"

static void warn_if_stale(const char *path)
{
    char *later = outfile_find_unfinished(path);
    if (later)
        message_print("note: %s is from an earlier run; a later one has not finished, and what it "
                      "wrote is in %s",
                      path, later);
    free(later);
}

struct stored *stored_create_any(const char *path, struct error *error)
{
    if (counts_is_file(path)) {
        error_set(
            error,
            "%s holds the counts of a rewritten program, not a trace; 'qsim report' shows them",
            path);
        return NULL;
    }
    struct container *container = container_create(path, error);
    if (!container)
        return NULL;
    struct stored *stored = NEW(struct stored);
    stored->container = container;
    warn_if_stale(container->path);
    if (container->kind == CONTAINER_PROFILE)
        return stored;

    stored->trace = trace_create_of_any_kind(container, error);
    if (!stored->trace) {
        stored_destroy(stored);
        return NULL;
    }
    if (container->kind == CONTAINER_TRACE && !stored->trace->complete)
        message_print("warning: %s is incomplete: it was cut short, so only what comes before the "
                      "cut is used",
                      container->path);
    return stored;
}

struct stored *stored_create(const char *path, struct error *error)
{
    struct stored *stored = stored_create_any(path, error);
    if (!stored || stored->container->kind != CONTAINER_STATE)
        return stored;
    error_set(error, "%s is a saved state; 'qsim --restore %s' goes on from it", path, path);
    stored_destroy(stored);
    return NULL;
}

struct stored *stored_create_state(const char *path, struct error *error)
{
    struct stored *stored = stored_create_any(path, error);
    if (!stored)
        return NULL;
    if (stored->container->kind != CONTAINER_STATE)
        error_set(error, "%s is a %s, not a saved state; the shell's `save` writes one", path,
                  stored->trace ? "trace" : "profile");
    else if (!stored->container->complete)
        error_set_kind(error, ERROR_DAMAGED, "%s was cut short; save it again", path);
    else if (container_check(stored->container, NULL, error)) /* its parts are read late */
        return stored;
    stored_destroy(stored);
    return NULL;
}

struct stored *stored_create_trace(const char *path, struct error *error)
{
    struct stored *stored = stored_create(path, error);
    if (!stored || stored->trace)
        return stored;
    error_set(error,
              "%s is a profile, not a trace; 'qsim report' shows it, and 'qsim --trace FILE PROG' "
              "records a trace",
              path);
    stored_destroy(stored);
    return NULL;
}

void stored_destroy(struct stored *stored)
{
    if (!stored)
        return;
    if (stored->trace)
        trace_destroy(stored->trace);
    container_destroy(stored->container);
    free(stored);
}

bool stored_is_own_file(const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return false;
    struct container *container = container_create(path, &(struct error){0});
    if (!container)
        return counts_is_file(path);
    container_destroy(container);
    return true;
}

bool stored_read_settings(const struct stored *stored, struct buffer *settings, struct error *error)
{
    const struct chunk *chunk = container_find(stored->container, CHUNK_SETTINGS);
    return !chunk || container_read(stored->container, chunk, settings, error);
}

void stored_label_profile(struct profile *profile, const struct buffer *settings,
                          const struct options *options)
{
    if (!profile_add_settings(profile, settings))
        message_print("warning: the trace's settings are damaged, so the profile lacks some");
    profile_set(profile, "only", options->only ? options->only : "");
    profile_set(profile, "process", options->process ? options->process : "");
}

void stored_warn_if_empty(const struct profile *profile, const struct options *options,
                          struct machine *machine)
{
    if (profile->events.of[EVENT_INSTRUCTIONS] || !(options->only || options->process))
        return;
    const char *meant =
        options->only ? symbols_suggest(view_running(machine), options->only, true) : NULL;
    if (meant && !symbol_name_matches(meant, options->only)) {
        message_print("warning: the profile is empty, as nothing ran inside %s; did you mean '%s'?",
                      options->only, meant);
        return;
    }
    message_print("warning: the profile is empty, as nothing ran %s%s%s%s%s; a report of the whole "
                  "run has the names%s",
                  options->only ? "inside " : "", options->only ? options->only : "",
                  options->only && options->process ? " " : "",
                  options->process ? "in process " : "", options->process ? options->process : "",
                  options->only ? ", and an inlined function has none" : "");
}

/* Profiles. */

static struct profile *profile_a_replay(const struct trace *trace, const struct options *options,
                                        struct error *error)
{
    struct machine *machine =
        replay_create_machine(trace, &(struct machine_options){.meter = options->meter}, error);
    if (!machine)
        return NULL;
    struct profiler *profiler = profiler_create(
        machine, &(struct profiler_options){.focus = {options->only, options->process}});
    struct value_collector *values =
        options->values.wanted ? value_collector_create(machine, profiler, 1, 0) : NULL;
    struct events never = events_never();
    meter_start(options->meter, replay_job(trace));
    struct stop stop = machine_run(machine, &never);
    meter_stop(options->meter);

    struct profile *profile = NULL;
    if (replay_has_departed(trace, &stop))
        error_set_kind(error, ERROR_DAMAGED, "cannot replay %s: %s", trace->container->path,
                       stop.detail);
    else
        profile = profiler_take(profiler, trace->command);
    if (profile)
        stored_warn_if_empty(profile, options, machine);
    if (profile && values)
        value_collector_add_to_profile(values, profile);
    value_collector_destroy(values);
    profiler_destroy(profiler);
    machine_destroy(machine);
    return profile;
}

static struct profile *profile_a_trace(const struct stored *stored, const struct options *options,
                                       struct error *error)
{
    const struct trace *trace = stored->trace;
    const char *replayer = options->only            ? "--only"
                           : options->process       ? "--process"
                           : options->values.wanted ? "listing values"
                                                    : NULL;
    if (replayer && !(trace->content & TRACE_INPUTS)) {
        error_set(error,
                  "%s replays a trace, and %s has no inputs; record it without --trace-content",
                  replayer, stored->container->path);
        return NULL;
    }
    stored->trace->meter = options->meter;
    struct buffer settings = {0};
    struct profile *profile = NULL;
    if (stored_read_settings(stored, &settings, error))
        profile = trace->content & TRACE_ADDRESSES && !replayer
                      ? profile_create_from_trace(trace, error)
                      : profile_a_replay(trace, options, error);
    if (profile)
        stored_label_profile(profile, &settings, options);
    buffer_clear(&settings);
    return profile;
}

static bool has_setting(const struct profile *profile, const char *name, const char *wanted)
{
    const char *value = profile_setting(profile, name);
    return !wanted || (value && strcmp(value, wanted) == 0);
}

static struct profile *read_profile_file(const struct container *container,
                                         const struct options *options, struct error *error)
{
    struct profile *profile = profile_create_from_container(container, error);
    if (profile && !container->complete)
        message_print("warning: %s is incomplete: it was cut short, so it may lack some parts",
                      container->path);
    if (!profile || has_setting(profile, "only", options->only))
        return profile;
    error_set(error,
              "%s is a profile, which cannot be limited to a function afterwards; give --only to "
              "the run, or name a trace",
              container->path);
    profile_destroy(profile);
    return NULL;
}

static struct profile *read_profile(const char *path, const struct options *options,
                                    struct error *error)
{
    if (counts_is_file(path))
        return rewrite_command_read_counts(path, options, error);
    struct stored *stored = stored_create(path, error);
    if (!stored)
        return NULL;
    struct profile *profile = stored->trace ? profile_a_trace(stored, options, error)
                                            : read_profile_file(stored->container, options, error);
    stored_destroy(stored);
    return profile;
}

struct profile *stored_read_profile(const char *path, struct meter *meter, struct error *error)
{
    return read_profile(path, &(struct options){.meter = meter}, error);
}

/* Destroys `profile`. */
static struct profile *narrow(struct profile *profile, const char *process, struct error *error)
{
    struct profile *narrowed = profile_create_for_process(profile, process);
    if (!narrowed)
        error_set(error,
                  "--process: the profile has no costs of a process '%s'; the report without "
                  "--process lists the processes, if there are several",
                  process);
    profile_destroy(profile);
    return narrowed;
}

struct profile *stored_read_profiles(const struct options *options, struct error *error)
{
    size_t count = 1 + options->more_files.count, read = 0;
    struct profile **all = alloc_zeroed(count, sizeof(struct profile *));
    for (; read < count; read++) {
        all[read] = read_profile(read ? options->more_files.items[read - 1] : options->file,
                                 options, error);
        if (!all[read])
            break;
    }
    struct profile *sum = count == 1      ? all[0]
                          : read == count ? profile_create_merged(all, count)
                                          : NULL;
    for (size_t i = 0; i < read && count > 1; i++)
        profile_destroy(all[i]);
    free(all);
    return sum && !has_setting(sum, "process", options->process)
               ? narrow(sum, options->process, error)
               : sum;
}
