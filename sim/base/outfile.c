#include "sim/base/outfile.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "sim/base/alloc.h"

enum { MAX_LINKS = 40, MAX_LEFTOVERS = 1000 };

static char *follow_links(const char *path)
{
    char text[PATH_MAX], *result = alloc_string(path);
    for (int links = 0; links < MAX_LINKS; links++) {
        ssize_t length = readlink(result, text, sizeof text);
        if (length <= 0)
            break;
        const char *slash = strrchr(result, '/');
        int folder = slash && text[0] != '/' ? (int)(slash + 1 - result) : 0;
        char *next = alloc_printf("%.*s%.*s", folder, result, (int)length, text);
        free(result);
        result = next;
    }
    return result;
}

char *outfile_destination(const char *path)
{
    char folder[PATH_MAX], *end = follow_links(path);
    if (end[0] == '/' || !getcwd(folder, sizeof folder))
        return end;
    char *absolute = alloc_printf("%s/%s", folder, end);
    free(end);
    return absolute;
}

static char *partial_name(const char *destination, int taken)
{
    return taken ? alloc_printf("%s.%d.partial", destination, taken)
                 : alloc_printf("%s.partial", destination);
}

static bool is_before(struct timespec a, struct timespec b)
{
    return a.tv_sec != b.tv_sec ? a.tv_sec < b.tv_sec : a.tv_nsec < b.tv_nsec;
}

char *outfile_find_unfinished(const char *path)
{
    enum { MOST_MISSING = 8 }; /* the user may have removed some */
    struct stat status;
    struct timespec latest = stat(path, &status) == 0 ? status.st_mtim : (struct timespec){0};
    char *destination = follow_links(path), *found = NULL;
    for (int taken = 0, missing = 0; missing < MOST_MISSING && taken < MAX_LEFTOVERS; taken++) {
        char *name = partial_name(destination, taken);
        if (stat(name, &status) != 0) {
            missing++;
        } else if (!is_before(status.st_mtim, latest)) {
            latest = status.st_mtim;
            free(found);
            found = alloc_string(name);
        }
        free(name);
    }
    free(destination);
    return found;
}

/* A name that is taken belongs to another run, or to one that was killed: neither is ours to
 * replace. */
static int open_partial(struct outfile *file)
{
    file->destination = outfile_destination(file->path);
    for (int taken = 0; taken < MAX_LEFTOVERS; taken++) {
        char *name = partial_name(file->destination, taken);
        int fd = open(name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, DEFFILEMODE);
        if (fd >= 0) {
            file->partial = name;
            return fd;
        }
        free(name);
        if (errno != EEXIST)
            break;
    }
    return -1;
}

static bool names_descriptor(const char *path, int fd)
{
    if (strcmp(path, "-") == 0)
        return fd == STDOUT_FILENO;
    struct stat named, open;
    return stat(path, &named) == 0 && fstat(fd, &open) == 0 && named.st_dev == open.st_dev &&
           named.st_ino == open.st_ino;
}

/* A descriptor, or -1 with errno. */
static int open_output(struct outfile *file)
{
    for (int fd = STDOUT_FILENO; fd <= STDERR_FILENO; fd++)
        if (names_descriptor(file->path, fd))
            return fcntl(fd, F_DUPFD_CLOEXEC, 0);
    struct stat earlier;
    if (stat(file->path, &earlier) != 0)
        return errno == ENOENT && file->path[0] ? open_partial(file) : -1;
    if (!S_ISREG(earlier.st_mode))
        return open(file->path, O_WRONLY | O_NOCTTY | O_CLOEXEC);
    if (access(file->path, W_OK) != 0)
        return -1;
    int fd = open_partial(file);
    if (fd >= 0)
        fchmod(fd, earlier.st_mode & ACCESSPERMS);
    return fd;
}

struct outfile *outfile_create(const char *path, struct error *error)
{
    struct outfile *file = NEW(struct outfile);
    file->path = alloc_string(path);
    file->fd = open_output(file);
    if (file->fd >= 0)
        return file;
    outfile_report(file, errno, error);
    outfile_destroy(file);
    return NULL;
}

static const char *shown_name(const struct outfile *file)
{
    return strcmp(file->path, "-") == 0 ? "standard output" : file->path;
}

bool outfile_check_binary(const struct outfile *file, struct error *error)
{
    return !isatty(file->fd) ||
           error_set(error,
                     "cannot write %s: it is a terminal, and the output is binary; "
                     "name a file, or redirect it",
                     shown_name(file));
}

int outfile_finish(struct outfile *file)
{
    int fd = file->fd;
    file->fd = -1;
    /* A network file system may report a full disk only on closing. */
    if (close(fd) != 0 && errno != EINTR)
        return errno;
    if (file->partial && rename(file->partial, file->destination) != 0)
        return errno;
    free(file->partial);
    file->partial = NULL;
    return 0;
}

static const char *advice_for(int failure)
{
    if (failure == ENOSPC || failure == EDQUOT)
        return "free some space, or name a file elsewhere";
    if (failure == EFBIG)
        return "raise `ulimit -f`, or name a file elsewhere";
    if (failure == ENOENT)
        return "create its folder, or name a file elsewhere";
    return "name another file";
}

bool outfile_report(const struct outfile *file, int failure, struct error *error)
{
    bool kept = file->partial && file->keep_partial;
    return error_set(error, "cannot write %s: %s; %s%s%s", shown_name(file), strerror(failure),
                     advice_for(failure), kept ? ". What was recorded until then is in " : "",
                     kept ? file->partial : "");
}

void outfile_destroy(struct outfile *file)
{
    if (!file)
        return;
    if (file->fd >= 0)
        close(file->fd);
    if (file->partial && !file->keep_partial)
        unlink(file->partial);
    free(file->partial);
    free(file->destination);
    free(file->path);
    free(file);
}
