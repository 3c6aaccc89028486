/* The files that a guest is given by its arguments and by the redirections of `run`. No output of
 * qsim's may take the place of one. */
#pragma once

#include "shell/options.h"
#include "shell/session.h"

struct guest_file {
    const char *role; /* NULL for an argument, which need not be a file */
    char *path;
};

typedef ARRAY(struct guest_file) guest_files;

guest_files guest_files_find(const struct options *options, const struct launch *launch);
void guest_files_clear(guest_files *files);
/* Fails if `path`, which may be NULL, is one of them. */
bool guest_files_check_spared(const guest_files *files, const char *path, struct error *error);
