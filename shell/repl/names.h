/* The names that a command's argument may be, for completion and for mending typing mistakes. */
#pragma once

#include "sim/machine.h"

enum name_kind {
    NAMES_FUNCTIONS = 1 << 0,
    NAMES_DATA = 1 << 1,
    NAMES_REGISTERS = 1 << 2, /* without the `$` */
    NAMES_VARIABLES = 1 << 3, /* registers and counts, with it */
    NAMES_EVENTS = 1 << 4,
    NAMES_SYSCALLS = 1 << 5,
    NAMES_SIGNALS = 1 << 6,
    NAMES_EXPRESSION = NAMES_FUNCTIONS | NAMES_DATA | NAMES_VARIABLES,
    /* Only completion knows these. */
    NAMES_FILES = 1 << 7,
    NAMES_COMMANDS = 1 << 8,
};

/* A name lasts only for the call. */
struct name_visitor {
    void (*visit)(struct name_visitor *self, const char *name);
};

void names_visit(struct machine *machine, unsigned kinds, struct name_visitor *visitor);

/* Ends the error for a name that was not found: "; did you mean 'NAME'?", or nothing if no name is
 * near. */
struct hint {
    char text[128];
    unsigned distance; /* of that name, as in struct suggestion */
};
struct hint names_hint(struct machine *machine, unsigned kinds, const char *typed);
