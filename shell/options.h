/* The command line, parsed. Strings point into argv or the environment; one not given is NULL. */
#pragma once

#include <stdint.h>

#include "profiler/report/report.h"
#include "traces/cache/spec.h"
#include "traces/window.h"

/* The commands, as bits, so that an option can say which of them take it. */
enum scope {
    SCOPE_SHELL = 1 << 0, /* qsim PROG */
    SCOPE_RUN = 1 << 1,
    SCOPE_REPLAY = 1 << 2,
    SCOPE_DUMP = 1 << 3,
    SCOPE_VERIFY = 1 << 4,
    SCOPE_INFO = 1 << 5,
    SCOPE_REPORT = 1 << 6,
    SCOPE_LIST = 1 << 7,
    SCOPE_CACHE = 1 << 8,
    SCOPE_REWRITE = 1 << 9,
    SCOPE_DIFF = 1 << 10,
    SCOPE_HELP = 1 << 11,
    SCOPE_PROGRAM = SCOPE_SHELL | SCOPE_RUN,
    SCOPE_SESSION = SCOPE_PROGRAM | SCOPE_REPLAY,
    SCOPE_ALL = 2 * SCOPE_HELP - 1,
};

#define MACHINE_BIG_ENDIAN "malta-be"

/* One -ex COMMAND or -x FILE. */
struct script {
    bool is_file;
    const char *text; /* the command, or the file's path */
};

/* An option with a choice of values holds the index of one. The first is the default. */
enum content_choice { CONTENT_ALL, CONTENT_ADDRESSES, CONTENT_INPUTS };
enum diff_choice { DIFF_AS_TEXT, DIFF_AS_JSON };
enum graph_choice { GRAPH_OF_CALLS, GRAPH_OF_DATA };
enum progress_choice { PROGRESS_AUTO, PROGRESS_NEVER };
enum counters_choice { COUNTERS_QUICK, COUNTERS_SLOW, COUNTERS_CALLS };

struct options {
    const char *file;        /* the program, or the trace or profile to read */
    const char *const *args; /* the guest's, after argv[0]; ends with NULL */
    bool after_dashes;       /* "--" came before `file` */
    bool replay;             /* `file` is a trace to replay */
    const char *restore;     /* a saved state to start from, which is `file` too */
    bool help, version, man;
    unsigned progress;   /* enum progress_choice */
    struct meter *meter; /* for long work, or NULL; dispatch adds it */

    /* The shell. */
    bool batch;
    ARRAY(struct script) scripts; /* in the order given */

    /* What to measure. */
    const char *trace, *profile, *stats, *weights, *engine;
    const char *only, *process; /* the focus of a profile */
    const char *trace_function; /* --trace-from, if that is no count */
    uint64_t trace_from;
    uint64_t trace_count, max_events; /* or EVENT_NEVER */
    uint64_t history_memory;
    bool serves_gdb;
    uint64_t gdb_port;
    unsigned trace_content; /* enum content_choice */
    unsigned counters;      /* enum counters_choice */
    bool flow;
    uint32_t value_period; /* 0 for no values */
    bool print_count;

    /* The guest's world. */
    bool inherit_env, hermetic, strace;
    const char *sysroot, *argv0, *stdin_path;
    ARRAY(const char *) env; /* each K=V */
    uint64_t seed, cpus;     /* `cpus` is 0 if it was not given */

    /* A whole system. */
    const char *machine, *initrd, *append;
    ARRAY(const char *) symbols;
    uint64_t memory; /* or 0 */

    /* Reading files. */
    ARRAY(const char *) more_files; /* profiles or traces to add to `file` */
    const char *output, *procedure;
    struct trace_window window;
    bool has_from;
    uint64_t interval, shortest; /* see struct dump_options */
    bool physical;
    uint64_t rows;
    bool has_rows;
    const char *function, *object;
    unsigned event;  /* enum event_kind */
    unsigned graph;  /* enum graph_choice */
    unsigned format; /* among the command's own */
    bool all_procedures, source, assembly, cycles;
    struct value_options values;

    /* Rewriting. */
    const char *image; /* the rewritten program that made a counts file */
    unsigned threads;  /* enum rewrite_threads */

    /* Comparing. */
    uint64_t fail_above; /* in DIFF_LIMIT_UNITs */
    bool has_fail_above;
    const char *old_image; /* if it is not `image` */

    /* Modelling caches. */
    struct model_spec model;
    uint64_t warmup;
    bool by_procedure, by_line;
};

/* `argv` starts after the command's name and ends with NULL. `file` may come out NULL. Clear the
 * options afterwards, even if this fails. */
bool options_parse(struct options *options, enum scope scope, const char *const *argv,
                   struct error *error);
void options_clear(struct options *options);

/* Whether they ask for a result of the run: a trace, a profile, statistics or a count. */
bool options_want_results(const struct options *options);
