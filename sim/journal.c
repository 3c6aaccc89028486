/* The bytes of a journal. One table gives each entry's fields, for writing and for reading. */
#include "sim/journal.h"

#include <stdio.h>

enum {
    /* A chunk is written once it has this much, and no entry is larger. */
    CHUNK_FULL = 1 << 20,
    CHUNK_LIMIT = 4 * CHUNK_FULL,
    COMPRESSION_LEVEL = 1,
    MAX_FIELDS = 5,
};

/* `fields` are the offsets of numbers in `struct entry`, up to the first 0. */
static const struct layout {
    bool has_event;
    uint8_t fields[MAX_FIELDS + 1];
    bool has_data, has_stop, in_space;
} layouts[ENTRY_KINDS] = {
#define AT(field) offsetof(struct entry, field)
#define WHO AT(thread), AT(processor), AT(space)
    [ENTRY_MAP] = {.in_space = true, .fields = {AT(address), AT(size), AT(permissions)}},
    [ENTRY_UNMAP] = {.in_space = true, .fields = {AT(address), AT(size)}},
    [ENTRY_PROTECT] = {.in_space = true, .fields = {AT(address), AT(size), AT(permissions)}},
    [ENTRY_WRITE] = {.in_space = true, .fields = {AT(address), AT(size)}, .has_data = true},
    [ENTRY_PLACE] = {.in_space = true, .fields = {AT(address), AT(size), AT(image), AT(bias)}},
    [ENTRY_REGISTER] = {.fields = {AT(number), AT(value)}},
    [ENTRY_PC] = {.fields = {AT(address)}},
    [ENTRY_SYSCALL] = {.has_event = true, .fields = {WHO, AT(fingerprint)}},
    [ENTRY_RETURN] = {.has_stop = true},
    [ENTRY_EDIT] = {.has_event = true, .fields = {WHO}},
    [ENTRY_END] = {.has_event = true, .fields = {WHO, AT(fingerprint)}, .has_stop = true},
    [ENTRY_FAULT] = {.has_event = true, .fields = {WHO, AT(fingerprint)}},
    [ENTRY_SPACE] = {.fields = {AT(space)}},
    [ENTRY_SHARE] = {.in_space = true,
                     .fields = {AT(address), AT(size), AT(permissions), AT(segment), AT(offset)}},
    [ENTRY_SEGMENT] = {.fields = {AT(segment), AT(value)}},
    [ENTRY_SEGMENT_END] = {.fields = {AT(segment)}},
    [ENTRY_FILL] = {.fields = {AT(segment), AT(address), AT(size)}, .has_data = true},
    [ENTRY_REGISTER_OF] = {.fields = {AT(thread), AT(number), AT(value)}},
    [ENTRY_DIVERT] = {.fields = {AT(address), AT(how)}},
    [ENTRY_THREAD] = {.fields = {AT(how)}},
    [ENTRY_NAME] = {.fields = {AT(thread), AT(id), AT(process), AT(size)}, .has_data = true},
    [ENTRY_THREAD_END] = {.fields = {AT(thread)}},
    [ENTRY_SWITCH] = {.fields = {AT(thread), AT(processor)}},
    [ENTRY_PHASE] = {.fields = {AT(phase)}},
    [ENTRY_INPUT] = {.has_event = true, .fields = {AT(size)}, .has_data = true},
#undef WHO
#undef AT
};

_Static_assert(STOP_FAULT == 5 && STOP_DIVERTED == 12 && FAULT_FLOAT == 9 && MEMORY_EXEC == 4,
               "files hold these numbers, so new ones must come after them");

/* Writing. */

void journal_put_stop(struct buffer *buffer, const struct stop *stop)
{
    buffer_put_number(buffer, stop->reason);
    if (stop->reason == STOP_NONE)
        return;
    buffer_put_number(buffer, (uint64_t)stop->status);
    buffer_put_number(buffer, (uint64_t)stop->signal);
    buffer_put_number(buffer, stop->fault);
    buffer_put_number(buffer, stop->address);
    buffer_put_string(buffer, stop->detail);
}

static void put_entry(struct journal_writer *writer, const struct entry *entry)
{
    const struct layout *layout = &layouts[entry->kind];
    struct buffer *buffer = &writer->pending;
    buffer_put_number(buffer, entry->kind);
    if (layout->has_event) {
        buffer_put_number(buffer, entry->event - writer->event);
        writer->event = entry->event;
    }
    for (const uint8_t *field = layout->fields; *field; field++)
        buffer_put_number(buffer, *(const uint64_t *)((const char *)entry + *field));
    if (layout->has_data)
        buffer_put(buffer, entry->data, entry->size);
    assert(!layout->has_stop == !entry->stop);
    if (entry->stop)
        journal_put_stop(buffer, entry->stop);
    if (buffer->size >= CHUNK_FULL)
        journal_flush(writer);
}

void journal_put(struct journal_writer *writer, const struct entry *entry)
{
    if (layouts[entry->kind].in_space && entry->space != writer->space) {
        writer->space = entry->space;
        put_entry(writer, &(struct entry){ENTRY_SPACE, .space = entry->space});
    }
    if (entry->phase)
        put_entry(writer, &(struct entry){ENTRY_PHASE, .phase = entry->phase});
    struct entry rest = *entry;
    while (layouts[rest.kind].has_data && rest.size > CHUNK_FULL) {
        struct entry piece = rest;
        piece.size = CHUNK_FULL;
        put_entry(writer, &piece);
        rest.address += piece.size;
        rest.data += piece.size;
        rest.size -= piece.size;
    }
    put_entry(writer, &rest);
}

