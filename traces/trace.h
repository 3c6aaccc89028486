/* A trace file, opened for reading: what was run, which part of the run the file covers, and the
 * images that both of its streams refer to. docs/trace-format.md gives the bytes. */
#pragma once

#include "sim/container.h"
#include "sim/events.h"
#include "sim/image.h"
#include "sim/stop.h"

enum trace_content {
    TRACE_ADDRESSES = 1 << 0,
    TRACE_INPUTS = 1 << 1,
    TRACE_ALL = TRACE_ADDRESSES | TRACE_INPUTS,
};

struct trace {
    const struct container *container;
    const struct isa *isa;
    char *command;
    enum trace_content content;
    struct events first; /* the run's counts where the trace starts */

    /* A trace that was cut short has STOP_NONE, and in `last` only the instruction count, which is
     * where its address stream ends, or its inputs if it has only those. */
    bool complete;
    struct events last;
    struct stop stop; /* what the recorder was finished with */

    size_t image_count; /* numbered as in machine_images */
    const struct chunk **image_chunks;

    struct meter *meter; /* its owner may set one, to watch its regenerators */
};

/* The container must outlive the trace. Fails if it holds no trace, or a malformed one. */
struct trace *trace_create(const struct container *container, struct error *error);
/* A saved state opens this way too, as a trace without an end. */
struct trace *trace_create_of_any_kind(const struct container *container, struct error *error);
void trace_destroy(struct trace *trace);

/* A fresh copy of an image, which the caller owns. It has code only if the trace has inputs. NULL
 * if there is none of that number, or it is damaged. */
struct image *trace_create_image(const struct trace *trace, size_t number, struct error *error);
/* All of them by number, and then NULL. */
struct image **trace_create_images(const struct trace *trace, struct error *error);
void trace_destroy_images(struct image **images);

/* The instruction count where the last whole stretch of the address stream ends. */
bool trace_find_stream_end(const struct trace *trace, uint64_t *last, struct error *error);

/* Fails, saying how to record a trace that has it, if the trace lacks this one stream. */
bool trace_require(const struct trace *trace, enum trace_content stream, struct error *error);
