/* Follows cache lines from one processor to another, as if each had a cache without limit that a
 * store by any other invalidates. A line *moves* when a processor uses it again after losing it.
 * The move is false unless that processor goes on to use a byte which another stored; see Dubois
 * and others, "The detection and elimination of useless misses in multiprocessors" (1993). */
#pragma once

#include "profiler/flow/actors.h"
#include "profiler/flow/shadow.h"

struct line_holder {
    unsigned cpu;
    bool is_in_doubt; /* its last move counts as false so far */
    uint64_t news;    /* the bytes that others have stored, and that it has not used since */
};

struct line_sharer {
    uint32_t actor, datum;
    uint64_t loaded, stored, accesses;
};

/* Most lines are just handed over and back, so one has this only from its second move on. */
struct shared_line {
    guest_addr address;
    uint32_t datum;
    int64_t offset;
    uint64_t moves, false_moves;
    ARRAY(struct line_holder) holders;
    ARRAY(struct line_sharer) sharers;
};

/* Bit N is processor N. */
struct line_state {
    uint64_t holding, lost;
    uint32_t record; /* 1 + an index into `lines`, or 0 */
    bool has_moved;
};

/* Empty when zeroed. */
struct sharing {
    ARRAY(struct shared_line) lines;
};

/* A load or store within one line. */
struct line_access {
    guest_addr address;
    unsigned size, cpu;
    bool is_store, counts;
    uint32_t actor, datum;
};

void sharing_clear(struct sharing *sharing);
/* Forgets the counts, but not who holds what. */
void sharing_reset(struct sharing *sharing);

/* Returns the line's record if this has just made it, for the caller to name. */
struct shared_line *sharing_note(struct sharing *sharing, struct shadow_page *page,
                                 const struct line_access *access);

/* Whether sharing_note would do nothing. */
static inline bool sharing_is_settled(const struct shadow_page *page, size_t offset, unsigned cpu,
                                      bool is_store)
{
    if (!page->lines)
        return false;
    const struct line_state *state = &page->lines[offset / FLOW_LINE_BYTES];
    uint64_t bit = (uint64_t)1 << cpu;
    return !state->record && (is_store ? state->holding : state->holding & bit) == bit;
}
