/* The guest's places in the file system, and the names that it knows them by. */
#include "sim/linux/paths.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "sim/base/text.h"
#include "sim/linux/proc/proc.h"
#include "sim/linux/saved/saving.h"

enum { HERMETIC_UMASK = 022 };

/* The folders above the starting one have names too, as programs take ".." out of a path by
 * dropping the part before it. */
static const struct {
    const char *name, *host;
} work_aliases[] = {
    {"/.qsim/up/up/work", "."},
    {"/.qsim/up/up", ".."},
    {"/.qsim/up", "../.."},
    {"/.qsim", "../../.."},
};
static const char program_alias[] = "/.qsim-bin";

const char *path_after(const char *path, const char *folder)
{
    size_t length = strlen(folder);
    if (strncmp(path, folder, length) != 0 || (path[length] && path[length] != '/'))
        return NULL;
    return path + length;
}

void path_of_descriptor(int host, char name[NAME_MAX])
{
    snprintf(name, NAME_MAX, "/proc/self/fd/%d", host);
}

int path_of_open_file(int host, char path[PATH_MAX])
{
    char link[NAME_MAX];
    path_of_descriptor(host, link);
    ssize_t length = readlink(link, path, PATH_MAX - 1);
    path[MAX(length, 0)] = '\0';
    return (int)host_result(length);
}

int paths_name_of(const struct process *process, const struct file *file, char path[PATH_MAX])
{
    const struct paths *paths = &process->paths;
    if (file->kind == &proc_kind)
        return snprintf(path, PATH_MAX, "%s", file->path);
    if (file->kind->name && !(file->opened.st_mode & S_IFMT))
        return snprintf(path, PATH_MAX, "%s", file->kind->name);
    if (file->kind->name)
        return snprintf(path, PATH_MAX, "%s:[%ju]", file->kind->name,
                        (uintmax_t)file->opened.st_ino);
    if (process->hermetic && S_ISFIFO(file->opened.st_mode))
        return snprintf(path, PATH_MAX, "pipe:[0]");
    char host[PATH_MAX];
    TRY(path_of_open_file(file->host, host));

    const char *prefix = "", *rest = host;
    if (process->hermetic && file_is_same(file, paths->program) &&
        path_after(host, paths->aliases.items[paths->aliases.count - 1].host)) {
        prefix = program_alias;
        rest = text_base_name(host) - 1;
    } else if (process->hermetic && path_after(host, paths->aliases.items[0].host)) {
        prefix = paths->aliases.items[0].name;
        rest = path_after(host, paths->aliases.items[0].host);
    }
    int length = snprintf(path, PATH_MAX, "%s%s", prefix, rest);
    return length < PATH_MAX ? length : -ENAMETOOLONG;
}

static bool add_aliases(struct paths *paths)
{
    for (size_t i = 0; i < COUNT_OF(work_aliases); i++) {
        char *host = realpath(work_aliases[i].host, NULL);
        if (!host)
            return false;
        ARRAY_PUSH(paths->aliases, (struct alias){work_aliases[i].name, host});
    }
    char folder[PATH_MAX];
    if (path_of_open_file(paths->program->host, folder) < 0)
        return false;
    folder[text_base_name(folder) - folder - 1] = '\0';
    ARRAY_PUSH(paths->aliases, (struct alias){program_alias, alloc_string(folder)});
    return true;
}

bool paths_start(struct process *process, int program, const char *sysroot, struct error *error)
{
    struct paths *paths = &process->paths;
    mode_t host_umask = umask(0);
    umask(host_umask);
    paths->umask = process->hermetic ? HERMETIC_UMASK : host_umask;
    paths->sysroot = realpath(sysroot, NULL);
    if (!paths->sysroot)
        paths->sysroot = alloc_string(sysroot);
    paths->program = file_create(fcntl(program, F_DUPFD_CLOEXEC, 0));
    paths->cwd = file_create(open(".", O_PATH | O_CLOEXEC));
    if (process->hermetic && !add_aliases(paths))
        return error_set(error, "cannot find the current folder and the program's: %s",
                         strerror(errno));
    return true;
}

ARCHIVE_COVERS(struct paths, 56);
void paths_archive(struct archive *archive, struct process *process)
{
    struct paths *paths = &process->paths;
    saving_file(archive, &paths->cwd);
    saving_file(archive, &paths->program);
    archive_string(archive, &paths->sysroot);
    ARCHIVE_UP_TO(archive, paths->umask, ALLPERMS);
    for (size_t i = 0; process->hermetic && i <= COUNT_OF(work_aliases); i++) {
        const char *name = i < COUNT_OF(work_aliases) ? work_aliases[i].name : program_alias;
        if (archive->reads)
            ARRAY_PUSH(paths->aliases, (struct alias){.name = name});
        archive_string(archive, &paths->aliases.items[i].host);
    }
}

void paths_clear(struct paths *paths)
{
    file_release(paths->cwd);
    file_release(paths->program);
    free(paths->sysroot);
    ARRAY_EACH (alias, paths->aliases)
        free(alias->host);
    ARRAY_CLEAR(paths->aliases);
}
