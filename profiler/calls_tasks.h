/* What `struct calls` keeps for a whole system. calls_tasks.c follows its tasks, calls_forks.c lets
 * a new one start inside its parent's calls, and calls_saved.c keeps it all for time travel. */
#pragma once

#include "profiler/calls_private.h"

enum { FORK_POINTS = 256, ASIDS = UINT8_MAX + 1 };

struct asid_owner {
    uint32_t process; /* 0 for none */
    uint8_t era;
    const char *name;
};

/* A recent system call. Any may turn out to have been a `fork`, when the child first runs. */
struct fork_point {
    guest_addr pc, sp;
    const char *name;
    call_stack calls;
};

struct tasks {
    struct map waiting; /* the threads that do not run, by their latest frame's stack pointer */
    struct fork_point forks[FORK_POINTS];
    struct {
        uint32_t threads, tasks, processes, forks;
        struct asid_owner owners[ASIDS];
    } made;
};

void tasks_start(struct calls *calls);
void tasks_end(struct calls *calls);
void tasks_divert(struct calls *calls, enum diversion why, const struct diverted *to, uint64_t now);
/* Outside user mode, a return that does not fit the latest call. The caller moves on to `callee`.
 */
void tasks_return_elsewhere(struct calls *calls, struct callee *callee, guest_addr pc,
                            guest_addr sp, uint64_t now);
/* Control is at `pc`, with the calls that are open. */
void tasks_arrive(struct calls *calls, guest_addr pc);
/* Lists a thread as waiting. */
void tasks_set_aside(struct calls *calls, struct call_thread *thread);

/* The running thread has just opened the frame of a system call that returns to `pc`. */
void forks_note(struct calls *calls, guest_addr pc, guest_addr sp);
/* NULL if there is none. */
struct fork_point *forks_find(const struct calls *calls, guest_addr pc, guest_addr sp);
bool forks_have_pc(const struct calls *calls, guest_addr pc);
/* Opens its calls in the running thread, which has none, without counting them. */
void forks_reopen(struct calls *calls, const struct fork_point *fork);
