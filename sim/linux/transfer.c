/* Scattering, gathering, and going on with a write after a wait. */
#include "sim/linux/transfer.h"

#include <string.h>
#include <sys/socket.h>

enum { TRANSFER_BYTES_MAX = 0x7ffff000 };

/* Adds as much of a buffer as the guest may access. Returns whether that was all of it. */
static bool add_span(const struct process *process, struct spans *spans, struct span buffer,
                     unsigned permission)
{
    guest_addr start = buffer.start, end = start;
    guest_addr wanted = start + MIN(buffer.size, TRANSFER_BYTES_MAX - spans->size);
    while (end < wanted && memory_flags_at(process->memory, end) & permission)
        end = MIN(wanted, process_page_up(process, end + 1));
    if (end > start)
        spans->items[spans->count++] = (struct span){start, end - start};
    spans->size += end - start;
    return end - start == buffer.size;
}

int spans_of_buffer(const struct call *call, struct span buffer, unsigned permission,
                    struct spans *spans)
{
    spans->count = 0;
    spans->size = 0;
    return add_span(call->process, spans, buffer, permission) || spans->size ? 0 : -EFAULT;
}

int spans_of_vector(const struct call *call, guest_addr vector, int64_t count, unsigned permission,
                    struct spans *spans)
{
    const struct layout *layout = &call->abi->layouts[LAYOUT_IOVEC];
    if (count < 0 || count > SPANS_MAX)
        return -EINVAL;
    spans->count = 0;
    spans->size = 0;
    for (int64_t i = 0; i < count; i++) {
        int64_t fields[FIELDS_MAX] = {0};
        TRY(call_get_struct(call, vector + i * layout->size, layout, fields));
        struct span buffer = {fields[IOV_BASE], fields[IOV_LEN]};
        if (!add_span(call->process, spans, buffer, permission))
            return spans->size ? 0 : -EFAULT;
    }
    return 0;
}

/* Copies to or from the spans, from position `at` of them on. */
static void copy(struct process *process, const struct spans *spans, uint64_t at, uint8_t *data,
                 uint64_t size, bool to_guest)
{
    for (const struct span *span = spans->items; size; span++) {
        if (at >= span->size) {
            at -= span->size;
            continue;
        }
        uint64_t part = MIN(size, span->size - at);
        if (to_guest)
            memory_write(process->memory, span->start + at, data, part);
        else
            memory_read(process->memory, span->start + at, data, part);
        data += part;
        size -= part;
        at = 0;
    }
}

static int64_t offset_after(struct transfer how, uint64_t done)
{
    return how.offset == FILE_POSITION ? FILE_POSITION : (int64_t)(how.offset + done);
}

int64_t transfer_in(struct call *call, struct file *file, const struct spans *spans,
                    struct transfer how)
{
    /* A pipe or a socket is read in one step, so that it sees how much is wanted. */
    mode_t mode = file->opened.st_mode;
    uint64_t chunk = S_ISFIFO(mode) || S_ISSOCK(mode) ? spans->size : FILE_CHUNK_BYTES;
    for (uint64_t done = 0;;) {
        struct transfer step = how;
        step.size = MIN(chunk, spans->size - done);
        step.data = files_scratch(call->process, step.size);
        step.offset = offset_after(how, done);
        int64_t count = file_read(call, file, &step);
        if (count < 0 && done)
            return (int64_t)done;
        if (count == -EAGAIN && !(how.flags & MSG_DONTWAIT))
            return file_wait(call, file, POLLIN);
        TRY(count);
        /* With MSG_TRUNC, the count is of the whole datagram. */
        copy(call->process, spans, done, step.data, MIN((uint64_t)count, step.size), true);
        done += count;
        if ((uint64_t)count < step.size || done >= spans->size)
            return (int64_t)done;
    }
}

/* The bytes from position `at` of the spans on, or a chunk of them. */
static void gather(struct process *process, const struct spans *spans, uint64_t at,
                   struct transfer *step)
{
    step->size = spans->size - at;
    if (spans->count == 1) {
        step->data =
            (uint8_t *)memory_view(process->memory, spans->items[0].start + at, step->size, 0);
        return;
    }
    step->size = MIN(step->size, FILE_CHUNK_BYTES);
    step->data = files_scratch(process, step->size);
    copy(process, spans, at, step->data, step->size, false);
}

int64_t transfer_out(struct call *call, struct file *file, const struct spans *spans,
                     struct transfer how)
{
    /* Neither a wait nor Ctrl-C may show as a short write, so the next try goes on from here. */
    uint64_t *done = &call->task->wait.progress;
    *done = MIN(*done, spans->size);
    int64_t count = 0;
    do {
        struct transfer step = how;
        gather(call->process, spans, *done, &step);
        step.offset = offset_after(how, *done);
        step.envelope = *done ? NULL : how.envelope;
        count = file_write(call, file, &step);
        *done += MAX(count, 0);
    } while (count > 0 && *done < spans->size);

    if (count == -EAGAIN && !(how.flags & MSG_DONTWAIT))
        count = file_wait(call, file, POLLOUT);
    return count == -EWAITING || count == -EINTR || !*done ? count : (int64_t)*done;
}
