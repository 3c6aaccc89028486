/* Shuts the process in, with namespaces of its own for users, mounts, processes, the network and
 * System V objects. It needs no privilege, and leaves none. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* The current folder afterwards: empty, in memory, and of a limited size. */
#define JAIL_SCRATCH "/scratch"

/* A file or folder that stays in view, at its own absolute path. */
struct jail_share {
    const char *path;
    bool writable;
};

/* Besides those there are only a few devices like /dev/null, and the process itself in /proc. The
 * only network is a loopback of its own. It returns in a new process, for which the old one waits;
 * if any step fails, both exit. The process must have one thread. */
void jail_enter(const struct jail_share *shares, size_t count);
