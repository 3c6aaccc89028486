/* The container's fixed-size parts, which its reader and its writer share. */
#pragma once

#include "sim/container.h"

/* The first byte and the line ends show up a transfer that took the file for text. */
#define CONTAINER_MAGIC "\x89QSIM\r\n\x1a"

#define CHUNK_INDEX CHUNK_TYPE('I', 'N', 'D', 'X')
/* The end mark is a chunk without payload, whose key is the offset of the index. */
#define CHUNK_END_MARK CHUNK_TYPE('D', 'O', 'N', 'E')

enum {
    CONTAINER_VERSION = 2,
    MAGIC_BYTES = 8,
    FILE_HEADER_BYTES = 20,
    CHUNK_HEADER_BYTES = 32,
};

struct file_header {
    uint32_t version, kind;
};

enum chunk_encoding { CHUNK_PLAIN, CHUNK_ZSTD };

struct chunk_header {
    uint32_t type, encoding;
    uint64_t key;
    uint32_t size, encoded_size; /* of the payload */
    uint32_t checksum;           /* of the encoded payload */
};

uint32_t container_checksum(const uint8_t *data, size_t size);

void file_header_encode(const struct file_header *header, uint8_t bytes[FILE_HEADER_BYTES]);
/* Whether the checksum is that of a good header. It does not look at the magic, so that a damaged
 * magic can be told from a file of another format. */
bool file_header_decode(const uint8_t bytes[FILE_HEADER_BYTES], struct file_header *header);

/* A chunk header's own checksum covers its offset in the file. So when a guest has read a trace,
 * the chunks of that one cannot pass for those of the trace that holds them. */
void chunk_header_encode(const struct chunk_header *header, uint64_t offset,
                         uint8_t bytes[CHUNK_HEADER_BYTES]);
bool chunk_header_decode(const uint8_t bytes[CHUNK_HEADER_BYTES], uint64_t offset,
                         struct chunk_header *header);

static inline struct chunk chunk_from_header(const struct chunk_header *header, uint64_t offset)
{
    return (struct chunk){.type = header->type,
                          .key = header->key,
                          .offset = offset,
                          .stored_size = CHUNK_HEADER_BYTES + (uint64_t)header->encoded_size,
                          .size = header->size};
}
