/* The event clock, after Ball, "Efficiently counting program events with support for on-line
 * queries" (1994).
 *
 * Each block has a potential D for each kind of event. It is 0 at entries and outside the region,
 * and D(v) = D(u) + w along a tree edge u -> v that stands for w events. So only a chord has
 * anything to add, namely D(u) + w - D(v), and the count anywhere is
 *
 *     what the chords have added + D(the running block) + the events so far in that block.
 *
 * Instructions are added as the guest runs, so that it can be stopped. For the other kinds the same
 * sum is taken on demand, from the chords' counters. */
#pragma once

#include "sim/code.h"

struct clock {
    struct events banked; /* what ended plans have added, and the corrections for breaks in flow */
    uint64_t origin;      /* the instructions that chords have added are `origin` less `fuel` */
    int32_t fuel;         /* engines take each `advance` off it, and pause when it is negative */

    /* The count is never further above, or below, what the chords have added. */
    int32_t lead, lag;
};

/* Sets the potentials and advances for the region's tree. */
void clock_plan(struct clock *clock, struct region *region);
/* Keeps what the region's chords have added, before their counters are cleared. */
void clock_bank(struct clock *clock, struct region *region);

/* Flow arrives at or departs from a point other than by an edge. */
void clock_enter(struct clock *clock, struct cursor at);
void clock_leave(struct clock *clock, struct cursor at);

/* Gives as much fuel, up to `most`, as cannot carry the run to `limit` instructions.
 * Returns false if the limit is too near for any. */
bool clock_refuel(struct clock *clock, uint64_t limit, int32_t most);

/* The counts at a point are the first of these, and the second for every planned region. */
struct events clock_banked(const struct clock *clock, struct cursor at);
void clock_add_chords(struct events *total, struct region *region);

static inline uint64_t clock_now(const struct clock *clock, struct cursor at)
{
    int64_t offset = at.block ? (int64_t)at.block->potential[EVENT_INSTRUCTIONS] + at.index : 0;
    return clock->origin + (uint64_t)(offset - clock->fuel);
}

/* Adds what a crossing counts beyond its block's instructions. */
void events_add_crossing(struct events *events, const struct edge *edge);
/* No run through the block counts more than this. */
struct events block_most_events(const struct block *block);
