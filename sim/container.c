/* Reads a container. A complete file is opened from its index. Any other is walked from the front,
 * which tells a file that was cut short, whose chunk headers are all good, from a damaged one. */
#include "sim/container.h"

#include <ctype.h>
#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zstd.h>
#include <zstd_errors.h>

#include "sim/base/alloc.h"
#include "sim/base/outfile.h"
#include "sim/base/text.h"
#include "sim/container_format.h"

#define HOW_TO_WRITE "`qsim --profile FILE PROG` and `qsim --trace FILE PROG` write them"
#define HOW_TO_REPLACE "use another copy, or record it again"

static bool damaged(const struct container *container, const char *part, uint64_t offset,
                    const char *problem, struct error *error)
{
    return error_set_kind(error, ERROR_DAMAGED,
                          "%s is damaged: the %s at byte %" PRIu64 " %s; " HOW_TO_REPLACE,
                          container->path, part, offset, problem);
}

static bool chunk_damaged(const struct container *container, const struct chunk *chunk,
                          const char *problem, struct error *error)
{
    char part[] = "TYPE chunk";
    for (unsigned i = 0; i < sizeof chunk->type; i++) {
        uint8_t letter = (uint8_t)(chunk->type >> 8 * i);
        part[i] = (char)(isascii(letter) && isprint(letter) ? letter : '?');
    }
    return damaged(container, part, chunk->offset, problem, error);
}

bool container_malformed(const struct container *container, const struct chunk *chunk,
                         struct error *error)
{
    return chunk_damaged(container, chunk, "is malformed", error);
}

bool container_refuse(const struct container *container, const struct chunk *chunk,
                      const struct reader *reader, struct error *error)
{
    if (reader->items <= READER_MOST_ITEMS)
        return container_malformed(container, chunk, error);
    char *problem = alloc_printf("lists more than %s items, which is the limit",
                                 text_count(READER_MOST_ITEMS).text);
    chunk_damaged(container, chunk, problem, error);
    free(problem);
    return false;
}

static bool read_at(const struct container *container, uint64_t offset, uint8_t *data, size_t size,
                    struct error *error)
{
    for (size_t have = 0; have < size;) {
        ssize_t got = pread(container->fd, data + have, size - have, (off_t)(offset + have));
        if (got > 0)
            have += (size_t)got;
        else if (got == 0 || errno != EINTR)
            return error_set(error, "cannot read %s: %s", container->path,
                             got ? strerror(errno) : "it has shrunk since it was opened");
    }
    return true;
}

static bool read_chunk_header(const struct container *container, uint64_t offset,
                              struct chunk_header *header, struct error *error)
{
    uint8_t bytes[CHUNK_HEADER_BYTES];
    if (!read_at(container, offset, bytes, sizeof bytes, error))
        return false;
    if (!chunk_header_decode(bytes, offset, header))
        return damaged(container, "chunk header", offset, "fails its checksum", error);
    if (header->size > CHUNK_MAX_SIZE || header->encoded_size > header->size)
        return damaged(container, "chunk header", offset, "has an impossible size", error);
    return true;
}

const struct chunk *container_find(const struct container *container, uint32_t type)
{
    for (size_t i = container->chunk_count; i-- > 0;)
        if (container->chunks[i].type == type)
            return &container->chunks[i];
    return NULL;
}

bool container_unpack(const uint8_t *frame, size_t frame_size, size_t size, struct buffer *out)
{
    size_t made = ZSTD_decompress(buffer_extend(out, size), size, frame, frame_size);
    if (ZSTD_getErrorCode(made) == ZSTD_error_memory_allocation)
        alloc_fail();
    return made == size;
}

static bool decompress(const struct buffer *packed, size_t size, struct buffer *payload)
{
    return ZSTD_getFrameContentSize(packed->data, packed->size) == size &&
           container_unpack(packed->data, packed->size, size, payload);
}

