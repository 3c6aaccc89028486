#include "profiler/flow/shadow.h"

#include <string.h>

/* Cells. */

static uint32_t add_split(struct shadow *shadow, struct shadow_split split)
{
    if (shadow->unused_splits.count) {
        uint32_t index = shadow->unused_splits.items[--shadow->unused_splits.count];
        shadow->splits.items[index] = split;
        return CELL_SPLIT + index;
    }
    assert(shadow->splits.count < CELL_SPLIT);
    ARRAY_PUSH(shadow->splits, split);
    return CELL_SPLIT + (uint32_t)(shadow->splits.count - 1);
}

static void set_cell(struct shadow *shadow, uint32_t *cell, uint32_t actor)
{
    if (*cell & CELL_SPLIT)
        ARRAY_PUSH(shadow->unused_splits, *cell - CELL_SPLIT);
    *cell = actor;
}

static void set_byte(struct shadow *shadow, uint32_t *cell, size_t byte, uint32_t actor)
{
    if (*cell == actor)
        return;
    if (!(*cell & CELL_SPLIT))
        *cell = add_split(shadow, (struct shadow_split){{*cell, *cell, *cell, *cell}});
    uint32_t *actors = shadow->splits.items[*cell - CELL_SPLIT].actors, differences = 0;
    if (actors[byte] == actor)
        return;
    actors[byte] = actor;
    for (size_t i = 0; i < CELL_BYTES; i++)
        differences |= actors[i] ^ actor;
    if (!differences)
        set_cell(shadow, cell, actor);
}

void shadow_store(struct shadow *shadow, struct shadow_page *page, size_t offset, size_t size,
                  uint32_t actor)
{
    for (size_t end = offset + size; offset < end;) {
        uint32_t *cell = &page->cells[offset / CELL_BYTES];
        if (offset % CELL_BYTES || end - offset < CELL_BYTES) {
            set_byte(shadow, cell, offset++ % CELL_BYTES, actor);
        } else {
            set_cell(shadow, cell, actor);
            offset += CELL_BYTES;
        }
    }
}

/* Pages. */

static void drop_page(struct shadow *shadow, struct shadow_page *page)
{
    for (size_t i = 0; i < COUNT_OF(page->cells); i++)
        set_cell(shadow, &page->cells[i], 0);
    free(page->lines);
    free(page);
}

static void drop_pages(struct shadow *shadow, struct map *pages)
{
    MAP_EACH (slot, *pages)
        drop_page(shadow, slot->pointer);
    map_clear(pages);
}

static struct map *pages_of(struct shadow *shadow, unsigned space)
{
    while (shadow->spaces.count <= space)
        ARRAY_PUSH(shadow->spaces, (struct map){0});
    return &shadow->spaces.items[space];
}

struct shadow_page *shadow_page_at(struct shadow *shadow, const struct memory *memory,
                                   guest_addr address)
{
    uint64_t start = shadow_page_start(address), offset = 0;
    const struct segment *segment = memory_segment_at(memory, start, &offset);
    struct map *pages = segment ? &shadow->shared : pages_of(shadow, memory->space);
    uint64_t key = segment ? segment->number : start;
    struct shadow_page *page = map_get(pages, key, offset);
    if (!page) {
        page = NEW(struct shadow_page);
        map_put(pages, key, offset, page);
    }
    return page;
}

/* Changes from outside the guest. */

/* The private pages of a range go, or with `to` move there. A range may be vast and unused. */
static void take_away(struct shadow *shadow, const struct memory_change *range,
                      const struct memory_change *to)
{
    struct map *pages = pages_of(shadow, range->space);
    ARRAY(guest_addr) starts = {0};
    if (range->size / SHADOW_PAGE_BYTES < pages->capacity) {
        for (uint64_t offset = 0; offset < range->size; offset += SHADOW_PAGE_BYTES)
            if (map_get(pages, range->start + offset, 0))
                ARRAY_PUSH(starts, range->start + offset);
    } else {
        MAP_EACH (slot, *pages)
            if (slot->key[0] - range->start < range->size)
                ARRAY_PUSH(starts, slot->key[0]);
    }
    ARRAY_EACH (start, starts) {
        struct shadow_page *page = map_get(pages, *start, 0);
        uint64_t offset = *start - range->start;
        map_put(pages, *start, 0, NULL);
        if (to && offset < to->size && !map_get(pages, to->start + offset, 0))
            map_put(pages, to->start + offset, 0, page);
        else
            drop_page(shadow, page);
    }
    ARRAY_CLEAR(starts);
}

