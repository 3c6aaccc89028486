#include "profiler/context_sums.h"

enum { KEPT_BY_A_TRIM = CONTEXT_SUMS_MOST / 4 * 3, MAGNITUDES = 65 };

void context_sums_clear(struct context_sums *sums)
{
    ARRAY_CLEAR(sums->all);
    map_clear(&sums->numbers);
}

uint32_t context_sums_add(struct context_sums *sums, const struct context_sum *more)
{
    if (!sums->all.count)
        ARRAY_PUSH(sums->all, (struct context_sum){0});
    uint64_t number = map_get_number(&sums->numbers, more->parent, (uintptr_t)more->procedure);
    if (!number) {
        number = sums->all.count;
        ARRAY_PUSH(sums->all, (struct context_sum){more->procedure, .parent = more->parent});
        map_put_number(&sums->numbers, more->parent, (uintptr_t)more->procedure, number);
    }
    struct context_sum *sum = &sums->all.items[number];
    sum->calls += more->calls;
    sum->self += more->self;
    sum->elided += more->elided;
    return (uint32_t)number;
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

    map_clear(&old.numbers);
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
