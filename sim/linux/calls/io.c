/* Reading, writing and seeking. */
#include <fcntl.h>
#include <unistd.h>

#include "sim/linux/calls/calls.h"

enum { SPANS_MAX = 1024, TRANSFER_BYTES_MAX = 0x7ffff000, COPY_BYTES_MAX = 16 << 20 };

/* The guest's buffers for one transfer. */
struct spans {
    struct span {
        guest_addr start;
        uint64_t size;
    } items[SPANS_MAX];
    int count;
    uint64_t size;
};

/* Adds as much of a buffer as the guest may access. Returns whether that was all of it. */
static bool add_span(const struct process *process, struct spans *spans, guest_addr start,
                     uint64_t size, unsigned permission)
{
    guest_addr end = start, wanted = start + MIN(size, TRANSFER_BYTES_MAX - spans->size);
    while (end < wanted && memory_flags_at(process->memory, end) & permission)
        end = MIN(wanted, process_page_up(process, end + 1));
    if (end > start)
        spans->items[spans->count++] = (struct span){start, end - start};
    spans->size += end - start;
    return end - start == size;
}

/* Takes arguments 1 and 2 as a buffer or as a vector of them. As on Linux, a transfer ends at a bad
 * address, and fails only if that is its first. */
static int get_spans(const struct call *call, bool is_vector, unsigned permission,
                     struct spans *spans)
{
    const struct layout *layout = &call->abi->layouts[LAYOUT_IOVEC];
    int64_t count = is_vector ? call->args[2] : 1;
    if (count < 0 || count > SPANS_MAX)
        return -EINVAL;
    spans->count = 0;
    spans->size = 0;
    for (int64_t i = 0; i < count; i++) {
        int64_t span[] = {[IOV_BASE] = call->args[1], [IOV_LEN] = call->args[2]};
        if (is_vector)
            TRY(call_get_struct(call, call->args[1] + i * layout->size, layout, span));
        if (!add_span(call->process, spans, span[IOV_BASE], span[IOV_LEN], permission))
            return spans->size ? 0 : -EFAULT;
    }
    return 0;
}

/* Stores bytes from position `at` of the spans on. */
static void scatter(struct process *process, const struct spans *spans, uint64_t at,
                    const uint8_t *data, uint64_t size)
{
    for (const struct span *span = spans->items; size; span++) {
        if (at >= span->size) {
            at -= span->size;
            continue;
        }
        uint64_t part = MIN(size, span->size - at);
        memory_write(process->memory, span->start + at, data, part);
        data += part;
        size -= part;
        at = 0;
    }
}

static int64_t read_spans(struct call *call, bool is_vector, int64_t offset)
{
    struct file *file = call->files[0];
    struct spans spans;
    TRY(get_spans(call, is_vector, MEMORY_WRITE, &spans));
    /* Only what never waits is read in chunks: a wait may be interrupted, and then the guest must
     * be untouched. */
    mode_t mode = file->opened.st_mode;
    uint64_t chunk = S_ISFIFO(mode) || S_ISSOCK(mode) ? spans.size : FILE_CHUNK_BYTES;
    uint64_t done = 0;
    for (;;) {
        uint64_t wanted = MIN(chunk, spans.size - done);
        uint8_t *data = files_scratch(&call->process->files, wanted);
        int64_t count = file_read(call, file, data, wanted,
                                  offset == FILE_POSITION ? offset : offset + (int64_t)done);
        if (count < 0)
            return done ? (int64_t)done : count;
        scatter(call->process, &spans, done, data, count);
        done += count;
        if ((uint64_t)count < wanted || done == spans.size)
            return (int64_t)done;
    }
}

static int64_t write_spans(struct call *call, bool is_vector, int64_t offset)
{
    struct spans spans;
    TRY(get_spans(call, is_vector, MEMORY_READ, &spans));
    struct iovec parts[SPANS_MAX];
    for (int i = 0; i < spans.count; i++) {
        struct span span = spans.items[i];
        const uint8_t *view = memory_view(call->process->memory, span.start, span.size, 0);
        parts[i] = (struct iovec){(void *)view, span.size};
    }
    return file_write(call, call->files[0], parts, spans.count, offset);
}

/* These eight: file, buffer or vector, size or count; and for those with a "p", offset. */

int64_t sys_read(struct call *call)
{
    return read_spans(call, false, FILE_POSITION);
}

int64_t sys_readv(struct call *call)
{
    return read_spans(call, true, FILE_POSITION);
}

int64_t sys_pread(struct call *call)
{
    return call->args[3] < 0 ? -EINVAL : read_spans(call, false, call->args[3]);
}

