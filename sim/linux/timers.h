/* A process's timers, which send signals, and the clocks that they follow. */
#pragma once

#include "sim/linux/signals.h"

struct system;

enum { NANOSECONDS = 1000000000 };

struct timer {
    int id; /* negative for those of setitimer */
    int clock;
    int64_t expiry;          /* by that clock, or 0 if it is not armed */
    int64_t interval;        /* or 0 */
    int task;                /* the id of the one that gets the signal, or 0 for any */
    struct signal_info info; /* its number is 0 if nothing is sent */
    int overrun;             /* of the signal that was taken last */
};

struct timers {
    ARRAY(struct timer) list;
    int next_id;
};

/* What a clock reads, in nanoseconds, or -EINVAL if there is no such clock. */
int64_t time_read_clock(const struct process *process, int64_t clock);
/* The same clock by a number that means it whichever task asks. */
int time_pin_clock(const struct task *task, int clock);

/* Sends the signals that are due. */
void timers_fire(struct system *system);
/* How soon one will have something to send, or WAIT_FOREVER, if `running` is the task that runs.
 * That may be NULL. */
int64_t timers_time_left(const struct system *system, const struct task *running);
/* A signal has left its queue. If it is a timer's, this adds the overruns that nobody noted. */
void timers_note_taken(struct process *process, struct signal_info *info);
