/* Signals: what is asked for, what is pending, and sending them. Numbers are the guest's, unless a
 * name says that they are the host's. */
#pragma once

#include "sim/linux/abi.h"

struct process;
struct task;

enum { SIGNALS_MAX = 128 };

/* Bit n - 1 is for signal n. */
typedef unsigned __int128 signal_set;

/* What a siginfo tells. */
struct signal_info {
    int number, code; /* as the guest spells them */
    int sender, user; /* ids */
    int status;       /* of a child */
    int timer, overrun;
    uint64_t value;     /* from sigqueue or a timer */
    guest_addr address; /* of a fault */
};

struct signals {
    struct signal_action {
        int64_t handler, flags;
        signal_set mask;
    } actions[SIGNALS_MAX + 1];
    signal_set blocked, pending;
    int64_t stack[FIELDS_MAX]; /* from sigaltstack */
};

/* The call earns its task a signal, such as SIGPIPE, which arrives once the call has returned. */
void signals_raise(struct call *call, int host_signal);
/* Reads a guest's sigset_t, less the signals that cannot be blocked. */
int signals_get_set(const struct call *call, guest_addr address, uint64_t size, signal_set *set);

/* For signalfd. To wait for these to change, wait on `&process->signals`. */
signal_set signals_pending(const struct task *task);
/* Takes the next pending signal that is in `set`; returns false if there is none. */
bool signals_take(struct task *task, signal_set set, struct signal_info *info);
