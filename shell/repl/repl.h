/* The interactive shell, as `qsim PROG` and `qsim replay TRACE` open it. */
#pragma once

struct options;

/* Runs the options' -ex and -x commands, then those on stdin unless --batch was given. Returns
 * qsim's exit status. */
int repl_main(const struct options *options);
