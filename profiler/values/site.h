/* The values of one instruction while a run is under way. They wait in a batch, since its samples
 * are quicker to update for many values at once, with their entries at hand. */
#pragma once

#include "profiler/values/values.h"

/* An occurrence's context has two halves, for the two views that have contexts. */
enum { CONTEXT_HALF_BITS = 32 };

/* Where its next value goes. This is apart from the site, to keep the busiest data dense. */
struct value_batch {
    struct occurrence *next, *end;
};

struct value_site {
    struct place place;
    uint32_t word;
    uint64_t mask; /* the bits of a logged value that count */
    uint64_t seed;

    struct occurrence *waiting; /* up to the batch's `next` */
    uint64_t total;             /* without those */
    /* Until two occurrences differ, a view needs no sample: `first` and `total` say it all. */
    struct occurrence first;
    struct sample *samples[VALUE_VIEWS];
};

/* When the batch is full. */
void value_site_make_room(struct value_site *site, struct value_batch *batch);
/* Forgets every value. */
void value_site_clear(struct value_site *site, struct value_batch *batch);
/* Gives finished samples, which the caller clears, and leaves the site as it was. Returns how many
 * values they are of. */
uint64_t value_site_take(const struct value_site *site, const struct value_batch *batch,
                         struct sample samples[VALUE_VIEWS]);
