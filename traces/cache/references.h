/* A batch's references as line numbers, without those that cannot miss.
 *
 * A line that was the latest one used in its set hits under any policy, and changes nothing (Puzak,
 * "Analysis of Cache Replacement Algorithms", 1985). Most references are such. */
#pragma once

#include "sim/base/alloc.h"
#include "traces/regenerator.h"

struct reference {
    uint64_t line;
    uint32_t index; /* in the batch: of the span for a fetch, and of the address for data */
};

typedef ARRAY(struct reference) references;

struct line_filter {
    uint64_t *latest; /* by set */
    uint64_t mask;
    unsigned line_bits;
};

/* Each replaces the contents of `kept`. */
void references_filter_fetches(const struct batch *batch, struct line_filter filter,
                               references *kept);
void references_filter_data(const struct batch *batch, struct line_filter filter, references *kept);

/* A reference that missed, or a branch that was mispredicted, and the instruction that made it. */
struct miss {
    guest_addr address; /* of the line, in a space that holds all address spaces side by side */
    const struct span *span;
    int index;      /* in the span; a branch may lie before it */
    uint32_t order; /* rises with time, within the batch */
};

typedef ARRAY(struct miss) misses;

/* Each appends to `located`. */
void references_locate_fetches(const struct batch *batch, const references *missed,
                               unsigned line_bits, misses *located);
void references_locate_data(const struct batch *batch, const references *missed, unsigned line_bits,
                            misses *located);
