/* All that the shell remembers between commands. */
#pragma once

#include "shell/options.h"
#include "shell/repl/breakpoints.h"
#include "shell/repl/terminal.h"
#include "shell/repl/value.h"
#include "shell/session.h"

enum { STREAM_COUNT = 3 };

struct redirection {
    char *path;     /* NULL if the stream is left alone */
    int flags;      /* for open() */
    bool to_output; /* "2>&1" */
};

/* What `run` was last given. */
struct run_settings {
    ARRAY(char *) args; /* ends with NULL; empty for those of the command line */
    struct redirection redirections[STREAM_COUNT];
};

/* The "/NFU" of `print` and `x`. A field that was not given is 0. */
struct format {
    uint64_t count;
    char letter;
    unsigned size;
};

/* Where `list` goes on. */
struct listing {
    char *file;            /* NULL until a line has been shown */
    struct source *source; /* NULL if the file cannot be read */
    unsigned next;
};

struct repl {
    const struct options *options;
    struct session *session;
    struct events first; /* the counts at the start: 0, but in the replay of a window */
    bool ended;          /* the guest can never run again */
    char *early_trace;   /* a trace begun at the first event, which `run` begins again */

    struct run_settings run;
    bool stdin_has_commands, told_of_stdin;
    bool stdin_was_missed; /* the guest read the empty one that it gets in its place */
    struct terminal terminal;

    struct breakpoints breakpoints;
    ARRAY(struct value) history;
    struct format examine_format;
    guest_addr examine_next;
    bool has_examined;
    struct listing listing;

    /* Why a command failed, and where in its line, if that is known. */
    struct error error;
    const char *mistake;
    bool failed; /* some command has */
    bool quitting;
    int quit_status;
};

static inline struct machine *repl_machine(const struct repl *repl)
{
    return repl->session->machine;
}

static inline const struct isa *repl_isa(const struct repl *repl)
{
    return machine_isa(repl_machine(repl));
}

static inline guest_addr repl_pc(const struct repl *repl)
{
    return machine_cpu(repl_machine(repl))->pc;
}

static inline uint64_t repl_first_event(const struct repl *repl)
{
    return repl->first.of[EVENT_INSTRUCTIONS];
}

/* Fails a command, blaming the text `at`, which is in the command's line or NULL. */
#define REPL_FAIL(repl, at, ...) \
    ((repl)->mistake = (at), error_set(&(repl)->error, __VA_ARGS__), false)
