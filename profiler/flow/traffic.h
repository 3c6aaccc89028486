/* Follows loads and stores: who gets bytes from whom, who uses each global, and what goes from one
 * processor to another. The usual cases are inline, as they run for every access of the guest. */
#pragma once

#include "profiler/flow/layout.h"
#include "profiler/flow/sharing.h"

enum { TRAFFIC_VIEWS = 1 << 12, PAIR_SLOT_BITS = 12 };

/* Counts by a pair of numbers. The pairs in use stay in the slots, in front of the map. */
struct pair_counts {
    struct pair_slot {
        uint64_t pair, count;
    } slots[1 << PAIR_SLOT_BITS];
    struct map rest;
};

/* What is known of one page of the running thread's addresses. */
struct page_view {
    uint64_t tag; /* the page's number plus the epoch */
    struct shadow_page *page;
    const uint16_t *globals; /* these two are those of a struct layout_page */
    uint32_t base;
    enum datum_kind kind;
};

struct traffic {
    struct machine *machine;
    struct actors *actors;
    struct layout layout;
    struct shadow shadow;
    struct sharing sharing;
    bool has_cpus; /* a second processor has run */

    struct pair_counts transfers; /* (writer, reader) -> bytes */
    struct pair_counts uses;      /* (2 × global + whether it stores, actor) -> accesses */
    struct pair_counts moves;     /* (datum, MACHINE_MAX_PROCESSORS × from + to) -> bytes */

    uint64_t epoch;
    struct page_view views[TRAFFIC_VIEWS];
    struct page_kind {
        uint64_t tag;
        enum passed_kind kind;
    } kinds[TRAFFIC_VIEWS];
};

/* On zeroed memory. */
void traffic_begin(struct traffic *traffic, struct machine *machine, struct actors *actors);
void traffic_clear(struct traffic *traffic);
/* Forgets the counts, but not who stored what. */
void traffic_reset(struct traffic *traffic);
/* Addresses may have come to mean something else. */
void traffic_forget_views(struct traffic *traffic);

/* Empties the slots into the map, whose keys are then the two numbers. */
const struct map *pair_counts_settle(struct pair_counts *counts);

/* What kind of pointer an address is; PASSED_INTEGER if it leads nowhere. */
enum passed_kind traffic_kind_of(struct traffic *traffic, guest_addr address);

/* For the inline functions. */
void pair_counts_evict(struct pair_counts *counts, struct pair_slot *slot, uint64_t pair);
void traffic_access(struct traffic *traffic, guest_addr address, unsigned size, bool is_store,
                    uint32_t actor, bool counts);

static inline void pair_counts_add(struct pair_counts *counts, uint32_t first, uint32_t second,
                                   uint64_t more)
{
    uint64_t pair = (uint64_t)first << 8 * sizeof second | second;
    struct pair_slot *slot = &counts->slots[pair * MAP_GOLDEN >> (64 - PAIR_SLOT_BITS)];
    if (__builtin_expect(slot->pair != pair, false))
        pair_counts_evict(counts, slot, pair);
    slot->count += more;
}

static inline void traffic_count_use(struct traffic *traffic, const struct page_view *view,
                                     size_t offset, bool is_store, uint32_t actor)
{
    if (view->globals && view->globals[offset])
        pair_counts_add(&traffic->uses, 2 * (view->base + view->globals[offset]) + is_store, actor,
                        1);
}

/* Does what traffic_access would for one that counts. `size` is a power of two. */
static inline __attribute__((always_inline)) void
traffic_access_quickly(struct traffic *traffic, guest_addr address, unsigned size, bool is_store,
                       uint32_t actor, bool has_cpus)
{
    const struct page_view *view = &traffic->views[address / SHADOW_PAGE_BYTES % TRAFFIC_VIEWS];
    size_t offset = address % SHADOW_PAGE_BYTES;
    if (__builtin_expect(view->tag != address / SHADOW_PAGE_BYTES + traffic->epoch ||
                             offset & (size - 1),
                         false) ||
        (has_cpus && !sharing_is_settled(view->page, offset, traffic->actors->cpu, is_store))) {
        traffic_access(traffic, address, size, is_store, actor, true);
        return;
    }
    uint32_t *first = &view->page->cells[offset / CELL_BYTES], *last = first + (size > CELL_BYTES);
    if (!is_store) {
        uint32_t writer = *first;
        bool is_whole = writer == *last;
        if (__builtin_expect(writer & CELL_SPLIT, false)) {
            writer = shadow_writer(&traffic->shadow, view->page, offset);
            is_whole = size == 1;
        }
        if (__builtin_expect(!is_whole, false) ||
            (has_cpus && writer &&
             traffic->actors->all.items[writer].cpu != traffic->actors->cpu)) {
            traffic_access(traffic, address, size, false, actor, true);
            return;
        }
        pair_counts_add(&traffic->transfers, writer, actor, size);
    } else if (__builtin_expect(size >= CELL_BYTES && !((*first | *last) & CELL_SPLIT), true)) {
        *first = *last = actor;
    } else if (size >= CELL_BYTES || *first != actor) {
        shadow_store(&traffic->shadow, view->page, offset, size, actor);
    }
    traffic_count_use(traffic, view, offset, is_store, actor);
}
