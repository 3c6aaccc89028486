/* Folders and the names in them. */
#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "sim/linux/calls/calls.h"
#include "sim/linux/proc/proc.h"

/* struct linux_dirent64, which is the same on every ABI. */
enum { ENTRY_INODE, ENTRY_NEXT, ENTRY_SIZE, ENTRY_TYPE, ENTRY_ALIGNMENT = 8 };
static const struct layout entry_layout = {.size = 19,
                                           .fields = {[ENTRY_INODE] = {0, 8},
                                                      [ENTRY_NEXT] = {8, 8},
                                                      [ENTRY_SIZE] = {16, 2},
                                                      [ENTRY_TYPE] = {18, 1}}};

static int make_node(struct call *call, mode_t mode)
{
    struct location *at = NULL;
    TRY(call_locate(call, 0, PATH_ENTRY | PATH_NEW, &at));
    mode_t host_umask = umask(call->process->paths.umask);
    int64_t result = host_result(S_ISDIR(mode) ? mkdirat(at->folder, at->name, mode)
                                               : mknodat(at->folder, at->name, mode, 0));
    umask(host_umask);
    return (int)result;
}

/* folder, path, mode */
int64_t sys_mkdirat(struct call *call)
{
    return make_node(call, S_IFDIR | (call->args[2] & ALLPERMS));
}

/* folder, path, mode. Devices are not for guests to make. */
int64_t sys_mknodat(struct call *call)
{
    mode_t mode = call->args[2];
    return S_ISCHR(mode) || S_ISBLK(mode) || S_ISDIR(mode) ? -EPERM : make_node(call, mode);
}

/* folder, path, flags */
int64_t sys_unlinkat(struct call *call)
{
    struct location *at = NULL;
    TRY(call_locate(call, 0, PATH_ENTRY, &at));
    return host_result(unlinkat(at->folder, at->name, (int)call->args[2]));
}

/* old folder, old path, new folder, new path, flags */
int64_t sys_renameat(struct call *call)
{
    struct location *from = NULL, *to = NULL;
    TRY(call_locate(call, 0, PATH_ENTRY, &from));
    TRY(call_locate(call, 2, PATH_ENTRY | PATH_NEW, &to));
    return host_result(renameat2(from->folder, from->name, to->folder, to->name, call->args[4]));
}

/* old folder, old path, new folder, new path, flags */
int64_t sys_linkat(struct call *call)
{
    int64_t flags = call->args[4];
    if (flags & ~(AT_SYMLINK_FOLLOW | AT_EMPTY_PATH))
        return -EINVAL;
    struct location *from = NULL, *to = NULL;
    TRY(call_locate(call, 0, flags | (flags & AT_SYMLINK_FOLLOW ? 0 : AT_SYMLINK_NOFOLLOW), &from));
    TRY(call_locate(call, 2, PATH_ENTRY | PATH_NEW, &to));
    return host_result(linkat(from->folder, from->name, to->folder, to->name,
                              from->nofollow ? 0 : AT_SYMLINK_FOLLOW));
}

/* target, folder, path */
int64_t sys_symlinkat(struct call *call)
{
    char target[PATH_MAX];
    struct location *at = NULL;
    TRY(call_get_string(call, call->args[0], target, sizeof target));
    TRY(call_locate(call, 1, PATH_ENTRY | PATH_NEW, &at));
    return host_result(symlinkat(target, at->folder, at->name));
}

/* folder, path, buffer, size */
int64_t sys_readlinkat(struct call *call)
{
    if (call->args[3] <= 0)
        return -EINVAL;
    struct location *at = NULL;
    TRY(call_locate(call, 0, AT_SYMLINK_NOFOLLOW, &at));
    char target[PATH_MAX];
    int64_t length = at->proc[0] ? proc_read_link(call->process, at->proc, target)
                                 : host_result(readlinkat(at->folder, at->name, target, PATH_MAX));
    TRY(length);
    length = MIN(length, call->args[3]);
    TRY(call_put_bytes(call, call->args[2], target, length));
    return length;
}

