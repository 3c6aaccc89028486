/* Decides which task runs, and for how long. That depends on the seed and on event counts alone,
 * unless a task waits for a descriptor of the host. */
#pragma once

#include "sim/stop.h"

struct system;
struct task;

struct scheduler {
    uint64_t random_state; /* apart from that of the guest's random bytes */
    uint64_t turns;        /* so far */
    uint64_t turn_end;     /* the event; EVENT_NEVER while no other task wants to run */
    uint64_t calm_since;   /* the event from which turns have been growing longer */
    uint64_t next_poll;    /* the event before which the host is not asked again */
    unsigned last_processor;
};

/* The kernel's `wake`: does all that has fallen due, and leaves the machine with a task that can
 * run, or with a reason to stop. */
void scheduler_run(struct system *system, struct stop *stop);
/* Has that happen before the next instruction. */
void scheduler_poke(struct system *system);
/* Ends the running task's turn, if another wants one. */
void scheduler_yield(struct system *system);
/* Gives a new task a processor and a place in the queue. */
void scheduler_admit(struct task *task);
/* An affinity mask. */
uint64_t scheduler_all_processors(const struct system *system);
