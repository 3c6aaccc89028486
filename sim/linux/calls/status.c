/* A file's status: reading it, and changing its mode, owner, times and size. */
#include <fcntl.h>
#include <linux/magic.h>
#include <sys/sysmacros.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "sim/linux/backing.h"
#include "sim/linux/calls/calls.h"
#include "sim/linux/kinds/kinds.h"

enum {
    LOCATE_FLAGS = AT_SYMLINK_NOFOLLOW | AT_EMPTY_PATH,
    HERMETIC_DEVICE = 1,
    HERMETIC_BLOCK_BYTES = 4096,
};

/* struct statx, which is the same on every ABI. */
const struct layout statx_layout = {
    .size = 256,
    .fields = {
        [STAT_MASK] = {0, 4},         [STAT_BLKSIZE] = {4, 4},      [STAT_NLINK] = {16, 4},
        [STAT_UID] = {20, 4},         [STAT_GID] = {24, 4},         [STAT_MODE] = {28, 2},
        [STAT_INO] = {32, 8},         [STAT_SIZE] = {40, 8},        [STAT_BLOCKS] = {48, 8},
        [STAT_ATIME] = {64, 8},       [STAT_ATIME_NSEC] = {72, 4},  [STAT_CTIME] = {96, 8},
        [STAT_CTIME_NSEC] = {104, 4}, [STAT_MTIME] = {112, 8},      [STAT_MTIME_NSEC] = {120, 4},
        [STAT_RDEV_MAJOR] = {128, 4}, [STAT_RDEV_MINOR] = {132, 4}, [STAT_DEV_MAJOR] = {136, 4},
        [STAT_DEV_MINOR] = {140, 4},
    }};

static int get_status(struct call *call, int64_t flags, struct stat *status)
{
    struct location *at = NULL;
    TRY(call_locate(call, 0, flags & LOCATE_FLAGS, &at));
    TRY(location_status(call->process, at, status));

    if (call->process->hermetic) {
        status->st_ino = files_inode(call->process, status->st_dev, status->st_ino);
        status->st_dev = HERMETIC_DEVICE;
        status->st_uid = status->st_gid = GUEST_HERMETIC_ID;
        status->st_blksize = HERMETIC_BLOCK_BYTES;
    }
    return 0;
}

static int put_status(struct call *call, int64_t flags, guest_addr address,
                      const struct layout *layout)
{
    struct stat status;
    TRY(get_status(call, flags, &status));
    if (layout->fields[STAT_SIZE].size < sizeof(int64_t) && status.st_size > INT32_MAX)
        return -EOVERFLOW;
    const int64_t fields[FIELDS_MAX] = {
        [STAT_DEV] = (int64_t)status.st_dev,
        [STAT_INO] = (int64_t)status.st_ino,
        [STAT_MODE] = status.st_mode,
        [STAT_NLINK] = (int64_t)status.st_nlink,
        [STAT_UID] = status.st_uid,
        [STAT_GID] = status.st_gid,
        [STAT_RDEV] = (int64_t)status.st_rdev,
        [STAT_SIZE] = status.st_size,
        [STAT_BLKSIZE] = status.st_blksize,
        [STAT_BLOCKS] = status.st_blocks,
        [STAT_ATIME] = status.st_atim.tv_sec,
        [STAT_ATIME_NSEC] = status.st_atim.tv_nsec,
        [STAT_MTIME] = status.st_mtim.tv_sec,
        [STAT_MTIME_NSEC] = status.st_mtim.tv_nsec,
        [STAT_CTIME] = status.st_ctim.tv_sec,
        [STAT_CTIME_NSEC] = status.st_ctim.tv_nsec,
        [STAT_MASK] = STATX_BASIC_STATS,
        [STAT_DEV_MAJOR] = major(status.st_dev),
        [STAT_DEV_MINOR] = minor(status.st_dev),
        [STAT_RDEV_MAJOR] = major(status.st_rdev),
        [STAT_RDEV_MINOR] = minor(status.st_rdev),
    };
    return call_put_struct(call, address, layout, fields);
}

