/* Chooses what to record in a region, after Larus, "Abstract Execution: A Technique for Efficiently
 * Tracing Programs" (1990): the values that the slice of the code which feeds addresses cannot
 * compute, and enough witnesses that the next record decides each branch. */
#pragma once

#include "sim/base/map.h"
#include "traces/format.h"

/* Lasts for a whole trace. Zero it, and set `isa`. */
struct planner {
    const struct isa *isa;
    struct map tags;    /* by site, so that a new plan changes as few probes as it can */
    struct map effects; /* by instruction word; see slice.c */
};

/* What the regenerator needs to know of a block, besides its code and records. */
struct block_plan {
    register_set live[2]; /* by edge: what the block must compute for the blocks after it */
    unsigned test_edge;   /* of two edges, this one is crossed if `test_tag` is the next record's */
    uint32_t test_tag;
};

void planner_clear(struct planner *planner);

/* Adds a record to a block, before its instruction `at`, or to the end of an edge. */
void plan_record_in_block(struct planner *planner, struct block *block, unsigned at, int source);
void plan_record_on_edge(struct planner *planner, struct edge *edge, enum tag_kind kind,
                         int source);

/* The two steps, in their order. `plans` has an element for each block. */
void plan_slices(struct planner *planner, struct region *region, struct block_plan *plans);
void plan_witnesses(struct planner *planner, struct region *region, struct block_plan *plans);

/* The tag of the next record from this point, or TAG_NOTHING if a branch comes first. */
uint32_t plan_next_tag(struct cursor at);

/* Writes the body of a CHANGE_BLOCK. */
void plan_encode_block(const struct block *block, const struct block_plan *plan, unsigned image,
                       struct buffer *out);
