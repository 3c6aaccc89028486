/* The calling contexts of many threads or runs, added up in one tree of bounded size. */
#pragma once

#include <stdint.h>

#include "sim/base/alloc.h"

enum { CONTEXT_SUMS_MOST = 1 << 17 };

/* The fields are those of `struct profile_context`. */
struct context_sum {
    const void *procedure; /* of whichever kind the owner has */
    uint32_t parent;       /* 0 for a root */
    uint32_t next;         /* the sums' own: in its bucket, or 0 */
    uint64_t calls, self, elided;
};

/* Empty when zeroed. */
struct context_sums {
    ARRAY(struct context_sum) all; /* parents first; number 0 is above the roots */
    uint32_t *buckets;             /* by a hash of parent and procedure */
    unsigned bucket_bits;
};

void context_sums_clear(struct context_sums *sums);
/* Adds to the context of that parent and procedure, and returns its number. */
uint32_t context_sums_add(struct context_sums *sums, const struct context_sum *more);
/* If there are more than CONTEXT_SUMS_MOST, elides the cheapest. Numbers change. */
void context_sums_trim(struct context_sums *sums);
