/* Making, copying, closing, configuring and locking descriptors. */
#include <fcntl.h>
#include <linux/close_range.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "sim/linux/calls/calls.h"
#include "sim/linux/mistakes.h"

/* From the kernel's list of device numbers. */
enum { RANDOM_MAJOR = 1, RANDOM_MINOR = 8, URANDOM_MINOR = 9 };

static int host_flags(const struct call *call, int64_t guest_flags)
{
    return (int)abi_flags_to_host(&call->abi->open_flags, guest_flags);
}

static bool is_random_device(const struct stat *status)
{
    return S_ISCHR(status->st_mode) && (status->st_rdev == makedev(RANDOM_MAJOR, RANDOM_MINOR) ||
                                        status->st_rdev == makedev(RANDOM_MAJOR, URANDOM_MINOR));
}

static int open_path(struct call *call, const char *path, int flags, unsigned mode)
{
    struct process *process = call->process;
    bool keeps_link = flags & O_NOFOLLOW || (flags & O_CREAT && flags & O_EXCL);
    struct location *location = NULL;
    TRY(call_locate(call, 0, keeps_link ? AT_SYMLINK_NOFOLLOW : 0, &location));
    struct file *same = location->nofollow ? NULL : location->file;
    if (same && same->kind == FILE_STREAM)
        return files_add(process, file_share(same), 0, flags & O_CLOEXEC);

    int host = location_open(process, location, flags, mode & ALLPERMS);
    TRY(host);
    struct file *file = file_create(host);
    file->kind = same ? same->kind : FILE_HOST;
    if (is_random_device(&file->opened))
        file->kind = FILE_RANDOM;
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
    int host = memfd_create(name, MFD_CLOEXEC);
    TRY(host_result(host));
    return files_add(call->process, file_create(host), 0, call->args[1] & MFD_CLOEXEC);
}

/* file */
int64_t sys_close(struct call *call)
{
    /* A loader closes a library once it has mapped all of it. */
    call->process->space->mappings.library = (struct placement){0};
    files_close(&call->process->files, call->args[0]);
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
            files_close(files, number);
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

static int make_pipe(struct process *process, int flags, int numbers[2])
{
    int ends[2];
    TRY(host_result(pipe2(ends, flags | O_CLOEXEC)));
    for (int i = 0; i < 2; i++) {
        struct file *file = file_create(ends[i]);
        file->kind = FILE_PIPE;
        numbers[i] = files_add(process, file, 0, flags & O_CLOEXEC);
    }
    if (numbers[1] < 0 && numbers[0] >= 0)
        files_close(&process->files, numbers[0]);
    return numbers[1];
}

/* where the two descriptors go, flags */
int64_t sys_pipe2(struct call *call)
{
    int numbers[2];
    if (!memory_allows(call->process->memory, call->args[0], sizeof numbers, MEMORY_WRITE))
        return -EFAULT;
    TRY(make_pipe(call->process, host_flags(call, call->args[1]), numbers));
    TRY(call_put_number(call, call->args[0], sizeof(int), numbers[0]));
    return call_put_number(call, call->args[0] + sizeof(int), sizeof(int), numbers[1]);
}

int64_t sys_pipe_in_registers(struct call *call)
{
    int numbers[2];
    TRY(make_pipe(call->process, 0, numbers));
    call->has_second_result = true;
    call->second_result = numbers[1];
    return numbers[0];
}

static int lock_record(struct call *call, int command)
{
    const struct abi *abi = call->abi;
    const struct layout *layout =
        &abi->layouts[command & FCNTL_WIDE ? LAYOUT_FLOCK64 : LAYOUT_FLOCK];
    command &= ~FCNTL_WIDE;
    int64_t fields[FIELDS_MAX] = {0};
    TRY(call_get_struct(call, call->args[2], layout, fields));
    struct flock lock = {.l_type = (short)abi_to_host(&abi->lock_types, fields[LOCK_TYPE], -1),
                         .l_whence = (short)fields[LOCK_WHENCE],
                         .l_start = fields[LOCK_START],
                         .l_len = fields[LOCK_LEN]};
    /* Processes that share a mapping take turns by locks, so each sees the other's stores. */
    mappings_sync_file(call->process, call->files[0], 0, INT64_MAX);
    TRY(host_result(fcntl(call->files[0]->host, command, &lock)));
    if (command != F_GETLK && command != F_OFD_GETLK)
        return 0;
    fields[LOCK_TYPE] = abi_to_guest(&abi->lock_types, lock.l_type, 0);
    fields[LOCK_WHENCE] = lock.l_whence;
    fields[LOCK_START] = lock.l_start;
    fields[LOCK_LEN] = lock.l_len;
    if (lock.l_type != F_UNLCK)
        fields[LOCK_PID] = lock.l_pid;
    return call_put_struct(call, call->args[2], layout, fields);
}

static int64_t get_status_flags(const struct call *call, const struct file *file)
{
    int flags = file->kind == FILE_STREAM ? file->access : fcntl(file->host, F_GETFL);
    TRY(host_result(flags));
    /* It is qsim that opens everything with O_NOFOLLOW. */
    return (int64_t)abi_flags_to_guest(&call->abi->open_flags, flags & ~O_NOFOLLOW);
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
        return get_status_flags(call, file);
    case F_SETFL:
        if (file->kind == FILE_STREAM)
            return 0;
        return host_result(fcntl(file->host, F_SETFL, host_flags(call, argument)));
    case F_GETPIPE_SZ:
    case F_SETPIPE_SZ:
        if (file->kind == FILE_STREAM)
            return -EINVAL;
        return host_result(fcntl(file->host, command, (int)argument));
    case -1:
        process_warn(process, "fcntl command %d is not supported; it returns EINVAL",
                     (int)call->args[1]);
        return -EINVAL;
    default:
        return lock_record(call, command);
    }
}

/* file, operation */
int64_t sys_flock(struct call *call)
{
    return host_result(flock(call->files[0]->host, (int)call->args[1]));
}
