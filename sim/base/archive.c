#include "sim/base/archive.h"

#include <limits.h>
#include <stdarg.h>
#include <stdio.h>

uint64_t archive_number(struct archive *archive, uint64_t value, uint64_t most)
{
    if (archive->reads)
        value = reader_number(&archive->in);
    else
        buffer_put_number(&archive->out, value);
    return archive_require(archive, value <= most) || !archive->reads ? value : 0;
}

int64_t archive_signed(struct archive *archive, int64_t value, size_t bytes)
{
    if (archive->reads)
        value = reader_signed(&archive->in);
    else
        buffer_put_signed(&archive->out, value);
    int64_t most = INT64_MAX >> CHAR_BIT * (sizeof value - bytes);
    return archive_require(archive, value <= most && value >= -most - 1) || !archive->reads ? value
                                                                                            : 0;
}

size_t archive_count(struct archive *archive, size_t count)
{
    return archive->reads ? reader_count(&archive->in) : archive_number(archive, count, count);
}

size_t archive_size(struct archive *archive, size_t size)
{
    return archive->reads ? reader_size(&archive->in) : archive_number(archive, size, size);
}

void *archive_item(const struct archive *archive, struct any_array *array, size_t index,
                   size_t size)
{
    if (archive->reads) {
        if (array->count == array->capacity)
            array->items = alloc_grow(array->items, array->count, &array->capacity, size);
        memset(array->items + array->count++ * size, 0, size);
    }
    return array->items + index * size;
}

void archive_bytes(struct archive *archive, void *bytes, size_t size)
{
    if (!size)
        return;
    const uint8_t *taken = archive->reads ? reader_take(&archive->in, size) : NULL;
    if (taken)
        memcpy(bytes, taken, size);
    else if (archive->reads)
        memset(bytes, 0, size);
    else
        buffer_put(&archive->out, bytes, size);
}

void archive_buffer(struct archive *archive, struct buffer *buffer)
{
    size_t size = archive_size(archive, buffer->size);
    if (archive->reads && size)
        buffer_extend(buffer, size);
    archive_bytes(archive, buffer->data, size);
}

void archive_string(struct archive *archive, char **text)
{
    if (archive->reads)
        *text = reader_string(&archive->in);
    else
        buffer_put_string(&archive->out, *text);
}

void archive_optional_string(struct archive *archive, char **text)
{
    if (archive_number(archive, *text != NULL, true))
        archive_string(archive, text);
}

void archive_text(struct archive *archive, char *text, size_t room)
{
    size_t length = archive_number(archive, strlen(text), room - 1);
    archive_bytes(archive, text, length);
    text[length] = '\0';
}

void archive_refuse(struct archive *archive, const char *format, ...)
{
    if (!archive_is_good(archive))
        return;
    va_list arguments;
    va_start(arguments, format);
    archive->error->kind = ERROR_GENERAL;
    vsnprintf(archive->error->message, sizeof archive->error->message, format, arguments);
    va_end(arguments);
    archive->was_refused = archive->in.failed = true;
}
