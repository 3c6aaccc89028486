/* The command line, parsed. Strings point into argv or the environment; one not given is NULL. */
#pragma once

#include <stdint.h>

#include "sim/base/alloc.h"

/* One -ex COMMAND or -x FILE. */
struct script {
    bool is_file;
    const char *text; /* the command, or the file's path */
};

struct options {
    const char *file;        /* the program, or the trace or profile to read */
    const char *const *args; /* the guest's, after argv[0]; ends with NULL */
    bool replay;             /* `file` is a trace to replay */

    /* The shell. */
    ARRAY(struct script) scripts; /* in the order given */
    bool batch;

    /* What to measure. */
    const char *trace, *profile, *stats, *weights;
    unsigned trace_content; /* index of the value, as are all choices; 0 is the default */
    const char *trace_from; /* a count or a function */
    uint64_t trace_count;   /* or EVENT_NEVER */
    unsigned counters;
    bool print_count;
    uint64_t max_events; /* or EVENT_NEVER */
    const char *engine;

    /* The guest's world. */
    const char *sysroot, *argv0, *stdin_path;
    ARRAY(const char *) env; /* each K=V */
    bool inherit_env, hermetic;
    uint64_t seed;

    /* Reading files. */
    const char *output, *format, *procedure;
    uint64_t from, count; /* `count` may be EVENT_NEVER */
};
