/* The interactive shell, as `qsim PROG` and `qsim replay TRACE` open it. */
#pragma once

#include <stdbool.h>

struct options;
struct repl;

/* Runs the options' -ex and -x commands, then those on stdin unless --batch was given. Returns
 * qsim's exit status. */
int repl_main(const struct options *options);

/* Its first and last steps, which fail as a command does. The first needs `options` set and the
 * rest zeroed. The last completes the output files, and frees all. */
bool repl_open(struct repl *repl);
bool repl_close(struct repl *repl);
