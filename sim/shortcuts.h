/* Nearly every call, return and jump is one that was made before, in the same calling context. The
 * observer of crossings may lend an engine its call stack and a table of those, so that the engine
 * follows them itself and logs only the others.
 *
 * | crossing   | its shortcut is from | it needs                     | and then            |
 * | call       | the context          | room on the stack            | push, and take `to` |
 * | return     | the context          | to go to the return address  | pop                 |
 * | tail call  | the context          | is_tail_call_plain           | take `to`           |
 * | local jump | SHORTCUT_ANYWHERE    |                              |                     |
 *
 * Each adds to its shortcut's count. One from a context also adds the time since the last such, and
 * may not come later than `due`.
 *
 * The host's cache misses are the whole cost. So a crossing touches one line, the lines lie in the
 * order of their first use, and each names the one that came next, which can be fetched early. */
#pragma once

#include "sim/base/map.h"
#include "sim/observer.h"

/* A calling context. With its hash at hand, that of a child needs nothing from memory. */
struct position {
    uint32_t number, hash;
};

struct open_call {
    struct call_site *site; /* the observer's own */
    guest_addr target, return_address, sp;
    struct position context; /* the caller's */
};

enum {
    SHORTCUT_ANYWHERE = 0,
    SHORTCUT_BUCKET_BITS = 16,
    SHORTCUT_TARGET_SHIFT = 20,
    SHORTCUT_BYTES = 64,
};

/* A link is an offset in the table, in bytes. 0 leads to one with no site. */
struct shortcut {
    _Alignas(SHORTCUT_BYTES) const struct call_site *site;
    guest_addr target;
    uint64_t from;
    struct position to;
    guest_addr frame_target; /* see is_tail_call_plain */
    uint64_t count, time;
    uint32_t successor; /* only a guess */
    uint32_t other;     /* in its bucket */
};

/* What is lent. Times are amounts of fuel. */
struct shortcuts {
    struct shortcut *table, *latest;
    const uint32_t *buckets;
    struct open_call *top, *last; /* `top` may rise to `last` */
    struct position context;
    uint64_t first_key; /* plus a context's number, it is a `from` */
    int64_t charged, due;
    /* If so, each crossing that is logged goes to `follow` at once. If not, `due` is past. */
    bool follows_log;
};

struct shortcut_keeper {
    /* The log is empty. `origin` is that of struct logs. */
    void (*lend)(struct shortcut_keeper *self, struct shortcuts *lent, uint64_t origin);
    void (*take_back)(struct shortcut_keeper *self, const struct shortcuts *lent, uint64_t origin);
    /* While nothing is lent: follows a crossing, and may add a shortcut for it. */
    void (*follow)(struct shortcut_keeper *self, struct call_site *site, guest_addr target,
                   guest_addr sp, uint64_t now);
};

static inline uint32_t shortcut_bucket(const struct shortcut *shortcut)
{
    uint64_t sum = shortcut->from * MAP_GOLDEN + (uintptr_t)shortcut->site +
                   (shortcut->target << SHORTCUT_TARGET_SHIFT);
    return (uint32_t)(sum * MAP_GOLDEN >> (64 - SHORTCUT_BUCKET_BITS));
}

/* Otherwise it may be a return, or a step in lazy binding. The bottom frame has the target 0. */
static inline bool is_tail_call_plain(const struct open_call *top, guest_addr frame_target,
                                      guest_addr target, guest_addr sp)
{
    return frame_target && top->target == frame_target && top->return_address != target &&
           top[-1].sp != sp;
}
