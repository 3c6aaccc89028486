#include "sim/memory/guard.h"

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

static struct memory_range whole_pages(const struct memory *memory, guest_addr start, uint64_t size)
{
    guest_addr page = memory_page_size(memory);
    return (struct memory_range){.start = start & -page, .end = (start + size + page - 1) & -page};
}

void guard_open(const struct memory *memory, guest_addr start, uint64_t size)
{
    enum { RECENT = 8 }; /* a watched page is used again and again while the machine steps */
    struct guard *guard = memory->guard;
    if (guard->state != GUARD_ON)
        return;
    struct memory_range range = whole_pages(memory, start, size);
    for (size_t i = guard->loose.count - MIN(guard->loose.count, RECENT);
         i < guard->loose.count && memory->has_watches; i++) {
        const struct memory_range *open = &guard->loose.items[i];
        if (open->permissions && open->start == range.start && open->end == range.end)
            return;
    }
    protect(memory, range.start, range.end, PROT_READ | PROT_WRITE);
    range.permissions = MEMORY_READ | MEMORY_WRITE;
    ARRAY_PUSH(guard->loose, range);
}

void guard_review(const struct memory *memory, guest_addr start, uint64_t size)
{
    if (memory->guard->state == GUARD_ON)
        ARRAY_PUSH(memory->guard->loose, whole_pages(memory, start, size));
}

/* An engine has its own way to notice stores to code. */
static int protection_at(const struct memory *memory, guest_addr page)
{
    unsigned flags = memory_all_flags_at(memory, page) & ~(unsigned)MEMORY_CODE;
    return memory_flags_let_store(flags)  ? PROT_READ | PROT_WRITE
           : memory_flags_let_load(flags) ? PROT_READ
                                          : PROT_NONE;
}

/* Within one range. */
static void tighten_mapped(const struct memory *memory, guest_addr start, guest_addr end)
{
    bool is_even = !memory->tracker && !memory->has_watches;
    while (start < end) {
        int protection = protection_at(memory, start);
        guest_addr next = is_even ? end : start;
        while (next < end && protection_at(memory, next) == protection)
            next += memory_page_size(memory);
        if (!(protection & PROT_WRITE))
            protect(memory, start, next, protection);
        start = next;
    }
}

static void tighten(const struct memory *memory, guest_addr start, guest_addr end)
{
    for (size_t i = COUNT_UP_TO(memory->ranges, end, start);
         i < memory->ranges.count && memory->ranges.items[i].start < end; i++) {
        const struct memory_range *range = &memory->ranges.items[i];
        protect(memory, start, range->start, PROT_NONE);
        tighten_mapped(memory, MAX(start, range->start), MIN(end, range->end));
        start = range->end;
    }
    protect(memory, start, end, PROT_NONE);
}

void guard_tighten(const struct memory *memory)
{
    ARRAY_EACH (range, memory->guard->loose)
        tighten(memory, range->start, range->end);
    memory->guard->loose.count = 0;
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
    guard_tighten(memory);
    return guard->state == GUARD_ON;
}
