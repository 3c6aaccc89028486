/* A line of text for each system call, signal and exit, much as strace writes them. These do
 * nothing unless the system has somewhere to send the lines. */
#pragma once

#include <stdio.h>

#include "sim/linux/call.h"

struct held_lines {
    char **items;
    size_t count, capacity;
};

/* Until strace_call, other lines wait in `held`, so that a signal follows the call that sent it. */
void strace_begin_call(const struct call *call, struct held_lines *held);
/* A try of the call has ended, with that result or -EWAITING. */
void strace_call(const struct call *call, uint64_t number, int64_t result);
void strace_signal(const struct task *task, const struct signal_info *info);
/* The process's news says how. */
void strace_end(const struct process *process);

/* strace/arguments.c */

/* Writes the argument with that index. What the call gives back is shown only if it succeeded. */
void strace_write_argument(FILE *out, const struct call *call, unsigned index, int64_t result);
void strace_write_signal(FILE *out, const struct abi *abi, int64_t number);
