/* One function both writes a struct and reads it back, so the two cannot disagree. It names each
 * field in turn with the macros below, which leave the field alone when writing.
 *
 * What is read is untrusted. After any failure, numbers read as 0 and strings as empty, so a caller
 * need check only before it follows a pointer, and at its end. */
#pragma once

#include "sim/base/alloc.h"
#include "sim/base/bytes.h"

struct archive {
    bool reads;
    struct buffer out;
    struct reader in;    /* its `failed` serves for writing too */
    struct error *error; /* for archive_refuse */
    bool was_refused;
};

/* These return the value, as it was given or as it is read. */
uint64_t archive_number(struct archive *archive, uint64_t value, uint64_t most);
int64_t archive_signed(struct archive *archive, int64_t value, size_t bytes);
/* Of items that follow, each of a byte or more. */
size_t archive_count(struct archive *archive, size_t count);
/* Of bytes that follow. */
size_t archive_size(struct archive *archive, size_t size);

/* For a field that is never negative. */
#define ARCHIVE_UP_TO(archive, field, most) \
    ((field) = (__typeof__(field))archive_number(archive, (uint64_t)(field), most))
#define ARCHIVE_UNSIGNED(archive, field) ARCHIVE_UP_TO(archive, field, (__typeof__(field))-1)
#define ARCHIVE_SIGNED(archive, field) \
    ((field) = (__typeof__(field))archive_signed(archive, field, sizeof(field)))

/* Loops over an ARRAY. When reading, each item is added as zeros just before its turn. */
#define ARCHIVE_EACH(archive, item, array)                                                       \
    for (size_t at_##item = 0, end_##item = archive_count(archive, (array).count);               \
         at_##item < end_##item && archive_is_good(archive); at_##item++)                        \
        for (__typeof__(*(array).items) *(item) = (__typeof__((array).items))archive_item(       \
                 archive, (struct any_array *)&(array), at_##item, sizeof(__typeof__(*(item)))); \
             item; (item) = NULL)
struct __attribute__((may_alias)) any_array {
    char *items;
    size_t count, capacity;
};
void *archive_item(const struct archive *archive, struct any_array *array, size_t index,
                   size_t size);

/* Stands beside a struct's function, so that a new field is not forgotten there. */
#define ARCHIVE_COVERS(type, bytes) \
    static_assert(sizeof(type) == (bytes), #type " has changed: see to its saved form")

/* Exactly `size` bytes. */
void archive_bytes(struct archive *archive, void *bytes, size_t size);
/* A buffer that is read must be empty before. */
void archive_buffer(struct archive *archive, struct buffer *buffer);
/* The caller frees one that is read. */
void archive_string(struct archive *archive, char **text);
void archive_optional_string(struct archive *archive, char **text);
/* A string in an array of `room` bytes. */
void archive_text(struct archive *archive, char *text, size_t room);

static inline bool archive_is_good(const struct archive *archive)
{
    return !archive->in.failed;
}

/* Fails unless the condition holds. Returns whether all is well so far. */
static inline bool archive_require(struct archive *archive, bool condition)
{
    archive->in.failed |= !condition;
    return condition && archive_is_good(archive);
}

/* Fails for a reason that the user is to be told, unless it has failed already. */
PRINTF_LIKE(2, 3) void archive_refuse(struct archive *archive, const char *format, ...);
