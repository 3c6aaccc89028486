/* Writes the system calls of the run-time code. */
#pragma once

#include "profiler/rewrite/translation.h"

enum { SYSCALL_FRAME = 32 }; /* at the stack pointer, for arguments that have no register */

struct argument {
    bool is_register;
    uint64_t value;
};

/* For CALL, where `t` is the translation. IN names a work register. */
#define NUMBER(value) ((struct argument){false, (value)})
#define IN(work_index) ((struct argument){true, t->as.target->work[work_index]})
#define CALL(name, failed, ...)                                            \
    syscalls_call(t, name, failed, (const struct argument[]){__VA_ARGS__}, \
                  COUNT_OF(((const struct argument[]){__VA_ARGS__})))

/* Goes to `failed`, unless that is 0, if the call fails. Uses the last work register. */
void syscalls_call(struct translation *t, const char *name, label failed,
                   const struct argument *arguments, unsigned count);
/* For one whose arguments are in place. */
void syscalls_enter(struct translation *t, const char *name);
