/* Linux's part of a saved state. docs/state-format.md gives the bytes. */
#pragma once

#include "sim/container.h"
#include "sim/linux/linux.h"

#define CHUNK_LINUX CHUNK_TYPE('L', 'N', 'U', 'X')
#define CHUNK_HOST_FILE CHUNK_TYPE('L', 'F', 'I', 'L') /* key: its number */

/* Between runs, for a machine whose kernel is Linux and whose guest has not ended. It fails
 * if the guest has `path` open, which the writer is to replace. */
bool linux_save(struct machine *machine, struct container_writer *writer, const char *path,
                struct error *error);

/* For a machine whose only file of the host is its input. */
void host_files_save_stdin(int host, struct container_writer *writer);

/* The host's files of a saved state, opened again. */
struct host_files;

/* Of the options, only stdio, stdin_was_read and strace are used. Warnings go to the machine. */
struct host_files *host_files_create(const struct container *container, struct machine *machine,
                                     const struct linux_options *options, struct error *error);
/* Closes those that no kernel has taken. These two take NULL. */
void host_files_close(struct host_files *hosts);
void host_files_destroy(struct host_files *hosts);
/* Tells of each file that a restored run would open. */
bool host_files_describe(const struct container *container,
                         void (*tell)(void *context, const char *text), void *context,
                         struct error *error);

/* A kernel for a machine that is as it was when Linux was saved, with all its images. It takes the
 * descriptors out of `hosts`. */
struct kernel *linux_restore(struct machine *machine, const struct container *container,
                             struct host_files *hosts, struct error *error);
