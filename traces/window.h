/* The part of a trace that a reader wants: a range of events, and whose instructions in it. */
#pragma once

#include "sim/threads.h"
#include "traces/regenerator.h"

#define WINDOW_ANY UINT64_MAX

struct trace_window {
    uint64_t from, count;       /* as for regenerator_create: all threads count */
    uint64_t thread, processor; /* as the guest knows them, or WINDOW_ANY */
    const char *process;        /* its id or its program's name, or NULL */
};

/* Like regenerator_create, but a `from` beyond the trace's end is an error. */
struct regenerator *window_create_regenerator(const struct trace_window *window,
                                              const struct trace *trace, struct error *error);
bool window_selects(const struct trace_window *window, const struct batch *batch);
/* For when it has selected no batch: an error if it names a thread, process or processor. */
bool window_check_empty(const struct trace_window *window, const struct trace *trace,
                        struct error *error);
