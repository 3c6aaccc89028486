/* `qsim diff`. */
#pragma once

#include "shell/options.h"

/* --fail-above is kept in these parts of a percent, so that the gate needs no rounding. */
enum { DIFF_LIMIT_UNIT = 1000000 };

int diff_command_main(const struct options *options);
/* For --fail-above. */
bool diff_command_set_limit(struct options *options, const char *text, struct error *error);
