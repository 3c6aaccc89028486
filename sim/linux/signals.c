/* Queues of signals, masks and default actions. No signal ever goes to a process of the host. */
#include "sim/linux/signals.h"

#include <signal.h>
#include <string.h>

#include "sim/linux/strace.h"

enum { FIRST_REAL_TIME = 32, QUEUED_MAX = 1 << 14 };

static const int ignored_by_default[] = {SIGCHLD, SIGURG, SIGWINCH, SIGCONT, 0};
static const int stopping[] = {SIGSTOP, SIGTSTP, SIGTTIN, SIGTTOU, 0};

int signals_of_host(const struct abi *abi, int host_signal)
{
    return (int)abi_to_guest(&abi->signals, host_signal, host_signal);
}

/* Real-time signals keep their numbers, as far as the host has them. */
int signals_to_host(const struct abi *abi, int number)
{
    return (int)abi_to_host(&abi->signals, number, MIN(number, SIGRTMAX));
}

static signal_set set_of_hosts(const struct abi *abi, const int *list)
{
    signal_set set = 0;
    for (; *list; list++)
        set |= signals_set_of(signals_of_host(abi, *list));
    return set;
}

signal_set signals_unblockable(const struct abi *abi)
{
    return set_of_hosts(abi, (const int[]){SIGKILL, SIGSTOP, 0});
}

static int lowest(signal_set set)
{
    enum { HALF = 64 };
    if ((uint64_t)set || !set)
        return __builtin_ffsll((int64_t)set);
    return HALF + __builtin_ffsll((int64_t)(set >> HALF));
}

/* Actions. */

bool signals_has_handler(const struct process *process, int number)
{
    return process->signals.actions[number].handler > HANDLER_IGNORE;
}

bool signals_has_flag(const struct process *process, int number, uint64_t host_flag)
{
    uint64_t flags = process->signals.actions[number].flags;
    return abi_flags_to_host(&process->abi->signal_abi->action_flags, flags) & host_flag;
}

bool signals_is_ignored(const struct process *process, int number)
{
    guest_addr handler = process->signals.actions[number].handler;
    return handler == HANDLER_DEFAULT
               ? set_of_hosts(process->abi, ignored_by_default) & signals_set_of(number)
               : handler == HANDLER_IGNORE;
}

static void change_state(struct process *process, enum process_state state, int code, int number)
{
    process->state = state;
    process->news = (struct news){code, number};
    scheduler_poke(process->system);
    process_tell_parent(process);
}

static void take_default_action(struct process *process, int number)
{
    if (signals_is_ignored(process, number))
        return;
    if (set_of_hosts(process->abi, stopping) & signals_set_of(number))
        change_state(process, PROCESS_STOPPED, CLD_STOPPED, number);
    else
        process_doom(process, CLD_KILLED, number);
}

/* Queues. */

static void discard_from(struct signal_queue *queue, signal_set set)
{
    size_t kept = 0;
    ARRAY_EACH (info, queue->infos)
        if (!(set & signals_set_of(info->number)))
            queue->infos.items[kept++] = *info;
    queue->infos.count = kept;
    queue->set &= ~set;
}

void signals_discard(struct process *process, signal_set set)
{
    discard_from(&process->signals.queue, set);
    TASKS_OF (task, process)
        discard_from(&(*task)->signals.queue, set);
}

/* Of an ordinary signal only one is pending at a time. One that a timer sends always has room, as
 * the timer sends no other until that is taken. */
static bool enqueue(struct signal_queue *queue, const struct signal_info *info, rlim_t limit)
{
    bool is_pending = queue->set & signals_set_of(info->number);
    bool is_real_time = info->number >= FIRST_REAL_TIME;
    if (info->kind != INFO_TIMER && is_pending && (!is_real_time || queue->infos.count >= limit))
        return !is_real_time || info->code == SI_USER;
    queue->set |= signals_set_of(info->number);
    ARRAY_PUSH(queue->infos, *info);
    return true;
}

