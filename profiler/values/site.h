/* The samples of one instruction while a run is under way. */
#pragma once

#include "profiler/values/values.h"

struct value_site {
    uint64_t total;

    /* A view has no sample for as long as it follows from less. The counting one follows from
     * `first` while no value has differed. The concise one is the counting one while that is exact,
     * and so is one with contexts while no context has differed. */
    struct occurrence first;
    struct sample *samples[VALUE_VIEWS];

    uint64_t seed;
    struct place place;
    uint32_t word;
};

void value_site_prefetch(const struct value_site *site);
void value_site_add(struct value_site *site, const struct batch_of_values *batch);
/* Forgets every value. */
void value_site_clear(struct value_site *site);
/* Gives finished samples, which the caller clears, with one last batch. Leaves
 * the site as it was, and returns how many values they are of. */
uint64_t value_site_take(const struct value_site *site, const struct batch_of_values *last,
                         struct sample samples[VALUE_VIEWS]);
