/* Writes a container. Each chunk goes to the host at once, so a run that is killed leaves a file
 * that can be read up to its last chunk. */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zstd.h>

#include "sim/base/alloc.h"
#include "sim/container_format.h"

enum { MAX_LINKS = 40, MAX_LEFTOVERS = 1000, INDEX_LEVEL = 1 };

struct container_writer {
    char *path; /* as the user gave it */
    enum container_kind kind;
    int fd;
    /* Absolute paths. Both are NULL when the destination is written directly, and `partial` also
     * once the file is to stay. */
    char *destination, *partial;

    pthread_mutex_t lock; /* of the file, and of all below */
    uint64_t offset;
    struct buffer index;
    int failure; /* the errno of the first */
};

/* The absolute path that a chain of symbolic links ends at. No file need be there yet. */
static char *follow_links(const char *path)
{
    char text[PATH_MAX];
    char *result = path[0] != '/' && getcwd(text, sizeof text) ? alloc_printf("%s/%s", text, path)
                                                               : alloc_string(path);
    for (int links = 0; links < MAX_LINKS; links++) {
        ssize_t length = readlink(result, text, sizeof text);
        if (length <= 0)
            break;
        const char *slash = strrchr(result, '/');
        int folder = slash && text[0] != '/' ? (int)(slash + 1 - result) : 0;
        char *next = alloc_printf("%.*s%.*s", folder, result, (int)length, text);
        free(result);
        result = next;
    }
    return result;
}

/* A name that is taken belongs to another run, or to one that was killed: neither is ours to
 * replace. */
static int open_partial(struct container_writer *writer)
{
    writer->destination = follow_links(writer->path);
    for (int taken = 0; taken < MAX_LEFTOVERS; taken++) {
        char *name = taken ? alloc_printf("%s.%d.partial", writer->destination, taken)
                           : alloc_printf("%s.partial", writer->destination);
        int fd = open(name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, DEFFILEMODE);
        if (fd >= 0) {
            writer->partial = name;
            return fd;
        }
        free(name);
        if (errno != EEXIST)
            break;
    }
    return -1;
}

static bool is_stdout(const struct stat *file)
{
    struct stat out;
    return fstat(STDOUT_FILENO, &out) == 0 && out.st_dev == file->st_dev &&
           out.st_ino == file->st_ino;
}

/* A descriptor, or -1 with errno. */
static int open_output(struct container_writer *writer)
{
    struct stat earlier;
    bool exists = stat(writer->path, &earlier) == 0;
    if (strcmp(writer->path, "-") == 0 || (exists && is_stdout(&earlier)))
        return fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
    if (!exists)
        return errno == ENOENT && writer->path[0] ? open_partial(writer) : -1;
    if (!S_ISREG(earlier.st_mode))
        return open(writer->path, O_WRONLY | O_NOCTTY | O_CLOEXEC);
    if (access(writer->path, W_OK) != 0)
        return -1;
    int fd = open_partial(writer);
    if (fd >= 0)
        fchmod(fd, earlier.st_mode & ACCESSPERMS);
    return fd;
}

static void append(struct container_writer *writer, const uint8_t *data, size_t size)
{
    while (size && !writer->failure) {
        ssize_t done = write(writer->fd, data, size);
        if (done > 0) {
            data += done;
            size -= (size_t)done;
            writer->offset += (uint64_t)done;
        } else if (done == 0 || errno != EINTR) {
            writer->failure = done ? errno : ENOSPC;
        }
    }
}

static const char *advice_for(int failure)
{
    if (failure == ENOSPC || failure == EDQUOT)
        return "free some space, or name a file elsewhere";
    if (failure == ENOENT)
        return "create its folder, or name a file elsewhere";
    return "name another file";
}

static bool report_failure(const struct container_writer *writer, struct error *error)
{
    return error_set(error, "cannot write %s: %s; %s", writer->path, strerror(writer->failure),
                     advice_for(writer->failure));
}

static bool start_file(struct container_writer *writer, struct error *error)
{
    writer->fd = open_output(writer);
    if (writer->fd < 0) {
        writer->failure = errno;
        return report_failure(writer, error);
    }
    if (isatty(writer->fd))
        return error_set(error,
                         "cannot write %s: it is a terminal, and the output is binary; "
                         "name a file, or redirect it",
                         writer->path);

    uint8_t header[FILE_HEADER_BYTES];
    file_header_encode(&(struct file_header){CONTAINER_VERSION, writer->kind}, header);
    append(writer, header, sizeof header);
    return !writer->failure || report_failure(writer, error);
}

struct container_writer *container_writer_create(const char *path, enum container_kind kind,
                                                 struct error *error)
{
    struct container_writer *writer = NEW(struct container_writer);
    writer->path = alloc_string(path);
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

bool container_writer_failed(struct container_writer *writer)
{
    pthread_mutex_lock(&writer->lock);
    bool failed = writer->failure != 0;
    pthread_mutex_unlock(&writer->lock);
    return failed;
}

bool container_writer_finish(struct container_writer *writer, struct error *error)
{
    uint64_t index_offset = writer->offset;
    struct buffer index = writer->index;
    writer->index = (struct buffer){0};
    container_write(writer, CHUNK_INDEX, 0, &index, INDEX_LEVEL);
    container_write(writer, CHUNK_END_MARK, index_offset, &(struct buffer){0}, 0);
    buffer_clear(&index);

    /* A network file system may report a full disk only on closing. */
    if (close(writer->fd) != 0 && errno != EINTR && !writer->failure)
        writer->failure = errno;
    writer->fd = -1;
    if (!writer->failure && writer->partial && rename(writer->partial, writer->destination) != 0)
        writer->failure = errno;

    if (writer->failure && (!writer->partial || writer->kind != CONTAINER_TRACE))
        return report_failure(writer, error);
    if (writer->failure)
        error_set(error, "cannot write %s: %s; %s. What was recorded until then is in %s",
                  writer->path, strerror(writer->failure), advice_for(writer->failure),
                  writer->partial);
    free(writer->partial);
    writer->partial = NULL;
    return !writer->failure;
}

void container_writer_destroy(struct container_writer *writer)
{
    if (!writer)
        return;
    if (writer->fd >= 0)
        close(writer->fd);
    if (writer->partial)
        unlink(writer->partial);
    pthread_mutex_destroy(&writer->lock);
    buffer_clear(&writer->index);
    free(writer->partial);
    free(writer->destination);
    free(writer->path);
    free(writer);
}
