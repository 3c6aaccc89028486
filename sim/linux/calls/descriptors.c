/* Opening, copying, closing and configuring descriptors. */
#include <linux/close_range.h>
#include <sys/mman.h>
#include <unistd.h>

#include "sim/linux/backing.h"
#include "sim/linux/calls/calls.h"
#include "sim/linux/kinds/kinds.h"
#include "sim/linux/mistakes.h"
#include "sim/linux/proc/proc.h"

static int host_flags(const struct call *call, int64_t guest_flags)
{
    return (int)abi_flags_to_host(&call->abi->open_flags, guest_flags);
}

static int open_path(struct call *call, const char *path, int flags, unsigned mode)
{
    struct process *process = call->process;
    bool keeps_link = flags & O_NOFOLLOW || (flags & O_CREAT && flags & O_EXCL);
    struct location *location = NULL;
    int64_t how = (keeps_link ? AT_SYMLINK_NOFOLLOW : 0) | (flags & O_CREAT ? PATH_NEW : 0);
    TRY(call_locate(call, 0, how, &location));
    struct file *same = location->file;
    if (same && same->kind->reopen)
        return files_add(process, same->kind->reopen(same, flags), 0, flags & O_CLOEXEC);
    if (same && same->host < 0)
        return -ENXIO;

    struct file *file = NULL;
    if (location->proc[0]) {
        TRY(proc_open(call, location->proc, flags, &file));
        return files_add(process, file, 0, flags & O_CLOEXEC);
    }
    TRY(host_open(call, location, flags, mode & ALLPERMS, &file));
    bool is_under_sysroot = location->in_sysroot && path[0] == '/';
    file->path = alloc_printf("%s%s", is_under_sysroot ? process->paths.sysroot : "", path);
    return files_add(process, file, 0, flags & O_CLOEXEC);
}

static int open_argument(struct call *call, int flags, unsigned mode)
{
    char path[PATH_MAX];
    TRY(call_get_string(call, call->args[1], path, sizeof path));
    int number = open_path(call, path, flags, mode);
    mistakes_note_open(call->process, path, number >= 0);
    return number;
}

/* folder, path, flags, mode */
int64_t sys_openat(struct call *call)
{
    return open_argument(call, host_flags(call, call->args[2]), call->args[3]);
}

/* folder, path, mode */
int64_t sys_creat(struct call *call)
{
    return open_argument(call, O_WRONLY | O_CREAT | O_TRUNC, call->args[2]);
}

/* name, flags */
int64_t sys_memfd_create(struct call *call)
{
    char name[NAME_MAX];
    TRY(call_get_string(call, call->args[0], name, sizeof name));
    int host = memfd_create(name, MFD_CLOEXEC | (call->args[1] & MFD_ALLOW_SEALING));
    TRY(host_result(host));
    return files_add(call->process, file_create(host), 0, call->args[1] & MFD_CLOEXEC);
}

/* file */
int64_t sys_close(struct call *call)
{
    /* A loader closes a library once it has mapped all of it. */
    call->process->space->mappings.library = (struct placement){0};
    files_close(call->process, call->args[0]);
    return 0;
}

/* first, last, flags */
int64_t sys_close_range(struct call *call)
{
    struct files *files = &call->process->files;
    uint32_t first = call->args[0], last = call->args[1];
    if (first > last)
        return -EINVAL;
    for (uint32_t number = first; number <= last && number < files->table.count; number++) {
        if (call->args[2] & CLOSE_RANGE_CLOEXEC)
            files->table.items[number].close_on_exec = true;
        else
            files_close(call->process, number);
    }
    return 0;
}

/* file */
int64_t sys_dup(struct call *call)
{
    return files_add(call->process, file_share(call->files[0]), 0, false);
}

/* file, number */
int64_t sys_dup2(struct call *call)
{
    return call->args[0] == call->args[1] ? call->args[1] : sys_dup3(call);
}

/* file, number, flags */
int64_t sys_dup3(struct call *call)
{
    int flags = host_flags(call, call->args[2]);
    if (call->args[0] == call->args[1] || flags & ~O_CLOEXEC)
        return -EINVAL;
    return files_put(call->process, file_share(call->files[0]), call->args[1], flags);
}

static int set_status_flags(struct file *file, int flags)
{
    if (file->kind == &stream_kind)
        return 0;
    /* O_NONBLOCK is only ever the guest's. */
    if (file->host >= 0 && (flags ^ file->flags) & O_APPEND)
        TRY(host_result(fcntl(file->host, F_SETFL, fcntl(file->host, F_GETFL) ^ O_APPEND)));
    file->flags = (file->flags & ~(O_APPEND | O_NONBLOCK)) | (flags & (O_APPEND | O_NONBLOCK));
    return 0;
}

static int64_t pass_command(const struct file *file, int command, int argument)
{
    return file->kind == &host_kind ? host_result(fcntl(file->host, command, argument)) : -EINVAL;
}

/* file, command, argument */
int64_t sys_fcntl(struct call *call)
{
    struct process *process = call->process;
    struct file *file = call->files[0];
    struct descriptor *descriptor = &process->files.table.items[call->args[0]];
    int64_t argument = call->args[2];
    int command = (int)abi_to_host(&call->abi->fcntl_commands, call->args[1], -1);
    switch (command) {
    case F_DUPFD:
    case F_DUPFD_CLOEXEC:
        if ((uint64_t)argument >= process->limits[RLIMIT_NOFILE].rlim_cur)
            return -EINVAL;
        return files_add(process, file_share(file), argument, command == F_DUPFD_CLOEXEC);
    case F_GETFD:
        return descriptor->close_on_exec ? FD_CLOEXEC : 0;
    case F_SETFD:
        descriptor->close_on_exec = argument & FD_CLOEXEC;
        return 0;
    case F_GETFL:
        return (int64_t)abi_flags_to_guest(&call->abi->open_flags, file->flags);
    case F_SETFL:
        return set_status_flags(file, host_flags(call, argument));
    case F_GETPIPE_SZ:
    case F_SETPIPE_SZ:
        if (file->kind == &pipe_kind)
            return pipe_resize(file, command == F_SETPIPE_SZ ? (int64_t)(uint32_t)argument : -1);
        return pass_command(file, command, (int)argument);
    case F_ADD_SEALS:
    case F_GET_SEALS:
        backings_sync_file(process->system, file, 0, INT64_MAX);
        return pass_command(file, command, (int)argument);
    case -1:
        process_warn(process, "fcntl command %d is not supported; it returns EINVAL",
                     (int)call->args[1]);
        return -EINVAL;
    default:
        return locks_serve_record(call, command);
    }
}
