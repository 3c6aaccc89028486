/* Walking a path: through the sysroot, the host's folders, and the guest's own /proc. */
#include <fcntl.h>
#include <linux/magic.h>
#include <stdio.h>
#include <string.h>
#include <sys/sysmacros.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "sim/linux/kinds/kinds.h"
#include "sim/linux/proc/proc.h"

enum { LINKS_MAX = 40 };

/* The memory devices, from the kernel's list of device numbers. */
enum { MEMORY_MAJOR = 1, PHYSICAL_MINOR = 1, KERNEL_MINOR = 2 };

/* What a step of the walk returns, if not minus an errno. */
enum { WALK_ON, WALK_ARRIVED, WALK_FROM_ROOT };

/* A sysroot has these only as empty places to mount or write in. */
static const char *const host_trees[] = {"/dev", "/proc", "/sys"};
static const char *const host_folders[] = {"", "/tmp", "/var/tmp"};
/* These would tell the guest's loader about the host's libraries, and lead its C library to a
 * cache daemon that speaks in the host's layouts. */
static const char *const hidden_on_host[] = {"/etc/ld.so.cache", "/etc/ld.so.preload",
                                             "/var/run/nscd"};

/* Folders of these names hold what is installed, wherever they are. */
static const char *const installed_names[] = {"bin",   "etc",     "include", "lib",  "lib32",
                                              "lib64", "libexec", "sbin",    "share"};

struct walk {
    struct process *process;
    struct location *at; /* `folder` is where the walk has come to, `name` the current part */
    int64_t flags;
    char path[PATH_MAX];
    const char *rest;
    unsigned depth; /* below the sysroot, if it is in there */
    unsigned links;
    bool is_sealed; /* it has led among what is installed in the sysroot, to nothing */
};

void location_close(struct location *location)
{
    if (location->folder >= 0)
        close(location->folder);
    location->folder = AT_FDCWD;
}

/* The host's /proc and /sys describe it and qsim, and neither is the guest's business. */
static bool describes_host(int host)
{
    struct statfs system;
    return fstatfs(host, &system) == 0 &&
           (system.f_type == PROC_SUPER_MAGIC || system.f_type == SYSFS_MAGIC);
}

