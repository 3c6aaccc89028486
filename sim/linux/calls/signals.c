/* Signals that the guest sends itself. Actions and masks are kept and default actions are taken,
 * but no handler is run. No signal ever goes to a process of the host. */
#include <signal.h>
#include <stdio.h>
#include <string.h>

#include "sim/linux/calls/calls.h"

enum { HANDLER_DEFAULT, HANDLER_IGNORE, NAME_BYTES = 32, ALTERNATE_STACK_MIN = 2048 };

/* By default these do nothing, or stop the process until someone else continues it. */
static const int harmless[] = {SIGCHLD, SIGURG,  SIGWINCH, SIGCONT,
                               SIGSTOP, SIGTSTP, SIGTTIN,  SIGTTOU};

static bool is_signal(const struct abi *abi, int64_t number)
{
    return number >= 1 && number <= abi->signal_count;
}

static signal_set set_of(int64_t number)
{
    return (signal_set)1 << (number - 1);
}

static signal_set unblockable(const struct abi *abi)
{
    return set_of(abi_to_guest(&abi->signals, SIGKILL, 1)) |
           set_of(abi_to_guest(&abi->signals, SIGSTOP, 1));
}

/* Real-time signals keep their numbers, as far as the host has them. */
static int host_signal(const struct abi *abi, int64_t number)
{
    return (int)abi_to_host(&abi->signals, number, MIN(number, SIGRTMAX));
}

bool signals_has_handler(const struct process *process, int64_t number)
{
    return (uint64_t)process->signals.actions[number].handler > HANDLER_IGNORE;
}

static bool is_ignored(const struct process *process, int64_t number)
{
    int64_t handler = process->signals.actions[number].handler;
    for (size_t i = 0; handler == HANDLER_DEFAULT && i < COUNT_OF(harmless); i++)
        if (harmless[i] == host_signal(process->abi, number))
            return true;
    return handler == HANDLER_IGNORE;
}

static int deliver(struct call *call, int64_t number)
{
    if (is_ignored(call->process, number))
        return 0;
    int host = host_signal(call->abi, number);
    if (!signals_has_handler(call->process, number)) {
        call->stop->reason = STOP_KILLED;
        call->stop->signal = host;
        return -ESRCH;
    }
    char name[NAME_BYTES];
    if (sigabbrev_np(host))
        snprintf(name, sizeof name, "SIG%s", sigabbrev_np(host));
    else
        snprintf(name, sizeof name, "signal %d", (int)number);
    return call_refuse(call, "the program has a handler for %s, and qsim runs no signal handlers",
                       name);
}

static int deliver_all(struct call *call, signal_set set)
{
    for (int64_t number = 1; number <= call->abi->signal_count; number++)
        if (set & set_of(number))
            TRY(deliver(call, number));
    return 0;
}

int signals_send(struct call *call, int64_t number)
{
    struct signals *signals = &call->process->signals;
    if (!is_signal(call->abi, number))
        return number ? -EINVAL : 0;
    if (!(signals->blocked & set_of(number)))
        return deliver(call, number);
    signals->pending |= set_of(number);
    return 0;
}

/* When an outside reader such as `head` has gone, a handler would only tidy up and die of the
 * signal, as xz's does. To stop with a report would be noise. */
int signals_break_pipe(struct call *call, bool is_guests_own)
{
    int64_t number = abi_to_guest(&call->abi->signals, SIGPIPE, 0);
    if (!is_guests_own && signals_has_handler(call->process, number))
        call->process->signals.actions[number].handler = HANDLER_DEFAULT;
    return signals_send(call, number);
}

/* A guest's set is an array of its words, with signal 1 in the first. */
static int get_set(const struct call *call, guest_addr address, signal_set *set)
{
    unsigned size = call->process->isa->word_bytes;
    *set = 0;
    for (unsigned at = 0; at < call->abi->signal_count / CHAR_BIT; at += size) {
        uint64_t word = 0;
        TRY(call_get_number(call, address + at, size, &word));
        *set |= (signal_set)word << at * CHAR_BIT;
    }
    *set &= ~unblockable(call->abi);
    return 0;
}

static int put_set(const struct call *call, guest_addr address, signal_set set)
{
    unsigned size = call->process->isa->word_bytes;
    for (unsigned at = 0; at < call->abi->signal_count / CHAR_BIT; at += size)
        TRY(call_put_number(call, address + at, size, (uint64_t)(set >> at * CHAR_BIT)));
    return 0;
}

static int check_set_size(const struct call *call, int64_t size)
{
    return size == call->abi->signal_count / CHAR_BIT ? 0 : -EINVAL;
}

/* signal, new action, old action, size of a set */
int64_t sys_sigaction(struct call *call)
{
    struct signals *signals = &call->process->signals;
    int64_t number = call->args[0];
    TRY(check_set_size(call, call->args[3]));
    if (!is_signal(call->abi, number) || (call->args[1] && set_of(number) & unblockable(call->abi)))
        return -EINVAL;
    const struct layout *layout = &call->abi->layouts[LAYOUT_SIGACTION];
    unsigned mask_offset = layout->fields[ACTION_MASK].offset;
    struct signal_action old = signals->actions[number];
    int64_t fields[FIELDS_MAX] = {0};
    if (call->args[1]) {
        signal_set mask = 0;
        TRY(call_get_struct(call, call->args[1], layout, fields));
        TRY(get_set(call, call->args[1] + mask_offset, &mask));
        signals->actions[number] =
            (struct signal_action){fields[ACTION_HANDLER], fields[ACTION_FLAGS], mask};
        if (is_ignored(call->process, number))
            signals->pending &= ~set_of(number);
    }
    if (!call->args[2])
        return 0;
    fields[ACTION_HANDLER] = old.handler;
    fields[ACTION_FLAGS] = old.flags;
    TRY(call_put_struct(call, call->args[2], layout, fields));
    return put_set(call, call->args[2] + mask_offset, old.mask);
}

