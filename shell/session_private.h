/* What session.c, travel.c and save.c share. */
#pragma once

#include "shell/collectors.h"
#include "shell/guest_files.h"
#include "shell/session.h"
#include "sim/history.h"

#define STATS_OPENING "{\n  \"engine\": "

struct whole_session {
    struct session public;
    const struct options *options;
    char *command;
    struct buffer settings;
    guest_files guest_files;
    struct stored *replayed; /* the trace, or the saved state */
    struct restored *restored;
    struct profile *weights;
    struct collectors collectors;
    struct window *window;
    bool interactive;
    bool has_results; /* it has run, and is not finished */

    struct history_client client;
    struct collectors parked; /* those of the machine or its double, whichever is not in use */
    uint64_t reset_at;        /* the event that the user last started the profile anew at */
};

static inline struct whole_session *whole(const struct session *session)
{
    return CONTAINER_OF(session, struct whole_session, public);
}

static inline bool session_is_past(const struct session *session)
{
    return session->history && history_is_past(session->history);
}

/* As output_check_extra, and also against the files that the session has in use. */
bool session_check_output(const struct whole_session *self, const char *path, const char *own,
                          struct error *error);

/* Gives a new profiler, at the first event, the calls that a saved state had open. */
void session_reopen_calls(struct whole_session *self);

void travel_start(struct whole_session *self);
/* Comes back to the frontier for good. The history is left to be destroyed after the machine. */
void travel_end(struct whole_session *self);
/* Has the collectors hold the profile up to the present event. That may leave the double in the
 * machine's place at the frontier. */
bool travel_catch_up_profile(struct whole_session *self, struct error *error);
