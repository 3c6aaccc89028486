/* The values of one instruction while a run is under way. They wait until there is a batch of them,
 * since its samples are quicker to update for many at once. */
#pragma once

#include "profiler/values/values.h"

/* Where its next value goes. This is apart from the site, to keep the busiest data dense. */
struct value_queue {
    struct occurrence *next, *end;
};

struct value_site {
    struct occurrence *waiting; /* up to the queue's `next` */
    uint64_t total;             /* without those */
    uint64_t mask;              /* the bits of a logged value that count */

    /* A view has no sample for as long as it follows from less. The counting one follows from
     * `first` while no value has differed. The concise one is the counting one while that is exact,
     * and so is one with contexts while no context has differed. */
    struct occurrence first;
    struct sample *samples[VALUE_VIEWS];

    uint64_t seed;
    struct place place;
    uint32_t word;
};

/* When the queue is full. */
void value_site_make_room(struct value_site *site, struct value_queue *queue);
/* Forgets every value. */
void value_site_clear(struct value_site *site, struct value_queue *queue);
/* Gives finished samples, which the caller clears, and leaves the site as it was. Returns how many
 * values they are of. */
uint64_t value_site_take(const struct value_site *site, const struct value_queue *queue,
                         struct sample samples[VALUE_VIEWS]);
