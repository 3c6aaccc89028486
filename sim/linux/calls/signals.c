/* The calls that send signals, wait for them, and say what is to be done with them. */
#include <signal.h>

#include "sim/linux/calls/calls.h"
#include "sim/linux/delivery.h"

static int check_set_size(const struct call *call, int64_t size)
{
    return size == call->abi->signal_count / CHAR_BIT ? 0 : -EINVAL;
}

static guest_addr stack_pointer(const struct call *call)
{
    return cpu_stack_pointer(task_cpu(call->task), call->process->isa);
}

/* signal, new action, old action, size of a set, restorer */
int64_t sys_sigaction(struct call *call)
{
    struct process *process = call->process;
    int number = (int)call->args[0];
    TRY(check_set_size(call, call->args[3]));
    if (!signals_is_valid(call->abi, number) ||
        (call->args[1] && signals_set_of(number) & signals_unblockable(call->abi)))
        return -EINVAL;
    const struct layout *layout = call_layout(call);
    unsigned mask_offset = layout->fields[ACTION_MASK].offset;
    struct signal_action *action = &process->signals.actions[number], old = *action;
    int64_t fields[FIELDS_MAX] = {0};
    if (call->args[1]) {
        signal_set mask = 0;
        TRY(call_get_struct(call, call->args[1], layout, fields));
        TRY(signals_get_set(call, call->args[1] + mask_offset, call->args[3], &mask));
        timers_fire(process->system); /* one that was ignored has some catching up to do */
        *action = (struct signal_action){fields[ACTION_HANDLER], call->args[4],
                                         fields[ACTION_FLAGS], mask};
        if (signals_is_ignored(process, number))
            signals_discard(process, signals_set_of(number));
        signals_settle(process);
        if (process->timers.list.count)
            scheduler_poke(process->system);
    }
    if (!call->args[2])
        return 0;
    fields[ACTION_HANDLER] = (int64_t)old.handler;
    fields[ACTION_FLAGS] = (int64_t)old.flags;
    TRY(call_put_struct(call, call->args[2], layout, fields));
    return signals_put_set(call, call->args[2] + mask_offset, old.mask);
}

int signals_change_mask(struct call *call, int64_t command, signal_set set)
{
    signal_set blocked = call->task->signals.blocked;
    int64_t how = abi_to_host(&call->abi->mask_commands, command, -EINVAL);
    TRY(how);
    if (how != SIG_SETMASK)
        set = how == SIG_BLOCK ? blocked | set : blocked & ~set;
    signals_block(call->task, set);
    return 0;
}

/* how, new set, old set, size of a set */
int64_t sys_sigprocmask(struct call *call)
{
    TRY(check_set_size(call, call->args[3]));
    signal_set old = call->task->signals.blocked;
    if (call->args[1]) {
        signal_set set = 0;
        TRY(signals_get_set(call, call->args[1], call->args[3], &set));
        TRY(signals_change_mask(call, call->args[0], set));
    }
    return call->args[2] ? signals_put_set(call, call->args[2], old) : 0;
}

/* set, its size */
int64_t sys_sigpending(struct call *call)
{
    TRY(check_set_size(call, call->args[1]));
    return signals_put_set(call, call->args[0],
                           signals_pending(call->task) & call->task->signals.blocked);
}

/* new stack, old stack */
int64_t sys_sigaltstack(struct call *call)
{
    const struct layout *layout = &call->abi->layouts[LAYOUT_SIGALTSTACK];
    int64_t old[FIELDS_MAX] = {0}, new[FIELDS_MAX] = {0};
    signals_describe_stack(call->task, stack_pointer(call), old);
    if (call->args[0]) {
        TRY(call_get_struct(call, call->args[0], layout, new));
        TRY(signals_change_stack(call->task, stack_pointer(call), new));
    }
    return call->args[1] ? call_put_struct(call, call->args[1], layout, old) : 0;
}

