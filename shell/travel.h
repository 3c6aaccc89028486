/* Moving about in the history of an interactive session. */
#pragma once

#include "shell/session.h"

/* Goes to any event, whatever breakpoints lie on the way. `stop` is STOP_LIMIT if it got there, and
 * otherwise says what ended the run sooner. */
bool travel_to(struct session *session, uint64_t event, struct stop *stop, struct error *error);

/* Just before an instruction of one thread. */
struct point {
    uint64_t event;
    unsigned thread;
};

bool travel_to_point(struct session *session, struct point point, struct error *error);

/* What a search looks for. It arms the machine's breakpoints and watches itself. */
struct quarry {
    /* Before each run. Returns the limits that it wants to be stopped at. */
    struct events (*prepare)(struct quarry *self);
    /* At each stop. If this is one to come back to, sets the point, which is the present at first.
     */
    bool (*is_here)(struct quarry *self, struct point *point);
};

/* Goes back to the latest such point before the present, and not before `floor`; or else to
 * `floor`. If Ctrl-C cuts that short, it fails at the event back to which it has found none. */
bool travel_search(struct session *session, uint64_t floor, struct quarry *quarry, bool *found,
                   struct error *error);

/* As session_start_progress, for travel_to. */
void travel_start_progress(const struct session *session, uint64_t event);
