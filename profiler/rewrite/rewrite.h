/* Turns an executable into one that profiles itself, as pixie and QPT did (Larus and Ball,
 * "Rewriting executable files to measure program behavior", 1994). survey.h says how it keeps
 * working, planner.c how it counts, and counts.h reads the result. */
#pragma once

#include "profiler/rewrite/plan.h"

struct profile;

/* Whether counters are updated atomically, which is slower. */
enum rewrite_threads { REWRITE_THREADS_AUTO, REWRITE_THREADS_YES, REWRITE_THREADS_NO };

struct rewrite_options {
    const char *program;
    const char *output; /* where the result is to go: its counts say so, to be matched with it */
    enum mechanism mechanism;
    enum rewrite_threads threads;
    const struct profile *weights; /* may be NULL */
    struct meter *meter;           /* may be NULL */
};

struct rewritten {
    struct buffer file;
    size_t blocks, counters;
    char *concurrency;      /* what made REWRITE_THREADS_AUTO choose atomic updates, or NULL */
    ARRAY(char *) cautions; /* what may not work as in the original */
};

/* Clear the result afterwards either way. */
bool rewrite_program(const struct rewrite_options *options, struct rewritten *result,
                     struct error *error);
void rewritten_clear(struct rewritten *result);
