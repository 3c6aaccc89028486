/* A journal is a stream of entries that runs through the chunks of one type. Snapshots and the
 * input log are journals. docs/formats.md gives the bytes. */
#pragma once

#include "sim/container.h"
#include "sim/state.h"
#include "sim/tape.h"

/* No count in a file reaches this, so adding to one cannot overflow. */
#define JOURNAL_EVENT_LIMIT ((uint64_t)1 << 62)

/* Files hold these numbers. */
enum entry_kind {
    ENTRY_NONE, /* the journal has no more */

    /* Changes to a machine. */
    ENTRY_MAP,
    ENTRY_UNMAP,
    ENTRY_PROTECT,
    ENTRY_WRITE,
    ENTRY_PLACE,
    ENTRY_REGISTER,
    ENTRY_PC,

    /* These say when the changes were made, and why. */
    ENTRY_SYSCALL,
    ENTRY_RETURN,
    ENTRY_EDIT,
    ENTRY_END,
    ENTRY_FAULT,

    /* More changes. */
    ENTRY_SPACE,
    ENTRY_SHARE,
    ENTRY_SEGMENT,
    ENTRY_SEGMENT_END,
    ENTRY_FILL,
    ENTRY_REGISTER_OF,
    ENTRY_DIVERT,
    ENTRY_THREAD,
    ENTRY_NAME,
    ENTRY_THREAD_END,
    ENTRY_SWITCH,

    /* Only a board's log has these. */
    ENTRY_PHASE,
    ENTRY_INPUT,

    ENTRY_KINDS
};

/* Each kind has only some of the fields. */
struct entry {
    enum entry_kind kind;
    uint64_t address, size, permissions;
    uint64_t image, bias;
    uint64_t segment, offset;
    uint64_t number, value; /* of a register */
    uint64_t how;           /* enum diversion, or enum thread_start */
    uint64_t id, process;
    uint64_t event, thread, processor, space, fingerprint;
    uint64_t phase; /* within the event; see `struct kernel` */
    const uint8_t *data;
    const struct stop *stop;
};

static inline bool entry_is_change(const struct entry *entry)
{
    return (entry->kind >= ENTRY_MAP && entry->kind <= ENTRY_PC) ||
           (entry->kind >= ENTRY_SPACE && entry->kind <= ENTRY_SWITCH);
}

static inline bool entry_moves_control(const struct entry *entry)
{
    return entry->kind == ENTRY_PC || entry->kind == ENTRY_DIVERT || entry->kind == ENTRY_SWITCH;
}

struct entry entry_of_memory_change(const struct memory_change *change);
struct entry entry_of_placement(const struct machine *machine, unsigned space,
                                const struct placement *placement);

/* A stop as files hold it, in a journal or elsewhere. */
void journal_put_stop(struct buffer *buffer, const struct stop *stop);
void journal_take_stop(struct reader *bytes, struct stop *stop);

/* Where an entry starts. */
struct journal_position {
    size_t chunk, offset;
    uint64_t event, space;
};

/* Set the first three, or else the tape, and zero the rest. */
struct journal_writer {
    struct container_writer *container;
    uint32_t type;
    uint64_t key; /* of the chunks to come; it may be changed */
    struct tape *tape;

    struct buffer pending;
    uint64_t event, space;
};

/* Writes a chunk whenever one is full. Data may have any size. A change to an address space names
 * that in `space`, and gets an ENTRY_SPACE before it if need be. */
void journal_put(struct journal_writer *writer, const struct entry *entry);
/* Writes a chunk now, even an empty one. */
void journal_flush(struct journal_writer *writer);
/* Of the next entry, on a tape. */
struct journal_position journal_writer_position(const struct journal_writer *writer);
void journal_writer_clear(struct journal_writer *writer);

/* The images that entries name by number. Number 0 is the machine's own, and never asked for. */
struct image_source {
    struct image *(*create)(const void *context, size_t number, struct error *error);
    const void *context;
    size_t count;
};

/* Set the first two, or else the tape, and zero the rest. It holds one chunk at a time. */
struct journal_reader {
    const struct container *container;
    uint32_t type;
    const struct tape *tape;

    const struct chunk *chunk; /* the one being read */
    size_t chunks_read;
    struct journal_position latest; /* of the entry that was read last */
    struct buffer payload;
    struct reader bytes;
    struct stop stop;
    uint64_t event, space;
    uint64_t work; /* what applying the changes of this event has cost so far */
};

/* What the entry points at lasts until the next call. It is never an ENTRY_SPACE or
 * ENTRY_PHASE. */
bool journal_next(struct journal_reader *reader, struct entry *entry, struct error *error);
bool journal_seek(struct journal_reader *reader, struct journal_position position,
                  struct error *error);
/* Makes a change that was just read, or fails if it is none that this machine could undergo. */
bool journal_apply(struct journal_reader *reader, const struct entry *entry,
                   struct machine *machine, const struct image_source *images, struct error *error);
/* Reports that the entry just read makes no sense where it is. Returns false. */
bool journal_malformed(const struct journal_reader *reader, struct error *error);
void journal_reader_clear(struct journal_reader *reader);

/* Adds images to the machine until it has `count`, which the source must have too. */
bool image_source_supply(const struct image_source *images, struct machine *machine, size_t count,
                         struct error *error);
