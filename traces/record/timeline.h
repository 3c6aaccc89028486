/* A stretch's changes or marks, as they are written: entries that each start with the instructions
 * since the one before, and a kind. */
#pragma once

#include "traces/format.h"

struct timeline {
    struct buffer bytes;
    uint64_t latest; /* the event of its last entry, or of the stretch's start */
};

/* Returns where the entry's fields go. */
static inline struct buffer *timeline_add(struct timeline *timeline, uint64_t now, unsigned kind)
{
    buffer_put_rising(&timeline->bytes, &timeline->latest, now);
    buffer_put_number(&timeline->bytes, kind);
    return &timeline->bytes;
}

static inline void timeline_add_change(struct timeline *changes, uint64_t now,
                                       enum change_kind kind, uint64_t address, struct buffer body)
{
    struct buffer *out = timeline_add(changes, now, kind);
    buffer_put_number(out, address);
    buffer_put_number(out, body.size);
    buffer_put(out, body.data, body.size);
}
