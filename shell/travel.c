#include "shell/travel.h"

#include "shell/session_private.h"
#include "shell/signals.h"
#include "sim/base/meter.h"
#include "sim/base/text.h"
#include "sim/inputs.h"

/* The double keeps only call stacks, until a profile of the past is wanted. */

static struct whole_session *session_of(struct history_client *client)
{
    return CONTAINER_OF(client, struct whole_session, client);
}

static void save(struct history_client *client, struct buffer *kept)
{
    profiler_save_stacks(session_of(client)->collectors.profiler, kept);
}

static void exchanged(struct history_client *client)
{
    struct whole_session *self = session_of(client);
    struct collectors other = self->parked;
    self->parked = self->collectors;
    self->collectors = other;
    self->public.profiler = other.profiler;
}

static void rewinding(struct history_client *client)
{
    struct whole_session *self = session_of(client);
    if (self->collectors.counts)
        collectors_stop(&self->collectors);
}

static void rewound(struct history_client *client, const struct buffer *kept)
{
    struct whole_session *self = session_of(client);
    if (!self->collectors.profiler)
        collectors_start_stacks(&self->collectors, self->public.machine);
    self->public.profiler = self->collectors.profiler;
    profiler_restore_stacks(self->public.profiler, kept);
}

void travel_start(struct whole_session *self)
{
    self->client = (struct history_client){save, exchanged, rewinding, rewound};
    self->public.history =
        history_create(self->public.machine, &self->client, self->options->history_memory);
}

void travel_end(struct whole_session *self)
{
    struct history *history = self->public.history;
    if (history_is_past(history) || history_exchange(history))
        collectors_stop(&self->collectors);
    history_return(history);
    history_close(history);
}

static bool play_with_profile(struct whole_session *self, uint64_t since, struct error *error)
{
    struct session *session = &self->public;
    uint64_t now = machine_now(session->machine);
    if (!history_rewind(session->history, history_first(session->history), error))
        return false;
    collectors_stop(&self->collectors);
    collectors_start(&self->collectors, session->machine, self->options, self->weights);
    session->profiler = self->collectors.profiler;
    session_reopen_calls(self);
    if (since > self->collectors.since) {
        if (!history_play(session->history, since, error))
            return false;
        collectors_reset(&self->collectors, since);
    }
    return history_play(session->history, now, error);
}

bool travel_catch_up_profile(struct whole_session *self, struct error *error)
{
    struct session *session = &self->public;
    uint64_t since = self->reset_at <= machine_now(session->machine)
                         ? self->reset_at
                         : history_first(session->history);
    if (self->collectors.counts && self->collectors.since == since)
        return true;
    if (history_has_strayed(session->history))
        return error_set(error, "a past that was changed has no profile; `goto` drops the change");
    struct sigaction earlier;
    signals_begin_run(session->machine, &earlier);
    session_start_progress(session, history_first(session->history), machine_now(session->machine));
    bool played = play_with_profile(self, since, error);
    meter_stop(self->options->meter);
    signals_end_run(&earlier);
    return played;
}

/* Going to an event. */

static bool is_on_the_way(const struct stop *stop)
{
    return stop->reason == STOP_BREAKPOINT || stop->reason == STOP_SYSCALL ||
           stop->reason == STOP_WATCH;
}

void travel_start_progress(const struct session *session, uint64_t event)
{
    const struct history *history = session->history;
    uint64_t frontier = history_frontier(history);
    event = MAX(event, history_first(history));
    session_start_progress(
        session, event < frontier ? history_checkpoint_at(history, event) : frontier, event);
}

bool travel_to(struct session *session, uint64_t event, struct stop *stop, struct error *error)
{
    struct machine *machine = session->machine;
    uint64_t first = history_first(session->history);
    if (event < first)
        return error_set(error, "this run starts at event %s", text_count(first).text);
    struct sigaction earlier;
    signals_begin_run(machine, &earlier);
    bool went = history_go(session->history, event, error);
    signals_end_run(&earlier);

    *stop = (struct stop){.reason = STOP_LIMIT};
    struct events limits = events_never();
    limits.of[EVENT_INSTRUCTIONS] = event;
    /* A trace may be waiting at a breakpoint of its own to start. */
    machine_mute(machine, !whole(session)->options->trace);
    for (bool goes_on = went && machine_now(machine) < event; goes_on;) {
        *stop = session_run(session, &limits);
        if (is_on_the_way(stop))
            stop->reason = STOP_LIMIT;
        goes_on = stop->reason == STOP_LIMIT && machine_now(machine) < event &&
                  !session_is_at_max_events(session);
    }
    machine_mute(machine, false);
    if (machine_final_stop(machine))
        *stop = *machine_final_stop(machine);
    return went;
}

