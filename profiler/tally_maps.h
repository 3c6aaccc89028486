/* The inside of a tally, for tally.c and for the making of a profile from it. */
#pragma once

#include "profiler/tally.h"
#include "sim/base/alloc.h"
#include "sim/base/map.h"

enum cost { COST_CALLS, COST_INCLUSIVE, COSTS };

/* A count that comes back to 0 leaves its map, so what was taken back leaves no mark. */
struct tally {
    /* A map's key has room for two numbers, so each place is given one. */
    ARRAY(struct place) places;
    struct map place_numbers; /* (image, address) to 1 + an index into `places` */

    struct map insns;             /* (place number, word) */
    struct map edges[2];          /* not taken, taken: (place number, place number) */
    struct map procedures[COSTS]; /* (place number of its start, 0) */
    struct map arcs[COSTS];       /* the same of the caller, and of the callee */

    struct activity activity;
    struct context_sums contexts; /* of `struct procedure` */
};
