/* Signals: what is asked for, what is pending, and sending them. Numbers are the guest's, unless a
 * name says that they are the host's.
 *
 * A default action is taken as soon as some task does not block the signal. Only signals that have
 * handlers wait for their task's turn; delivery.h starts those. */
#pragma once

#include "sim/linux/abi.h"

struct process;
struct task;

enum { SIGNALS_MAX = 128, SIGNAL_INFO_BYTES = 128 };
enum { HANDLER_DEFAULT, HANDLER_IGNORE };

/* Bit n - 1 is for signal n. */
typedef unsigned __int128 signal_set;

/* What a siginfo tells. */
struct signal_info {
    enum { INFO_SENDER, INFO_TIMER, INFO_CHILD, INFO_FAULT } kind;
    int number, code; /* as the guest spells them */
    int sender, user; /* ids */
    int status;       /* of a child, or the number of a trap */
    int timer, overrun;
    uint64_t value;     /* from sigqueue or a timer; for a child, its time in ticks */
    guest_addr address; /* of a fault */
};

struct signal_queue {
    signal_set set;
    ARRAY(struct signal_info) infos; /* oldest first */
};

/* A process's. */
struct signals {
    struct signal_action {
        guest_addr handler;
        guest_addr restorer; /* where the handler returns to; 0 for qsim's own trampoline */
        uint64_t flags;      /* the guest's */
        signal_set mask;
    } actions[SIGNALS_MAX + 1];
    struct signal_queue queue;
};

struct signal_stack {
    guest_addr base;
    uint64_t size; /* 0 if there is none */
    bool disarms;  /* SS_AUTODISARM */
};

struct task_signals {
    signal_set blocked;
    signal_set usual; /* with `is_masked_for_now`: what to go back to */
    bool is_masked_for_now;
    struct signal_queue queue;
    struct signal_stack stack;

    /* For the task's `unfinished`. */
    struct stop fault;
    guest_addr frame;
    const struct frame_format *format;
};

static inline signal_set signals_set_of(int64_t number)
{
    return (signal_set)1 << (number - 1);
}

static inline bool signals_is_valid(const struct abi *abi, int64_t number)
{
    return number >= 1 && number <= abi->signal_count;
}

int signals_of_host(const struct abi *abi, int host_signal);
int signals_to_host(const struct abi *abi, int number);
signal_set signals_unblockable(const struct abi *abi);
bool signals_has_handler(const struct process *process, int number);
bool signals_has_flag(const struct process *process, int number, uint64_t host_flag);
/* Whether its action is to do nothing. */
bool signals_is_ignored(const struct process *process, int number);

/* To one task, or to any of the process's if that is NULL. False if too many are queued. */
bool signals_send(struct process *process, struct task *task, const struct signal_info *info);
/* The call earns its task a signal, such as SIGPIPE, which arrives once the call has returned. */
void signals_raise(struct call *call, int host_signal);
/* Drops those that are pending for the process or any of its tasks. */
void signals_discard(struct process *process, signal_set set);
/* Takes the default actions, and wakes the tasks, that a change has made due. */
void signals_settle(struct process *process);

void signals_block(struct task *task, signal_set set);
/* Until signals_restore_mask. */
void signals_block_for_now(struct task *task, signal_set set);
void signals_restore_mask(struct task *task);

/* To wait for these to change, wait on `&process->signals`. */
signal_set signals_pending(const struct task *task);
/* Those that are pending and not blocked, and that no other task is to take. */
signal_set signals_due(const struct task *task);
/* Which of its pending signals in `set` comes first, or 0. */
int signals_next(const struct task *task, signal_set set);
/* Takes that one; returns false if there is none. */
bool signals_take(struct task *task, signal_set set, struct signal_info *info);

/* The guest's forms of these things (signal_forms.c). */

/* Sets lose the signals that cannot be blocked. */
signal_set signals_decode_set(const struct process *process, const uint8_t *bytes);
void signals_encode_set(const struct process *process, uint8_t *bytes, signal_set set);
/* These return 0 or minus an errno. `size` is what the guest says that a set has. */
int signals_get_set(const struct call *call, guest_addr address, uint64_t size, signal_set *set);
int signals_put_set(const struct call *call, guest_addr address, signal_set set);
int signals_get_info(const struct call *call, guest_addr address, struct signal_info *info);
int signals_put_info(const struct call *call, guest_addr address, const struct signal_info *info);
void signals_encode_info(const struct process *process, uint8_t bytes[SIGNAL_INFO_BYTES],
                         const struct signal_info *info);

/* The alternate stack, as the fields of a LAYOUT_SIGALTSTACK, for a task whose stack pointer is
 * `sp`. Changing it returns 0 or minus an errno. */
bool signals_is_on_stack(const struct task *task, guest_addr sp);
void signals_describe_stack(const struct task *task, guest_addr sp, int64_t *fields);
int signals_change_stack(struct task *task, guest_addr sp, const int64_t *fields);
