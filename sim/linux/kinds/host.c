/* The host's files. No call on one may block qsim: those that qsim opens are non-blocking on the
 * host whatever the guest asks, and those that it has borrowed are polled first. */
#include <sys/ioctl.h>
#include <sys/sysmacros.h>
#include <termios.h>
#include <unistd.h>

#include "sim/base/meter.h"
#include "sim/linux/backing.h"
#include "sim/linux/kinds/kinds.h"
#include "sim/linux/saved/saving.h"

/* From the kernel's list of device numbers. */
enum { MEMORY_MAJOR = 1, RANDOM_MINOR = 8, URANDOM_MINOR = 9 };

enum {
    MOMENT_NANOSECONDS = 10000000,
    VTIME_NANOSECONDS = 100000000,
};

unsigned host_poll(int host, unsigned events)
{
    struct pollfd request = {.fd = host, .events = (short)events};
    return poll(&request, 1, 0) > 0 ? (unsigned short)request.revents : 0;
}

void host_watch_for_a_moment(struct call *call)
{
    wait_on_host(call, -1, 0);
    wait_until(call, system_now(call->process->system) + MOMENT_NANOSECONDS);
}

/* Such a file never makes a call wait, and neither do /dev/null and its like. */
static bool is_stored(const struct file *file)
{
    mode_t mode = file->opened.st_mode;
    return S_ISREG(mode) || S_ISDIR(mode) || S_ISBLK(mode) ||
           (S_ISCHR(mode) && major(file->opened.st_rdev) == MEMORY_MAJOR);
}

/* A terminal whose VMIN is 0 ends a read with nothing once VTIME has passed. */
static int64_t read_nothing(struct call *call, const struct file *file)
{
    struct termios mode;
    if (!S_ISCHR(file->opened.st_mode) || tcgetattr(file->host, &mode) != 0 ||
        mode.c_lflag & ICANON || mode.c_cc[VMIN])
        return -EAGAIN;
    int64_t deadline = wait_deadline(call, (int64_t)mode.c_cc[VTIME] * VTIME_NANOSECONDS);
    if (system_now(call->process->system) >= deadline)
        return 0;
    wait_until(call, deadline);
    return -EAGAIN;
}

static int64_t move_bytes(const struct file *file, const struct transfer *transfer, size_t size,
                          bool writing)
{
    if (transfer->offset == FILE_POSITION)
        return host_result(writing ? write(file->host, transfer->data, size)
                                   : read(file->host, transfer->data, size));
    return host_result(writing ? pwrite(file->host, transfer->data, size, transfer->offset)
                               : pread(file->host, transfer->data, size, transfer->offset));
}

static int64_t read_host(struct call *call, struct file *file, const struct transfer *transfer)
{
    struct system *system = call->process->system;
    if (is_stored(file)) {
        backings_sync_file(system, file, transfer->offset, transfer->size);
        return move_bytes(file, transfer, transfer->size, false);
    }
    bool would_block = file->is_borrowed && transfer->size && !host_poll(file->host, POLLIN);
    int64_t count = would_block ? -EAGAIN : move_bytes(file, transfer, transfer->size, false);
    if (count < (int64_t)transfer->size)
        file_note_exhausted(file, POLLIN);
    if (count == -EAGAIN)
        return read_nothing(call, file);
    if (file->activity != &file->own_activity)
        activity_note(system, file->activity, POLLOUT);
    backings_sweep(system);
    return count;
}

static int64_t write_stored(struct system *system, struct file *file,
                            const struct transfer *transfer)
{
    int64_t offset = transfer->offset;
    bool is_mapped = backings_sync_file(system, file, offset, transfer->size);
    int64_t count = move_bytes(file, transfer, transfer->size, true);
    if (!is_mapped || count <= 0)
        return count;
    /* Only now is it known where an appending write went. */
    if (offset == FILE_POSITION)
        offset = lseek(file->host, 0, SEEK_CUR) - count;
    backings_sync_file(system, file, offset, count);
    return count;
}

/* How many of the bytes a writable file is sure to take without blocking. */
static size_t sure_room(struct file *file, size_t size)
{
    bool is_empty_pipe =
        size > PIPE_BUF && S_ISFIFO(file->opened.st_mode) && !host_count_unread(file);
    int capacity = is_empty_pipe ? fcntl(file->host, F_GETPIPE_SZ) : 0;
    return MIN(size, (size_t)MAX(capacity, PIPE_BUF));
}

static int64_t write_host(struct call *call, struct file *file, const struct transfer *transfer)
{
    struct system *system = call->process->system;
    if (is_stored(file))
        return write_stored(system, file, transfer);
    if (!call->task->wait.progress)
        backings_sweep(system);
    meter_make_way(machine_meter(call->process->machine), file->host, transfer->data,
                   transfer->size);
    int64_t count = -EAGAIN;
    if (!file->is_borrowed)
        count = move_bytes(file, transfer, transfer->size, true);
    else if (host_poll(file->host, POLLOUT))
        count = move_bytes(file, transfer, sure_room(file, transfer->size), true);
    if (count == -EAGAIN)
        file_note_exhausted(file, POLLOUT);
    if (count > 0 && file->activity != &file->own_activity)
        activity_note(system, file->activity, POLLIN);
    return count;
}

