/* One run of a program or replay of a trace, with its profiler and recorder. Batch runs and the
 * interactive shell both drive a session. */
#pragma once

#include <stdio.h>

#include "profiler/profiler.h"
#include "shell/view.h"

struct options; /* the parsed command line */

/* What a shell's `run` may change about the command line. */
struct launch {
    const char *const *args; /* after argv[0], ending with NULL; or NULL to keep the earlier ones */
    int stdio[3];            /* host descriptors, copied; --stdin applies where [0] is -1 */
    const char *redirections[3]; /* the files that `run` opened for those, or NULL */
    bool interactive;            /* keep a full profile, whether or not one is to be written */
    bool *stdin_was_read;        /* may be NULL; else it is set when the guest reads stdin */
};

struct session {
    struct machine *machine;
    struct profiler *profiler;
    struct history *history; /* NULL unless it is interactive; see travel.h */
    bool replaying;
};

/* Loads the program or opens the trace, at its first event. The options must outlive it. */
struct session *session_create(const struct options *options, const struct launch *launch,
                               struct error *error);
/* Completes every output file: those of the options, and a trace that is still being recorded.
 * Prints what --count asks for. A session that never ran writes nothing, and spares earlier files.
 */
bool session_finish(struct session *session, struct error *error);
void session_destroy(struct session *session); /* takes NULL */

/* As machine_run, but also opens and closes the trace window, and turns Ctrl-C into
 * STOP_INTERRUPTED. --max-events gives STOP_LIMIT, and then session_is_at_max_events holds.
 * The function of --trace-from gives one STOP_BREAKPOINT, from which the caller just runs on. */
struct stop session_run(struct session *session, const struct events *limits);
bool session_is_at_max_events(const struct session *session);
/* Shows progress until meter_stop, for a run between these events. `to` may be EVENT_NEVER. */
void session_start_progress(const struct session *session, uint64_t from, uint64_t to);
/* For a replay: whether it stopped because it could not follow its trace. */
bool session_has_departed(const struct session *session, const struct stop *stop);

/* Fails if `path` is the trace that is being recorded. */
bool session_check_spares_trace(const struct session *session, const char *path,
                                struct error *error);
bool session_start_trace(struct session *session, const char *path, struct error *error);
bool session_stop_trace(struct session *session, struct error *error);
/* Up to the present event, for which the past may have to run again. The caller destroys it. */
struct profile *session_take_profile(struct session *session, struct error *error);
void session_reset_profile(struct session *session);
bool session_save_profile(struct session *session, const char *path, struct error *error);

/* Writes the present place as a saved state. */
bool session_save(struct session *session, const char *path, struct error *error);
/* Before another takes its place. If it was restored, it gives up what that one will need. */
void session_make_way(struct session *session);
/* Whether it was restored, and has yet to reach the end of the state's log. */
bool session_follows_state(const struct session *session);

/* "0x00400720 in main () at prog.c:12", or "... from libc.so.6"; no newline. */
void session_print_location(struct session *session, guest_addr address, FILE *out);
/* `process 1000 "prog", tid 1001, processor 0` */
void session_print_thread(struct view view, FILE *out);
/* An empty line, and "Thread 2 (...):" on one of its own. */
void session_print_thread_heading(struct view view, FILE *out);
/* For STOP_FAULT, STOP_KILLED and STOP_REFUSED: signal, cause, address, event count, source line
 * and backtrace. For STOP_DEADLOCK: the backtrace of each thread. */
void session_print_crash(struct session *session, const struct stop *stop, FILE *out);