void journal_flush(struct journal_writer *writer)
{
    if (!writer->tape)
        container_write(writer->container, writer->type, writer->key, &writer->pending,
                        COMPRESSION_LEVEL);
    else if (writer->pending.size)
        tape_append(writer->tape, &writer->pending);
    writer->pending.size = 0;
}

struct journal_position journal_writer_position(const struct journal_writer *writer)
{
    return (struct journal_position){tape_count(writer->tape), writer->pending.size, writer->event,
                                     writer->space};
}

void journal_writer_clear(struct journal_writer *writer)
{
    buffer_clear(&writer->pending);
}

/* Reading. */

void journal_take_stop(struct reader *bytes, struct stop *stop)
{
    *stop = (struct stop){.reason = reader_below(bytes, STOP_DIVERTED + 1)};
    if (stop->reason == STOP_NONE)
        return;
    stop->status = (int)reader_below(bytes, UINT8_MAX + 1);
    stop->signal = (int)reader_below(bytes, INT8_MAX + 1);
    stop->fault = reader_below(bytes, FAULT_FLOAT + 1);
    stop->address = reader_number(bytes);
    char *detail = reader_string(bytes);
    snprintf(stop->detail, sizeof stop->detail, "%s", detail);
    free(detail);
}

static bool take_entry(struct journal_reader *reader, struct entry *entry)
{
    struct reader *bytes = &reader->bytes;
    entry->kind = reader_below(bytes, ENTRY_KINDS);
    const struct layout *layout = &layouts[entry->kind];
    if (layout->has_event) {
        uint64_t elapsed = reader_below(bytes, JOURNAL_EVENT_LIMIT - reader->event);
        if (elapsed)
            reader->work = 0;
        entry->event = reader->event += elapsed;
    }
    for (const uint8_t *field = layout->fields; *field; field++)
        *(uint64_t *)((char *)entry + *field) = reader_number(bytes);
    if (layout->in_space)
        entry->space = reader->space;
    if (layout->has_data)
        entry->data = reader_take(bytes, MIN(entry->size, CHUNK_LIMIT + 1));
    if (layout->has_stop) {
        journal_take_stop(bytes, &reader->stop);
        entry->stop = &reader->stop;
    }
    return entry->kind != ENTRY_NONE && !bytes->failed;
}

static const struct chunk *next_chunk(const struct journal_reader *reader)
{
    const struct container *container = reader->container;
    size_t i = reader->chunk ? (size_t)(reader->chunk - container->chunks) + 1 : 0;
    while (i < container->chunk_count && container->chunks[i].type != reader->type)
        i++;
    return i < container->chunk_count ? &container->chunks[i] : NULL;
}

static bool has_more_chunks(const struct journal_reader *reader)
{
    return reader->tape ? reader->chunks_read < tape_count(reader->tape)
                        : next_chunk(reader) != NULL;
}

static bool read_chunk(struct journal_reader *reader, struct error *error)
{
    if (reader->tape) {
        if (!tape_read(reader->tape, reader->chunks_read, &reader->payload, error))
            return false;
    } else {
        reader->chunk = next_chunk(reader);
        if (reader->chunk->size > CHUNK_LIMIT)
            return journal_malformed(reader, error);
        if (!container_read(reader->container, reader->chunk, &reader->payload, error))
            return false;
    }
    reader->chunks_read++;
    reader->bytes = reader_of(&reader->payload);
    return true;
}

static bool read_entry(struct journal_reader *reader, struct entry *entry, struct error *error)
{
    *entry = (struct entry){.kind = ENTRY_NONE};
    reader->latest =
        (struct journal_position){reader->chunks_read, 0, reader->event, reader->space};
    while (reader->bytes.next == reader->bytes.end) {
        if (!has_more_chunks(reader))
            return true;
        if (!read_chunk(reader, error))
            return false;
    }
    reader->latest.chunk = reader->chunks_read - 1;
    reader->latest.offset = (size_t)(reader->bytes.next - reader->payload.data);
    return take_entry(reader, entry) || journal_malformed(reader, error);
}

bool journal_seek(struct journal_reader *reader, struct journal_position position,
                  struct error *error)
{
    reader->event = position.event;
    reader->space = position.space;
    reader->work = 0;
    reader->chunks_read = position.chunk;
    reader->bytes = (struct reader){0};
    reader->chunk = NULL;
    for (size_t i = 0; !reader->tape && i < position.chunk; i++)
        reader->chunk = next_chunk(reader);
    if (!position.offset)
        return true;
    if (!read_chunk(reader, error))
        return false;
    reader_take(&reader->bytes, position.offset);
    return true;
}

/* A phase belongs to the entry after it. */
static bool read_phased_entry(struct journal_reader *reader, struct entry *entry,
                              struct error *error)
{
    struct journal_position start = reader->latest;
    uint64_t phase = entry->phase;
    if (!read_entry(reader, entry, error))
        return false;
    reader->latest = start;
    entry->phase = phase;
    return entry->kind == ENTRY_NONE || layouts[entry->kind].has_event ||
           journal_malformed(reader, error);
}

bool journal_next(struct journal_reader *reader, struct entry *entry, struct error *error)
{
    while (read_entry(reader, entry, error)) {
        if (entry->kind == ENTRY_PHASE)
            return read_phased_entry(reader, entry, error);
        if (entry->kind != ENTRY_SPACE)
            return true;
        reader->space = entry->space;
    }
    return false;
}

bool journal_malformed(const struct journal_reader *reader, struct error *error)
{
    if (reader->tape)
        return error_set(error, "the run's inputs do not fit the machine as it is now");
    return container_malformed(reader->container, reader->chunk, error);
}

void journal_reader_clear(struct journal_reader *reader)
{
    buffer_clear(&reader->payload);
}
