/* Time travel. A history keeps checkpoints of a run and all that has reached it from outside. The
 * past is run again on the machine's double, from the nearest checkpoint, while the machine itself
 * waits at the *frontier*, the furthest event so far. So nothing happens twice on the host. */
#pragma once

#include "sim/machine.h"

struct history;

/* For what its owner keeps beside the machine. */
struct history_client {
    void (*save)(struct history_client *self, struct buffer *kept);
    void (*exchanged)(struct history_client *self); /* the machine and its double */
    /* Before and after the double is put back to a checkpoint. */
    void (*rewinding)(struct history_client *self);
    void (*rewound)(struct history_client *self, const struct buffer *kept);
};

/* Starts at the machine's present event. Checkpoints are thinned to `budget` bytes, but for the
 * first and the latest. It must be destroyed after the machine, and be at the frontier before. */
struct history *history_create(struct machine *machine, struct history_client *client,
                               size_t budget);
/* Detaches it, and destroys the double. */
void history_close(struct history *history);
void history_destroy(struct history *history);

/* Call these around every run. The first returns the instruction count that the run must not pass,
 * and the second whether the run stopped only for that. A run that comes to the frontier from the
 * past has STOP_BREAKPOINT, unless the guest has ended there. */
uint64_t history_before_run(struct history *history);
bool history_after_run(struct history *history, struct stop *stop);

bool history_is_past(const struct history *history);
/* Whether the user has changed something in the past. That lasts until the next rewinding. */
bool history_has_strayed(const struct history *history);
uint64_t history_first(const struct history *history);
uint64_t history_frontier(const struct history *history);
/* The latest event up to this one that has a checkpoint. */
uint64_t history_checkpoint_at(const struct history *history, uint64_t event);

struct history_usage {
    size_t checkpoints, bytes, budget;
};
struct history_usage history_usage(const struct history *history);

/* Takes one more at the frontier, where a run has just stopped for its limit. */
void history_add_checkpoint(struct history *history);

/* Goes to an event, which is not before the first, or to the frontier if that comes sooner. Nothing
 * that is to stop a run does so on the way. Fails at the frontier, or where Ctrl-C stopped it. */
bool history_go(struct history *history, uint64_t event, struct error *error);

/* Its parts: the double goes back to a checkpoint; it runs on, and stays the double even at the
 * frontier; and the machine comes back. */
bool history_rewind(struct history *history, uint64_t event, struct error *error);
bool history_play(struct history *history, uint64_t event, struct error *error);
void history_return(struct history *history);
/* Has the other of the two in the machine's place, until this is called again. For looking after
 * its observers. Returns false, having done nothing, if there is no double yet. */
bool history_exchange(struct history *history);
