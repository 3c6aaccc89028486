#include "traces/trace.h"

#include "sim/inputs.h"
#include "sim/journal.h"
#include "traces/codec/codec.h"
#include "traces/regenerate/stretch.h"

/* A later release may count more kinds. */
static void take_events(struct reader *in, struct events *events)
{
    size_t count = reader_count(in);
    for (size_t kind = 0; kind < count; kind++) {
        uint64_t number = reader_below(in, JOURNAL_EVENT_LIMIT);
        if (kind < EVENT_KINDS)
            events->of[kind] = number;
    }
}

static bool read_head(struct trace *trace, struct buffer *payload, struct error *error)
{
    const struct container *container = trace->container;
    const struct chunk *chunk = container_find(container, CHUNK_TRACE_HEAD);
    if (!chunk)
        return error_set_kind(error, ERROR_DAMAGED, "%s is %s: it has no head; record it again",
                              container->path, container->complete ? "damaged" : "incomplete");
    if (!container_read(container, chunk, payload, error))
        return false;
    struct reader in = reader_of(payload);
    char *isa = reader_string(&in);
    trace->isa = isa_find(isa);
    free(isa);
    trace->command = reader_string(&in);
    trace->content = reader_number(&in) & TRACE_ALL;
    uint64_t predictor = reader_number(&in);
    take_events(&in, &trace->first);
    if (in.failed || !trace->content || !predictor)
        return container_malformed(container, chunk, error);
    if (!trace->isa || predictor > PREDICTOR_VERSION)
        return error_set(error, "%s needs a later release of qsim, as its %s is unknown here",
                         container->path, trace->isa ? "compression" : "instruction set");
    return true;
}

static bool read_end(struct trace *trace, const struct chunk *chunk, struct buffer *payload,
                     struct error *error)
{
    if (!container_read(trace->container, chunk, payload, error))
        return false;
    struct reader in = reader_of(payload);
    take_events(&in, &trace->last);
    journal_take_stop(&in, &trace->stop);
    return (!in.failed &&
            trace->last.of[EVENT_INSTRUCTIONS] >= trace->first.of[EVENT_INSTRUCTIONS]) ||
           container_malformed(trace->container, chunk, error);
}

bool trace_find_stream_end(const struct trace *trace, uint64_t *last, struct error *error)
{
    *last = trace->first.of[EVENT_INSTRUCTIONS];
    struct stretch stretch = {.chunk = container_find(trace->container, CHUNK_ADDRESSES)};
    if (!stretch.chunk)
        return true;
    bool good = stretch_read_head(&stretch, trace, error);
    *last = stretch.end;
    stretch_clear(&stretch);
    return good;
}

static bool find_cut(struct trace *trace, struct error *error)
{
    uint64_t *last = &trace->last.of[EVENT_INSTRUCTIONS];
    const struct chunk *inputs = container_find(trace->container, CHUNK_INPUTS);
    if (!trace_find_stream_end(trace, last, error))
        return false;
    if (inputs && trace->content == TRACE_INPUTS && inputs->key < JOURNAL_EVENT_LIMIT)
        *last = MAX(*last, inputs->key);
    return true;
}

struct trace *trace_create(const struct container *container, struct error *error)
{
    if (container->kind != CONTAINER_TRACE) {
        error_set(error, "%s is not a trace; record one with `qsim --trace FILE PROG`",
                  container->path);
        return NULL;
    }
    return trace_create_of_any_kind(container, error);
}

struct trace *trace_create_of_any_kind(const struct container *container, struct error *error)
{
    struct trace *trace = NEW(struct trace);
    trace->container = container;
    trace->image_chunks = alloc_zeroed(container->chunk_count, sizeof(struct chunk *));
    for (size_t i = 0; i < container->chunk_count; i++) {
        const struct chunk *chunk = &container->chunks[i];
        if (chunk->type == CHUNK_TRACE_IMAGE && chunk->key == trace->image_count)
            trace->image_chunks[trace->image_count++] = chunk;
    }

    const struct chunk *end = container_find(container, CHUNK_TRACE_END);
    trace->complete = end && container->complete;
    struct buffer payload = {0};
    bool good = read_head(trace, &payload, error) &&
                (trace->complete ? read_end(trace, end, &payload, error) : find_cut(trace, error));
    buffer_clear(&payload);
    if (good)
        return trace;
    trace_destroy(trace);
    return NULL;
}

void trace_destroy(struct trace *trace)
{
    if (!trace)
        return;
    free(trace->command);
    free(trace->image_chunks);
    free(trace);
}

struct image *trace_create_image(const struct trace *trace, size_t number, struct error *error)
{
    const struct container *container = trace->container;
    if (number >= trace->image_count) {
        error_set_kind(error, ERROR_DAMAGED, "%s is damaged: it lacks image %zu; record it again",
                       container->path, number);
        return NULL;
    }
    struct buffer payload = {0};
    struct image *image = NULL;
    if (container_read(container, trace->image_chunks[number], &payload, error)) {
        struct reader in = reader_of(&payload);
        image = image_create_from_bytes(&in);
        if (!image)
            container_refuse(container, trace->image_chunks[number], &in, error);
    }
    buffer_clear(&payload);
    return image;
}

struct image **trace_create_images(const struct trace *trace, struct error *error)
{
    struct image **images = alloc_zeroed(trace->image_count + 1, sizeof(struct image *));
    for (size_t i = 0; i < trace->image_count; i++) {
        images[i] = trace_create_image(trace, i, error);
        if (!images[i]) {
            trace_destroy_images(images);
            return NULL;
        }
    }
    return images;
}

void trace_destroy_images(struct image **images)
{
    for (size_t i = 0; images && images[i]; i++)
        image_destroy(images[i]);
    free(images);
}

bool trace_require(const struct trace *trace, enum trace_content stream, struct error *error)
{
    if (trace->content & stream)
        return true;
    const char *path = trace->container->path;
    if (stream == TRACE_INPUTS)
        return error_set(error,
                         "%s has no inputs, only addresses; record it again with "
                         "`--trace-content all`",
                         path);
    return error_set(error,
                     "%s has no addresses, only inputs; record it again with `--trace-content all`",
                     path);
}