bool container_read(const struct container *container, const struct chunk *chunk,
                    struct buffer *payload, struct error *error)
{
    payload->size = 0;
    struct chunk_header header;
    if (!read_chunk_header(container, chunk->offset, &header, error))
        return false;
    struct chunk found = chunk_from_header(&header, chunk->offset);
    if (found.type != chunk->type || found.key != chunk->key || found.size != chunk->size ||
        found.stored_size != chunk->stored_size)
        return chunk_damaged(container, chunk, "differs from the index", error);

    struct buffer packed = {0};
    struct buffer *encoded = header.encoding == CHUNK_PLAIN ? payload : &packed;
    bool good = read_at(container, chunk->offset + CHUNK_HEADER_BYTES,
                        buffer_extend(encoded, header.encoded_size), header.encoded_size, error);
    if (good && container_checksum(encoded->data, encoded->size) != header.checksum)
        good = chunk_damaged(container, chunk, "fails its checksum", error);
    if (good && !(header.encoding == CHUNK_ZSTD
                      ? decompress(&packed, header.size, payload)
                      : header.encoding == CHUNK_PLAIN && payload->size == header.size))
        good = container_malformed(container, chunk, error);
    buffer_clear(&packed);
    return good;
}

bool container_check(const struct container *container, struct meter *meter, struct error *error)
{
    struct buffer payload = {0};
    bool good = true;
    meter_start(meter, (struct meter_job){"checking", "bytes", container->file_size});
    for (size_t i = 0; good && i < container->chunk_count; i++) {
        good = container_read(container, &container->chunks[i], &payload, error);
        meter_add(meter, container->chunks[i].stored_size);
    }
    meter_stop(meter);
    buffer_clear(&payload);
    return good;
}

static void add_chunk(struct container *container, size_t *capacity, struct chunk chunk)
{
    if (container->chunk_count == *capacity)
        container->chunks =
            alloc_grow(container->chunks, container->chunk_count, capacity, sizeof chunk);
    container->chunks[container->chunk_count++] = chunk;
}

/* The chunks that it lists must fill the file up to the index, so no byte escapes a checksum. */
static bool decode_index(struct container *container, struct reader reader, uint64_t index_offset)
{
    size_t capacity = 0;
    uint64_t offset = FILE_HEADER_BYTES;
    while (reader.next < reader.end && offset < index_offset) {
        struct chunk_header header = {0};
        header.type = (uint32_t)reader_below(&reader, (uint64_t)UINT32_MAX + 1);
        header.key = reader_number(&reader);
        header.size = (uint32_t)reader_below(&reader, CHUNK_MAX_SIZE + 1);
        header.encoded_size = (uint32_t)reader_below(&reader, header.size + 1);
        struct chunk chunk = chunk_from_header(&header, offset);
        add_chunk(container, &capacity, chunk);
        offset += chunk.stored_size;
    }
    return !reader.failed && reader.next == reader.end && offset == index_offset;
}

static bool read_index(struct container *container, uint64_t offset, uint64_t end_offset,
                       struct error *error)
{
    struct chunk_header header;
    if (offset >= end_offset)
        return damaged(container, "end mark", end_offset, "points at no index", error);
    if (!read_chunk_header(container, offset, &header, error))
        return false;
    struct chunk index = chunk_from_header(&header, offset);
    if (index.type != CHUNK_INDEX || offset + index.stored_size != end_offset)
        return damaged(container, "end mark", end_offset, "points at no index", error);

    struct buffer payload = {0};
    container->complete = container_read(container, &index, &payload, error) &&
                          (decode_index(container, reader_of(&payload), offset) ||
                           container_malformed(container, &index, error));
    buffer_clear(&payload);
    return container->complete;
}

static bool walk_chunks(struct container *container, struct error *error)
{
    size_t capacity = 0;
    for (uint64_t offset = FILE_HEADER_BYTES;
         container->file_size - offset >= CHUNK_HEADER_BYTES;) {
        struct chunk_header header;
        if (!read_chunk_header(container, offset, &header, error))
            return false;
        if (header.type == CHUNK_END_MARK)
            return damaged(container, "end mark", offset, "is not the end of the file", error);
        struct chunk chunk = chunk_from_header(&header, offset);
        if (chunk.stored_size > container->file_size - offset)
            break;
        if (chunk.type != CHUNK_INDEX)
            add_chunk(container, &capacity, chunk);
        offset += chunk.stored_size;
    }
    return true;
}

