/* From the guest's paths to the host's files. qsim walks each path itself, a part at a time, so the
 * host never follows a symbolic link on the guest's behalf. That keeps links within the sysroot,
 * and the guest out of the host's /proc, where qsim's own memory and descriptors are. */
#pragma once

#include <limits.h>
#include <sys/stat.h>

#include "sim/base/alloc.h"
#include "sim/base/error.h"

struct file;
struct process;

struct paths {
    struct file *cwd, *program;
    char *sysroot;
    unsigned umask;
    /* In a hermetic run, the fixed names of folders. The longer of two names comes first. */
    ARRAY(struct alias {
        const char *name;
        char *host;
    })
    aliases;
};

enum { PROC_PATH_BYTES = 64 };

/* Where a path leads, in the form that the host's *at calls take. Nothing need be there yet. */
struct location {
    int folder;
    char name[NAME_MAX + 2];
    bool in_sysroot;
    char proc[PROC_PATH_BYTES]; /* if it is in the guest's /proc or /sys: where; the rest is unused
                                 */
    /* If the path names something that the guest has open: that, and `name` is the host's link. */
    struct file *file;
    int nofollow; /* AT_SYMLINK_NOFOLLOW, or 0 if the host is to follow that link */
};

/* Beside AT_SYMLINK_NOFOLLOW and AT_EMPTY_PATH. */
enum {
    PATH_ENTRY = 1 << 28,   /* is to be made or removed: not followed even with a trailing slash */
    PATH_ON_HOST = 1 << 29, /* is not tried in the sysroot */
    PATH_NEW = 1 << 27,     /* is to be made, if it is not there */
};

bool paths_start(struct process *process, int program, const char *sysroot, struct error *error);
void paths_clear(struct paths *paths);

/* `folder` is a guest's descriptor or AT_FDCWD. These return minus an errno if they fail. */
int paths_find(struct process *process, int64_t folder, const char *path, int64_t flags,
               struct location *location);
/* Returns a host descriptor. */
int location_open(const struct process *process, const struct location *location, int flags,
                  unsigned mode);
int location_status(struct process *process, const struct location *location, struct stat *status);
void location_close(struct location *location);
/* The absolute path by which the guest knows an open file. Returns its length. */
int paths_name_of(const struct process *process, const struct file *file, char path[PATH_MAX]);

/* If `path` is `folder` or lies in it, what follows that; otherwise NULL. */
const char *path_after(const char *path, const char *folder);
/* Whether a descriptor of the host would show a guest qsim's memory, or the host's /proc. */
bool path_exposes_qsim(int host);
/* The host's link to one of qsim's descriptors. */
void path_of_descriptor(int host, char name[NAME_MAX]);
/* Where that link leads. Returns the length. */
int path_of_open_file(int host, char path[PATH_MAX]);
