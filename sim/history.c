#include "sim/history.h"

#include <stdio.h>

#include "sim/base/search.h"
#include "sim/base/text.h"
#include "sim/checkpoint.h"
#include "sim/past.h"

enum {
    MOST_CHECKPOINTS = 512,
    /* The gap before the next is a part of the run so far, unless that would be too costly. */
    GAP_PART = 256,
    SHORTEST_GAP = 1 << 22,
    GAP_PER_MICROSECOND = 16000,
    /* Whoever has gone far to a place is likely to go a little further back next. */
    FAR = 1 << 20,
    NEAR = 1 << 17,
};

struct moment {
    uint64_t event;
    struct checkpoint *checkpoint;
    struct buffer kernel, client;
};

struct history {
    struct machine *machine, *other;
    struct history_client *client;
    struct past *past;
    struct observer edits; /* of the double */
    bool is_past, has_strayed, rewinds;
    uint64_t frontier; /* while it is in the past */
    uint64_t due;      /* the next checkpoint */

    ARRAY(struct moment) moments; /* in order */
    size_t budget, bytes_held;
};

/* Checkpoints. */

static void remove_moment(struct history *history, size_t index)
{
    struct moment *moment = &history->moments.items[index];
    checkpoint_destroy(moment->checkpoint);
    history->bytes_held -= moment->kernel.capacity + moment->client.capacity;
    buffer_clear(&moment->kernel);
    buffer_clear(&moment->client);
    memmove(moment, moment + 1, (--history->moments.count - index) * sizeof *moment);
}

/* The one that leaves the shortest gap goes, so the rest stay evenly spread. */
static void thin(struct history *history, uint64_t spared)
{
    while (history->moments.count > MOST_CHECKPOINTS || history->bytes_held > history->budget) {
        const struct moment *moments = history->moments.items;
        size_t count = history->moments.count, best = 0;
        uint64_t shortest = EVENT_NEVER;
        for (size_t i = 1; i < count; i++) {
            uint64_t next = i + 1 < count ? moments[i + 1].event : history_frontier(history);
            if (moments[i].event != spared && next - moments[i - 1].event < shortest) {
                shortest = next - moments[i - 1].event;
                best = i;
            }
        }
        if (!best)
            return;
        remove_moment(history, best);
    }
}

/* Returns about how many microseconds it took. */
static uint64_t add_moment(struct history *history)
{
    uint64_t work;
    struct moment moment = {.event = machine_now(history->machine)};
    moment.checkpoint = checkpoint_create(history->machine, &history->bytes_held, &work);
    history->past->mark(history->past, history->is_past, &moment.kernel);
    history->client->save(history->client, &moment.client);
    history->bytes_held += moment.kernel.capacity + moment.client.capacity;

    size_t index = COUNT_UP_TO(history->moments, event, moment.event);
    ARRAY_PUSH(history->moments, moment);
    struct moment *place = history->moments.items + index;
    memmove(place + 1, place, (history->moments.count - 1 - index) * sizeof *place);
    *place = moment;
    thin(history, moment.event);
    return work + moment.client.size / COPY_PAGE;
}

void history_add_checkpoint(struct history *history)
{
    uint64_t work = add_moment(history), now = machine_now(history->machine);
    uint64_t gap = MAX((now - history_first(history)) / GAP_PART, work * GAP_PER_MICROSECOND);
    history->due = now + MAX(gap, SHORTEST_GAP);
}

static const struct moment *moment_at(const struct history *history, uint64_t event)
{
    assert(event >= history_first(history));
    return &history->moments.items[COUNT_UP_TO(history->moments, event, event) - 1];
}

/* Changes to the past. */

static void note_edit(struct observer *observer)
{
    struct history *history = CONTAINER_OF(observer, struct history, edits);
    history->has_strayed |= !history->rewinds && !machine_is_in_kernel(history->machine);
}

static void memory_changed(struct observer *observer, const struct memory_change *change)
{
    (void)change;
    note_edit(observer);
}

static void register_set(struct observer *observer, const struct thread *thread, unsigned number,
                         uint64_t value)
{
    (void)thread, (void)number, (void)value;
    note_edit(observer);
}

static void pc_set(struct observer *observer, guest_addr from, guest_addr pc, enum diversion why)
{
    (void)from, (void)pc;
    if (why == DIVERSION_PLAIN)
        note_edit(observer);
}

/* A history's life. */

struct history *history_create(struct machine *machine, struct history_client *client,
                               size_t budget)
{
    struct history *history = NEW(struct history);
    *history = (struct history){
        .machine = machine,
        .client = client,
        .past = past_create(machine),
        .edits = {.memory_changed = memory_changed, .register_set = register_set, .pc_set = pc_set},
        .budget = budget};
    history_add_checkpoint(history);
    return history;
}

