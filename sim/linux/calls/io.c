/* Reading, writing and seeking. */
#include <sys/socket.h>
#include <unistd.h>

#include "sim/linux/calls/calls.h"
#include "sim/linux/transfer.h"

enum { COPY_BYTES_MAX = 16 << 20 };

/* Takes arguments 1 and 2 as a buffer or as a vector of them. */
static int get_spans(const struct call *call, bool is_vector, unsigned permission,
                     struct spans *spans)
{
    if (is_vector)
        return spans_of_vector(call, call->args[1], call->args[2], permission, spans);
    return spans_of_buffer(call, (struct span){call->args[1], call->args[2]}, permission, spans);
}

static int64_t read_spans(struct call *call, bool is_vector, int64_t offset)
{
    struct spans spans;
    TRY(get_spans(call, is_vector, MEMORY_WRITE, &spans));
    return transfer_in(call, call->files[0], &spans, (struct transfer){.offset = offset});
}

static int64_t write_spans(struct call *call, bool is_vector, int64_t offset)
{
    struct spans spans;
    TRY(get_spans(call, is_vector, MEMORY_READ, &spans));
    return transfer_out(call, call->files[0], &spans, (struct transfer){.offset = offset});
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

/* file, offset, whence */
int64_t sys_lseek(struct call *call)
{
    int64_t position = file_seek(call->files[0], call->args[1], (int)call->args[2]);
    return position > (int64_t)(call->process->isa->address_mask >> 1) ? -EOVERFLOW : position;
}

/* file, high word of the offset, low word, where the result goes, whence */
int64_t sys_llseek(struct call *call)
{
    uint64_t offset = (uint64_t)call->args[1] << 32 | (uint64_t)call->args[2];
    int64_t position = file_seek(call->files[0], (int64_t)offset, (int)call->args[4]);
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
                    unsigned offset_size, bool may_wait)
{
    TRY(get_offset(call, &from, offset_size));
    TRY(get_offset(call, &to, offset_size));
    /* The source moves on only by what was written, so it must be able to peek or to seek. */
    bool peeks = from.file->kind->can_peek && !from.pointer;
    int64_t start =
        from.pointer || peeks ? (int64_t)from.offset : file_seek(from.file, 0, SEEK_CUR);
    if (start < 0 && !peeks)
        return -EINVAL;
    size = MIN(size, S_ISREG(to.file->opened.st_mode) ? COPY_BYTES_MAX : FILE_CHUNK_BYTES);
    struct buffer bytes = {0};
    struct transfer in = {buffer_extend(&bytes, MAX(size, 1)), size, start, .flags = MSG_PEEK};
    int64_t got = file_read(call, from.file, &in), count = got;
    if (got > 0)
        count = file_write(call, to.file,
                           &(struct transfer){in.data, got, .offset = (int64_t)to.offset});
    if (count > 0 && peeks)
        file_read(call, from.file, &(struct transfer){in.data, count, .offset = FILE_POSITION});
    buffer_clear(&bytes);
    if (count == -EAGAIN && may_wait)
        return got < 0 ? file_wait(call, from.file, POLLIN) : file_wait(call, to.file, POLLOUT);
    TRY(count);

    if (to.pointer)
        TRY(call_put_number(call, to.pointer, offset_size, to.offset + count));
    if (!peeks)
        TRY(from.pointer ? call_put_number(call, from.pointer, offset_size, start + count)
                         : file_seek(from.file, start + count, SEEK_SET));
    return count;
}

static int64_t send_file(struct call *call, unsigned offset_size)
{
    return copy(call, (struct side){.file = call->files[1], .pointer = call->args[2]},
                (struct side){.file = call->files[0]}, call->args[3], offset_size, true);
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
    return copy(call, from, to, call->args[4], sizeof(int64_t), true);
}

/* The same. */
int64_t sys_splice(struct call *call)
{
    struct side from = {.file = call->files[0], .pointer = call->args[1]};
    struct side to = {.file = call->files[2], .pointer = call->args[3]};
    if ((!S_ISFIFO(from.file->opened.st_mode) && !S_ISFIFO(to.file->opened.st_mode)) ||
        file_is_same(from.file, to.file))
        return -EINVAL;
    return copy(call, from, to, call->args[4], sizeof(int64_t),
                !(call->args[5] & SPLICE_F_NONBLOCK));
}
