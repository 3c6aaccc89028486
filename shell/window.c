#include "shell/window.h"

#include <inttypes.h>

#include "shell/message.h"
#include "shell/symbols.h"
#include "traces/recorder.h"

struct window {
    struct observer observer; /* attached while `watching` */
    struct machine *machine;
    const struct options *options;
    const char *command;
    const struct buffer *settings;
    struct stop last;

    /* Until the options' window opens. */
    bool pending;
    uint64_t from;             /* EVENT_NEVER while `watching` */
    bool watching;             /* for the function of --trace-from */
    bool function_seen;        /* in any image so far */
    ARRAY(guest_addr) entries; /* of that function; each has a breakpoint */

    /* While one is open. */
    struct recorder *recorder;
    char *path;
    uint64_t end;

    bool failed; /* in a run, which had no way to say so */
    struct error failure;
};

static void watch_entries(struct window *window, const struct placement *only)
{
    guest_addr *addresses;
    size_t count = symbols_find_function(view_running(window->machine), only,
                                         window->options->trace_function, &addresses);
    for (size_t i = 0; i < count; i++) {
        machine_add_breakpoint(window->machine, addresses[i]);
        ARRAY_PUSH(window->entries, addresses[i]);
        window->function_seen = true;
    }
    free(addresses);
}

static void forget_entries(struct window *window, guest_addr start, guest_addr end)
{
    size_t kept = 0;
    ARRAY_EACH (entry, window->entries) {
        if (*entry >= start && *entry < end)
            machine_remove_breakpoint(window->machine, *entry);
        else
            window->entries.items[kept++] = *entry;
    }
    window->entries.count = kept;
}

static void image_placed(struct observer *self, const struct placement *placement)
{
    struct window *window = CONTAINER_OF(self, struct window, observer);
    forget_entries(window, placement->start, placement->end);
    watch_entries(window, placement);
}

static void stop_watching(struct window *window)
{
    if (!window->watching)
        return;
    forget_entries(window, 0, UINT64_MAX);
    machine_detach(window->machine, &window->observer);
    window->watching = false;
}

/* If control is at the function, the window is due from now. */
static void notice_arrival(struct window *window)
{
    ARRAY_EACH (entry, window->entries) {
        if (*entry == machine_cpu(window->machine)->pc) {
            stop_watching(window);
            window->from = machine_now(window->machine);
            return;
        }
    }
}

static bool refuse_function(const struct window *window, struct error *error)
{
    const char *name = window->options->trace_function;
    error_set(error, "no trace was written to %s: the program has no function '%s'",
              window->options->trace, name);
    return error_add_advice(error, symbols_suggest(view_running(window->machine), name, true),
                            "it may be inlined or stripped, and 'qsim report' names those that "
                            "a profile has");
}

/* A program that came without a loader will get no libraries. */
static bool may_load_more(const struct window *window)
{
    enum { MACHINE_AND_PROGRAM = 2 };
    size_t count;
    machine_images(window->machine, &count);
    return count > (size_t)MACHINE_AND_PROGRAM + isa_is_system(machine_isa(window->machine));
}

struct window *window_create(struct machine *machine, const struct options *options,
                             const char *command, const struct buffer *settings,
                             struct error *error)
{
    struct window *window = NEW(struct window);
    *window = (struct window){.observer = {.image_placed = image_placed},
                              .machine = machine,
                              .options = options,
                              .command = command,
                              .settings = settings,
                              .pending = options->trace != NULL,
                              .from = options->trace_function ? EVENT_NEVER : options->trace_from,
                              .watching = options->trace_function != NULL};
    if (!window->watching)
        return window;
    machine_attach(machine, &window->observer);
    watch_entries(window, NULL);
    if (window->function_seen || may_load_more(window))
        return window;
    refuse_function(window, error);
    window_destroy(window);
    return NULL;
}

void window_destroy(struct window *window)
{
    if (!window)
        return;
    stop_watching(window);
    if (window->recorder)
        recorder_destroy(window->recorder);
    ARRAY_CLEAR(window->entries);
    free(window->path);
    free(window);
}