void history_close(struct history *history)
{
    assert(!history->is_past);
    machine_destroy(history->other);
    history->past->destroy(history->past);
}

void history_destroy(struct history *history)
{
    while (history->moments.count)
        remove_moment(history, history->moments.count - 1);
    ARRAY_CLEAR(history->moments);
    assert(!history->bytes_held);
    free(history);
}

bool history_is_past(const struct history *history)
{
    return history->is_past;
}

bool history_has_strayed(const struct history *history)
{
    return history->is_past && history->has_strayed;
}

uint64_t history_first(const struct history *history)
{
    return history->moments.items[0].event;
}

uint64_t history_frontier(const struct history *history)
{
    return history->is_past ? history->frontier : machine_now(history->machine);
}

uint64_t history_checkpoint_at(const struct history *history, uint64_t event)
{
    return moment_at(history, event)->event;
}

struct history_usage history_usage(const struct history *history)
{
    return (struct history_usage){history->moments.count, history->bytes_held, history->budget};
}

/* Running. */

uint64_t history_before_run(struct history *history)
{
    if (history->is_past)
        return history->has_strayed ? EVENT_NEVER : history->frontier;
    return history->due = MAX(history->due, machine_now(history->machine) + 1);
}

static void explain_stray(const struct history *history, struct stop *stop)
{
    if (stop->reason != STOP_REFUSED && stop->reason != STOP_END_OF_TRACE)
        return;
    const char *why = stop->reason == STOP_REFUSED
                          ? "needs the outside world, which answers only as it did"
                          : "has come to the end of the history";
    *stop = (struct stop){.reason = STOP_REFUSED};
    snprintf(stop->detail, sizeof stop->detail,
             "the changed past %s; `goto` any event up to %s drops the change", why,
             text_count(history->frontier).text);
}

bool history_after_run(struct history *history, struct stop *stop)
{
    uint64_t now = machine_now(history->machine);
    if (history_has_strayed(history)) {
        explain_stray(history, stop);
    } else if (history->is_past && now == history->frontier) {
        history_return(history);
        const struct stop *final = machine_final_stop(history->machine);
        *stop = final ? *final : (struct stop){.reason = STOP_BREAKPOINT};
    } else if (!history->is_past && stop->reason == STOP_LIMIT && now == history->due) {
        history_add_checkpoint(history);
        return true;
    }
    return false;
}

/* Travelling. */

bool history_exchange(struct history *history)
{
    if (!history->other)
        return false;
    history->frontier = history_frontier(history);
    history->is_past = !history->is_past;
    machine_exchange(history->machine, history->other);
    history->client->exchanged(history->client);
    return true;
}

void history_return(struct history *history)
{
    if (history->is_past)
        history_exchange(history);
}

static bool take_up_double(struct history *history, struct error *error)
{
    if (history->is_past || history_exchange(history))
        return true;
    history->other = machine_create_double(history->machine, error);
    if (!history_exchange(history))
        return false;
    history->past->start_double(history->past, history->machine);
    machine_attach(history->machine, &history->edits);
    return true;
}

bool history_rewind(struct history *history, uint64_t event, struct error *error)
{
    const struct moment *moment = moment_at(history, event);
    if (!take_up_double(history, error))
        return false;
    history->client->rewinding(history->client);
    history->has_strayed = false;
    history->rewinds = true;
    bool rewound = checkpoint_restore(moment->checkpoint, history->machine, error) &&
                   history->past->seek(history->past, &moment->kernel, history->frontier, error);
    history->rewinds = false;
    if (rewound)
        history->client->rewound(history->client, &moment->client);
    else
        history_return(history);
    return rewound;
}

bool history_play(struct history *history, uint64_t event, struct error *error)
{
    struct events limits = events_never();
    limits.of[EVENT_INSTRUCTIONS] = event;
    machine_mute(history->machine, true);
    struct stop stop = machine_run(history->machine, &limits);
    machine_mute(history->machine, false);
    uint64_t now = machine_now(history->machine);
    if (now == event)
        return true;
    if (stop.reason == STOP_INTERRUPTED)
        return error_set(error, "interrupted on the way to event %s", text_count(event).text);
    history_return(history);
    return error_set(error, "the past has run differently at event %s: %s", text_count(now).text,
                     stop.detail);
}

bool history_go(struct history *history, uint64_t event, struct error *error)
{
    if (event >= history_frontier(history)) {
        history_return(history);
        return true;
    }
    uint64_t now = machine_now(history->machine), start = history_checkpoint_at(history, event);
    if (history->is_past && !history->has_strayed && now <= event && now >= start)
        start = now;
    else if (!history_rewind(history, event, error))
        return false;
    if (event - start > FAR) {
        if (!history_play(history, event - NEAR, error))
            return false;
        add_moment(history);
    }
    return history_play(history, event, error);
}
