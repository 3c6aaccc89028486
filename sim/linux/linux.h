/* Linux programs: loading them, and serving their system calls. */
#pragma once

#include "sim/machine.h"

struct linux_options {
    const char *path;
    const char *const *argv, *const *envp; /* each ends with NULL */
    const char *sysroot;                   /* NULL for Debian's cross folder */
    uint64_t seed;
    unsigned processors; /* 0 is taken as 1 */
    bool hermetic;
    void (*strace)(const char *line); /* may be NULL; else it is told of every call and signal */
    int stdio[3];                     /* host descriptors; the kernel keeps copies of its own */
    bool *stdin_was_read; /* may be NULL; else it is set when the guest reads stdio[0] */
};

/* A machine with the program loaded, at event 0. */
struct machine *linux_create_machine(const struct linux_options *options,
                                     const struct machine_options *machine_options,
                                     struct error *error);

/* Sends a signal of the host's to the first process, or to the group that has the terminal. Between
 * runs only. Returns false, and sends nothing, if that would kill the first process, or if the
 * machine runs no Linux program. */
bool linux_pass_signal(struct machine *machine, int host_signal, bool is_from_terminal);

/* Ends all processes at once, if the machine runs any. Between runs only. */
void linux_kill(struct machine *machine);

/* The number of the system call that the processor is about to make. */
uint64_t linux_syscall_number(const struct isa *isa, const struct cpu *cpu);
/* The host's number for the signal whose handler the processor has just entered. */
int linux_handled_signal(const struct isa *isa, const struct cpu *cpu);
/* NULL if the ABI has no such call. */
const char *linux_syscall_name(const struct isa *isa, uint64_t number);
bool linux_find_syscall(const struct isa *isa, const char *name, uint64_t *number);
