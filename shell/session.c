/* A session's life: loading, running and completing the files. location.c has what it prints. */
#include "shell/session.h"

#include <inttypes.h>

#include "profiler/report/report.h"
#include "shell/guest.h"
#include "shell/message.h"
#include "shell/output.h"
#include "shell/session_private.h"
#include "shell/signals.h"
#include "shell/stored.h"
#include "shell/window.h"
#include "traces/replay.h"

static bool load(struct whole_session *self, const struct launch *launch, struct error *error)
{
    const struct options *options = self->options;
    struct machine_options machine_options = {
        .engine = options->engine, .notice = message_notice, .meter = options->meter};
    if (!options->replay && !options->restore) {
        self->command = guest_describe_command(options, launch);
        guest_describe_settings(options, &self->settings);
        self->public.machine = guest_create_machine(options, launch, &machine_options, error);
        return self->public.machine != NULL;
    }
    self->replayed =
        (options->restore ? stored_create_state : stored_create_trace)(options->file, error);
    if (!self->replayed || !stored_read_settings(self->replayed, &self->settings, error))
        return false;
    self->command = alloc_string(self->replayed->trace->command);
    if (options->replay) {
        self->public.machine =
            replay_create_machine(self->replayed->trace, &machine_options, error);
    } else {
        self->restored =
            guest_restore(self->replayed->trace, options, launch, &machine_options, error);
        self->public.machine = self->restored ? self->restored->machine : NULL;
    }
    return self->public.machine != NULL;
}

static bool check_outputs(const struct whole_session *self, struct error *error)
{
    if (self->interactive && output_takes_stdout(self->options))
        return error_set(error,
                         "the shell prints on stdout, so a profile or trace cannot go there; "
                         "name a file");
    if (self->options->value_period && !self->interactive && !self->options->profile)
        return error_set(error, "--values adds to a profile; add --profile FILE");
    if ((self->options->only || self->options->process) && !self->interactive &&
        !self->options->profile && !self->options->print_count)
        return error_set(error, "%s limits a profile; add --profile FILE or --count",
                         self->options->only ? "--only" : "--process");
    if (self->options->flow && !self->interactive && !self->options->profile)
        return error_set(error, "--flow adds to a profile; add --profile FILE");
    return output_check_options(self->options, error) &&
           guest_files_check_spared(&self->guest_files, self->options->trace, error) &&
           guest_files_check_spared(&self->guest_files, self->options->profile, error) &&
           guest_files_check_spared(&self->guest_files, self->options->stats, error);
}

bool session_check_spares_trace(const struct session *session, const char *path,
                                struct error *error)
{
    return output_check_differs(path, "the trace being recorded",
                                window_path(whole(session)->window), error);
}

bool session_check_output(const struct whole_session *self, const char *path, const char *own,
                          struct error *error)
{
    return output_check_extra(self->options, path, own, error) &&
           guest_files_check_spared(&self->guest_files, path, error) &&
           output_check_spares_code(path, error) &&
           session_check_spares_trace(&self->public, path, error);
}

static bool attach(struct whole_session *self, struct error *error)
{
    const struct options *options = self->options;
    if (options->weights) {
        self->weights = stored_read_profile(options->weights, options->meter, error);
        if (!self->weights)
            return false;
    }
    /* Whoever chooses a placement wants it used, if only to see its cost in --stats. */
    if (self->interactive || options->profile || options->print_count ||
        options->counters == COUNTERS_SLOW || self->weights)
        collectors_start(&self->collectors, self->public.machine, options, self->weights);
    else
        collectors_start_stacks(&self->collectors, self->public.machine);
    self->public.profiler = self->collectors.profiler;
    session_reopen_calls(self);
    self->reset_at = self->collectors.since;
    if (self->interactive)
        travel_start(self);
    self->window =
        window_create(self->public.machine, options, self->command, &self->settings, error);
    return self->window != NULL;
}

