/* Writes a trace's instruction and address stream in one of several formats. */
#pragma once

#include <stdio.h>

#include "traces/window.h"

struct dump;

/* Any function may be NULL. */
struct dump_format {
    const char *name;
    bool binary;
    bool has_addresses; /* of one kind, which may be the physical ones */
    bool (*start)(struct dump *dump, struct error *error); /* may allocate the dump's `state` */
    void (*write)(struct dump *dump, const struct batch *batch);
    void (*skip)(struct dump *dump, const struct batch *batch); /* one that is not selected */
    void (*finish)(struct dump *dump);                          /* unless the trace is damaged */
    void (*clear)(void *state);                                 /* before that is freed */
};

/* The first is the default. NULL past the last. */
const struct dump_format *dump_format_at(size_t index);

enum { DUMP_DEFAULT_INTERVAL = 100 * 1000 * 1000 };

struct dump_options {
    const struct dump_format *format;
    struct trace_window window;
    uint64_t interval; /* for simpoint: the instructions in each vector, or 0 for the default */
    uint64_t shortest; /* for chrome: slices of fewer events are left out */
    bool physical;     /* a board's physical addresses, in place of the virtual ones */
};

/* If `out` is a pipe that gets closed, and SIGPIPE is ignored, the dump ends there with success. */
bool dump_trace(const struct trace *trace, const struct dump_options *options, FILE *out,
                struct error *error);