static int enter(struct walk *walk, int folder, const char *name)
{
    int next = openat(folder, name, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    TRY(host_result(next));
    location_close(walk->at);
    walk->at->folder = next;
    walk->at->proc[0] = '\0';
    return WALK_ON;
}

/* No host call can succeed on such a location. */
static int enter_proc(struct walk *walk, const char *path)
{
    location_close(walk->at);
    walk->at->folder = -1;
    int length = snprintf(walk->at->proc, sizeof walk->at->proc, "%s", path);
    return length < PROC_PATH_BYTES ? WALK_ON : -ENOENT;
}

static int enter_file(struct walk *walk, const struct file *file)
{
    if (!S_ISDIR(file->opened.st_mode))
        return -ENOTDIR;
    return file->kind == &proc_kind ? enter_proc(walk, file->path) : enter(walk, file->host, ".");
}

static int enter_root(struct walk *walk)
{
    walk->depth = 0;
    return enter(walk, AT_FDCWD, walk->at->in_sysroot ? walk->process->paths.sysroot : "/");
}

/* Takes the next part as the name. Returns its length, which is 0 at the end of the path. */
static int take_part(struct walk *walk)
{
    walk->rest += strspn(walk->rest, "/");
    size_t length = strcspn(walk->rest, "/");
    if (length > NAME_MAX)
        return -ENAMETOOLONG;
    memcpy(walk->at->name, walk->rest, length);
    walk->at->name[length] = '\0';
    walk->rest += length;
    return (int)length;
}

static bool is_at_last_part(const struct walk *walk)
{
    return !walk->rest[strspn(walk->rest, "/")];
}

static bool is_named(const struct walk *walk, const char *name)
{
    return strcmp(walk->at->name, name) == 0;
}

static int arrive_at_folder(struct walk *walk)
{
    snprintf(walk->at->name, sizeof walk->at->name, ".");
    return WALK_ARRIVED;
}

static int arrive_at_file(struct walk *walk, struct file *file)
{
    if (file->kind == &proc_kind) {
        TRY(enter_proc(walk, file->path));
        return WALK_ARRIVED;
    }
    location_close(walk->at);
    path_of_descriptor(file->host, walk->at->name);
    walk->at->proc[0] = '\0';
    walk->at->file = file;
    walk->at->nofollow = 0;
    return WALK_ARRIVED;
}

/* Makes `start`, and then what was left of the path, the path to walk. */
static int redirect(struct walk *walk, const char *start)
{
    char path[PATH_MAX];
    if (snprintf(path, sizeof path, "%s%s", start, walk->rest) >= (int)sizeof path)
        return -ENAMETOOLONG;
    walk->rest = memcpy(walk->path, path, strlen(path) + 1);
    return 0;
}

static int follow_link(struct walk *walk, const char *target)
{
    if (++walk->links > LINKS_MAX)
        return -ELOOP;
    TRY(redirect(walk, target));
    if (target[0] != '/')
        return WALK_ON;
    return walk->at->in_sysroot ? enter_root(walk) : WALK_FROM_ROOT;
}

static bool keeps_link(const struct walk *walk)
{
    return is_at_last_part(walk) &&
           (walk->flags & PATH_ENTRY || (walk->flags & AT_SYMLINK_NOFOLLOW && !*walk->rest));
}

static bool leads_into_proc(const struct walk *walk)
{
    struct stat here, root;
    return !walk->at->in_sysroot && (is_named(walk, "proc") || is_named(walk, "sys")) &&
           fstat(walk->at->folder, &here) == 0 && stat("/", &root) == 0 &&
           here.st_dev == root.st_dev && here.st_ino == root.st_ino;
}

static int step_in_proc(struct walk *walk)
{
    struct location *at = walk->at;
    if (is_named(walk, "..")) {
        *strrchr(at->proc, '/') = '\0';
        return at->proc[0] ? WALK_ON : enter(walk, AT_FDCWD, "/");
    }
    char path[sizeof at->proc + sizeof at->name], target[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", at->proc, at->name);
    struct proc_node node;
    TRY(proc_find(walk->process, path, &node));
    const struct proc_entry *entry = node.entry;
    if (S_ISREG(entry->type) && *walk->rest)
        return -ENOTDIR;
    if (!S_ISLNK(entry->type) || keeps_link(walk))
        return enter_proc(walk, path);
    if (entry->target)
        return (*walk->rest ? enter_file(walk, entry->target(&node))
                            : arrive_at_file(walk, entry->target(&node)));
    TRY(proc_read_link(walk->process, path, target));
    return follow_link(walk, target);
}

static int step(struct walk *walk)
{
    struct location *at = walk->at;
    int length = take_part(walk);
    TRY(length);
    if (!length)
        return arrive_at_folder(walk);
    if (is_named(walk, ".") || (is_named(walk, "..") && at->in_sysroot && !walk->depth))
        return WALK_ON;
    if (at->proc[0] || leads_into_proc(walk))
        return step_in_proc(walk);
    if (is_named(walk, "..")) {
        walk->depth--;
        return enter(walk, at->folder, "..");
    }
    if (describes_host(at->folder))
        return -ENOENT;

    bool is_last = is_at_last_part(walk), has_slash = *walk->rest;
    if (!keeps_link(walk)) {
        char target[PATH_MAX];
        ssize_t size = readlinkat(at->folder, at->name, target, sizeof target - 1);
        if (size > 0) {
            target[size] = '\0';
            return follow_link(walk, target);
        }
    }
    if (!is_last) {
        walk->depth++;
        return enter(walk, at->folder, at->name);
    }
    if (has_slash)
        memcpy(at->name + length, "/", sizeof "/");
    return WALK_ARRIVED;
}

static int take_steps(struct walk *walk)
{
    int result = WALK_ON;
    while (result == WALK_ON)
        result = step(walk);
    return result;
}

static bool belongs_to_host(const char *path)
{
    for (size_t i = 0; i < COUNT_OF(host_trees); i++)
        if (path_after(path, host_trees[i]))
            return true;
    for (size_t i = 0; i < COUNT_OF(host_folders); i++) {
        const char *rest = path_after(path, host_folders[i]);
        if (rest && !rest[strspn(rest, "/.")])
            return true;
    }
    return false;
}

/* `folder` is the last of the path's folders that the sysroot has. Of a folder such as /usr/share,
 * the subfolders that only the host has are not the sysroot's concern. */
static bool is_installed(const struct walk *walk, int folder, bool is_parent)
{
    char path[PATH_MAX];
    const char *rest =
        path_of_open_file(folder, path) < 0 ? NULL : path_after(path, walk->process->paths.sysroot);
    for (; rest && *rest; rest = strchrnul(rest + 1, '/')) {
        for (size_t i = 0; i < COUNT_OF(installed_names); i++) {
            const char *below = path_after(rest + 1, installed_names[i]);
            if (below && (*below || is_parent))
                return true;
        }
    }
    return false;
}

/* Only what exists already is taken from the sysroot, so new files are made on the host. */
static bool is_found_in_sysroot(struct walk *start)
{
    start->is_sealed = false;
    if (start->flags & PATH_ON_HOST || belongs_to_host(start->rest))
        return false;
    struct walk walk = *start;
    struct location *at = walk.at;
    struct stat status;
    at->in_sysroot = true;
    if (enter_root(&walk) != WALK_ON)
        return at->in_sysroot = false;
    bool has_arrived = take_steps(&walk) == WALK_ARRIVED;
    at->in_sysroot = has_arrived && fstatat(at->folder, at->name, &status, at->nofollow) == 0;
    if (!at->in_sysroot && walk.flags & PATH_NEW)
        start->is_sealed = is_installed(&walk, at->folder, has_arrived);
    return at->in_sysroot;
}

static int walk_from_root(struct walk *walk)
{
    if (is_found_in_sysroot(walk))
        return WALK_ARRIVED;
    for (size_t i = 0; i < COUNT_OF(hidden_on_host); i++)
        if (path_after(walk->rest, hidden_on_host[i]))
            return -ENOENT;
    ARRAY_EACH (alias, walk->process->paths.aliases) {
        const char *rest = path_after(walk->rest, alias->name);
        if (rest) {
            walk->rest = rest;
            TRY(redirect(walk, alias->host));
            break;
        }
    }
    TRY(enter_root(walk));
    return take_steps(walk);
}

static int walk_from_folder(struct walk *walk, int64_t folder)
{
    struct process *process = walk->process;
    struct file *file =
        folder == AT_FDCWD ? process->paths.cwd : files_get(&process->files, folder);
    if (!*walk->rest && !(walk->flags & AT_EMPTY_PATH))
        return -ENOENT;
    if (!file)
        return -EBADF;
    if (!*walk->rest)
        return arrive_at_file(walk, file);
    TRY(enter_file(walk, file));
    return take_steps(walk);
}

int paths_find(struct process *process, int64_t folder, const char *path, int64_t flags,
               struct location *location)
{
    *location = (struct location){.folder = AT_FDCWD, .nofollow = AT_SYMLINK_NOFOLLOW};
    struct walk walk = {.process = process, .at = location, .flags = flags, .rest = path};
    int result = path[0] == '/' ? WALK_FROM_ROOT : walk_from_folder(&walk, folder);
    while (result == WALK_FROM_ROOT)
        result = walk_from_root(&walk);
    if (result >= 0 && location->proc[0] && flags & PATH_ENTRY)
        result = -EPERM;
    /* On the host, the new file would spoil another installation. In the sysroot, it would make the
     * next run differ from this one. */
    struct stat status;
    if (walk.is_sealed && (result < 0 || location_status(process, location, &status) < 0))
        result = -EROFS;
    if (result < 0)
        location_close(location);
    return MIN(result, 0);
}

bool path_exposes_qsim(int host)
{
    struct stat status;
    if (describes_host(host) || fstat(host, &status) != 0)
        return true;
    return S_ISCHR(status.st_mode) && (status.st_rdev == makedev(MEMORY_MAJOR, PHYSICAL_MINOR) ||
                                       status.st_rdev == makedev(MEMORY_MAJOR, KERNEL_MINOR));
}

int location_open(const struct process *process, const struct location *location, int flags,
                  unsigned mode)
{
    if (location->proc[0] || (location->file && location->file->host < 0))
        return -EACCES;
    flags |= O_CLOEXEC | O_NOCTTY | (location->nofollow ? O_NOFOLLOW : 0);
    mode_t host_umask = umask(process->paths.umask);
    int host = (int)host_result(openat(location->folder, location->name, flags, mode));
    umask(host_umask);
    /* A mount can put such a file under any name, so look at what was really opened. */
    if (host >= 0 && path_exposes_qsim(host)) {
        close(host);
        return -EACCES;
    }
    return host;
}

int location_status(struct process *process, const struct location *location, struct stat *status)
{
    if (location->proc[0])
        return proc_status(process, location->proc, status);
    if (!location->file)
        return (int)host_result(
            fstatat(location->folder, location->name, status, location->nofollow));
    *status = location->file->opened;
    return location->file->kind == &host_kind
               ? (int)host_result(fstat(location->file->host, status))
               : 0;
}
