#include "profiler/values/site.h"

#include <string.h>

#include "sim/base/random.h"

enum { FIRST_BATCH = 4, FULL_BATCH = 64 };

static const uint64_t context_masks[VALUE_VIEWS] = {
    [VIEW_BY_RA] = UINT32_MAX,
    [VIEW_BY_STACK] = (uint64_t)UINT32_MAX << CONTEXT_HALF_BITS,
};

static struct sample begin_sample(const struct value_site *site, enum value_view view)
{
    struct sample sample =
        sample_begin(view == VIEW_CONCISE, context_masks[view], random_split(site->seed, view));
    sample_add_repeated(&sample, site->first, site->total);
    return sample;
}

/* The bits in which any of them differs from the first. */
static struct occurrence mask_and_compare(struct occurrence *occurrences, size_t count,
                                          uint64_t mask)
{
    struct occurrence first = {occurrences->value & mask, occurrences->context}, differing = {0};
    for (struct occurrence *each = occurrences; each < occurrences + count; each++) {
        each->value &= mask;
        differing.value |= each->value ^ first.value;
        differing.context |= each->context ^ first.context;
    }
    return differing;
}

static void add_batch(struct value_site *site, struct occurrence *occurrences, size_t count)
{
    struct occurrence differing = mask_and_compare(occurrences, count, site->mask);
    if (!site->total)
        site->first = *occurrences;
    for (enum value_view view = 0; view < VALUE_VIEWS; view++) {
        uint64_t mask = context_masks[view];
        bool varies = differing.value || differing.context & mask;
        if (!site->samples[view]) {
            if (!varies && occurrences->value == site->first.value &&
                !((occurrences->context ^ site->first.context) & mask))
                continue;
            struct sample sample = begin_sample(site, view);
            site->samples[view] = alloc_copy(&sample, sizeof sample);
        }
        if (varies)
            sample_add_each(site->samples[view], occurrences, count);
        else
            sample_add_repeated(site->samples[view], *occurrences, count);
    }
    site->total += count;
}

void value_site_make_room(struct value_site *site, struct value_batch *batch)
{
    size_t count = (size_t)(batch->next - site->waiting);
    if (count == FULL_BATCH) {
        add_batch(site, site->waiting, count);
        batch->next = site->waiting;
        return;
    }
    size_t room = count ? count * FIRST_BATCH : FIRST_BATCH;
    site->waiting = alloc_resize(site->waiting, room, sizeof *site->waiting);
    *batch = (struct value_batch){site->waiting + count, site->waiting + room};
}

void value_site_clear(struct value_site *site, struct value_batch *batch)
{
    for (enum value_view view = 0; view < VALUE_VIEWS; view++) {
        if (site->samples[view])
            sample_clear(site->samples[view]);
        free(site->samples[view]);
        site->samples[view] = NULL;
    }
    free(site->waiting);
    site->waiting = NULL;
    site->total = 0;
    *batch = (struct value_batch){0};
}

uint64_t value_site_take(const struct value_site *site, const struct value_batch *batch,
                         struct sample samples[VALUE_VIEWS])
{
    struct value_site copy = *site;
    for (enum value_view view = 0; view < VALUE_VIEWS; view++) {
        samples[view] =
            site->samples[view] ? sample_copy(site->samples[view]) : begin_sample(site, view);
        copy.samples[view] = &samples[view];
    }
    if (batch->next != site->waiting)
        add_batch(&copy, site->waiting, (size_t)(batch->next - site->waiting));
    for (enum value_view view = 0; view < VALUE_VIEWS; view++)
        sample_finish(&samples[view]);
    return copy.total;
}
