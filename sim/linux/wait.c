/* Noting what a system call waits for. */
#include "sim/linux/wait.h"

#include "sim/linux/call.h"

void wait_on(struct call *call, const void *object)
{
    ARRAY_PUSH(call->task->wait.objects, object);
}

void wait_on_host(struct call *call, int host, short events)
{
    ARRAY_PUSH(call->task->wait.hosts, (struct pollfd){.fd = host, .events = events});
}

void wait_until(struct call *call, int64_t time)
{
    call->task->wait.deadline = MIN(call->task->wait.deadline, time);
}

int64_t wait_deadline(const struct call *call, int64_t duration)
{
    int64_t started = call->task->wait.started;
    return duration > WAIT_FOREVER - started ? WAIT_FOREVER : started + duration;
}

int wait_block(struct call *call, enum wait_rule rule)
{
    enum { MILLISECOND = 1000000 };
    (void)rule;
    struct system *system = call->process->system;
    struct wait *wait = &call->task->wait;
    int64_t left = MAX(wait->deadline - system_now(system), 0);
    bool has_end = wait->deadline != WAIT_FOREVER;
    if (!wait->hosts.count && !has_end)
        return call_refuse_to_hang(call);
    if (!wait->hosts.count || poll(wait->hosts.items, wait->hosts.count,
                                   has_end ? (int)MIN(left / MILLISECOND, INT32_MAX) : -1) == 0)
        system->slept += left;
    return -EWAITING;
}

int wait_with_mask(struct call *call, guest_addr address, uint64_t size)
{
    signal_set mask = 0;
    return address ? signals_get_set(call, address, size, &mask) : 0;
}

void wait_wake(struct system *system, const void *object)
{
    (void)system;
    (void)object;
}
