/* The files that qsim writes: checking them before any long work, and writing those of text. */
#pragma once

#include <stdio.h>

#include "shell/options.h"

/* Fails if an output of the options cannot be written, or names an input or another output. */
bool output_check_options(const struct options *options, struct error *error);
/* The same for one more profile or trace. `own` is the one of the options' outputs that it may
 * replace, or NULL. */
bool output_check_extra(const struct options *options, const char *path, const char *own,
                        struct error *error);

bool output_is_same_file(const char *path, const char *other);
/* Whether the options send a profile or trace to stdout, so that nothing else may go there. */
bool output_takes_stdout(const struct options *options);

/* It need not check `out` for errors. */
typedef bool (*output_writer)(const void *context, FILE *out, struct error *error);
/* An earlier file is replaced only if all goes well. A pipe that gets closed is no failure. */
bool output_write(const char *path, output_writer write, const void *context, struct error *error);
