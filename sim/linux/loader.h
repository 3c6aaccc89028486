/* What execve does: putting a program, its dynamic loader and its first stack into memory. */
#pragma once

#include "sim/linux/elf_file.h"
#include "sim/linux/process.h"

enum { LOADER_ARGUMENT_BYTES_MAX = GUEST_STACK_BYTES / 4 };

struct program {
    struct loaded_file {
        struct elf_file elf;
        struct file *file; /* NULL for the loader of a static program */
        guest_addr bias;
    } main, loader;
    const struct isa *isa;
};

/* Opens and checks the files, which decide the ISA. Gives the process its ABI and its paths. */
bool loader_open(struct process *process, const struct linux_options *options,
                 struct program *program, struct error *error);
/* The same for a process that has a program already, and cannot change its ISA. Takes `host`
 * over, and returns 0 or minus an errno. */
int loader_open_next(struct process *process, int host, const char *path, struct program *program,
                     struct error *error);
/* Once the process has a machine, makes that ready to run. */
bool loader_load(struct process *process, const struct linux_options *options,
                 struct program *program, struct error *error);
void loader_close(struct program *program);

/* Maps the stack, fills it and sets the stack pointer (stack.c). */
bool loader_build_stack(struct process *process, const struct linux_options *options,
                        const struct program *program, struct error *error);
