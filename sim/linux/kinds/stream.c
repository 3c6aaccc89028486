/* Hermetic stdio. No other task runs while one waits for it, since that would let the host's timing
 * show. */
#include <string.h>
#include <unistd.h>

#include "sim/base/meter.h"
#include "sim/linux/kinds/kinds.h"
#include "sim/linux/saved/saving.h"

struct stream {
    struct buffer ahead; /* read from the host, and not yet by the guest */
    bool ended;
};

static int wait_until_ready(const struct file *file, short event)
{
    struct pollfd request = {.fd = file->host, .events = event};
    return (int)host_result(poll(&request, 1, -1));
}

/* Only the end of the input makes a read short, however the host hands the bytes over. */
static int64_t read_stream(struct call *call, struct file *file, const struct transfer *transfer)
{
    struct stream *stream = file->state;
    struct buffer *ahead = &stream->ahead;
    meter_make_way(machine_meter(call->process->machine), file->host, NULL, 0);
    while (ahead->size < transfer->size && !stream->ended) {
        int64_t count = host_result(read(file->host, transfer->data, transfer->size - ahead->size));
        if (count == -EAGAIN) {
            TRY(wait_until_ready(file, POLLIN));
            continue;
        }
        TRY(count);
        buffer_put(ahead, transfer->data, count);
        stream->ended = count == 0;
    }
    size_t size = MIN(transfer->size, ahead->size);
    if (size) {
        memcpy(transfer->data, ahead->data, size);
        ahead->size -= size;
        memmove(ahead->data, ahead->data + size, ahead->size);
    }
    return (int64_t)size;
}

static int64_t write_stream(struct call *call, struct file *file, const struct transfer *transfer)
{
    /* The host reports an interruption after some bytes as a short write, not as EINTR. */
    if (call->task->wait.progress && machine_is_interrupted(call->process->machine))
        return -EINTR;
    meter_make_way(machine_meter(call->process->machine), file->host, transfer->data,
                   transfer->size);
    for (;;) {
        int64_t count = host_result(write(file->host, transfer->data, transfer->size));
        if (count != -EAGAIN)
            return count;
        TRY(wait_until_ready(file, POLLOUT));
    }
}

static unsigned poll_stream(struct call *call, struct file *file, unsigned events)
{
    (void)call, (void)events;
    return file_allows(file, O_RDONLY) ? FILE_READABLE : FILE_WRITABLE;
}

static struct file *reopen_stream(struct file *file, int flags)
{
    (void)flags;
    return file_share(file);
}

static void close_stream(struct file *file)
{
    struct stream *stream = file->state;
    buffer_clear(&stream->ahead);
    free(stream);
}

ARCHIVE_COVERS(struct stream, 32);
static void archive_stream(struct archive *archive, struct file *file)
{
    struct stream *stream = file->state = archive->reads ? NEW(struct stream) : file->state;
    archive_buffer(archive, &stream->ahead);
    ARCHIVE_UNSIGNED(archive, stream->ended);
    saving_host_file(archive, file);
}

const struct file_kind stream_kind = {.name = "pipe",
                                      .read = read_stream,
                                      .write = write_stream,
                                      .poll = poll_stream,
                                      .reopen = reopen_stream,
                                      .close = close_stream,
                                      .archive = archive_stream};

void stream_adopt(struct file *file, int number)
{
    file->kind = &stream_kind;
    file->state = NEW(struct stream);
    file->flags = number == STDIN_FILENO ? O_RDONLY : O_WRONLY;
    file->opened =
        (struct stat){.st_ino = number + 1, .st_mode = S_IFIFO | S_IRUSR | S_IWUSR, .st_nlink = 1};
}
