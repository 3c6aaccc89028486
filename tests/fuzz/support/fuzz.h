/* What every fuzz target is built on. A target is one file in tests/fuzz that defines fuzz_one.
 *
 * Before the first input the process shuts itself in (jail.h), so whatever an input makes qsim or a
 * guest do stays inside. The current folder is a small scratch folder, which is emptied after each
 * input. Stdin, stdout and stderr are /dev/null, unless libFuzzer is given -close_fd_mask=0.
 *
 * An input fails if qsim crashes, fails an assertion, leaks memory or a descriptor, asks for a huge
 * block or takes too much CPU time. An error message is no failure. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "shell/subcommands.h"

/* The target. */
void fuzz_one(const uint8_t *data, size_t size);

/* Runs qsim in this process, with these words after its name. Returns the exit status. */
#define FUZZ_QSIM(...) subcommand_dispatch((const char *const[]){__VA_ARGS__, NULL})

/* Makes or replaces a file in the scratch folder. */
void fuzz_write_file(const char *name, const void *data, size_t size);

/* Presses Ctrl-C at this interval until the input is done. A guest may rightly wait for ever, but
 * the shell must come back from it. */
void fuzz_keep_pressing_ctrl_c(unsigned milliseconds);
