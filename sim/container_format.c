/* Encodes and decodes the headers of a container. Every field is little-endian. */
#include "sim/container_format.h"

#include <string.h>
#include <zlib.h>

static uint8_t *put(uint8_t *at, unsigned size, uint64_t value)
{
    bytes_store(at, size, false, value);
    return at + size;
}

static uint64_t take(const uint8_t **at, unsigned size)
{
    *at += size;
    return bytes_load(*at - size, size, false);
}

uint32_t container_checksum(const uint8_t *data, size_t size)
{
    return (uint32_t)crc32_z(0, data, size);
}

void file_header_encode(const struct file_header *header, uint8_t bytes[FILE_HEADER_BYTES])
{
    static const uint8_t magic[MAGIC_BYTES] = CONTAINER_MAGIC;
    uint8_t *at = mempcpy(bytes, magic, sizeof magic);
    at = put(at, sizeof header->version, header->version);
    at = put(at, sizeof header->kind, header->kind);
    put(at, sizeof(uint32_t), container_checksum(bytes, (size_t)(at - bytes)));
}

bool file_header_decode(const uint8_t bytes[FILE_HEADER_BYTES], struct file_header *header)
{
    const uint8_t *at = bytes + MAGIC_BYTES;
    header->version = (uint32_t)take(&at, sizeof header->version);
    header->kind = (uint32_t)take(&at, sizeof header->kind);

    uint8_t good[FILE_HEADER_BYTES];
    file_header_encode(header, good);
    return memcmp(bytes + MAGIC_BYTES, good + MAGIC_BYTES, sizeof good - MAGIC_BYTES) == 0;
}

void chunk_header_encode(const struct chunk_header *header, uint64_t offset,
                         uint8_t bytes[CHUNK_HEADER_BYTES])
{
    uint8_t *at = put(bytes, sizeof header->type, header->type);
    at = put(at, sizeof header->encoding, header->encoding);
    at = put(at, sizeof header->key, header->key);
    at = put(at, sizeof header->size, header->size);
    at = put(at, sizeof header->encoded_size, header->encoded_size);
    at = put(at, sizeof header->checksum, header->checksum);

    uint8_t place[sizeof offset];
    put(place, sizeof place, offset);
    put(at, sizeof(uint32_t),
        crc32_z(container_checksum(place, sizeof place), bytes, (size_t)(at - bytes)));
}

bool chunk_header_decode(const uint8_t bytes[CHUNK_HEADER_BYTES], uint64_t offset,
                         struct chunk_header *header)
{
    const uint8_t *at = bytes;
    header->type = (uint32_t)take(&at, sizeof header->type);
    header->encoding = (uint32_t)take(&at, sizeof header->encoding);
    header->key = take(&at, sizeof header->key);
    header->size = (uint32_t)take(&at, sizeof header->size);
    header->encoded_size = (uint32_t)take(&at, sizeof header->encoded_size);
    header->checksum = (uint32_t)take(&at, sizeof header->checksum);

    uint8_t good[CHUNK_HEADER_BYTES];
    chunk_header_encode(header, offset, good);
    return memcmp(bytes, good, sizeof good) == 0;
}
