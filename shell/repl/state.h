/* All that the shell remembers between commands. */
#pragma once

#include "shell/frames.h"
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

struct display {
    unsigned number;
    char letter; /* may be 0 */
    char *text;
};

struct repl {
    const struct options *options;
    struct session *session;
    struct events first; /* the counts at the start: 0, but in the replay of a window */
    bool ended;          /* the guest can never run again */
    struct stop last_stop;
    char *early_trace; /* a trace begun at the first event, which `run` begins again */

    struct run_settings run;
    bool stdin_has_commands, told_of_stdin;
    bool stdin_was_missed; /* the guest read the empty one that it gets in its place */
    struct terminal terminal;

    const struct thread *thread; /* the selected one */
    size_t frame;                /* the number of the selected one */

    struct breakpoints breakpoints;
    ARRAY(struct value) history; /* each owns its bytes, and holds its type's `debug` */
    ARRAY(uint8_t *) held;       /* the bytes of the latest evaluation's values */
    ARRAY(struct display) displays;
    struct format examine_format;
    guest_addr examine_next;
    bool has_examined;
    unsigned last_display; /* its number */
    struct listing listing;

    /* Why a command failed, and where in its line, if that is known. */
    struct error error;
    const char *mistake;
    bool failed; /* some command has */
    bool quitting;
    bool has_stopped; /* in the command that is running */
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

static inline struct view repl_view(const struct repl *repl)
{
    return (struct view){repl_machine(repl), repl->thread};
}

/* Also selects its innermost frame. */
static inline void repl_select(struct repl *repl, const struct thread *thread)
{
    repl->thread = thread;
    repl->frame = 0;
}

static inline const struct calls *repl_calls(const struct repl *repl)
{
    return profiler_calls(repl->session->profiler);
}

static inline struct stack_frame repl_innermost(const struct repl *repl)
{
    return frames_innermost(repl_view(repl), repl_calls(repl));
}

static inline struct stack_frame repl_frame(const struct repl *repl)
{
    struct stack_frame frame = repl_innermost(repl);
    while (frame.number < repl->frame && frames_go_up(&frame))
        continue;
    return frame;
}

/* Of the selected thread's innermost frame. */
static inline guest_addr repl_pc(const struct repl *repl)
{
    return view_cpu(repl_view(repl))->pc;
}

static inline uint64_t repl_first_event(const struct repl *repl)
{
    return repl->first.of[EVENT_INSTRUCTIONS];
}

/* Fails a command, blaming the text `at`, which is in the command's line or NULL. */
#define REPL_FAIL(repl, at, ...) \
    ((repl)->mistake = (at), error_set(&(repl)->error, __VA_ARGS__), false)
