/* Noting what a system call waits for. */
#include "sim/linux/wait.h"

#include <signal.h>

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
    if (time < WAIT_HORIZON)
        call->task->wait.deadline = MIN(call->task->wait.deadline, time);
}

int64_t wait_deadline(const struct call *call, int64_t duration)
{
    int64_t started = call->task->wait.started;
    return duration > WAIT_FOREVER - started ? WAIT_FOREVER : started + duration;
}

int wait_block(struct call *call, enum wait_rule rule)
{
    struct task *task = call->task;
    signal_set due = signals_due(task);
    if (!due) {
        task->state = TASK_WAITING;
        task->wait.tries++;
        return -EWAITING;
    }
    bool restarts = rule == WAIT_RESUMES ||
                    (rule == WAIT_RESTARTS &&
                     signals_has_flag(task->process, signals_next(task, due), SA_RESTART));
    if (!restarts)
        return -ESIGNALLED;
    /* The task stays ready and at its call, to which the handler will return. */
    wait_end(task, -ESIGNALLED);
    return -EWAITING;
}

int wait_with_mask(struct call *call, guest_addr address, uint64_t size)
{
    signal_set mask = 0;
    if (!address)
        return 0;
    TRY(signals_get_set(call, address, size, &mask));
    signals_block_for_now(call->task, mask);
    return 0;
}

void wait_wake(struct system *system, const void *object)
{
    ARRAY_EACH (task, system->tasks) {
        if ((*task)->state != TASK_WAITING)
            continue;
        ARRAY_EACH (awaited, (*task)->wait.objects)
            if (*awaited == object)
                wait_wake_task(*task);
    }
}

void wait_wake_task(struct task *task)
{
    if (task->state == TASK_WAITING)
        task->state = TASK_READY;
    scheduler_poke(task->process->system);
}

void wait_begin_try(struct call *call)
{
    struct wait *wait = &call->task->wait;
    guest_addr pc = task_cpu(call->task)->pc;
    if (wait->tries && pc != wait->pc) /* the user has moved it */
        wait_end(call->task, 0);
    if (!wait->tries)
        wait->started = system_now(call->process->system);
    wait->pc = pc;
    wait->call_name = call->row->name;
    wait->objects.count = wait->hosts.count = 0;
    wait->deadline = WAIT_FOREVER;
    call->task->state = TASK_READY;
}

void wait_end(struct task *task, int64_t result)
{
    task->wait.tries = 0;
    task->wait.progress = 0;
    futex_leave_queue(task);
    if (result != -ESIGNALLED)
        signals_restore_mask(task);
    if (signals_due(task))
        scheduler_poke(task->process->system);
}