static bool overlap(const struct memory_change *a, const struct memory_change *b)
{
    return a->space == b->space && a->start < b->start + b->size && b->start < a->start + a->size;
}

/* What is put in a mapping as it is made is its initial data, such as a file's. */
static bool is_fresh(const struct shadow *shadow, const struct memory_change *change)
{
    ARRAY_EACH (mapped, shadow->fresh)
        if (overlap(mapped, change))
            return true;
    return false;
}

/* Only `mremap` maps one range and then unmaps another. NULL for any other unmapping. */
static const struct memory_change *destination_of(const struct shadow *shadow,
                                                  const struct memory_change *change)
{
    const struct memory_change *mapped = shadow->fresh.items;
    bool moves = shadow->fresh.count == 1 && mapped->space == change->space && !mapped->segment &&
                 !overlap(mapped, change);
    return moves ? mapped : NULL;
}

static void poke(struct shadow *shadow, const struct memory *memory,
                 const struct memory_change *change, uint32_t actor)
{
    for (guest_addr at = change->start, end = at + change->size; at < end;) {
        size_t offset = at % SHADOW_PAGE_BYTES, size = MIN(SHADOW_PAGE_BYTES - offset, end - at);
        shadow_store(shadow, shadow_page_at(shadow, memory, at), offset, size, actor);
        at += size;
    }
}

void shadow_change(struct shadow *shadow, const struct memory *memory,
                   const struct memory_change *change, uint32_t actor, uint64_t now)
{
    enum { MOST_FRESH = 64 }; /* more than loading a program takes */
    if (now != shadow->fresh_at)
        shadow->fresh.count = 0;
    shadow->fresh_at = now;
    if (change->kind == MEMORY_MAP) {
        take_away(shadow, change, NULL);
        if (shadow->fresh.count < MOST_FRESH)
            ARRAY_PUSH(shadow->fresh, *change);
    } else if (change->kind == MEMORY_UNMAP) {
        take_away(shadow, change, destination_of(shadow, change));
    } else if (change->kind == MEMORY_POKE && !is_fresh(shadow, change)) {
        poke(shadow, memory, change, actor);
    }
}

/* Spaces. */

void shadow_fork(struct shadow *shadow, unsigned parent, unsigned child)
{
    struct map copies = {0};
    const struct map *pages = pages_of(shadow, parent);
    MAP_EACH (slot, *pages) {
        struct shadow_page *copy = alloc_copy(slot->pointer, sizeof *copy);
        copy->lines = NULL;
        for (uint32_t *cell = copy->cells; cell < copy->cells + COUNT_OF(copy->cells); cell++)
            if (*cell & CELL_SPLIT)
                *cell = add_split(shadow, shadow->splits.items[*cell - CELL_SPLIT]);
        map_put(&copies, slot->key[0], 0, copy);
    }
    *pages_of(shadow, child) = copies;
}

void shadow_end_space(struct shadow *shadow, unsigned space)
{
    drop_pages(shadow, pages_of(shadow, space));
}

void shadow_clear(struct shadow *shadow)
{
    ARRAY_EACH (pages, shadow->spaces)
        drop_pages(shadow, pages);
    drop_pages(shadow, &shadow->shared);
    ARRAY_CLEAR(shadow->spaces);
    ARRAY_CLEAR(shadow->splits);
    ARRAY_CLEAR(shadow->unused_splits);
    ARRAY_CLEAR(shadow->fresh);
}