static bool open_window(struct window *window, const char *path, uint64_t count,
                        struct error *error)
{
    static const enum trace_content streams[] = {[CONTENT_ALL] = TRACE_ALL,
                                                 [CONTENT_ADDRESSES] = TRACE_ADDRESSES,
                                                 [CONTENT_INPUTS] = TRACE_INPUTS};
    uint64_t now = machine_now(window->machine);
    window->end = count < EVENT_NEVER - now ? now + count : EVENT_NEVER;
    free(window->path);
    window->path = alloc_string(path);
    window->recorder = recorder_create(
        window->machine, path, streams[window->options->trace_content], window->command, error);
    if (window->recorder)
        recorder_write_settings(window->recorder, window->settings);
    return window->recorder != NULL;
}

static bool close_window(struct window *window, struct error *error)
{
    bool finished = recorder_finish(window->recorder, &window->last, error);
    recorder_destroy(window->recorder);
    window->recorder = NULL;
    return finished;
}

/* The window opens only when the guest is about to run, so that it is not empty. The exception is a
 * run with a --max-events of 0, whose whole trace that is. */
static bool is_due(const struct window *window)
{
    uint64_t now = machine_now(window->machine);
    bool goes_on = !stop_is_final(&window->last) && window->last.reason != STOP_END_OF_TRACE &&
                   (now < window->options->max_events || now == 0);
    return window->pending && goes_on && now >= window->from;
}

static void note_failure(struct window *window)
{
    window->failed = true;
    message_print(RECORDER_LOSS "%s", window->failure.message);
}

uint64_t window_before_run(struct window *window)
{
    const struct options *options = window->options;
    notice_arrival(window);
    if (is_due(window)) {
        window->pending = false;
        if (!open_window(window, options->trace, options->trace_count, &window->failure))
            note_failure(window);
    }
    return window->recorder ? window->end : window->pending ? window->from : EVENT_NEVER;
}

bool window_after_run(struct window *window, const struct stop *stop)
{
    uint64_t now = machine_now(window->machine);
    window->last = *stop;
    if (window->recorder && now >= window->end) {
        if (!close_window(window, &window->failure))
            note_failure(window);
        return stop->reason == STOP_LIMIT;
    }
    return stop->reason == STOP_LIMIT && window->pending && now >= window->from;
}

bool window_start(struct window *window, const char *path, struct error *error)
{
    if (window->recorder)
        return error_set(error, "a trace is already being recorded; 'trace stop' ends it");
    if (window->pending)
        return error_set(error, "--trace is about to record %s; only one trace is taken at a time",
                         window->options->trace);
    if (stop_is_final(&window->last))
        return error_set(error, "the program has ended; 'starti' starts it afresh");
    return open_window(window, path, EVENT_NEVER, error);
}

const char *window_path(const struct window *window)
{
    return window->recorder ? window->path : NULL;
}

bool window_stop(struct window *window, struct error *error)
{
    if (!window->recorder)
        return error_set(error, "no trace is being recorded; 'trace start FILE' starts one");
    return close_window(window, error);
}

bool window_check_opened(const struct window *window, struct error *error)
{
    const struct options *options = window->options;
    if (!window->pending)
        return true;
    if (options->trace_function && !window->function_seen)
        return refuse_function(window, error);
    uint64_t now = machine_now(window->machine);
    if (options->trace_function)
        return error_set(error,
                         "no trace was written to %s: the run ended at event %" PRIu64
                         " without entering '%s'",
                         options->trace, now, options->trace_function);
    return error_set(error,
                     "no trace was written to %s: the run ended at event %" PRIu64
                     ", before --trace-from %" PRIu64 " could start it",
                     options->trace, now, options->trace_from);
}

bool window_finish(struct window *window, struct error *error)
{
    if (window->recorder && !close_window(window, error))
        return false;
    if (window->failed)
        *error = window->failure;
    return !window->failed;
}
