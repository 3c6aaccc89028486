/* Runs a program, or replays a trace, to its end without the shell. */
#pragma once

#include "shell/options.h"

/* Returns qsim's exit status. */
int batch_main(const struct options *options);