int signals_change_mask(struct call *call, int64_t command, signal_set set)
{
    struct signals *signals = &call->process->signals;
    int64_t how = abi_to_host(&call->abi->mask_commands, command, -EINVAL);
    TRY(how);
    set &= ~unblockable(call->abi);
    if (how != SIG_SETMASK)
        set = how == SIG_BLOCK ? signals->blocked | set : signals->blocked & ~set;
    TRY(deliver_all(call, signals->pending & ~set));
    signals->pending &= set;
    signals->blocked = set;
    return 0;
}

/* how, new set, old set, size of a set */
int64_t sys_sigprocmask(struct call *call)
{
    struct signals *signals = &call->process->signals;
    TRY(check_set_size(call, call->args[3]));
    signal_set old = signals->blocked;
    if (call->args[1]) {
        signal_set set = 0;
        TRY(get_set(call, call->args[1], &set));
        TRY(signals_change_mask(call, call->args[0], set));
    }
    return call->args[2] ? put_set(call, call->args[2], old) : 0;
}

/* set, its size */
int64_t sys_sigpending(struct call *call)
{
    TRY(check_set_size(call, call->args[1]));
    return put_set(call, call->args[0], call->process->signals.pending);
}

/* new stack, old stack */
int64_t sys_sigaltstack(struct call *call)
{
    const struct layout *layout = &call->abi->layouts[LAYOUT_SIGALTSTACK];
    int64_t *stack = call->process->signals.stack, old[FIELDS_MAX], new[FIELDS_MAX] = {0};
    memcpy(old, stack, sizeof old);
    if (!old[STACK_SIZE])
        old[STACK_FLAGS] = SS_DISABLE;
    if (call->args[0]) {
        TRY(call_get_struct(call, call->args[0], layout, new));
        if (new[STACK_FLAGS] & SS_DISABLE)
            memset(new, 0, sizeof new);
        else if (new[STACK_SIZE] < ALTERNATE_STACK_MIN)
            return -ENOMEM;
        memcpy(stack, new, sizeof new);
    }
    return call->args[1] ? call_put_struct(call, call->args[1], layout, old) : 0;
}

/* process or group, signal */
int64_t sys_kill(struct call *call)
{
    int64_t target = call->args[0];
    bool is_self = target == GUEST_PID || target == -GUEST_PID || target == 0;
    return is_self ? signals_send(call, call->args[1]) : -ESRCH;
}

/* process, thread, signal */
int64_t sys_tgkill(struct call *call)
{
    bool is_self = call->args[0] == GUEST_PID && call->args[1] == GUEST_PID;
    return is_self ? signals_send(call, call->args[2]) : -ESRCH;
}

int64_t sys_pause(struct call *call)
{
    return call_refuse_to_hang(call);
}

/* mask, its size */
int64_t sys_sigsuspend(struct call *call)
{
    signal_set mask = 0;
    TRY(check_set_size(call, call->args[1]));
    TRY(get_set(call, call->args[0], &mask));
    TRY(deliver_all(call, call->process->signals.pending & ~mask));
    return call_refuse_to_hang(call);
}

/* set, information, timeout, size of a set. Of the information, only the number is not 0. */
int64_t sys_sigtimedwait(struct call *call)
{
    static const struct layout information = {.size = 128, .fields = {{0, 4}}};
    struct signals *signals = &call->process->signals;
    signal_set set = 0;
    TRY(check_set_size(call, call->args[3]));
    TRY(get_set(call, call->args[0], &set));
    for (int64_t number = 1; number <= call->abi->signal_count; number++) {
        if (!(set & signals->pending & set_of(number)))
            continue;
        if (call->args[1])
            TRY(call_put_struct(call, call->args[1], &information, (int64_t[FIELDS_MAX]){number}));
        signals->pending &= ~set_of(number);
        return number;
    }
    if (!call->args[2])
        return call_refuse_to_hang(call);
    int64_t timeout = time_get_duration(call, call->args[2]);
    TRY(timeout);
    time_sleep(call->process, timeout);
    return -EAGAIN;
}

void signals_raise(struct call *call, int host_signal)
{
    signals_send(call, abi_to_guest(&call->abi->signals, host_signal, 0));
}

int signals_get_set(const struct call *call, guest_addr address, uint64_t size, signal_set *set)
{
    TRY(check_set_size(call, (int64_t)size));
    return get_set(call, address, set);
}

signal_set signals_pending(const struct task *task)
{
    return task->process->signals.pending;
}

bool signals_take(struct task *task, signal_set set, struct signal_info *info)
{
    for (int number = 1; number <= SIGNALS_MAX; number++) {
        if (set & signals_pending(task) & set_of(number)) {
            task->process->signals.pending &= ~set_of(number);
            *info = (struct signal_info){.number = number};
            return true;
        }
    }
    return false;
}