/* The frame is on top of the stack, unless the row takes its address as an argument. */
static int return_from(struct call *call, const struct frame_format *format)
{
    return delivery_return(
        call, format, call->row->arguments[0] ? (guest_addr)call->args[0] : stack_pointer(call));
}

int64_t sys_sigreturn(struct call *call)
{
    return return_from(call, call->abi->signal_abi->plain);
}

int64_t sys_rt_sigreturn(struct call *call)
{
    return return_from(call, call->abi->signal_abi->rich);
}

/* Sending. A signal of 0 only asks whether the target is there. */

static struct signal_info from_caller(const struct call *call, int64_t number, int code)
{
    return (struct signal_info){.number = (int)number,
                                .code = code,
                                .sender = call->process->id,
                                .user = (int)call->process->uid};
}

static int send_to(struct process *process, struct task *task, const struct signal_info *info)
{
    if (!process)
        return -ESRCH;
    if (!signals_is_valid(process->abi, info->number))
        return info->number ? -EINVAL : 0;
    return signals_send(process, task, info) ? 0 : -EAGAIN;
}

static struct process *find_addressee(const struct call *call, int64_t id)
{
    return id > 0 ? call_find_process(call, id) : NULL;
}

/* process or group, signal */
int64_t sys_kill(struct call *call)
{
    int64_t target = call->args[0], group = target ? -target : call->process->group;
    struct signal_info info = from_caller(call, call->args[1], SI_USER);
    if (target > 0)
        return send_to(find_addressee(call, target), NULL, &info);
    int result = -ESRCH;
    ARRAY_EACH (process, call->process->system->processes)
        if (target == -1 ? *process != call->process : (*process)->group == group)
            result = send_to(*process, NULL, &info);
    return result;
}

/* `process` may be 0 for any. */
static int send_to_task(const struct call *call, int64_t process, int64_t id,
                        const struct signal_info *info)
{
    struct task *task = task_find(call->process->system, id);
    if (process < 0 || id <= 0)
        return -EINVAL;
    if (!task || (process && task->process->id != process))
        return -ESRCH;
    return send_to(task->process, task, info);
}

/* process, task, signal */
int64_t sys_tgkill(struct call *call)
{
    struct signal_info info = from_caller(call, call->args[2], SI_TKILL);
    return send_to_task(call, call->args[0], call->args[1], &info);
}

/* process, task or 0 for any, signal, information */
int64_t sys_sigqueueinfo(struct call *call)
{
    int64_t process = call->args[0], task = call->args[1];
    struct signal_info info;
    TRY(signals_get_info(call, call->args[3], &info));
    info.number = (int)call->args[2];
    /* Nobody may pass for the kernel or for `kill`, except to itself. */
    if ((info.code >= 0 || info.code == SI_TKILL) && (task ? task : process) != call->task->id)
        return -EPERM;
    return task ? send_to_task(call, process, task, &info)
                : send_to(find_addressee(call, process), NULL, &info);
}

/* Waiting. */

int64_t sys_pause(struct call *call)
{
    return wait_block(call, WAIT_INTERRUPTED);
}

/* mask, its size */
int64_t sys_sigsuspend(struct call *call)
{
    TRY(call->args[0] ? wait_with_mask(call, call->args[0], call->args[1]) : -EFAULT);
    return sys_pause(call);
}

/* set, information, timeout, size of a set */
int64_t sys_sigtimedwait(struct call *call)
{
    signal_set set = 0;
    TRY(signals_get_set(call, call->args[0], call->args[3], &set));
    int64_t timeout = call->args[2] ? time_get_duration(call, call->args[2]) : WAIT_FOREVER;
    TRY(timeout);
    struct signal_info info;
    if (signals_take(call->task, set, &info)) {
        if (call->args[1])
            TRY(signals_put_info(call, call->args[1], &info));
        return info.number;
    }
    int64_t deadline = wait_deadline(call, timeout);
    if (deadline <= system_now(call->process->system))
        return -EAGAIN;
    wait_on(call, &call->process->signals);
    wait_until(call, deadline);
    return wait_block(call, WAIT_INTERRUPTED);
}
