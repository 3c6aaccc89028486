/* Reading and writing each kind of file. */
#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <unistd.h>

#include "sim/linux/calls/calls.h"

static int wait_until_ready(const struct file *file, short event)
{
    struct pollfd request = {.fd = file->host, .events = event};
    return (int)host_result(poll(&request, 1, -1));
}

/* Reads or writes once. Where a pipe of the guest's own would block, this gives -EDEADLK. */
static int64_t move_bytes(const struct file *file, bool writing, const struct iovec *parts,
                          int count, int64_t offset)
{
    int flags = file->kind == FILE_PIPE ? fcntl(file->host, F_GETFL) : 0;
    bool could_hang = file->kind == FILE_PIPE && !(flags & O_NONBLOCK);
    if (could_hang)
        fcntl(file->host, F_SETFL, flags | O_NONBLOCK);
    int64_t result = host_result(
        offset == FILE_POSITION ? (writing ? writev : readv)(file->host, parts, count)
                                : (writing ? pwritev : preadv)(file->host, parts, count, offset));
    if (could_hang)
        fcntl(file->host, F_SETFL, flags);
    return could_hang && result == -EAGAIN ? -EDEADLK : result;
}

/* Only the end of the input makes a read short, however the host hands the bytes over. */
static int64_t read_stream(struct file *file, uint8_t *data, size_t size)
{
    struct buffer *ahead = &file->ahead;
    while (ahead->size < size && !file->ended) {
        int64_t count = host_result(read(file->host, data, size - ahead->size));
        if (count == -EAGAIN) {
            TRY(wait_until_ready(file, POLLIN));
            continue;
        }
        TRY(count);
        buffer_put(ahead, data, count);
        file->ended = count == 0;
    }
    size = MIN(size, ahead->size);
    if (size) {
        memcpy(data, ahead->data, size);
        ahead->size -= size;
        memmove(ahead->data, ahead->data + size, ahead->size);
    }
    return (int64_t)size;
}

static int check_stream(const struct file *file, int access, int64_t offset)
{
    if (file->kind != FILE_STREAM)
        return 0;
    if (offset != FILE_POSITION)
        return -ESPIPE;
    return file->access == access ? 0 : -EBADF;
}

int64_t file_read(struct call *call, struct file *file, uint8_t *data, size_t size, int64_t offset)
{
    TRY(check_stream(file, O_RDONLY, offset));
    if (file->was_read)
        *file->was_read = true;
    if (file->kind == FILE_STREAM)
        return read_stream(file, data, size);
    if (file->kind == FILE_RANDOM) {
        process_random_bytes(call->process, data, size);
        return (int64_t)size;
    }
    mappings_sync_file(call->process, file, offset, size);
    int64_t count = move_bytes(file, false, &(struct iovec){data, size}, 1, offset);
    return count == -EDEADLK ? call_refuse_to_hang(call) : count;
}

static void skip_bytes(struct iovec *parts, int count, size_t size)
{
    for (int i = 0; i < count && size; i++) {
        size_t skipped = MIN(size, parts[i].iov_len);
        parts[i].iov_base = (uint8_t *)parts[i].iov_base + skipped;
        parts[i].iov_len -= skipped;
        size -= skipped;
    }
}

/* Writes on from byte `*done` of the parts, until all `size` are out or the host fails. */
static int write_all(const struct machine *machine, const struct file *file, struct iovec *parts,
                     int count, int64_t offset, uint64_t size, uint64_t *done)
{
    skip_bytes(parts, count, *done);
    do {
        int64_t at = offset == FILE_POSITION ? offset : offset + (int64_t)*done;
        int64_t written = move_bytes(file, true, parts, count, at);
        if (written == -EAGAIN && file->kind == FILE_STREAM) {
            TRY(wait_until_ready(file, POLLOUT));
            continue;
        }
        if (written <= 0)
            return (int)written;
        skip_bytes(parts, count, written);
        *done += written;
        /* The host reports an interruption after some bytes as a short write, not as EINTR. */
        if (*done < size && machine_is_interrupted(machine))
            return -EINTR;
    } while (*done < size);
    return 0;
}

int64_t file_write(struct call *call, struct file *file, struct iovec *parts, int count,
                   int64_t offset)
{
    TRY(check_stream(file, O_WRONLY, offset));
    struct process *process = call->process;
    struct files *files = &process->files;
    uint64_t size = 0, now = machine_now(process->machine);
    for (int i = 0; i < count; i++)
        size += parts[i].iov_len;

    /* Ctrl-C must not show as a short write, so the next try goes on where this one stopped. */
    uint64_t done = files->written_at_event == now ? MIN(files->written, size) : 0;
    bool is_mapped = mappings_sync_file(process, file, offset, size);
    int failure = write_all(process->machine, file, parts, count, offset, size, &done);
    /* Only now is it known where an appending write went. */
    if (is_mapped && offset == FILE_POSITION)
        offset = lseek(file->host, 0, SEEK_CUR) - (int64_t)done;
    mappings_sync_file(process, file, offset, done);
    files->written = done;
    files->written_at_event = now;

    if (failure == -EINTR)
        return failure;
    if (failure == -EDEADLK)
        return call_refuse_to_hang(call);
    if (failure == -EPIPE)
        TRY(signals_break_pipe(call, file->kind == FILE_PIPE));
    return done ? (int64_t)done : failure;
}
