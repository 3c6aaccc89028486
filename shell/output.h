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
/* For -o where that is a program, and so may replace one. */
bool output_check_program(const struct options *options, struct error *error);
/* Fails if `path` is a source file that a report of the profile would read. */
bool output_check_sources(const char *path, const struct profile *profile, struct error *error);
/* Fails if `path` looks like a file of C, C++ or assembly. A listing, or what a guest prints, may
 * rightly be named so. */
bool output_check_spares_code(const char *path, struct error *error);
/* Fails if `path` is `other`, which may be NULL. `role` says what that is. */
bool output_check_differs(const char *path, const char *role, const char *other,
                          struct error *error);

/* Whether it is a regular file with this text at its start. */
bool output_starts_with(const char *path, const char *text);
bool output_is_same_file(const char *path, const char *other);
/* Whether the options send a profile or trace to stdout, so that nothing else may go there. */
bool output_takes_stdout(const struct options *options);

/* It need not check `out` for errors. */
typedef bool (*output_writer)(const void *context, FILE *out, struct error *error);
/* An earlier file is replaced only if all goes well. A pipe that gets closed is no failure. */
bool output_write(const char *path, output_writer write, const void *context, struct error *error);
/* The same for a profile, from a command that runs no guest. Ctrl-C waits until it is complete. */
bool output_write_profile(const char *path, const struct profile *profile, struct error *error);