static struct signal_info dequeue(struct signal_queue *queue, int number)
{
    struct signal_info *first = queue->infos.items;
    while (first->number != number)
        first++;
    struct signal_info taken = *first;
    memmove(first, first + 1, (queue->infos.items + --queue->infos.count - first) * sizeof *first);
    queue->set = 0;
    ARRAY_EACH (info, queue->infos)
        queue->set |= signals_set_of(info->number);
    return taken;
}

signal_set signals_pending(const struct task *task)
{
    return task->signals.queue.set | task->process->signals.queue.set;
}

/* A signal to the process is for its oldest task that does not block it. */
signal_set signals_due(const struct task *task)
{
    signal_set shared = task->process->signals.queue.set;
    for (struct task *const *other = task->process->system->tasks.items; shared && *other != task;
         other++)
        if ((*other)->process == task->process)
            shared &= (*other)->signals.blocked;
    return (task->signals.queue.set | shared) & ~task->signals.blocked;
}

int signals_next(const struct task *task, signal_set set)
{
    signal_set own = task->signals.queue.set & set;
    return lowest(own ? own : task->process->signals.queue.set & set);
}

static struct signal_info take_number(struct task *task, int number)
{
    bool is_own = task->signals.queue.set & signals_set_of(number);
    return dequeue(is_own ? &task->signals.queue : &task->process->signals.queue, number);
}

bool signals_take(struct task *task, signal_set set, struct signal_info *info)
{
    int number = signals_next(task, set);
    if (!number)
        return false;
    *info = take_number(task, number);
    timers_note_taken(task->process, info);
    return true;
}

/* Sending. */

void signals_settle(struct process *process)
{
    TASKS_OF (task, process) {
        signal_set handled = 0;
        while (process->state == PROCESS_RUNNING) {
            int number = lowest(signals_due(*task) & ~handled);
            if (!number)
                break;
            if (signals_has_handler(process, number)) {
                handled |= signals_set_of(number);
                continue;
            }
            struct signal_info info = take_number(*task, number);
            strace_signal(*task, &info);
            take_default_action(process, number);
        }
        if (handled)
            wait_wake_task(*task);
    }
}

bool signals_send(struct process *process, struct task *task, const struct signal_info *info)
{
    const struct abi *abi = process->abi;
    int resume = signals_of_host(abi, SIGCONT);
    if (process->state >= PROCESS_DOOMED)
        return true;
    if (info->number == signals_of_host(abi, SIGKILL)) {
        process_doom(process, CLD_KILLED, info->number);
        return true;
    }
    if (info->number == resume) {
        signals_discard(process, set_of_hosts(abi, stopping));
        if (process->state == PROCESS_STOPPED)
            change_state(process, PROCESS_RUNNING, CLD_CONTINUED, resume);
    } else if (set_of_hosts(abi, stopping) & signals_set_of(info->number)) {
        signals_discard(process, signals_set_of(resume));
    }
    if (!enqueue(task ? &task->signals.queue : &process->signals.queue, info,
                 MIN(process->limits[RLIMIT_SIGPENDING].rlim_cur, QUEUED_MAX)))
        return false;
    signals_settle(process);
    if (process->signals.queue.set || (task && task->signals.queue.set))
        wait_wake(process->system, &process->signals);
    return true;
}

void signals_raise(struct call *call, int host_signal)
{
    struct process *process = call->process;
    signals_send(process, call->task,
                 &(struct signal_info){.number = signals_of_host(call->abi, host_signal),
                                       .sender = process->id,
                                       .user = (int)process->uid});
}

/* Masks. */

void signals_block(struct task *task, signal_set set)
{
    task->signals.blocked = set & ~signals_unblockable(task->process->abi);
    if (task->process->timers.list.count) /* one whose signal was ignored may now matter */
        scheduler_poke(task->process->system);
    if (signals_pending(task))
        signals_settle(task->process);
}

void signals_block_for_now(struct task *task, signal_set set)
{
    if (!task->signals.is_masked_for_now)
        task->signals.usual = task->signals.blocked;
    task->signals.is_masked_for_now = true;
    signals_block(task, set);
}

void signals_restore_mask(struct task *task)
{
    if (!task->signals.is_masked_for_now)
        return;
    task->signals.is_masked_for_now = false;
    signals_block(task, task->signals.usual);
}
