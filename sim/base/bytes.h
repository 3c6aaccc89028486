/* Bytes in an explicit order: guest words, and the fields of qsim's files. */
#pragma once

#include <endian.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

static inline uint64_t bytes_load(const uint8_t *bytes, unsigned size, bool big_endian)
{
    if (size == sizeof(uint32_t)) { /* the interpreter's usual case */
        uint32_t word;
        memcpy(&word, bytes, sizeof word);
        return big_endian ? be32toh(word) : le32toh(word);
    }
    uint64_t value = 0;
    for (unsigned i = 0; i < size; i++)
        value |= (uint64_t)bytes[i] << 8 * (big_endian ? size - 1 - i : i);
    return value;
}

static inline void bytes_store(uint8_t *bytes, unsigned size, bool big_endian, uint64_t value)
{
    if (size == sizeof(uint32_t)) {
        uint32_t word = big_endian ? htobe32((uint32_t)value) : htole32((uint32_t)value);
        memcpy(bytes, &word, sizeof word);
        return;
    }
    for (unsigned i = 0; i < size; i++)
        bytes[i] = (uint8_t)(value >> 8 * (big_endian ? size - 1 - i : i));
}

/* Bytes being written. Empty when zeroed. */
struct buffer {
    uint8_t *data;
    size_t size, capacity;
};

/* Adds `size` bytes for the caller to fill. */
uint8_t *buffer_extend(struct buffer *buffer, size_t size);
void buffer_put(struct buffer *buffer, const void *data, size_t size);
void buffer_put_number(struct buffer *buffer, uint64_t number);  /* unsigned LEB128 */
void buffer_put_signed(struct buffer *buffer, int64_t number);   /* zigzag, then LEB128 */
void buffer_put_string(struct buffer *buffer, const char *text); /* length, then the bytes */
/* One of a series that never falls, as its distance from `*last`, which it then becomes. */
void buffer_put_rising(struct buffer *buffer, uint64_t *last, uint64_t number);
void buffer_clear(struct buffer *buffer);

/* Untrusted bytes being read. A read past the end, or of a malformed field, sets `failed` and gives
 * zero or an empty string, so a decoder may check once at its end. */
struct reader {
    const uint8_t *next, *end;
    bool failed;
    uint32_t items; /* in all its lists so far */
};

/* An item takes far more memory than it does in a file, where a few kilobytes of zstd can hold
 * hundreds of millions. */
enum { READER_MOST_ITEMS = 1 << 24 };

struct reader reader_of(const struct buffer *buffer);
const uint8_t *reader_take(struct reader *reader, size_t size); /* NULL on failure */
uint64_t reader_number(struct reader *reader);
int64_t reader_signed(struct reader *reader);
uint64_t reader_rising(struct reader *reader, uint64_t *last);
/* A number that must be less than `limit`, such as an index. */
uint64_t reader_below(struct reader *reader, uint64_t limit);
/* The number of bytes that follow. */
size_t reader_size(struct reader *reader);
/* The number of items that follow, each of a byte or more: so it is safe to allocate for. */
size_t reader_count(struct reader *reader);
char *reader_string(struct reader *reader); /* the caller frees it */