/* folder, path, buffer, flags */
int64_t sys_fstatat(struct call *call)
{
    return put_status(call, call->args[3], call->args[2], call_layout(call));
}

/* folder, path, flags, wanted fields, buffer */
int64_t sys_statx(struct call *call)
{
    return put_status(call, call->args[2], call->args[4], &statx_layout);
}

static bool is_simulated(const struct location *at)
{
    return at->proc[0] || (at->file && at->file->kind != &host_kind);
}

/* The mode, owner and times of a pipe or a socket have no effect, and are not kept. */
static int change_simulated(const struct location *at)
{
    return at->proc[0] ? -EPERM : 0;
}

static int get_file_system(struct call *call, struct statfs *system)
{
    struct location *at = NULL;
    TRY(call_locate(call, 0, call->args[2], &at));
    *system = (struct statfs){.f_type = at->proc[0] ? PROC_SUPER_MAGIC : PIPEFS_MAGIC,
                              .f_bsize = HERMETIC_BLOCK_BYTES,
                              .f_frsize = HERMETIC_BLOCK_BYTES,
                              .f_namelen = NAME_MAX};
    if (is_simulated(at))
        return 0;
    int host = location_open(call->process, at, O_PATH, 0);
    TRY(host);
    int result = (int)host_result(fstatfs(host, system));
    close(host);
    return result;
}

static int put_file_system(struct call *call, guest_addr address)
{
    struct statfs system;
    TRY(get_file_system(call, &system));
    const struct layout *layout = call_layout(call);
    if (layout->fields[FS_BLOCKS].size < sizeof(int64_t) && system.f_blocks > UINT32_MAX)
        return -EOVERFLOW;
    const int64_t fields[FIELDS_MAX] = {
        [FS_TYPE] = system.f_type,
        [FS_BSIZE] = system.f_bsize,
        [FS_FRSIZE] = system.f_frsize,
        [FS_BLOCKS] = (int64_t)system.f_blocks,
        [FS_BFREE] = (int64_t)system.f_bfree,
        [FS_BAVAIL] = (int64_t)system.f_bavail,
        [FS_FILES] = (int64_t)system.f_files,
        [FS_FFREE] = (int64_t)system.f_ffree,
        [FS_NAMELEN] = system.f_namelen,
        [FS_FLAGS] = system.f_flags,
    };
    return call_put_struct(call, address, layout, fields);
}

/* folder, path, flags, buffer */
int64_t sys_statfs(struct call *call)
{
    return put_file_system(call, call->args[3]);
}

/* folder, path, flags, size, buffer */
int64_t sys_statfs64(struct call *call)
{
    return call->args[3] == call_layout(call)->size ? put_file_system(call, call->args[4])
                                                    : -EINVAL;
}

/* folder, path, mode, flags */
int64_t sys_faccessat(struct call *call)
{
    struct location *at = NULL;
    TRY(call_locate(call, 0, call->args[3] & LOCATE_FLAGS, &at));
    struct stat status;
    if (is_simulated(at)) {
        TRY(location_status(call->process, at, &status));
        return call->args[2] * S_IXUSR & S_IRWXU & ~status.st_mode ? -EACCES : 0;
    }
    int flags = at->nofollow | (int)(call->args[3] & AT_EACCESS);
    return host_result(faccessat(at->folder, at->name, (int)call->args[2], flags));
}

/* folder, path, mode, flags */
int64_t sys_fchmodat(struct call *call)
{
    struct location *at = NULL;
    TRY(call_locate(call, 0, call->args[3], &at));
    if (is_simulated(at))
        return change_simulated(at);
    return host_result(fchmodat(at->folder, at->name, call->args[2] & ALLPERMS, 0));
}

