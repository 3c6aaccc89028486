#include "sim/placements.h"

struct placements *placements_create(struct image *elsewhere)
{
    struct placements *placements = NEW(struct placements);
    placements->elsewhere = elsewhere;
    return placements;
}

void placements_destroy(struct placements *placements)
{
    ARRAY_CLEAR(placements->placed);
    free(placements);
}

static int by_start(const void *a, const void *b)
{
    return COMPARE(((const struct placement *)a)->start, ((const struct placement *)b)->start);
}

void placements_remove(struct placements *placements, guest_addr start, guest_addr end)
{
    struct placement above = {0};
    size_t kept = 0;
    ARRAY_EACH (old, placements->placed) {
        struct placement rest = *old;
        if (old->start < end && old->end > start) {
            above = *old;
            above.start = end;
            rest.end = start;
        }
        if (rest.start < rest.end)
            placements->placed.items[kept++] = rest;
    }
    placements->placed.count = kept;
    if (above.start < above.end) {
        ARRAY_PUSH(placements->placed, above);
        ARRAY_SORT(placements->placed, by_start);
    }
}

void placements_add(struct placements *placements, const struct placement *placement)
{
    if (placement->start >= placement->end)
        return;
    placements_remove(placements, placement->start, placement->end);
    ARRAY_PUSH(placements->placed, *placement);
    ARRAY_SORT(placements->placed, by_start);
}

struct placement placements_find(const struct placements *placements, guest_addr address)
{
    struct placement gap = {.end = UINT64_MAX, .image = placements->elsewhere};
    ARRAY_EACH (placement, placements->placed) {
        if (address < placement->start) {
            gap.end = placement->start;
            break;
        }
        if (address < placement->end)
            return *placement;
        gap.start = placement->end;
    }
    return gap;
}