static bool find_chunks(struct container *container, struct error *error)
{
    if (container->file_size >= FILE_HEADER_BYTES + CHUNK_HEADER_BYTES) {
        uint64_t offset = container->file_size - CHUNK_HEADER_BYTES;
        struct chunk_header mark;
        if (read_chunk_header(container, offset, &mark, error) && mark.type == CHUNK_END_MARK)
            return read_index(container, mark.key, offset, error);
    }
    return walk_chunks(container, error);
}

static bool read_file_header(struct container *container, struct error *error)
{
    const char *path = container->path;
    uint8_t bytes[FILE_HEADER_BYTES] = {0};
    size_t size = MIN(container->file_size, sizeof bytes);
    if (!size)
        return error_set(error, "%s is empty, so no profile or trace; " HOW_TO_WRITE, path);
    if (!read_at(container, 0, bytes, size, error))
        return false;

    struct file_header header;
    bool has_magic = memcmp(bytes, CONTAINER_MAGIC, MIN(size, MAGIC_BYTES)) == 0;
    bool has_checksum = file_header_decode(bytes, &header);
    if (memcmp(bytes, ELFMAG, SELFMAG) == 0)
        return error_set(error, "%s is a program, not a profile or trace; " HOW_TO_WRITE, path);
    if (!has_magic && !has_checksum)
        return error_set(error, "%s is not a profile or trace of qsim's; " HOW_TO_WRITE, path);
    if (size < sizeof bytes)
        return damaged(container, "header", 0, "is cut short", error);
    if (!has_magic || !has_checksum)
        return damaged(container, "header", 0, "fails its checksum", error);
    if (header.version > CONTAINER_VERSION)
        return error_set(error,
                         "%s has format version %" PRIu32 ", and this qsim reads up to %d; "
                         "open it with a newer qsim",
                         path, header.version, CONTAINER_VERSION);
    if (header.kind < CONTAINER_PROFILE || header.kind > CONTAINER_STATE)
        return error_set(error, "%s is neither a profile nor a trace; open it with a newer qsim",
                         path);
    container->version = header.version;
    container->kind = header.kind;
    return true;
}

static bool open_file(struct container *container, struct error *error)
{
    const char *path = container->path;
    struct stat status;
    /* Without O_NONBLOCK, a named pipe would wait for a writer before it could be refused. */
    container->fd = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    if (container->fd < 0 || fstat(container->fd, &status) != 0)
        return error_set(error, "cannot open %s: %s%s", path, strerror(errno),
                         errno == ENOENT ? "; check the name" : "");
    if (S_ISDIR(status.st_mode))
        return error_set(error, "%s is a folder; name a profile or trace", path);
    if (!S_ISREG(status.st_mode))
        return error_set(error, "%s is a pipe or a device; save it to a file, and name that", path);
    container->file_size = (uint64_t)status.st_size;
    return true;
}

static struct container *create(const char *path, struct error *error)
{
    struct container *container = NEW(struct container);
    container->path = alloc_string(path);
    if (open_file(container, error) && read_file_header(container, error) &&
        find_chunks(container, error))
        return container;
    container_destroy(container);
    return NULL;
}

struct container *container_create(const char *path, struct error *error)
{
    struct container *container = create(path, error);
    char *unfinished = container || access(path, F_OK) == 0 ? NULL : outfile_find_unfinished(path);
    if (!unfinished)
        return container;
    container = create(unfinished, error);
    free(unfinished);
    return container;
}

void container_destroy(struct container *container)
{
    if (!container)
        return;
    if (container->fd >= 0)
        close(container->fd);
    free(container->chunks);
    free(container->path);
    free(container);
}
