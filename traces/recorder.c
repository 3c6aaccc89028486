/* Writes what a trace's two streams share: its head, its images and its end. */
#include "traces/recorder.h"

#include "profiler/profile.h"
#include "sim/debug.h"
#include "sim/inputs.h"
#include "traces/codec/codec.h"
#include "traces/format.h"
#include "traces/record/addresses.h"

enum { IMAGE_LEVEL = 3, DEBUG_LEVEL = 1 };

struct recorder {
    struct observer observer;
    struct machine *machine; /* NULL once detached */
    struct container_writer *writer;
    enum trace_content content;
    size_t images_written;
    bool has_dwarf; /* one of those */
    bool has_warned;
    struct address_log *addresses;
    struct input_log *inputs;
};

static void write_chunk(struct recorder *recorder, uint32_t type, uint64_t key,
                        struct buffer *payload, int level)
{
    container_write(recorder->writer, type, key, payload, level);
    buffer_clear(payload);
}

/* Only a replay looks at variables. It needs the libraries' unwind tables to reach the callers that
 * have some, so those are of no use before an image with DWARF has come. */
static void write_debug(struct recorder *recorder, struct image *image)
{
    recorder->has_dwarf |= image_has_dwarf(image);
    struct buffer payload = {0};
    if (recorder->content & TRACE_INPUTS && recorder->has_dwarf)
        image_encode_debug(image, &payload);
    if (payload.size && payload.size <= CHUNK_MAX_SIZE)
        write_chunk(recorder, CHUNK_TRACE_DEBUG, recorder->images_written, &payload, DEBUG_LEVEL);
    buffer_clear(&payload);
}

static void write_new_images(struct recorder *recorder)
{
    size_t count;
    struct image *const *images = machine_images(recorder->machine, &count);
    for (; recorder->images_written < count; recorder->images_written++) {
        struct buffer payload = {0};
        image_encode(images[recorder->images_written], recorder->content & TRACE_INPUTS, &payload);
        write_chunk(recorder, CHUNK_TRACE_IMAGE, recorder->images_written, &payload, IMAGE_LEVEL);
        write_debug(recorder, images[recorder->images_written]);
    }
}

/* This observer comes before those of the streams, so an image is written before they name it. */
static void image_placed(struct observer *observer, const struct placement *placement)
{
    (void)placement;
    write_new_images(CONTAINER_OF(observer, struct recorder, observer));
}

/* The end of the run may be hours away, so a full disk is told of as soon as it is known. */
static void check_writer(struct observer *observer)
{
    struct recorder *recorder = CONTAINER_OF(observer, struct recorder, observer);
    struct error error;
    if (recorder->has_warned || container_writer_check(recorder->writer, &error))
        return;
    recorder->has_warned = true;
    machine_notice(recorder->machine, RECORDER_LOSS "%s", error.message);
}

static void drain(struct observer *observer, const struct logs *logs, struct cursor at)
{
    (void)logs;
    (void)at;
    check_writer(observer);
}

static void put_events(struct buffer *payload, const struct machine *machine)
{
    struct events events = machine_events(machine);
    buffer_put_number(payload, event_kinds_of(machine_isa(machine)));
    for (enum event_kind kind = 0; kind < event_kinds_of(machine_isa(machine)); kind++)
        buffer_put_number(payload, events.of[kind]);
}

static void write_head(struct recorder *recorder, const char *command)
{
    struct buffer payload = {0};
    buffer_put_string(&payload, machine_isa(recorder->machine)->name);
    buffer_put_string(&payload, command);
    buffer_put_number(&payload, recorder->content);
    buffer_put_number(&payload, PREDICTOR_VERSION);
    put_events(&payload, recorder->machine);
    write_chunk(recorder, CHUNK_TRACE_HEAD, 0, &payload, 0);
}

void recorder_write_front(struct machine *machine, struct container_writer *writer,
                          const char *command)
{
    struct recorder recorder = {.machine = machine, .writer = writer, .content = TRACE_INPUTS};
    write_head(&recorder, command);
    write_new_images(&recorder);
}

struct recorder *recorder_create(struct machine *machine, const char *path,
                                 enum trace_content content, const char *command,
                                 struct error *error)
{
    struct container_writer *writer = container_writer_create(path, CONTAINER_TRACE, error);
    if (!writer)
        return NULL;
    struct recorder *recorder = NEW(struct recorder);
    *recorder = (struct recorder){
        .observer = {.image_placed = image_placed, .drain = drain, .syscall_started = check_writer},
        .machine = machine,
        .writer = writer,
        .content = content};
    write_head(recorder, command);
    write_new_images(recorder);
    machine_attach(machine, &recorder->observer);
    if (content & TRACE_ADDRESSES)
        recorder->addresses = address_log_create(machine, writer);
    if (content & TRACE_INPUTS)
        recorder->inputs = input_log_create(machine, writer);
    return recorder;
}

void recorder_write_settings(struct recorder *recorder, const struct buffer *settings)
{
    container_write(recorder->writer, CHUNK_SETTINGS, 0, settings, 0);
}

static void detach(struct recorder *recorder)
{
    if (recorder->inputs)
        input_log_destroy(recorder->inputs);
    if (recorder->addresses)
        address_log_destroy(recorder->addresses);
    machine_detach(recorder->machine, &recorder->observer);
    recorder->machine = NULL;
}

bool recorder_finish(struct recorder *recorder, const struct stop *stop, struct error *error)
{
    write_new_images(recorder);
    if (recorder->inputs)
        input_log_finish(recorder->inputs, stop);
    struct buffer payload = {0};
    put_events(&payload, recorder->machine);
    journal_put_stop(&payload, stop);
    detach(recorder);
    write_chunk(recorder, CHUNK_TRACE_END, 0, &payload, 0);
    return container_writer_finish(recorder->writer, error);
}

void recorder_destroy(struct recorder *recorder)
{
    if (!recorder)
        return;
    if (recorder->machine)
        detach(recorder);
    container_writer_destroy(recorder->writer);
    free(recorder);
}
