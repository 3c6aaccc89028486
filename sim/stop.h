/* Why a machine stopped running. */
#pragma once

#include "sim/cpu.h"

enum stop_reason {
    STOP_NONE,
    STOP_LIMIT,       /* an event limit was reached */
    STOP_BREAKPOINT,  /* the next instruction has a breakpoint */
    STOP_SYSCALL,     /* the next instruction is a system call, and those are being caught */
    STOP_INTERRUPTED, /* by machine_interrupt */
    STOP_FAULT,       /* the next instruction cannot complete; running on faults again */
    STOP_REFUSED,     /* the same, because the kernel cannot go on; `detail` says why */
    STOP_EXITED,
    STOP_KILLED,       /* by a signal that the guest sent or earned in a system call */
    STOP_END_OF_TRACE, /* a replay has reached the end of what was recorded */
    STOP_DEADLOCK,     /* every thread waits, and nothing could end any wait */

    /* A kernel's answers to a system call. No run stops for these: the kernel is woken at once. */
    STOP_WAITING,  /* it has not completed, and is made again when its thread next runs */
    STOP_DIVERTED, /* it has completed and does not return, as `execve` and `sigreturn` do */

    STOP_WATCH, /* a watch has just been hit */
    STOP_HELD,  /* by one that stops before the next instruction */
};

struct stop {
    enum stop_reason reason;
    int status;            /* STOP_EXITED */
    int signal;            /* STOP_FAULT, STOP_KILLED: the host's number */
    enum fault_kind fault; /* STOP_FAULT */
    guest_addr address;    /* STOP_FAULT: of the data or instruction */
    char detail[256];      /* what went wrong, in words for the user; may be empty */
    bool lacks_room;       /* STOP_REFUSED: the host is at fault, and not the trace */
};

/* Whether the system call that gave this stop has completed, and control does not go on after it.
 */
static inline bool stop_ends_flow(const struct stop *stop)
{
    return stop->reason == STOP_EXITED || stop->reason == STOP_KILLED ||
           stop->reason == STOP_DIVERTED;
}

/* Whether the guest can never run again. */
static inline bool stop_is_final(const struct stop *stop)
{
    return stop->reason == STOP_EXITED || stop->reason == STOP_KILLED;
}
