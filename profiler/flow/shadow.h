/* Shadow memory: the actor that last stored each byte. It has one cell for a word whose bytes
 * agree, so it is usually as large as the memory that the guest has touched. */
#pragma once

#include "sim/base/map.h"
#include "sim/memory.h"

/* No guest's pages are smaller. */
enum { SHADOW_PAGE_BYTES = 4096, CELL_BYTES = 4 };

/* A cell is an actor, or else this and an index into `splits`. */
#define CELL_SPLIT UINT32_C(0x80000000)

struct shadow_page {
    uint32_t cells[SHADOW_PAGE_BYTES / CELL_BYTES];
    struct line_state *lines; /* NULL, or sharing.c's; freed with the page */
};

struct shadow_split {
    uint32_t actors[CELL_BYTES];
};

/* Empty when zeroed. */
struct shadow {
    ARRAY(struct map) spaces; /* by number; each from an address to its private page */
    struct map shared;        /* (segment's number, offset) -> page */
    ARRAY(struct shadow_split) splits;
    ARRAY(uint32_t) unused_splits;

    /* What has been mapped since an instruction last completed. */
    ARRAY(struct memory_change) fresh;
    uint64_t fresh_at;
};

void shadow_clear(struct shadow *shadow);

/* For a mapped address of the memory itself, behind any MMU. The page lasts until a change that is
 * no MEMORY_POKE. */
struct shadow_page *shadow_page_at(struct shadow *shadow, const struct memory *memory,
                                   guest_addr address);
/* The bytes lie within the page. */
void shadow_store(struct shadow *shadow, struct shadow_page *page, size_t offset, size_t size,
                  uint32_t actor);

/* `actor` made the change to `memory`, at the event `now`. */
void shadow_change(struct shadow *shadow, const struct memory *memory,
                   const struct memory_change *change, uint32_t actor, uint64_t now);
void shadow_fork(struct shadow *shadow, unsigned parent, unsigned child);
void shadow_end_space(struct shadow *shadow, unsigned space);

static inline guest_addr shadow_page_start(guest_addr address)
{
    return address & -(guest_addr)SHADOW_PAGE_BYTES;
}

static inline uint32_t shadow_writer(const struct shadow *shadow, const struct shadow_page *page,
                                     size_t offset)
{
    uint32_t cell = page->cells[offset / CELL_BYTES];
    return cell & CELL_SPLIT ? shadow->splits.items[cell - CELL_SPLIT].actors[offset % CELL_BYTES]
                             : cell;
}
