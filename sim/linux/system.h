/* What Linux keeps for a whole tree of guest processes. It is their machine's kernel. */
#pragma once

#include "sim/base/map.h"
#include "sim/linux/commons.h"
#include "sim/linux/linux.h"

struct system {
    struct kernel kernel;
    struct machine *machine;
    unsigned processors;

    ARRAY(struct process *) processes; /* oldest first; those that await their parent's wait too */
    ARRAY(struct task *) tasks;        /* those that have not ended, oldest first */
    struct task *running;

    struct commons commons;
    uint64_t random_state;
    int64_t slept;       /* nanoseconds for which no task ran */
    struct map images;   /* by file */
    struct map warnings; /* the hashes of those that were given */
};

/* The monotonic clock, in nanoseconds. */
static inline int64_t system_now(const struct system *system)
{
    return (int64_t)machine_now(system->machine) + system->slept;
}