struct session *session_create(const struct options *options, const struct launch *launch,
                               struct error *error)
{
    struct whole_session *self = NEW(struct whole_session);
    self->options = options;
    self->interactive = launch->interactive;
    self->public.replaying = options->replay;
    self->guest_files = guest_files_find(options, launch);
    if (load(self, launch, error) && check_outputs(self, error) && attach(self, error))
        return &self->public;
    session_destroy(&self->public);
    return NULL;
}

void session_destroy(struct session *session)
{
    if (!session)
        return;
    struct whole_session *self = whole(session);
    if (session->history)
        travel_end(self);
    window_destroy(self->window);
    collectors_stop(&self->collectors);
    machine_destroy(session->machine);
    if (session->history)
        history_destroy(session->history);
    if (self->weights)
        profile_destroy(self->weights);
    restored_destroy(self->restored);
    stored_destroy(self->replayed);
    guest_files_clear(&self->guest_files);
    free(self->command);
    buffer_clear(&self->settings);
    free(self);
}

bool session_is_at_max_events(const struct session *session)
{
    return machine_now(session->machine) >= whole(session)->options->max_events;
}

void session_start_progress(const struct session *session, uint64_t from, uint64_t to)
{
    const struct whole_session *self = whole(session);
    to = MIN(to, self->options->max_events);
    if (session->replaying)
        to = MIN(to, self->replayed->trace->last.of[EVENT_INSTRUCTIONS]);
    meter_start(self->options->meter,
                (struct meter_job){session->replaying ? "replaying" : "running", "instructions",
                                   to == EVENT_NEVER ? 0 : to - MIN(from, to)});
}

bool session_has_departed(const struct session *session, const struct stop *stop)
{
    return replay_has_departed(whole(session)->replayed->trace, stop);
}

/* Adding up the other kinds visits every counter, so it is done only for a limit on one. */
static bool reached_any(const struct session *session, const struct events *limits)
{
    for (int kind = EVENT_INSTRUCTIONS + 1; kind < EVENT_KINDS; kind++)
        if (limits->of[kind] != EVENT_NEVER &&
            machine_events(session->machine).of[kind] >= limits->of[kind])
            return true;
    return machine_now(session->machine) >= limits->of[EVENT_INSTRUCTIONS];
}

/* Returns whether it stopped only for the trace's window or for a checkpoint. */
static bool run_once(struct whole_session *self, struct events limits, struct stop *stop)
{
    struct history *history = self->public.history;
    bool is_past = session_is_past(&self->public);
    uint64_t for_window = is_past ? EVENT_NEVER : window_before_run(self->window);
    uint64_t for_history = history ? history_before_run(history) : EVENT_NEVER;
    limits.of[EVENT_INSTRUCTIONS] =
        MIN(limits.of[EVENT_INSTRUCTIONS], MIN(for_window, for_history));
    *stop = machine_run(self->public.machine, &limits);
    bool goes_on = !is_past && window_after_run(self->window, stop);
    return (history && history_after_run(history, stop)) || goes_on;
}

struct stop session_run(struct session *session, const struct events *limits)
{
    struct whole_session *self = whole(session);
    struct events outer = *limits;
    outer.of[EVENT_INSTRUCTIONS] = MIN(outer.of[EVENT_INSTRUCTIONS], self->options->max_events);
    self->has_results = true;

    struct sigaction earlier;
    signals_begin_run(session->machine, &earlier);
    struct stop stop;
    while (run_once(self, outer, &stop) && !reached_any(session, &outer))
        continue;
    signals_end_run(&earlier);
    return stop;
}

bool session_start_trace(struct session *session, const char *path, struct error *error)
{
    struct whole_session *self = whole(session);
    if (session_is_past(session))
        return error_set(error,
                         "a trace cannot start in the past; `goto %" PRIu64 "` leaves it, and "
                         "--trace-from traces any part of a new run",
                         history_frontier(session->history));
    return session_check_output(self, path, NULL, error) && window_start(self->window, path, error);
}

