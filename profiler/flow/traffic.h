/* Follows loads and stores: who gets bytes from whom, who uses each global, and what goes from one
 * processor to another. The usual cases are inline, as they run for every access of the guest. */
#pragma once

#include "profiler/flow/layout.h"
#include "profiler/flow/sharing.h"

enum { TRAFFIC_VIEWS = 1 << 12, PAIR_SLOT_BITS = 14 };
#define TRAFFIC_NO_PAGE UINT64_MAX

/* Counts by a pair of numbers. The pairs in use stay in the slots, in front of the map. */
struct pair_counts {
    struct pair_slot {
        uint64_t pair, count;
    } slots[1 << PAIR_SLOT_BITS];
    struct map rest;
};

/* What is known of one page of the running thread's addresses. */
struct page_view {
    guest_addr start; /* TRAFFIC_NO_PAGE if it is unused */
    struct shadow_page *page;
    const uint16_t *globals; /* these two are those of a struct layout_page */
    uint32_t base;
    enum datum_kind kind;
};

struct traffic {
    struct actors actors;
    struct layout layout;
    struct shadow shadow;
    struct sharing sharing;
    bool has_cpus; /* a second processor has run */

    struct pair_counts transfers; /* (writer, reader) -> bytes */
    struct pair_counts uses;      /* (2 × global + whether it stores, actor) -> accesses */
    struct pair_counts moves;     /* (datum, MACHINE_MAX_PROCESSORS × from + to) -> bytes */

    ARRAY(uint16_t) filled; /* the indices of the views that are used */
    struct page_view views[TRAFFIC_VIEWS];
};

/* On zeroed memory. */
void traffic_begin(struct traffic *traffic, struct machine *machine, const struct parties *parties);
void traffic_clear(struct traffic *traffic);
/* Forgets the counts, but not who stored what. */
void traffic_reset(struct traffic *traffic);
/* Addresses may have come to mean something else. */
void traffic_forget_views(struct traffic *traffic);

/* Empties the slots into the map, whose keys are the two numbers. */
const struct map *pair_counts_settle(struct pair_counts *counts);

/* Any load or store. Unless it `counts`, it only changes who stored and who holds what. */
void traffic_access(struct traffic *traffic, guest_addr address, unsigned size, bool is_store,
                    uint32_t actor, bool counts);

/* For the inline functions. */
void pair_counts_evict(struct pair_counts *counts, struct pair_slot *slot, uint64_t pair);

static inline size_t traffic_index(guest_addr address)
{
    return address / SHADOW_PAGE_BYTES % TRAFFIC_VIEWS;
}

/* The address need not be mapped. */
static inline void traffic_prefetch(const struct traffic *traffic, guest_addr address)
{
    const struct shadow_page *page = traffic->views[traffic_index(address)].page;
    if (page)
        __builtin_prefetch(&page->cells[address % SHADOW_PAGE_BYTES / CELL_BYTES]);
}

static inline uint64_t pair_of(uint32_t first, uint32_t second)
{
    return (uint64_t)second << 8 * sizeof first | first;
}

static inline struct pair_slot *pair_counts_slot(struct pair_counts *counts, uint32_t first,
                                                 uint32_t second)
{
    uint32_t spread = (uint32_t)(second * MAP_GOLDEN >> (64 - PAIR_SLOT_BITS));
    return &counts->slots[(first + spread) % COUNT_OF(counts->slots)];
}

static inline void pair_counts_add(struct pair_counts *counts, uint32_t first, uint32_t second,
                                   uint64_t more)
{
    struct pair_slot *slot = pair_counts_slot(counts, first, second);
    if (__builtin_expect(slot->pair != pair_of(first, second), false))
        pair_counts_evict(counts, slot, pair_of(first, second));
    slot->count += more;
}

static inline uint32_t traffic_use_number(const struct page_view *view, size_t offset,
                                          bool is_store)
{
    return 2 * (view->base + view->globals[offset]) + is_store;
}

/* The usual case of traffic_access, for one that counts. It calls nothing, so a loop around it
 * keeps its variables in registers. For any other case it changes nothing, and returns false.
 * `reach` is the size, a power of two, less 1. */
static inline __attribute__((always_inline)) bool
traffic_access_quickly(struct traffic *traffic, guest_addr address, unsigned reach, bool is_store,
                       uint32_t actor, bool has_cpus)
{
    const struct page_view *view = &traffic->views[traffic_index(address)];
    size_t offset = address % SHADOW_PAGE_BYTES;
    unsigned cpu = has_cpus ? traffic->actors.cpu : 0;
    if (view->start != (address & (-(guest_addr)SHADOW_PAGE_BYTES | reach)) ||
        (has_cpus && !sharing_is_settled(view->page, offset, cpu, is_store)))
        return false;
    struct pair_slot *use = NULL;
    if (view->globals && view->globals[offset]) {
        uint32_t number = traffic_use_number(view, offset, is_store);
        use = pair_counts_slot(&traffic->uses, number, actor);
        if (use->pair != pair_of(number, actor))
            return false;
    }
    uint32_t *first = &view->page->cells[offset / CELL_BYTES], *last = first + reach / CELL_BYTES;
    uint32_t writer = *first;
    if (is_store && reach + 1 >= CELL_BYTES) {
        if ((writer | *last) & CELL_SPLIT)
            return false;
        *first = *last = actor;
    } else {
        if (writer != *last)
            return false;
        if (__builtin_expect(writer & CELL_SPLIT && !reach, false))
            writer = shadow_writer(&traffic->shadow, view->page, offset);
        struct pair_slot *slot = pair_counts_slot(&traffic->transfers, writer, actor);
        if (is_store ? writer != actor
                     : slot->pair != pair_of(writer, actor) ||
                           (has_cpus && writer && traffic->actors.all.items[writer].cpu != cpu))
            return false;
        if (!is_store)
            slot->count += reach + 1;
    }
    if (use)
        use->count++;
    return true;
}