int64_t sys_preadv(struct call *call)
{
    return call->args[3] < 0 ? -EINVAL : read_spans(call, true, call->args[3]);
}

int64_t sys_write(struct call *call)
{
    return write_spans(call, false, FILE_POSITION);
}

int64_t sys_writev(struct call *call)
{
    return write_spans(call, true, FILE_POSITION);
}

int64_t sys_pwrite(struct call *call)
{
    return call->args[3] < 0 ? -EINVAL : write_spans(call, false, call->args[3]);
}

int64_t sys_pwritev(struct call *call)
{
    return call->args[3] < 0 ? -EINVAL : write_spans(call, true, call->args[3]);
}

static int64_t seek(struct file *file, int64_t offset, int64_t whence)
{
    if (file->kind == FILE_STREAM)
        return -ESPIPE;
    if (!S_ISDIR(file->opened.st_mode))
        return host_result(lseek(file->host, offset, (int)whence));

    /* A position in a folder is the index of an entry. Rewinding lists it afresh. */
    uint64_t index = (uint64_t)offset + (whence == SEEK_CUR ? file->next_entry : 0);
    if ((whence != SEEK_SET && whence != SEEK_CUR) || index > INT32_MAX)
        return -EINVAL;
    if (index == 0)
        file_forget_entries(file);
    file->next_entry = index;
    return (int64_t)index;
}

/* file, offset, whence */
int64_t sys_lseek(struct call *call)
{
    int64_t position = seek(call->files[0], call->args[1], call->args[2]);
    return position > (int64_t)(call->process->isa->address_mask >> 1) ? -EOVERFLOW : position;
}

/* file, high word of the offset, low word, where the result goes, whence */
int64_t sys_llseek(struct call *call)
{
    uint64_t offset = (uint64_t)call->args[1] << 32 | (uint64_t)call->args[2];
    int64_t position = seek(call->files[0], (int64_t)offset, call->args[4]);
    TRY(position);
    return call_put_number(call, call->args[3], sizeof position, position);
}

/* One side of a copy. Its offset is at `pointer` in the guest, or if that is 0 is the file's own.
 */
struct side {
    struct file *file;
    guest_addr pointer;
    uint64_t offset;
};

static int get_offset(const struct call *call, struct side *side, unsigned offset_size)
{
    side->offset = FILE_POSITION;
    if (!side->pointer)
        return 0;
    TRY(call_get_number(call, side->pointer, offset_size, &side->offset));
    return side->offset >> (CHAR_BIT * offset_size - 1) ? -EINVAL : 0;
}

static int64_t copy(struct call *call, struct side from, struct side to, uint64_t size,
                    unsigned offset_size)
{
    TRY(get_offset(call, &from, offset_size));
    TRY(get_offset(call, &to, offset_size));
    /* The source moves on only by what was written, so it must be able to seek. */
    int64_t start = from.pointer ? (int64_t)from.offset : seek(from.file, 0, SEEK_CUR);
    if (start < 0)
        return -EINVAL;
    size = MIN(size, COPY_BYTES_MAX);
    uint8_t *data = files_scratch(&call->process->files, size);
    int64_t count = file_read(call, from.file, data, size, start);
    TRY(count);
    count = file_write(call, to.file, &(struct iovec){data, count}, 1, (int64_t)to.offset);
    TRY(count);

    if (to.pointer)
        TRY(call_put_number(call, to.pointer, offset_size, to.offset + count));
    TRY(from.pointer ? call_put_number(call, from.pointer, offset_size, start + count)
                     : seek(from.file, start + count, SEEK_SET));
    return count;
}

static int64_t send_file(struct call *call, unsigned offset_size)
{
    return copy(call, (struct side){.file = call->files[1], .pointer = call->args[2]},
                (struct side){.file = call->files[0]}, call->args[3], offset_size);
}

/* to, from, pointer to the offset, size */
int64_t sys_sendfile(struct call *call)
{
    return send_file(call, call->process->isa->word_bytes);
}

int64_t sys_sendfile64(struct call *call)
{
    return send_file(call, sizeof(int64_t));
}

/* from, pointer to its offset, to, pointer to its offset, size, flags */
int64_t sys_copy_file_range(struct call *call)
{
    struct side from = {.file = call->files[0], .pointer = call->args[1]};
    struct side to = {.file = call->files[2], .pointer = call->args[3]};
    if (call->args[5] || !S_ISREG(from.file->opened.st_mode) || !S_ISREG(to.file->opened.st_mode))
        return -EINVAL;
    return copy(call, from, to, call->args[4], sizeof(int64_t));
}
