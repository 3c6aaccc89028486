/* The ABI of Linux on Alpha: the descriptor, and the parts that it is made of. */
#pragma once

#include "sim/linux/abi.h"

enum { ALPHA_SYSCALL_COUNT = 561, ALPHA_OWN_SYSCALLS = 21 };

extern const struct abi alpha_abi;

/* names.c */
extern const char *const alpha_syscall_names[ALPHA_SYSCALL_COUNT];
/* calls.c */
extern const struct syscall alpha_own_syscalls[ALPHA_OWN_SYSCALLS];
/* signals.c */
extern const struct signal_abi alpha_signal_abi;
/* The si_code for a set of enum alpha_exception. */
int alpha_float_code(uint64_t exceptions);