static int open_folder(struct call *call, const struct location *at, struct file **folder)
{
    if (at->proc[0])
        return proc_open(call, at->proc, O_PATH | O_DIRECTORY, folder);
    if (at->file && !S_ISDIR(at->file->opened.st_mode))
        return -ENOTDIR;
    int host = location_open(call->process, at, O_PATH | O_DIRECTORY, 0);
    TRY(host);
    if (faccessat(host, ".", X_OK, AT_EACCESS) != 0) {
        close(host);
        return -EACCES;
    }
    *folder = file_create(host);
    return 0;
}

static int change_folder(struct call *call, int64_t flags)
{
    struct location *at = NULL;
    struct file *folder = NULL;
    TRY(call_locate(call, 0, flags, &at));
    TRY(open_folder(call, at, &folder));
    file_release(call->process->paths.cwd);
    call->process->paths.cwd = folder;
    return 0;
}

/* folder, path, flags. The host's folder comes first, since new files will be made in it. */
int64_t sys_chdir(struct call *call)
{
    int result = change_folder(call, call->args[2] | PATH_ON_HOST);
    return result == -ENOENT ? change_folder(call, call->args[2]) : result;
}

/* buffer, size */
int64_t sys_getcwd(struct call *call)
{
    const struct file *cwd = call->process->paths.cwd;
    struct stat status;
    if (cwd->host >= 0 && (fstat(cwd->host, &status) != 0 || status.st_nlink == 0))
        return -ENOENT;
    char path[PATH_MAX];
    int length = paths_name_of(call->process, cwd, path);
    TRY(length);
    if (length >= call->args[1])
        return -ERANGE;
    TRY(call_put_bytes(call, call->args[0], path, length + 1));
    return length + 1;
}

/* mask */
int64_t sys_umask(struct call *call)
{
    unsigned old = call->process->paths.umask;
    call->process->paths.umask = call->args[0] & ACCESSPERMS;
    return old;
}

static int compare_entries(const void *a, const void *b)
{
    return strcmp(((const struct folder_entry *)a)->name, ((const struct folder_entry *)b)->name);
}

/* The host's order and positions depend on its file system, and need not fit a 32-bit guest. So the
 * whole folder is read at once, and sorted. */
static int list_folder(struct process *process, struct file *file)
{
    char *data = (char *)files_scratch(process, FILE_CHUNK_BYTES);
    lseek(file->host, 0, SEEK_SET);
    for (;;) {
        int64_t size = host_result(getdents64(file->host, data, FILE_CHUNK_BYTES));
        if (size < 0)
            file_forget_entries(file);
        if (size <= 0) {
            ARRAY_SORT(file->entries, compare_entries);
            return (int)size;
        }
        for (int64_t at = 0; at < size;) {
            const struct dirent64 *entry = (const struct dirent64 *)(data + at);
            ARRAY_PUSH(file->entries, (struct folder_entry){alloc_string(entry->d_name),
                                                            entry->d_ino, entry->d_type});
            at += entry->d_reclen;
        }
    }
}

/* file, buffer, size */
int64_t sys_getdents64(struct call *call)
{
    struct file *file = call->files[0];
    if (!S_ISDIR(file->opened.st_mode))
        return -ENOTDIR;
    if (!file->entries.count)
        TRY((file->kind == &proc_kind ? proc_list : list_folder)(call->process, file));

    int64_t used = 0;
    for (; file->next_entry < file->entries.count; file->next_entry++) {
        const struct folder_entry *entry = &file->entries.items[file->next_entry];
        uint8_t bytes[sizeof(struct dirent64)] = {0};
        size_t length = strnlen(entry->name, NAME_MAX);
        int64_t size = (int64_t)(entry_layout.size + length + ENTRY_ALIGNMENT) & -ENTRY_ALIGNMENT;
        if (used + size > call->args[2])
            return used ? used : -EINVAL;
        int64_t fields[FIELDS_MAX] = {
            [ENTRY_INODE] = (int64_t)files_inode(call->process, file->opened.st_dev, entry->inode),
            [ENTRY_NEXT] = (int64_t)file->next_entry + 1,
            [ENTRY_SIZE] = size,
            [ENTRY_TYPE] = entry->type};
        call_encode_struct(call, bytes, &entry_layout, fields);
        memcpy(bytes + entry_layout.size, entry->name, length);
        TRY(call_put_bytes(call, call->args[1] + used, bytes, size));
        used += size;
    }
    return used;
}
