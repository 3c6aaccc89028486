/* Joins a trace's images to its input log. */
#include "traces/replay.h"

#include <string.h>

#include "sim/board/board.h"
#include "sim/debug.h"
#include "sim/inputs.h"
#include "traces/format.h"
#include "traces/trace.h"

static bool add_debug(const struct trace *trace, size_t number, struct image *image,
                      struct error *error)
{
    const struct container *container = trace->container;
    const struct chunk *chunk = trace->image_chunks[number];
    const struct chunk *end = container->chunks + container->chunk_count;
    while (chunk < end && (chunk->type != CHUNK_TRACE_DEBUG || chunk->key != number))
        chunk++;
    if (chunk == end)
        return true;
    struct buffer payload = {0};
    bool good =
        container_read(container, chunk, &payload, error) &&
        (image_adopt_debug(image, &payload) || container_malformed(container, chunk, error));
    buffer_clear(&payload);
    return good;
}

static struct image *create_image(const void *trace, size_t number, struct error *error)
{
    struct image *image = trace_create_image(trace, number, error);
    if (!image || add_debug(trace, number, image, error))
        return image;
    image_destroy(image);
    return NULL;
}

struct machine *replay_create_machine(const struct trace *trace,
                                      const struct machine_options *options, struct error *error)
{
    if (!trace_require(trace, TRACE_INPUTS, error))
        return NULL;
    struct machine *machine = machine_create(trace->isa, options, error);
    struct image_source images = {create_image, trace, trace->image_count};
    if (machine &&
        (!input_log_replay(machine, trace->container, &images, error) ||
         (isa_is_system(trace->isa) && !board_restore(machine, trace->container, NULL, error)))) {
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

struct meter_job replay_job(const struct trace *trace)
{
    return (struct meter_job){"replaying", "instructions",
                              trace->last.of[EVENT_INSTRUCTIONS] -
                                  trace->first.of[EVENT_INSTRUCTIONS]};
}