/* In a hermetic run every file seems to be the guest's, so giving it to the guest is no change. */
static unsigned host_id(const struct process *process, int64_t id)
{
    return process->hermetic && id == GUEST_HERMETIC_ID ? -1U : (unsigned)id;
}

/* folder, path, user, group, flags */
int64_t sys_fchownat(struct call *call)
{
    struct location *at = NULL;
    TRY(call_locate(call, 0, call->args[4] & LOCATE_FLAGS, &at));
    if (is_simulated(at))
        return change_simulated(at);
    return host_result(fchownat(at->folder, at->name, host_id(call->process, call->args[2]),
                                host_id(call->process, call->args[3]), at->nofollow));
}

/* "Now" is left to the host, so that a touched file is as new as one that was just written. */
static int set_times(struct call *call, const struct timespec times[2], int64_t flags)
{
    bool is_descriptor = !call->args[1] && call->args[0] != AT_FDCWD;
    struct location *at = NULL;
    TRY(call_locate(call, 0, is_descriptor ? AT_EMPTY_PATH : flags & LOCATE_FLAGS, &at));
    if (is_simulated(at))
        return change_simulated(at);
    return (int)host_result(
        utimensat(at->folder, at->name, call->args[2] ? times : NULL, at->nofollow));
}

/* folder, path, two times, flags */
int64_t sys_utimensat(struct call *call)
{
    struct timespec times[2] = {0};
    for (int64_t i = 0; call->args[2] && i < 2; i++) {
        int64_t pair[2];
        TRY(time_get_pair(call, call->args[2] + i * call_layout(call)->size, pair));
        times[i] = (struct timespec){pair[TIME_SEC], pair[TIME_FRACTION]};
    }
    return set_times(call, times, call->args[3]);
}

/* folder, path, two times in seconds, which lie as the two longs of a timeval do */
int64_t sys_utime(struct call *call)
{
    int64_t seconds[2] = {0};
    if (call->args[2])
        TRY(call_get_struct(call, call->args[2], &call->abi->layouts[LAYOUT_TIMEVAL], seconds));
    return set_times(call, (struct timespec[]){{seconds[0], 0}, {seconds[1], 0}}, 0);
}

static int resize(struct process *process, const struct file *file, int64_t size)
{
    if (file->kind != &host_kind)
        return -EINVAL;
    backings_sync_file(process->system, file, 0, INT64_MAX);
    TRY(host_result(ftruncate(file->host, size)));
    backings_sync_file(process->system, file, 0, INT64_MAX);
    return 0;
}

/* folder, path, size */
int64_t sys_truncate(struct call *call)
{
    struct location *at = NULL;
    TRY(call_locate(call, 0, 0, &at));
    int host = location_open(call->process, at, O_WRONLY | O_NONBLOCK, 0);
    TRY(host);
    struct file *file = file_create(host);
    int result = resize(call->process, file, call->args[2]);
    file_release(file);
    return result;
}

/* file, size */
int64_t sys_ftruncate(struct call *call)
{
    return resize(call->process, call->files[0], call->args[1]);
}

/* file, mode, offset, size */
int64_t sys_fallocate(struct call *call)
{
    if (call->files[0]->kind != &host_kind)
        return -ESPIPE;
    return host_result(
        fallocate(call->files[0]->host, (int)call->args[1], call->args[2], call->args[3]));
}

/* file */
int64_t sys_fsync(struct call *call)
{
    if (call->files[0]->kind != &host_kind)
        return -EINVAL;
    backings_sync_file(call->process->system, call->files[0], 0, INT64_MAX);
    return host_result(fsync(call->files[0]->host));
}

/* Flushes the file system that the guest works in, and not every disk of the host. */
int64_t sys_sync(struct call *call)
{
    backings_save(call->process->system);
    int host = openat(call->process->paths.cwd->host, ".", O_RDONLY | O_CLOEXEC);
    if (host >= 0) {
        syncfs(host);
        close(host);
    }
    return 0;
}
