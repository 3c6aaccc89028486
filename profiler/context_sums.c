#include "profiler/context_sums.h"

#include "sim/base/map.h"

enum { FEWEST_BUCKET_BITS = 8, KEPT_BY_A_TRIM = CONTEXT_SUMS_MOST / 4 * 3, MAGNITUDES = 65 };

void context_sums_clear(struct context_sums *sums)
{
    ARRAY_CLEAR(sums->all);
    free(sums->buckets);
    *sums = (struct context_sums){0};
}

static uint32_t *bucket_of(const struct context_sums *sums, const struct context_sum *sum)
{
    uint64_t hash = ((uintptr_t)sum->procedure + ((uint64_t)sum->parent << 32)) * MAP_GOLDEN;
    return &sums->buckets[hash >> (64 - sums->bucket_bits)];
}

static void link_sum(struct context_sums *sums, uint32_t number)
{
    uint32_t *bucket = bucket_of(sums, &sums->all.items[number]);
    sums->all.items[number].next = *bucket;
    *bucket = number;
}

static void make_room(struct context_sums *sums)
{
    if (!sums->all.count)
        ARRAY_PUSH(sums->all, (struct context_sum){0});
    if (sums->all.count < (size_t)1 << sums->bucket_bits)
        return;
    sums->bucket_bits = MAX(sums->bucket_bits + 2, FEWEST_BUCKET_BITS);
    free(sums->buckets);
    sums->buckets = alloc_zeroed((size_t)1 << sums->bucket_bits, sizeof *sums->buckets);
    for (uint32_t number = 1; number < sums->all.count; number++)
        link_sum(sums, number);
}

uint32_t context_sums_add(struct context_sums *sums, const struct context_sum *more)
{
    make_room(sums);
    for (uint32_t at = *bucket_of(sums, more); at; at = sums->all.items[at].next) {
        struct context_sum *sum = &sums->all.items[at];
        if (sum->procedure == more->procedure && sum->parent == more->parent) {
            sum->calls += more->calls;
            sum->self += more->self;
            sum->elided += more->elided;
            return at;
        }
    }
    uint32_t number = (uint32_t)sums->all.count;
    ARRAY_PUSH(sums->all, *more);
    link_sum(sums, number);
    return number;
}

static unsigned magnitude_of(uint64_t cost)
{
    return cost ? 64 - (unsigned)__builtin_clzll(cost) : 0;
}

/* Keeps all contexts above some power of two, and the earliest of those just below it. A parent is
 * earlier than its child and costs no less, so it is kept if that is. A root is always kept, as
 * nothing could take its cost. */
void context_sums_trim(struct context_sums *sums)
{
    size_t count = sums->all.count;
    if (count <= CONTEXT_SUMS_MOST)
        return;
    struct context_sums old = *sums;
    uint64_t *inclusive = alloc_zeroed(count, sizeof *inclusive);
    size_t of_magnitude[MAGNITUDES] = {0};
    for (size_t i = count; i-- > 1;) {
        inclusive[i] += old.all.items[i].self + old.all.items[i].elided;
        inclusive[old.all.items[i].parent] += inclusive[i];
        of_magnitude[magnitude_of(inclusive[i])]++;
    }
    unsigned least = MAGNITUDES - 1;
    size_t room = KEPT_BY_A_TRIM;
    while (least && of_magnitude[least] <= room)
        room -= of_magnitude[least--];

    *sums = (struct context_sums){0};
    uint32_t *numbers = alloc_zeroed(count, sizeof *numbers);
    for (size_t i = 1; i < count; i++) {
        struct context_sum sum = old.all.items[i];
        if (sum.parent && !numbers[sum.parent])
            continue;
        sum.parent = numbers[sum.parent];
        unsigned magnitude = magnitude_of(inclusive[i]);
        bool takes_room = magnitude == least && room;
        room -= takes_room;
        if (magnitude > least || takes_room || !sum.parent)
            numbers[i] = context_sums_add(sums, &sum);
        else
            sums->all.items[sum.parent].elided += inclusive[i];
    }
    free(numbers);
    free(inclusive);
    context_sums_clear(&old);
}
