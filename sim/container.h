/* The file container of profiles and traces: a header, typed and checksummed chunks, an index and
 * an end mark. docs/formats.md gives the bytes. */
#pragma once

#include "sim/base/bytes.h"
#include "sim/base/error.h"
#include "sim/base/meter.h"

enum container_kind { CONTAINER_PROFILE = 1, CONTAINER_TRACE = 2, CONTAINER_STATE = 3 };

/* Four letters. Readers skip the types that they do not know. INDX and DONE are taken. */
#define CHUNK_TYPE(a, b, c, d) \
    ((uint32_t)(a) | (uint32_t)(b) << 8 | (uint32_t)(c) << 16 | (uint32_t)(d) << 24)

enum { CHUNK_MAX_SIZE = 256 << 20 };

struct container_writer;

/* "-" is stdout. An earlier file of that name is replaced only when the new one is finished. */
struct container_writer *container_writer_create(const char *path, enum container_kind kind,
                                                 struct error *error);
/* Compresses at this zstd level (0: not at all) in the calling thread; any thread may call it. What
 * `key` means is up to the type. A failure is remembered, and reported on finishing. */
void container_write(struct container_writer *writer, uint32_t type, uint64_t key,
                     const struct buffer *payload, int level);
/* Fails if a write has failed so far. That is cheap to ask. */
bool container_writer_check(struct container_writer *writer, struct error *error);
bool container_writer_finish(struct container_writer *writer, struct error *error);
/* Removes what was written, unless it was finished. A trace that could not be finished, as on a
 * full disk, stays too, and the error says where. */
void container_writer_destroy(struct container_writer *writer);

struct chunk {
    uint32_t type;
    uint64_t key;
    uint64_t offset, stored_size; /* in the file, with the chunk's header */
    uint64_t size;                /* of the payload */
};

struct container {
    char *path;
    enum container_kind kind;
    unsigned version;
    bool complete; /* false if the file was cut short: `chunks` are then those that are whole */
    uint64_t file_size;
    struct chunk *chunks; /* in the order written */
    size_t chunk_count;
    int fd;
};

/* If there is no such file, it takes what a writer of that name left unfinished. */
struct container *container_create(const char *path, struct error *error);
void container_destroy(struct container *container);
/* The last chunk of this type, or NULL. */
const struct chunk *container_find(const struct container *container, uint32_t type);
/* Checks the chunk and replaces the contents of `payload` with it. Any thread may call it. */
bool container_read(const struct container *container, const struct chunk *chunk,
                    struct buffer *payload, struct error *error);
/* Checks every chunk. */
bool container_check(const struct container *container, struct meter *meter, struct error *error);
/* Reports, with ERROR_DAMAGED, a chunk whose payload makes no sense. Returns false. */
bool container_malformed(const struct container *container, const struct chunk *chunk,
                         struct error *error);
/* The same, or that it is past the limit if that is why its reader failed. */
bool container_refuse(const struct container *container, const struct chunk *chunk,
                      const struct reader *reader, struct error *error);
/* Appends a zstd frame's contents to `out`. False unless they have just `size` bytes. */
bool container_unpack(const uint8_t *frame, size_t frame_size, size_t size, struct buffer *out);
