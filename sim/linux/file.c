/* What all kinds of open file have in common. */
#include "sim/linux/file.h"

#include <signal.h>
#include <sys/socket.h>
#include <unistd.h>

#include "sim/linux/call.h"
#include "sim/linux/kinds/kinds.h"

enum { SIMULATED_BLOCK_BYTES = 4096 };

static struct file *create(const struct file_kind *kind, int host, int flags)
{
    struct file *file = NEW(struct file);
    *file = (struct file){.kind = kind,
                          .host = host,
                          .flags = flags,
                          .references = 1,
                          .activity = &file->own_activity};
    return file;
}

struct file *file_create(int host)
{
    /* It is qsim that opens everything with O_NOFOLLOW. */
    struct file *file = create(&host_kind, host, fcntl(host, F_GETFL) & ~O_NOFOLLOW);
    fstat(host, &file->opened);
    return file;
}

struct file *file_simulate(struct call *call, const struct file_kind *kind, void *state,
                           mode_t type, int flags)
{
    struct process *process = call->process;
    struct file *file = create(kind, -1, flags & ~O_CLOEXEC);
    file->system = process->system;
    file->state = state;
    file->opened =
        (struct stat){.st_dev = SIMULATED_DEVICE,
                      .st_ino = ++process->system->commons.last_inode,
                      .st_mode = type | (S_ISSOCK(type) ? ACCESSPERMS : S_IRUSR | S_IWUSR),
                      .st_nlink = 1,
                      .st_uid = process->euid,
                      .st_gid = process->egid,
                      .st_blksize = SIMULATED_BLOCK_BYTES};
    return file;
}

void file_borrow(struct file *file, int stream, bool *stdin_was_read)
{
    file->is_borrowed = true;
    file->stream = stream;
    file->was_read = stream == STDIN_FILENO ? stdin_was_read : NULL;
}

struct file *file_share(struct file *file)
{
    file->references++;
    return file;
}

void file_forget_entries(struct file *file)
{
    ARRAY_EACH (entry, file->entries)
        free(entry->name);
    ARRAY_CLEAR(file->entries);
}

void file_drop_watcher(struct file *file)
{
    if (!--file->watchers && !file->references)
        free(file);
}

void file_release(struct file *file)
{
    if (!file || --file->references)
        return;
    file->watchers++; /* closing it may drop the others */
    if (file->host >= 0)
        close(file->host);
    if (file->system)
        locks_note_release(file);
    if (file->kind->close)
        file->kind->close(file);
    file_forget_entries(file);
    free(file->path);
    file_drop_watcher(file);
}

bool file_is_same(const struct file *a, const struct file *b)
{
    return a->opened.st_dev == b->opened.st_dev && a->opened.st_ino == b->opened.st_ino;
}

bool file_allows(const struct file *file, int access)
{
    int mode = file->flags & O_ACCMODE;
    return !(file->flags & O_PATH) && (mode == access || mode == O_RDWR);
}

unsigned file_poll(struct call *call, struct file *file, unsigned events)
{
    unsigned ready =
        file->kind->poll ? file->kind->poll(call, file, events) : FILE_READABLE | FILE_WRITABLE;
    return ready & (events | POLLHUP | POLLERR | POLLNVAL);
}

void file_watch(struct call *call, struct file *file, unsigned events)
{
    if (file->kind != &host_kind || file->activity != &file->own_activity)
        wait_on(call, file->activity);
    if (file->kind->watch)
        file->kind->watch(call, file, events);
}

int file_wait(struct call *call, struct file *file, unsigned events)
{
    int64_t timeout = events & POLLIN ? file->read_timeout : file->write_timeout;
    int64_t deadline = wait_deadline(call, timeout ? timeout : WAIT_FOREVER);
    if (file->flags & O_NONBLOCK || system_now(call->process->system) >= deadline)
        return -EAGAIN;
    file_watch(call, file, events);
    wait_until(call, deadline);
    return wait_block(call,
                      timeout || call->task->wait.progress ? WAIT_INTERRUPTED : WAIT_RESTARTS);
}

static void count_events(struct activity *activity, unsigned events)
{
    activity->inputs += (events & POLLIN) != 0;
    activity->outputs += (events & POLLOUT) != 0;
}

void activity_note(struct system *system, struct activity *activity, unsigned events)
{
    count_events(activity, events);
    wait_wake(system, activity);
}

void file_note_exhausted(struct file *file, unsigned events)
{
    count_events(file->activity, events);
    wait_wake(file->system, &file->activity->outputs);
}

static int check_transfer(const struct file *file, const struct transfer *transfer, int access)
{
    if (transfer->offset != FILE_POSITION && !file->kind->seek)
        return -ESPIPE;
    return file_allows(file, access) ? 0 : -EBADF;
}

int64_t file_read(struct call *call, struct file *file, const struct transfer *transfer)
{
    TRY(check_transfer(file, transfer, O_RDONLY));
    if (file->was_read)
        *file->was_read = true;
    return file->kind->read ? file->kind->read(call, file, transfer) : -EINVAL;
}

int64_t file_write(struct call *call, struct file *file, const struct transfer *transfer)
{
    TRY(check_transfer(file, transfer, O_WRONLY));
    int64_t count = file->kind->write ? file->kind->write(call, file, transfer) : -EINVAL;
    if (count == -EPIPE && !(transfer->flags & MSG_NOSIGNAL))
        signals_raise(call, SIGPIPE);
    return count;
}

int64_t file_seek(struct file *file, int64_t offset, int whence)
{
    if (!S_ISDIR(file->opened.st_mode))
        return file->kind->seek ? file->kind->seek(file, offset, whence) : -ESPIPE;

    /* A position in a folder is the index of an entry. Rewinding lists it afresh. */
    uint64_t index = (uint64_t)offset + (whence == SEEK_CUR ? file->next_entry : 0);
    if ((whence != SEEK_SET && whence != SEEK_CUR) || index > INT32_MAX)
        return -EINVAL;
    if (index == 0)
        file_forget_entries(file);
    file->next_entry = index;
    return (int64_t)index;
}
