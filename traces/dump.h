/* Writes a trace's instruction and address stream in one of several formats. */
#pragma once

#include <stdio.h>

#include "traces/trace.h"

struct dump;
struct batch;

struct dump_format {
    const char *name;
    const char *summary;                                   /* for help */
    bool (*start)(struct dump *dump, struct error *error); /* may be NULL */
    void (*write)(struct dump *dump, const struct batch *batch);
    void (*finish)(struct dump *dump); /* may be NULL */
};

/* The first is the default. */
const struct dump_format *dump_formats(size_t *count);

/* `from` and `count` are as for regenerator_create, but a `from` beyond the trace's end is an
 * error. If `out` is a pipe that gets closed, and SIGPIPE is ignored, the dump ends there with
 * success. */
bool dump_trace(const struct trace *trace, const struct dump_format *format, uint64_t from,
                uint64_t count, FILE *out, struct error *error);
