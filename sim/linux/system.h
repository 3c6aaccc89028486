/* What Linux keeps for a whole tree of guest processes. It is their machine's kernel. */
#pragma once

#include "sim/base/map.h"
#include "sim/linux/commons.h"
#include "sim/linux/linux.h"
#include "sim/linux/scheduler.h"

struct system {
    struct kernel kernel;
    struct machine *machine;
    unsigned processors;

    ARRAY(struct process *) processes; /* oldest first; those that await their parent's wait too */
    ARRAY(struct task *) tasks;        /* those that have not ended, oldest first */
    struct task *running;              /* NULL once that has ended */
    int next_id;
    struct scheduler scheduler;
    ARRAY(struct task *) futex_queue; /* in the order that they began to wait */

    struct stop outcome; /* how the first process ended, once it has */
    bool is_over;

    struct commons commons;
    void (*strace)(const char *line); /* may be NULL */
    struct held_lines *held_lines;    /* NULL outside a system call */
    uint64_t random_state;
    int64_t slept;             /* nanoseconds for which no task ran */
    struct map images;         /* by file */
    struct image *trampolines; /* NULL until a signal's handler has needed them */
    struct map warnings;       /* the hashes of those that were given */
};

/* The monotonic clock, in nanoseconds. */
static inline int64_t system_now(const struct system *system)
{
    return (int64_t)machine_now(system->machine) + system->slept;
}

/* It has no machine and no process yet. */
struct system *system_create(const struct linux_options *options);
/* Ends the run, and lets go of all that is the host's. The machine's threads stay, to be looked
 * at. */
void system_end(struct system *system);