/* A trace is recorded at the frontier, wherever the user has gone since. */
static bool at_frontier(struct session *session, bool (*act)(struct window *, struct error *),
                        struct error *error)
{
    bool was_past = session_is_past(session) && history_exchange(session->history);
    bool done = act(whole(session)->window, error);
    if (was_past)
        history_exchange(session->history);
    return done;
}

bool session_stop_trace(struct session *session, struct error *error)
{
    return at_frontier(session, window_stop, error);
}

struct profile *session_take_profile(struct session *session, struct error *error)
{
    struct whole_session *self = whole(session);
    bool was_past = session_is_past(session);
    struct profile *profile = NULL;
    if (!session->history || travel_catch_up_profile(self, error)) {
        profile = collectors_take(&self->collectors, self->command);
        stored_label_profile(profile, &self->settings, self->options);
        stored_warn_if_empty(profile, self->options, session->machine);
        /* A replay without a limit of its own ends where the recorded run did. */
        if (!session->replaying || self->options->max_events != EVENT_NEVER)
            profile_set(profile, "max-events", guest_describe_limit(self->options).text);
    }
    if (session->history && !was_past)
        history_return(session->history);
    return profile;
}

void session_reset_profile(struct session *session)
{
    struct whole_session *self = whole(session);
    self->reset_at = machine_now(session->machine);
    if (self->collectors.counts)
        collectors_reset(&self->collectors, self->reset_at);
}

bool session_save_profile(struct session *session, const char *path, struct error *error)
{
    const struct options *options = whole(session)->options;
    if (!session_check_output(whole(session), path, options->profile, error))
        return false;
    struct profile *profile = session_take_profile(session, error);
    if (!profile)
        return false;
    bool written = profile_write(profile, path, error);
    profile_destroy(profile);
    return written;
}

static bool finish_trace(struct session *session, struct error *error)
{
    struct whole_session *self = whole(session);
    if (!at_frontier(session, window_finish, error))
        return false;
    if (window_check_opened(self->window, error))
        return true;
    /* In the shell, to give up a run early is no failure. */
    if (self->interactive)
        message_print("%s", error->message);
    return self->interactive;
}

static bool finish_profile(struct session *session, struct error *error)
{
    const struct options *options = whole(session)->options;
    if (!options->profile && !options->print_count)
        return true;
    struct profile *profile = session_take_profile(session, error);
    if (!profile)
        return false;
    if (options->print_count) {
        fflush(stdout);
        report_count(profile, stderr);
    }
    bool written = !options->profile || profile_write(profile, options->profile, error);
    profile_destroy(profile);
    return written;
}

static bool write_stats(const void *context, FILE *out, struct error *error)
{
    (void)error;
    const struct machine *machine = context;
    struct events events = machine_events(machine);
    struct probe_work work = machine_probe_work(machine);
    fprintf(out, STATS_OPENING "\"%s\",\n  \"events\": {", machine_engine_name(machine));
    for (enum event_kind kind = 0; kind < event_kinds_of(machine_isa(machine)); kind++)
        fprintf(out, "%s\n    \"%s\": %" PRIu64, kind ? "," : "", event_name(kind),
                events.of[kind]);
    fprintf(out, "\n  },\n  \"counter_updates\": %" PRIu64 ",\n", work.counter_updates);
    fprintf(out, "  \"clock_updates\": %" PRIu64 "\n}\n", work.clock_updates);
    return true;
}

static bool finish_stats(struct session *session, struct error *error)
{
    const char *path = whole(session)->options->stats;
    return !path || output_write(path, write_stats, session->machine, error);
}

/* One file's failure does not cost the others. The caller gets the last error. */
bool session_finish(struct session *session, struct error *error)
{
    static bool (*const steps[])(struct session *, struct error *) = {finish_trace, finish_profile,
                                                                      finish_stats};
    struct whole_session *self = whole(session);
    bool finished = true;
    for (size_t i = 0; i < COUNT_OF(steps) && self->has_results; i++) {
        struct error failure;
        if (steps[i](session, &failure))
            continue;
        if (!finished)
            message_error("%s", error->message);
        *error = failure;
        finished = false;
    }
    self->has_results = false;
    return finished;
}
