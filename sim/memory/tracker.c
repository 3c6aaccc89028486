#include "sim/memory/tracker.h"

#include <string.h>

#include "sim/base/map.h"
#include "sim/memory/contents.h"

enum {
    /* Noticing a store costs as much as comparing several pages. */
    GRANULE = 64 << 10,
    /* Each dirty granule may be a mapping of the host's. Past this many, they come in larger lots.
     */
    MANY_GRANULES = 8192,
    LOT = 4 << 20,
};

struct tracker {
    struct page_copy copy;
    struct map dirty; /* the granules, by their start */
};

void tracker_destroy(struct tracker *tracker)
{
    if (!tracker)
        return;
    copy_clear(&tracker->copy);
    map_clear(&tracker->dirty);
    free(tracker);
}

static void soil(struct memory *memory, guest_addr start, guest_addr end, guest_addr unit)
{
    start &= -unit;
    end = MIN((end + unit - 1) & -unit, memory->size);
    for (guest_addr at = start; at < end; at += GRANULE)
        map_put_number(&memory->tracker->dirty, at, 0, true);
    memory_relax(memory, start, end - start, MEMORY_CLEAN);
}

void tracker_note_write(struct memory *memory, guest_addr start, uint64_t size)
{
    guest_addr page_size = memory_page_size(memory), end = start + size;
    while (start < end && !(memory_all_flags_at(memory, start) & MEMORY_CLEAN))
        start = (start & -page_size) + page_size;
    if (start < end)
        soil(memory, start, end, memory->tracker->dirty.count < MANY_GRANULES ? GRANULE : LOT);
}

/* A small mapping is about to be used, and a large one may never be. */
void tracker_note_mapping(struct memory *memory, const struct memory_change *change)
{
    copy_zero(&memory->tracker->copy, change->start, change->size);
    if (change->kind == MEMORY_UNMAP || change->segment)
        return;
    if (change->size <= LOT)
        soil(memory, change->start, change->start + change->size, GRANULE);
    else
        memory_restrict(memory, change->start, change->size, MEMORY_CLEAN);
}

/* NULL unless the page is mapped and private. */
static const uint8_t *private_page(const struct memory *memory, guest_addr address)
{
    uint64_t offset;
    return memory_segment_at(memory, address, &offset) ? NULL
                                                       : memory_view(memory, address, COPY_PAGE, 0);
}

static void take_first_copy(void *context, const struct memory_change *change)
{
    struct memory *memory = context;
    if (change->kind == MEMORY_MAP && !change->segment)
        memory_restrict(memory, change->start, change->size, MEMORY_CLEAN);
    for (uint64_t at = 0; change->kind == MEMORY_POKE && at < change->size; at += COPY_PAGE)
        copy_put_page(&memory->tracker->copy, change->start + at, change->data + at);
}

static void start_tracking(struct memory *memory, const struct page_copy *like)
{
    memory->tracker = NEW(struct tracker);
    memory->tracker->copy.bytes_held = like->bytes_held;
    memory_describe(memory, take_first_copy, memory);
}

/* A granule that has changed is likely to change again, so it stays dirty and costs no fault. */
size_t memory_save(struct memory *memory, struct page_copy *copy)
{
    if (!memory->tracker)
        start_tracking(memory, copy);
    struct tracker *tracker = memory->tracker;
    struct map dirty = tracker->dirty;
    tracker->dirty = (struct map){0};
    MAP_EACH (slot, dirty) {
        guest_addr start = slot->key[0];
        bool changed = false;
        for (guest_addr at = start; at < start + GRANULE; at += COPY_PAGE) {
            const uint8_t *bytes = private_page(memory, at);
            changed |= bytes && copy_put_page(&tracker->copy, at, bytes);
        }
        if (changed)
            map_put_number(&tracker->dirty, start, 0, true);
        else
            memory_restrict(memory, start, GRANULE, MEMORY_CLEAN);
    }
    size_t pages = dirty.count * (GRANULE / COPY_PAGE);
    map_clear(&dirty);
    copy_assign(copy, &tracker->copy);
    return pages;
}

struct loading {
    struct memory *memory;
    const struct page_copy *copy;
};

static void load_page(void *context, uint64_t address)
{
    const struct loading *loading = context;
    const uint8_t *present = private_page(loading->memory, address);
    const uint8_t *wanted = copy_page(loading->copy, address);
    if (present && memcmp(present, wanted, COPY_PAGE) != 0)
        memory_poke(loading->memory, address, wanted, COPY_PAGE);
}

void memory_load_copy(struct memory *memory, const struct page_copy *copy)
{
    if (!memory->tracker)
        start_tracking(memory, copy);
    struct tracker *tracker = memory->tracker;
    struct loading loading = {memory, copy};
    copy_compare(&tracker->copy, copy, load_page, &loading);

    struct map dirty = tracker->dirty;
    tracker->dirty = (struct map){0};
    MAP_EACH (slot, dirty)
        for (guest_addr at = 0; at < GRANULE; at += COPY_PAGE)
            load_page(&loading, slot->key[0] + at);
    MAP_EACH (slot, tracker->dirty)
        map_put_number(&dirty, slot->key[0], 0, true);
    MAP_EACH (slot, dirty)
        memory_restrict(memory, slot->key[0], GRANULE, MEMORY_CLEAN);
    map_clear(&dirty);
    map_clear(&tracker->dirty);
    copy_assign(&tracker->copy, copy);
}
