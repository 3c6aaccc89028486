/* Joins a trace's images to its input log. */
#include "traces/replay.h"

#include <string.h>

#include "sim/inputs.h"
#include "traces/trace.h"

static struct image *create_image(const void *trace, size_t number, struct error *error)
{
    return trace_create_image(trace, number, error);
}

struct machine *replay_create_machine(const struct trace *trace,
                                      const struct machine_options *options, struct error *error)
{
    if (!trace_require(trace, TRACE_INPUTS, error))
        return NULL;
    struct machine *machine = machine_create(trace->isa, options, error);
    struct image_source images = {create_image, trace, trace->image_count};
    if (machine && !input_log_replay(machine, trace->container, &images, error)) {
        machine_destroy(machine);
        return NULL;
    }
    return machine;
}

bool replay_has_departed(const struct trace *trace, const struct stop *stop)
{
    return stop->reason == STOP_REFUSED &&
           (trace->stop.reason != STOP_REFUSED || strcmp(stop->detail, trace->stop.detail) != 0);
}
