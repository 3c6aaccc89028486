/* Futexes: one queue holds every task that waits on one. */
#pragma once

#include "sim/linux/abi.h"

struct task;

/* A word of shared memory is the same futex wherever it is mapped. */
struct futex_key {
    const void *owner; /* a segment, or a `struct memory` */
    uint64_t offset;
};

struct futex_state {
    bool is_queued;
    struct futex_key key;
    uint32_t bits;
    guest_addr address; /* of the lock that it waits for, if that has an owner */

    /* What to release when the task ends; 0 for nothing. */
    guest_addr id_address, robust_list;
};

void futex_leave_queue(struct task *task);
/* The task ends or execs: marks the robust locks that it holds, and clears its id. */
void futex_release_all(struct task *task);

syscall_handler sys_futex, sys_set_tid_address, sys_set_robust_list, sys_get_robust_list;
