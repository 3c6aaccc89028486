#include "profiler/values/site.h"

#include "sim/base/random.h"

static const enum context_choice choices[VALUE_VIEWS] = {
    [VIEW_COUNTING] = BY_NO_CONTEXT,
    [VIEW_CONCISE] = BY_NO_CONTEXT,
    [VIEW_BY_RA] = BY_FIRST_CONTEXT,
    [VIEW_BY_STACK] = BY_SECOND_CONTEXT,
};

/* A sample of its own, for a view that has had none. */
static struct sample derive_sample(const struct value_site *site, enum value_view view)
{
    struct sample sample =
        sample_begin(view == VIEW_CONCISE, choices[view], random_split(site->seed, view));
    struct sample_key key = occurrence_key(&site->first, choices[view]);
    if (site->samples[VIEW_COUNTING])
        sample_take_over(&sample, site->samples[VIEW_COUNTING], key.context);
    else
        sample_add_repeated(&sample, key, site->total);
    return sample;
}

static void start_sample(struct value_site *site, enum value_view view)
{
    struct sample sample = derive_sample(site, view);
    site->samples[view] = alloc_copy(&sample, sizeof sample);
}

static void end_sample(struct value_site *site, enum value_view view)
{
    if (site->samples[view])
        sample_clear(site->samples[view]);
    free(site->samples[view]);
    site->samples[view] = NULL;
}

static void add_values(struct value_site *site, const struct batch_of_values *batch)
{
    struct sample **samples = site->samples;
    if (!samples[VIEW_COUNTING]) {
        if (!batch->varying.value && batch->first.value == site->first.value)
            return;
        start_sample(site, VIEW_COUNTING);
    }
    if (!samples[VIEW_CONCISE]) {
        if (sample_add_quickly(samples[VIEW_COUNTING], batch))
            return;
        start_sample(site, VIEW_CONCISE);
    }
    sample_add(samples[VIEW_COUNTING], batch);
    if (samples[VIEW_COUNTING]->rises)
        sample_add(samples[VIEW_CONCISE], batch);
    else
        end_sample(site, VIEW_CONCISE);
}

void value_site_prefetch(const struct value_site *site)
{
    for (enum value_view view = 0; view < VALUE_VIEWS; view++)
        __builtin_prefetch(site->samples[view]);
}

void value_site_add(struct value_site *site, const struct batch_of_values *batch)
{
    if (!site->total)
        site->first = batch->first;
    for (enum value_view view = VIEW_BY_RA; view < VALUE_VIEWS; view++) {
        enum context_choice by = choices[view];
        if (!site->samples[view] &&
            (batch->varying.contexts[by] || batch->first.contexts[by] != site->first.contexts[by]))
            start_sample(site, view);
        if (site->samples[view])
            sample_add(site->samples[view], batch);
    }
    add_values(site, batch);
    site->total += batch->count;
}

void value_site_clear(struct value_site *site)
{
    for (enum value_view view = 0; view < VALUE_VIEWS; view++)
        end_sample(site, view);
    site->total = 0;
}

uint64_t value_site_take(const struct value_site *site, const struct batch_of_values *last,
                         struct sample samples[VALUE_VIEWS])
{
    struct value_site copy = *site;
    for (enum value_view view = 0; view < VALUE_VIEWS; view++) {
        if (!site->samples[view])
            continue;
        struct sample sample = sample_copy(site->samples[view]);
        copy.samples[view] = alloc_copy(&sample, sizeof sample);
    }
    value_site_add(&copy, last);
    for (enum value_view view = 0; view < VALUE_VIEWS; view++)
        samples[view] = copy.samples[view] ? *copy.samples[view] : derive_sample(&copy, view);
    for (enum value_view view = 0; view < VALUE_VIEWS; view++) {
        sample_finish(&samples[view]);
        free(copy.samples[view]);
    }
    return copy.total;
}
