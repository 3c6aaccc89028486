/* Loading a guest, for the tests' tools. */
#pragma once

#include <stdio.h>
#include <unistd.h>

#include "sim/linux/linux.h"

/* As `qsim run --hermetic --engine ENGINE --cpus PROCESSORS PROGRAM`, with the guest's output on
 * stderr. */
static inline struct machine *load_guest_on(const char *engine, const char *program,
                                            unsigned processors)
{
    const struct linux_options options = {
        .path = program,
        .argv = (const char *[]){program, NULL},
        .envp = (const char *[]){NULL},
        .processors = processors,
        .hermetic = true,
        .stdio = {STDIN_FILENO, STDERR_FILENO, STDERR_FILENO},
    };
    struct error error;
    struct machine *machine =
        linux_create_machine(&options, &(struct machine_options){.engine = engine}, &error);
    if (!machine) {
        fprintf(stderr, "%s\n", error.message);
        exit(EXIT_FAILURE);
    }
    return machine;
}

static inline struct machine *load_guest(const char *engine, const char *program)
{
    return load_guest_on(engine, program, 1);
}
