#include "sim/memory_guard.h"

#include <sys/mman.h>

#include "sim/base/search.h"

/* A range and the gap after it are two of the host's mappings. Linux allows 65,530 by default, and
 * qsim needs some for itself. */
enum { MOST_RANGES = 30000 };

/* This only joins mappings, so it works where splitting one does not. */
static void give_up(const struct memory *memory)
{
    int failure = mprotect(memory->base, memory->size, PROT_READ | PROT_WRITE);
    assert(!failure);
    memory->guard->state = GUARD_REFUSED;
}

static void protect(const struct memory *memory, guest_addr start, guest_addr end, int protection)
{
    if (start < end && memory->guard->state == GUARD_ON &&
        (memory->ranges.count > MOST_RANGES ||
         mprotect(memory->base + start, end - start, protection) != 0))
        give_up(memory);
}

void guard_open(const struct memory *memory, guest_addr start, uint64_t size)
{
    if (memory->guard->state != GUARD_ON)
        return;
    guest_addr page = memory_page_size(memory);
    struct memory_range range = {.start = start & -page, .end = (start + size + page - 1) & -page};
    protect(memory, range.start, range.end, PROT_READ | PROT_WRITE);
    ARRAY_PUSH(memory->guard->loose, range);
}

static void tighten(const struct memory *memory, guest_addr start, guest_addr end)
{
    for (size_t i = COUNT_UP_TO(memory->ranges, end, start);
         i < memory->ranges.count && memory->ranges.items[i].start < end; i++) {
        const struct memory_range *range = &memory->ranges.items[i];
        protect(memory, start, range->start, PROT_NONE);
        if (!(range->permissions & MEMORY_WRITE))
            protect(memory, MAX(start, range->start), MIN(end, range->end),
                    range->permissions ? PROT_READ : PROT_NONE);
        start = range->end;
    }
    protect(memory, start, end, PROT_NONE);
}

bool memory_guard(struct memory *memory)
{
    struct guard *guard = memory->guard;
    if (guard->state == GUARD_OFF) {
        /* A flag that its surroundings lack keeps the host from joining the space to them. */
        madvise(memory->base, memory->size, MADV_DONTDUMP);
        guard->state = GUARD_ON;
        tighten(memory, 0, memory->size);
    }
    ARRAY_EACH (range, guard->loose)
        tighten(memory, range->start, range->end);
    guard->loose.count = 0;
    return guard->state == GUARD_ON;
}
