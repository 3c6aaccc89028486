/* qsim's commands, once each. Dispatch, help, suggestions, completion and the manual page all read
 * these rows. */
#pragma once

#include "shell/options.h"

struct subcommand {
    const char *name;  /* NULL for plain `qsim PROG`, which is the first row */
    const char *title; /* what messages call it */
    enum scope scope;
    const char *operand; /* what its first one is, in words; NULL if it may be left out */
    const char *usage, *summary, *details, *examples;
    int (*main)(const struct options *options); /* returns the exit status */
};

const struct subcommand *subcommand_rows(size_t *count);
/* NULL if there is none of that name. */
const struct subcommand *subcommand_find(const char *name);
/* The first that has one of these scopes. */
const struct subcommand *subcommand_of(unsigned scopes);
/* The name that a mistyped one most likely stands for, or NULL. */
const char *subcommand_suggest(const char *typed);

/* For printf("%s", subcommand_help_line(command).text), which gives "qsim dump --help". */
struct help_line {
    char text[sizeof "qsim a-command's-name --help"];
};
struct help_line subcommand_help_line(const struct subcommand *command);

/* Does what a whole command line says. `argv` starts after qsim's own name. Returns the exit
 * status. */
int subcommand_dispatch(const char *const *argv);
