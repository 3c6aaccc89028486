/* The user's breakpoints. They outlive a run, and follow images as those are loaded. */
#pragma once

#include "shell/repl/location.h"
#include "shell/repl/watchpoint.h"
#include "sim/base/map.h"

enum breakpoint_kind {
    BREAKPOINT_CODE,
    BREAKPOINT_AT_EVENT,
    BREAKPOINT_EVERY,
    BREAKPOINT_WATCH,
    BREAKPOINT_SYSCALL,
    BREAKPOINT_SIGNAL,
    BREAKPOINT_EXCEPTION
};

enum { SIGNAL_BITS = 64 };

/* An address that the machine stops at for a breakpoint. */
struct site {
    guest_addr address;
    struct place place; /* it counts only in an address space that has this there */
    /* A jump from within the function to its entry, such as a loop's. The user never stops here:
     * it is watched so that the arrival is not taken for a new call. */
    bool is_inner_jump;
};

struct breakpoint {
    unsigned number;
    enum breakpoint_kind kind;
    bool temporary, disabled;
    char *condition; /* may be NULL */
    uint64_t hits, to_ignore;

    /* BREAKPOINT_CODE */
    struct location location;
    ARRAY(struct site) sites;
    struct map inner_arrivals; /* by thread: its count when its last inner jump arrives */

    /* BREAKPOINT_AT_EVENT, BREAKPOINT_EVERY */
    enum event_kind event;
    uint64_t count, due;

    /* BREAKPOINT_WATCH; else NULL */
    struct watchpoint *watchpoint;

    /* BREAKPOINT_SYSCALL */
    ARRAY(uint64_t) syscalls; /* empty for all */

    /* BREAKPOINT_SIGNAL */
    uint64_t signals; /* a bit for each of the host's numbers; 0 for all */

    /* BREAKPOINT_EXCEPTION */
    uint64_t exceptions; /* as board_latest_exception has them; 0 for all */
};

/* Empty when zeroed. */
struct breakpoints {
    struct observer observer;
    struct machine *machine;
    ARRAY(struct breakpoint) all; /* in order of number */
    unsigned last_number;
    /* Where each thread was last seen. It does not arrive there again by getting its turn back. */
    struct map seen_counts, seen_pcs;
    /* While these are caught, the latest handler's start has a breakpoint until the next run. */
    int signal; /* 0 if there is none */
    uint64_t exception;
    guest_addr handler;
};

/* Moves the breakpoints into a new run, and out of one that is about to be destroyed. */
void breakpoints_attach(struct breakpoints *breakpoints, struct machine *machine);
void breakpoints_detach(struct breakpoints *breakpoints);

/* Takes over what the breakpoint owns. The result lasts until one is added or deleted. */
struct breakpoint *breakpoints_add(struct breakpoints *breakpoints, struct breakpoint breakpoint);
struct breakpoint *breakpoints_find(struct breakpoints *breakpoints, uint64_t number);
void breakpoints_delete(struct breakpoints *breakpoints, struct breakpoint *breakpoint);
void breakpoints_delete_all(struct breakpoints *breakpoints);
void breakpoints_enable(struct breakpoints *breakpoints, struct breakpoint *breakpoint);
void breakpoints_disable(struct breakpoints *breakpoints, struct breakpoint *breakpoint);
bool breakpoint_is_pending(const struct breakpoint *breakpoint);
/* Frees what a breakpoint that was never added owns. */
void breakpoint_clear(struct breakpoint *breakpoint);

/* Whether the site is one that the user stops at, in code that the thread has. */
bool breakpoints_site_is_live(struct view view, const struct site *site);

/* Call this before every run. Returns the limits that the event breakpoints need. */
struct events breakpoints_prepare(struct breakpoints *breakpoints);

/* Whether the running thread has moved since a run last began with it. */
bool breakpoints_is_new_place(const struct breakpoints *breakpoints);

/* Where the machine has stopped. */
struct arrival {
    guest_addr pc;
    struct events events; /* those kinds that some breakpoint counts */
    bool at_syscall;
    uint64_t syscall;
};
struct arrival breakpoints_arrival(const struct breakpoints *breakpoints);
/* Leaves the condition and the ignore count to the caller. */
bool breakpoints_reached(const struct breakpoints *breakpoints, const struct breakpoint *breakpoint,
                         const struct arrival *arrival);
