#include "shell/stored.h"

#include "profiler/profiler.h"
#include "shell/message.h"
#include "traces/counts.h"
#include "traces/replay.h"

struct stored *stored_create(const char *path, struct error *error)
{
    struct container *container = container_create(path, error);
    if (!container)
        return NULL;
    struct stored *stored = NEW(struct stored);
    stored->container = container;
    if (container->kind != CONTAINER_TRACE)
        return stored;

    stored->trace = trace_create(container, error);
    if (!stored->trace) {
        stored_destroy(stored);
        return NULL;
    }
    if (!stored->trace->complete || !container->complete)
        message_print("warning: %s is incomplete: it was cut short, so only what comes before the "
                      "cut is used",
                      path);
    return stored;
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

/* For a trace that has only inputs. */
static struct profile *profile_a_replay(const struct trace *trace, struct error *error)
{
    struct machine *machine = replay_create_machine(trace, &(struct machine_options){0}, error);
    if (!machine)
        return NULL;
    struct profiler *profiler = profiler_create(machine, &(struct profiler_options){0});
    struct events never = events_never();
    struct stop stop = machine_run(machine, &never);

    struct profile *profile = NULL;
    if (replay_has_departed(trace, &stop))
        error_set_kind(error, ERROR_DAMAGED, "cannot replay %s: %s", trace->container->path,
                       stop.detail);
    else
        profile = profiler_take(profiler, trace->command);
    profiler_destroy(profiler);
    machine_destroy(machine);
    return profile;
}

struct profile *stored_read_profile(const char *path, struct error *error)
{
    struct stored *stored = stored_create(path, error);
    if (!stored)
        return NULL;
    struct profile *profile;
    if (!stored->trace)
        profile = profile_create_from_container(stored->container, error);
    else if (stored->trace->content & TRACE_ADDRESSES)
        profile = profile_create_from_trace(stored->trace, error);
    else
        profile = profile_a_replay(stored->trace, error);
    stored_destroy(stored);
    return profile;
}
