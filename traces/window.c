#include "traces/window.h"

#include "profiler/calls.h"
#include "sim/base/text.h"

struct regenerator *window_create_regenerator(const struct trace_window *window,
                                              const struct trace *trace, struct error *error)
{
    struct regenerator *regenerator = regenerator_create(trace, window->from, window->count, error);
    uint64_t last = trace->last.of[EVENT_INSTRUCTIONS];
    if (!regenerator || window->from <= last)
        return regenerator;
    error_set(error, "%s ends at event %s; give a smaller --from", trace->container->path,
              text_count(last).text);
    regenerator_destroy(regenerator);
    return NULL;
}

static bool matches(uint64_t wanted, uint64_t id)
{
    return wanted == WINDOW_ANY || wanted == id;
}

bool window_selects(const struct trace_window *window, const struct batch *batch)
{
    const struct thread *thread = batch->thread;
    return matches(window->thread, thread->id) && matches(window->processor, thread->processor) &&
           (!window->process || focus_has_process(&(struct focus){.process = window->process},
                                                  thread->process, thread->name));
}

/* A thread may well sleep through a shard, so only the whole trace shows a mistake. */
bool window_check_empty(const struct trace_window *window, const struct trace *trace,
                        struct error *error)
{
    bool is_whole = window->from == 0 && window->count == EVENT_NEVER;
    bool takes_all =
        window->thread == WINDOW_ANY && window->processor == WINDOW_ANY && !window->process;
    return !is_whole || takes_all ||
           error_set(error,
                     "no such thread, process or processor ran in %s; 'qsim report' lists those "
                     "that did",
                     trace->container->path);
}
