/* Pipes between guests. */
#include <string.h>
#include <sys/socket.h>

#include "sim/linux/calls/calls.h"
#include "sim/linux/kinds/kinds.h"
#include "sim/linux/saved/saving.h"

enum { USUAL_CAPACITY = 1 << 16, CAPACITY_MAX = 1 << 20 };

struct pipe {
    struct activity activity;
    struct buffer bytes;
    size_t taken; /* that many of the bytes have been read */
    size_t capacity;
    unsigned readers, writers, files;
};

static size_t held(const struct pipe *pipe)
{
    return pipe->bytes.size - pipe->taken;
}

static int64_t read_pipe(struct call *call, struct file *file, const struct transfer *transfer)
{
    struct pipe *pipe = file->state;
    size_t size = MIN(transfer->size, held(pipe));
    if (!size)
        return transfer->size && pipe->writers ? -EAGAIN : 0;
    memcpy(transfer->data, pipe->bytes.data + pipe->taken, size);
    if (transfer->flags & MSG_PEEK)
        return (int64_t)size;
    bool was_full = pipe->capacity - held(pipe) < PIPE_BUF;
    pipe->taken += size;
    if (was_full)
        activity_note(call->process->system, &pipe->activity, POLLOUT);
    return (int64_t)size;
}

static int64_t write_pipe(struct call *call, struct file *file, const struct transfer *transfer)
{
    struct pipe *pipe = file->state;
    if (!transfer->size)
        return 0;
    if (!pipe->readers)
        return -EPIPE;
    /* Up to PIPE_BUF bytes stay together. */
    size_t room = pipe->capacity - held(pipe), size = MIN(transfer->size, room);
    if (room < MIN(transfer->size, PIPE_BUF))
        return -EAGAIN;
    if (pipe->taken && pipe->taken >= held(pipe)) {
        memmove(pipe->bytes.data, pipe->bytes.data + pipe->taken, held(pipe));
        pipe->bytes.size -= pipe->taken;
        pipe->taken = 0;
    }
    buffer_put(&pipe->bytes, transfer->data, size);
    activity_note(call->process->system, &pipe->activity, POLLIN);
    return (int64_t)size;
}

static unsigned poll_pipe(struct call *call, struct file *file, unsigned events)
{
    (void)call, (void)events;
    const struct pipe *pipe = file->state;
    unsigned ready = 0;
    if (file_allows(file, O_RDONLY))
        ready |= (held(pipe) ? FILE_READABLE : 0) | (pipe->writers ? 0 : POLLHUP);
    if (file_allows(file, O_WRONLY))
        ready |= (pipe->capacity - held(pipe) >= PIPE_BUF ? FILE_WRITABLE : 0) |
                 (pipe->readers ? 0 : POLLERR);
    return ready;
}

static int64_t count_unread(struct file *file)
{
    return (int64_t)held(file->state);
}

static void count_end(struct file *file, int change)
{
    struct pipe *pipe = file->state;
    pipe->readers += file_allows(file, O_RDONLY) ? change : 0;
    pipe->writers += file_allows(file, O_WRONLY) ? change : 0;
    pipe->files += change;
}

static struct file *reopen_pipe(struct file *file, int flags)
{
    struct file *end = NEW(struct file);
    *end = (struct file){.kind = file->kind,
                         .system = file->system,
                         .state = file->state,
                         .host = -1,
                         .flags = flags & (O_ACCMODE | O_NONBLOCK | O_APPEND | O_PATH),
                         .references = 1,
                         .activity = file->activity,
                         .opened = file->opened};
    count_end(end, 1);
    return end;
}

static void close_pipe(struct file *file)
{
    struct pipe *pipe = file->state;
    count_end(file, -1);
    wait_wake(file->system, &pipe->activity);
    if (pipe->files)
        return;
    buffer_clear(&pipe->bytes);
    free(pipe);
}

/* A pipe is written out with the first of its ends, which the others name. */
ARCHIVE_COVERS(struct pipe, 72);
static void archive_pipe(struct archive *archive, struct file *file)
{
    const struct saving *saving = saving_of(archive);
    size_t own = saving->files.count - 1, first = 0;
    while (!archive->reads && saving->files.items[first]->state != file->state)
        first++;
    const struct file *end = saving->files.items[archive_number(archive, first, own)];
    bool is_shared = end != file && archive_require(archive, end->kind == &pipe_kind);
    if (archive->reads) {
        file->state = is_shared ? end->state : NEW(struct pipe);
        count_end(file, 1);
    }
    struct pipe *pipe = file->state;
    file->activity = &pipe->activity;
    if (is_shared)
        return;
    saving_activity(archive, &pipe->activity);
    ARCHIVE_UP_TO(archive, pipe->capacity, CAPACITY_MAX);
    archive_buffer(archive, &pipe->bytes);
    ARCHIVE_UP_TO(archive, pipe->taken, pipe->bytes.size);
    archive_require(archive, held(pipe) <= pipe->capacity);
}

const struct file_kind pipe_kind = {.name = "pipe",
                                    .read = read_pipe,
                                    .write = write_pipe,
                                    .poll = poll_pipe,
                                    .count_unread = count_unread,
                                    .reopen = reopen_pipe,
                                    .close = close_pipe,
                                    .archive = archive_pipe,
                                    .can_peek = true};

int64_t pipe_resize(struct file *file, int64_t bytes)
{
    struct pipe *pipe = file->state;
    if (bytes < 0)
        return (int64_t)pipe->capacity;
    if (bytes > CAPACITY_MAX)
        return -EPERM;
    size_t capacity = PIPE_BUF;
    while (capacity < (size_t)bytes)
        capacity *= 2;
    if (capacity < held(pipe))
        return -EBUSY;
    pipe->capacity = capacity;
    activity_note(file->system, &pipe->activity, POLLOUT);
    return (int64_t)capacity;
}

int kinds_creation_flags(const struct call *call, int64_t guest_flags)
{
    const struct constants *set = &call->abi->open_flags;
    uint64_t flags = abi_flags_to_host(set, guest_flags) & (O_NONBLOCK | O_CLOEXEC);
    return abi_flags_to_guest(set, flags) == (uint64_t)guest_flags ? (int)flags : -EINVAL;
}

static int make_pipe(struct call *call, int flags, guest_addr address, int numbers[2])
{
    struct pipe *pipe = NEW(struct pipe);
    pipe->capacity = USUAL_CAPACITY;
    struct file *reader = file_simulate(call, &pipe_kind, pipe, S_IFIFO, flags | O_RDONLY);
    reader->activity = &pipe->activity;
    count_end(reader, 1);
    struct file *ends[] = {reader, reopen_pipe(reader, flags | O_WRONLY)};
    return files_add_pair(call, ends, flags & O_CLOEXEC, address, numbers);
}

/* where the two descriptors go, flags */
int64_t sys_pipe2(struct call *call)
{
    int numbers[2], flags = kinds_creation_flags(call, call->args[1]);
    TRY(flags);
    return call->args[0] ? make_pipe(call, flags, call->args[0], numbers) : -EFAULT;
}

int64_t sys_pipe_in_registers(struct call *call)
{
    int numbers[2];
    TRY(make_pipe(call, 0, 0, numbers));
    call->has_second_result = true;
    call->second_result = numbers[1];
    return numbers[0];
}
