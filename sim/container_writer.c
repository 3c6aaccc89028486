/* Writes a container. Each chunk goes to the host at once, so a run that is killed leaves a file
 * that can be read up to its last chunk. */
#include <errno.h>
#include <pthread.h>
#include <unistd.h>
#include <zstd.h>

#include "sim/base/alloc.h"
#include "sim/base/outfile.h"
#include "sim/container_format.h"

enum { INDEX_LEVEL = 1 };

struct container_writer {
    struct outfile *file;
    enum container_kind kind;

    pthread_mutex_t lock; /* of the file, and of all below */
    uint64_t offset;
    struct buffer index;
    _Atomic int failure; /* the errno of the first */
};

static void append(struct container_writer *writer, const uint8_t *data, size_t size)
{
    while (size && !writer->failure) {
        ssize_t done = write(writer->file->fd, data, size);
        if (done > 0) {
            data += done;
            size -= (size_t)done;
            writer->offset += (uint64_t)done;
        } else if (done == 0 || errno != EINTR) {
            writer->failure = done ? errno : ENOSPC;
        }
    }
}

static bool start_file(struct container_writer *writer, struct error *error)
{
    if (!outfile_check_binary(writer->file, error))
        return false;
    uint8_t header[FILE_HEADER_BYTES];
    file_header_encode(&(struct file_header){CONTAINER_VERSION, writer->kind}, header);
    append(writer, header, sizeof header);
    return !writer->failure || outfile_report(writer->file, writer->failure, error);
}

struct container_writer *container_writer_create(const char *path, enum container_kind kind,
                                                 struct error *error)
{
    struct outfile *file = outfile_create(path, error);
    if (!file)
        return NULL;
    struct container_writer *writer = NEW(struct container_writer);
    writer->file = file;
    writer->kind = kind;
    pthread_mutex_init(&writer->lock, NULL);
    if (start_file(writer, error))
        return writer;
    container_writer_destroy(writer);
    return NULL;
}

/* False if the payload is better stored as it is. */
static bool compress(const struct buffer *payload, int level, struct buffer *packed)
{
    if (!level || payload->size > CHUNK_MAX_SIZE)
        return false;
    size_t room = ZSTD_compressBound(payload->size);
    packed->size =
        ZSTD_compress(buffer_extend(packed, room), room, payload->data, payload->size, level);
    return !ZSTD_isError(packed->size) && packed->size < payload->size;
}

void container_write(struct container_writer *writer, uint32_t type, uint64_t key,
                     const struct buffer *payload, int level)
{
    struct buffer packed = {0};
    const struct buffer *encoded = compress(payload, level, &packed) ? &packed : payload;
    struct chunk_header header = {.type = type,
                                  .encoding = encoded == payload ? CHUNK_PLAIN : CHUNK_ZSTD,
                                  .key = key,
                                  .size = (uint32_t)payload->size,
                                  .encoded_size = (uint32_t)encoded->size,
                                  .checksum = container_checksum(encoded->data, encoded->size)};

    pthread_mutex_lock(&writer->lock);
    if (payload->size > CHUNK_MAX_SIZE && !writer->failure)
        writer->failure = EFBIG;
    uint8_t bytes[CHUNK_HEADER_BYTES];
    chunk_header_encode(&header, writer->offset, bytes);
    append(writer, bytes, sizeof bytes);
    append(writer, encoded->data, encoded->size);
    buffer_put_number(&writer->index, type);
    buffer_put_number(&writer->index, key);
    buffer_put_number(&writer->index, header.size);
    buffer_put_number(&writer->index, header.encoded_size);
    pthread_mutex_unlock(&writer->lock);
    buffer_clear(&packed);
}

bool container_writer_check(struct container_writer *writer, struct error *error)
{
    if (!writer->failure)
        return true;
    writer->file->keep_partial = writer->kind == CONTAINER_TRACE;
    return outfile_report(writer->file, writer->failure, error);
}

bool container_writer_finish(struct container_writer *writer, struct error *error)
{
    uint64_t index_offset = writer->offset;
    struct buffer index = writer->index;
    writer->index = (struct buffer){0};
    container_write(writer, CHUNK_INDEX, 0, &index, INDEX_LEVEL);
    container_write(writer, CHUNK_END_MARK, index_offset, &(struct buffer){0}, 0);
    buffer_clear(&index);

    if (!writer->failure)
        writer->failure = outfile_finish(writer->file);
    return container_writer_check(writer, error);
}

void container_writer_destroy(struct container_writer *writer)
{
    if (!writer)
        return;
    outfile_destroy(writer->file);
    pthread_mutex_destroy(&writer->lock);
    buffer_clear(&writer->index);
    free(writer);
}