bool travel_to_point(struct session *session, struct point point, struct error *error)
{
    struct stop stop;
    if (!travel_to(session, point.event, &stop, error))
        return false;
    if (session_is_past(session))
        machine_await_turn(session->machine, point.thread);
    /* It may get no turn at this event, as when the kernel writes for it between two. */
    return machine_now(session->machine) == point.event ||
           travel_to(session, point.event, &stop, error);
}

/* Searching. */

enum { FIRST_STRETCH = 1 << 15, STRETCH_GROWTH = 16 };

struct search {
    struct quarry *quarry;
    uint64_t present;
    bool found;
    struct point latest;
    uint64_t phase; /* within its event; see `struct kernel` */
};

static struct stop run_for(struct session *session, struct quarry *quarry, uint64_t end)
{
    struct events limits = quarry->prepare(quarry);
    limits.of[EVENT_INSTRUCTIONS] = MIN(limits.of[EVENT_INSTRUCTIONS], end);
    return session_run(session, &limits);
}

static bool search_until(struct session *session, struct search *search, uint64_t end,
                         struct error *error)
{
    struct machine *machine = session->machine;
    while (machine_now(machine) < end) {
        struct stop stop = run_for(session, search->quarry, end);
        struct point point = {machine_now(machine), machine_thread(machine)->number};
        if (stop.reason == STOP_INTERRUPTED)
            return error_set(error, "the search was interrupted");
        if (stop.reason != STOP_LIMIT && !is_on_the_way(&stop) && point.event < end)
            return error_set(error, "the search failed at event %s%s%s",
                             text_count(point.event).text, *stop.detail ? ": " : "", stop.detail);
        if (search->quarry->is_here(search->quarry, &point) && point.event < search->present) {
            search->found = true;
            search->latest = point;
            search->phase = point.event == machine_now(machine) ? input_log_phase(machine) : 0;
        }
    }
    return true;
}

/* Goes through the past in stretches, the latest first, and leaves `end` where it has got to. What
 * is sought may be met every few instructions, and each stop is slow, so they start short. */
static bool search_back(struct session *session, struct search *search, uint64_t floor,
                        uint64_t *end, struct error *error)
{
    for (uint64_t length = FIRST_STRETCH; *end > floor && !search->found;) {
        uint64_t start = MAX(floor, history_checkpoint_at(session->history, *end - 1));
        if (*end - start > length) {
            start = *end - length;
            length *= STRETCH_GROWTH;
        }
        if (!travel_to(session, start, &(struct stop){0}, error) ||
            !search_until(session, search, *end, error))
            return false;
        *end = start;
    }
    return true;
}

/* An exception completes no instruction, so its vector has the event of the one that failed. */
static bool go_to_found(struct session *session, const struct search *search, struct error *error)
{
    struct machine *machine = session->machine;
    uint64_t event = search->latest.event;
    if (!travel_to_point(session, search->latest, error))
        return false;
    for (bool goes_on = true; goes_on && input_log_phase(machine) < search->phase;) {
        struct stop stop = run_for(session, search->quarry, event + 1);
        goes_on =
            machine_now(machine) == event && (stop.reason == STOP_LIMIT || is_on_the_way(&stop));
    }
    return machine_now(machine) == event || travel_to_point(session, search->latest, error);
}

bool travel_search(struct session *session, uint64_t floor, struct quarry *quarry, bool *found,
                   struct error *error)
{
    struct search search = {.quarry = quarry, .present = machine_now(session->machine)};
    uint64_t end = search.present;
    struct sigaction earlier;
    signals_begin_run(session->machine, &earlier);
    bool searched = search_back(session, &search, floor, &end, error);
    signals_end_run(&earlier);
    *found = searched && search.found;
    if (*found)
        return go_to_found(session, &search, error);
    return travel_to(session, searched ? floor : end, &(struct stop){0}, error) && searched;
}
