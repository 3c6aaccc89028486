/* `qsim rewrite`, and the reading of the counts that its programs write. */
#pragma once

#include "profiler/profile.h"
#include "shell/options.h"

int rewrite_command_main(const struct options *options);

/* The profile in a counts file, with warnings of what is wrong with it. The caller destroys it. */
struct profile *rewrite_command_read_counts(const char *path, const struct options *options,
                                            struct error *error);
