#include "sim/base/bytes.h"

#include <string.h>

#include "sim/base/alloc.h"

uint8_t *buffer_extend(struct buffer *buffer, size_t size)
{
    if (!buffer->data || size > buffer->capacity - buffer->size) {
        buffer->capacity = MAX(2 * buffer->capacity, buffer->size + size);
        buffer->data = alloc_resize(buffer->data, buffer->capacity, 1);
    }
    buffer->size += size;
    return buffer->data + buffer->size - size;
}

void buffer_put(struct buffer *buffer, const void *data, size_t size)
{
    if (size)
        memcpy(buffer_extend(buffer, size), data, size);
}

void buffer_put_number(struct buffer *buffer, uint64_t number)
{
    for (; number >= 0x80; number >>= 7)
        *buffer_extend(buffer, 1) = (uint8_t)(number | 0x80);
    *buffer_extend(buffer, 1) = (uint8_t)number;
}

void buffer_put_signed(struct buffer *buffer, int64_t number)
{
    buffer_put_number(buffer, (uint64_t)number << 1 ^ (uint64_t)(number >> 63));
}

void buffer_put_string(struct buffer *buffer, const char *text)
{
    size_t length = strlen(text);
    buffer_put_number(buffer, length);
    buffer_put(buffer, text, length);
}

void buffer_put_rising(struct buffer *buffer, uint64_t *last, uint64_t number)
{
    buffer_put_number(buffer, number - *last);
    *last = number;
}

void buffer_clear(struct buffer *buffer)
{
    free(buffer->data);
    *buffer = (struct buffer){0};
}

struct reader reader_of(const struct buffer *buffer)
{
    static const uint8_t nothing[1];
    const uint8_t *data = buffer->data ? buffer->data : nothing;
    return (struct reader){.next = data, .end = data + buffer->size};
}

static uint64_t fail(struct reader *reader)
{
    reader->failed = true;
    reader->next = reader->end;
    return 0;
}

const uint8_t *reader_take(struct reader *reader, size_t size)
{
    if (size > (size_t)(reader->end - reader->next)) {
        fail(reader);
        return NULL;
    }
    reader->next += size;
    return reader->next - size;
}

uint64_t reader_number(struct reader *reader)
{
    uint64_t number = 0;
    for (unsigned shift = 0; shift < 64 && reader->next < reader->end; shift += 7) {
        uint8_t byte = *reader->next++;
        number |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return number;
    }
    return fail(reader);
}

int64_t reader_signed(struct reader *reader)
{
    uint64_t number = reader_number(reader);
    return (int64_t)(number >> 1 ^ -(number & 1));
}

uint64_t reader_rising(struct reader *reader, uint64_t *last)
{
    uint64_t distance = reader_number(reader);
    return *last += distance <= UINT64_MAX - *last ? distance : fail(reader);
}

uint64_t reader_below(struct reader *reader, uint64_t limit)
{
    uint64_t number = reader_number(reader);
    return number < limit ? number : fail(reader);
}

size_t reader_size(struct reader *reader)
{
    uint64_t size = reader_number(reader);
    return size <= (size_t)(reader->end - reader->next) ? size : fail(reader);
}

size_t reader_count(struct reader *reader)
{
    size_t count = reader_size(reader);
    reader->items = (uint32_t)MIN(reader->items + count, READER_MOST_ITEMS + 1);
    return reader->items <= READER_MOST_ITEMS ? count : fail(reader);
}

char *reader_string(struct reader *reader)
{
    size_t length = reader_size(reader);
    char *text = alloc_zeroed(length + 1, 1);
    memcpy(text, reader->next, length);
    reader->next += length;
    return text;
}
