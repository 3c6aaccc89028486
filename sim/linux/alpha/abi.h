/* The ABI of Linux on Alpha: the descriptor, and the parts that it is made of. */
#pragma once

#include "sim/linux/abi.h"

enum { ALPHA_SYSCALL_COUNT = 561, ALPHA_OWN_SYSCALLS = 13 };

extern const struct abi alpha_abi;

/* names.c */
extern const char *const alpha_syscall_names[ALPHA_SYSCALL_COUNT];
/* calls.c */
extern const struct syscall alpha_own_syscalls[ALPHA_OWN_SYSCALLS];
