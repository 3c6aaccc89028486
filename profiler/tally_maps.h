/* The inside of a tally, for tally.c and for the making of a profile from it. */
#pragma once

#include "profiler/tally.h"
#include "sim/base/alloc.h"
#include "sim/base/map.h"

enum cost { COST_CALLS, COST_INCLUSIVE, COSTS };

enum { TALLY_PAGE_INSNS = 32, TALLY_PAGE_BYTES = TALLY_PAGE_INSNS * INSN_BYTES };

/* Instructions are counted in runs of neighbours, so those lie together. */
struct tally_page {
    struct place start;
    bool is_used[TALLY_PAGE_INSNS];
    uint32_t words[TALLY_PAGE_INSNS]; /* the first that was counted at each address */
    uint64_t counts[TALLY_PAGE_INSNS];
};

struct exception_tally {
    struct place place;
    struct events events;
};

/* A count that comes back to 0 leaves its map, so what was taken back leaves no mark. */
struct tally {
    ARRAY(struct tally_page *) all_pages;
    struct map pages;          /* by image and start */
    struct tally_page *latest; /* of those */

    /* A map's key has room for two numbers, so each place is given one. */
    ARRAY(struct place) places;
    struct map place_numbers; /* (image, address) to 1 + an index into `places` */

    struct map rewritten;         /* any later words: (place number, word) */
    struct map edges[2];          /* not taken, taken: (place number, place number) */
    struct map procedures[COSTS]; /* (place number of its start, 0) */
    struct map arcs[COSTS];       /* the same of the caller, and of the callee */

    struct map exceptions; /* a `struct exception_tally` for each (image, address) */

    struct activity activity;
    struct context_sums contexts; /* of `struct procedure` */
};
