/* The guest's one thread, and the answers to calls that would need more than that. */
#include <linux/futex.h>
#include <sched.h>
#include <sys/socket.h>
#include <time.h>

#include "sim/linux/calls/calls.h"
#include "sim/linux/mistakes.h"

/* status */
int64_t sys_exit(struct call *call)
{
    mistakes_note_exit(call->process);
    call->stop->reason = STOP_EXITED;
    call->stop->status = (uint8_t)call->args[0];
    return 0;
}

/* thread pointer */
int64_t sys_set_thread_area(struct call *call)
{
    const struct isa *isa = call->process->isa;
    machine_set_register(call->process->machine, isa->thread_pointer,
                         isa_fit_register(isa, isa->thread_pointer, call->args[0]));
    return 0;
}

static int wait_on_futex(struct call *call, bool is_absolute)
{
    uint64_t value = 0;
    TRY(call_get_number(call, call->args[0], sizeof(uint32_t), &value));
    if (value != (uint32_t)call->args[2])
        return -EAGAIN;
    if (!call->args[3])
        return call_refuse_to_hang(call);
    int64_t time = time_get_duration(call, call->args[3]);
    TRY(time);
    int clock = call->args[1] & FUTEX_CLOCK_REALTIME ? CLOCK_REALTIME : CLOCK_MONOTONIC;
    time_sleep(call->process, is_absolute ? time - time_read_clock(call->process, clock) : time);
    return -ETIMEDOUT;
}

/* address, operation, value, timeout */
int64_t sys_futex(struct call *call)
{
    switch (call->args[1] & FUTEX_CMD_MASK) {
    case FUTEX_WAIT:
        return wait_on_futex(call, false);
    case FUTEX_WAIT_BITSET:
        return wait_on_futex(call, true);
    case FUTEX_WAKE:
    case FUTEX_WAKE_BITSET:
    case FUTEX_REQUEUE:
    case FUTEX_CMP_REQUEUE:
        return 0; /* nobody is waiting */
    default:
        return -ENOSYS;
    }
}

/* process, size, set of processors */
int64_t sys_sched_getaffinity(struct call *call)
{
    unsigned size = call->process->isa->word_bytes;
    if (call->args[1] < size || call->args[1] % size)
        return -EINVAL;
    TRY(call_put_number(call, call->args[2], size, 1));
    return size;
}

/* where the processor goes, where the node goes */
int64_t sys_getcpu(struct call *call)
{
    for (int i = 0; i < 2; i++)
        if (call->args[i])
            TRY(call_put_number(call, call->args[i], sizeof(unsigned), 0));
    return 0;
}

static int lack(const struct call *call, const char *feature)
{
    process_warn(call->process,
                 "system call %s needs %s, which qsim does not have; it returns ENOSYS",
                 call->row->name, feature);
    return -ENOSYS;
}

/* flags */
int64_t sys_clone(struct call *call)
{
    return call->args[0] & CLONE_THREAD ? lack(call, "threads") : sys_needs_processes(call);
}

/* family, type. To look up a user, glibc first tries a cache daemon through just this kind of
 * socket, and does as well without: that is nothing to warn of. */
int64_t sys_socket(struct call *call)
{
    uint64_t type = abi_flags_to_host(&call->abi->socket_types, call->args[1]);
    if (call->args[0] == AF_UNIX && type == (SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK))
        return -ENOSYS;
    return sys_needs_sockets(call);
}

int64_t sys_needs_processes(struct call *call)
{
    return lack(call, "other processes (fork and exec)");
}

int64_t sys_needs_sockets(struct call *call)
{
    return lack(call, "sockets");
}

int64_t sys_needs_timers(struct call *call)
{
    return lack(call, "timers");
}

int64_t sys_wait(struct call *call)
{
    (void)call;
    return -ECHILD;
}

/* For hints, and for requests that hold already: all memory is resident, and code is coherent. */
int64_t sys_succeed(struct call *call)
{
    (void)call;
    return 0;
}

/* For calls that administer the machine. */
int64_t sys_not_permitted(struct call *call)
{
    (void)call;
    return -EPERM;
}

/* The guest's file systems have no extended attributes. */
int64_t sys_no_attributes(struct call *call)
{
    (void)call;
    return -EOPNOTSUPP;
}

/* For calls that libraries try first and have a fallback for, so that no warning is due. */
int64_t sys_absent(struct call *call)
{
    (void)call;
    return -ENOSYS;
}