static int64_t seek_host(struct file *file, int64_t offset, int whence)
{
    return host_result(lseek(file->host, offset, whence));
}

unsigned host_poll_file(struct call *call, struct file *file, unsigned events)
{
    (void)call;
    return host_poll(file->host, events);
}

void host_watch_file(struct call *call, struct file *file, unsigned events)
{
    meter_make_way(machine_meter(call->process->machine), file->host, NULL, 0);
    wait_on_host(call, file->host, (short)events);
}

int64_t host_count_unread(struct file *file)
{
    int count = 0;
    TRY(host_result(ioctl(file->host, FIONREAD, &count)));
    return count;
}

static void close_host(struct file *file)
{
    if (file->activity != &file->own_activity)
        activity_note(file->system, file->activity, POLLIN | POLLOUT);
}

const struct file_kind host_kind = {.read = read_host,
                                    .write = write_host,
                                    .seek = seek_host,
                                    .poll = host_poll_file,
                                    .watch = host_watch_file,
                                    .count_unread = host_count_unread,
                                    .close = close_host,
                                    .archive = saving_host_file};

static int64_t read_random(struct call *call, struct file *file, const struct transfer *transfer)
{
    (void)file;
    process_random_bytes(call->process, transfer->data, transfer->size);
    return (int64_t)transfer->size;
}

/* /dev/random and /dev/urandom, whose bytes come from the seed. */
const struct file_kind random_kind = {
    .read = read_random, .write = write_host, .seek = seek_host, .archive = saving_host_file};

static bool is_random_device(const struct stat *status)
{
    return S_ISCHR(status->st_mode) && (status->st_rdev == makedev(MEMORY_MAJOR, RANDOM_MINOR) ||
                                        status->st_rdev == makedev(MEMORY_MAJOR, URANDOM_MINOR));
}

/* Named pipes. The host moves their bytes at once, so between guests they repeat as long as each
 * change wakes the other end there and then. */

static int wait_for_other_end(struct call *call)
{
    wait_on(call, &call->process->system->commons.fifos);
    host_watch_for_a_moment(call);
    return wait_block(call, WAIT_RESTARTS);
}

/* Or has had one. Unlike a read, tee tells an empty pipe from an ended one and takes nothing. */
static bool has_writer(const struct file *file)
{
    int spare[2];
    if (host_poll(file->host, POLLIN) || pipe2(spare, O_CLOEXEC) != 0)
        return true;
    bool is_ended = tee(file->host, spare[1], 1, SPLICE_F_NONBLOCK) == 0;
    close(spare[0]);
    close(spare[1]);
    return !is_ended;
}

/* If an earlier try has opened the same pipe, which a writer may since have met, swaps that in. */
static void resume_opening(struct call *call, struct file **file)
{
    struct files *files = &call->process->files;
    ARRAY_EACH (opening, files->openings) {
        if (opening->task != call->task->id)
            continue;
        struct file *unwanted = opening->file;
        if (file_is_same(opening->file, *file)) {
            unwanted = *file;
            *file = opening->file;
        }
        unwanted->activity = &unwanted->own_activity; /* so that its end wakes nobody */
        file_release(unwanted);
        *opening = files->openings.items[--files->openings.count];
        return;
    }
}

static int join_fifo(struct call *call, int flags, struct file **file)
{
    struct system *system = call->process->system;
    bool needs_writer = (flags & (O_ACCMODE | O_NONBLOCK)) == O_RDONLY;
    (*file)->activity = &system->commons.fifos;
    if (!needs_writer || !call->task->wait.tries)
        wait_wake(system, &system->commons.fifos);
    if (!needs_writer)
        return 0;
    resume_opening(call, file);
    if (has_writer(*file))
        return 0;
    int result = wait_for_other_end(call);
    if (result == -EWAITING)
        ARRAY_PUSH(call->process->files.openings, (struct opening){call->task->id, *file});
    else
        file_release(*file);
    return result;
}

int host_open(struct call *call, const struct location *location, int flags, unsigned mode,
              struct file **file)
{
    struct stat status;
    int host = location_open(call->process, location, flags | O_NONBLOCK, mode);
    if (host == -ENXIO && !(flags & O_NONBLOCK) &&
        location_status(call->process, location, &status) == 0 && S_ISFIFO(status.st_mode))
        return wait_for_other_end(call);
    TRY(host);
    *file = file_create(host);
    (*file)->system = call->process->system;
    (*file)->flags &= flags | ~O_NONBLOCK;
    if (is_random_device(&(*file)->opened))
        (*file)->kind = &random_kind;
    if (flags & O_TRUNC)
        backings_sync_file(call->process->system, *file, 0, INT64_MAX);
    /* A pipe without a name, reached through /proc, is opened at once. */
    bool is_fifo = S_ISFIFO((*file)->opened.st_mode) && !(flags & O_PATH) && !location->file;
    return is_fifo ? join_fifo(call, flags, file) : 0;
}
