#include "profiler/flow/traffic.h"

#include "sim/mmu.h"

/* Counts. */

void pair_counts_evict(struct pair_counts *counts, struct pair_slot *slot, uint64_t pair)
{
    if (slot->count)
        map_add_number(&counts->rest, (uint32_t)slot->pair, slot->pair >> 8 * sizeof(uint32_t),
                       slot->count);
    *slot = (struct pair_slot){pair, 0};
}

const struct map *pair_counts_settle(struct pair_counts *counts)
{
    for (size_t i = 0; i < COUNT_OF(counts->slots); i++)
        pair_counts_evict(counts, &counts->slots[i], 0);
    return &counts->rest;
}

static void clear_counts(struct pair_counts *counts)
{
    map_clear(&counts->rest);
    memset(counts->slots, 0, sizeof counts->slots);
}

/* Its life. */

void traffic_begin(struct traffic *traffic, struct machine *machine, const struct parties *parties)
{
    actors_begin(&traffic->actors, parties);
    layout_begin(&traffic->layout, machine);
    for (size_t i = 0; i < TRAFFIC_VIEWS; i++)
        traffic->views[i].start = TRAFFIC_NO_PAGE;
}

void traffic_reset(struct traffic *traffic)
{
    clear_counts(&traffic->transfers);
    clear_counts(&traffic->uses);
    clear_counts(&traffic->moves);
    sharing_reset(&traffic->sharing);
}

void traffic_clear(struct traffic *traffic)
{
    traffic_reset(traffic);
    sharing_clear(&traffic->sharing);
    shadow_clear(&traffic->shadow);
    layout_clear(&traffic->layout);
    actors_clear(&traffic->actors);
    ARRAY_CLEAR(traffic->filled);
}

/* Pages. */

void traffic_forget_views(struct traffic *traffic)
{
    ARRAY_EACH (index, traffic->filled)
        traffic->views[*index].start = TRAFFIC_NO_PAGE;
    traffic->filled.count = 0;
}

/* NULL where a board has a device. */
static const struct page_view *view_of(struct traffic *traffic, guest_addr address)
{
    struct page_view *view = &traffic->views[traffic_index(address)];
    if (view->start == shadow_page_start(address))
        return view;
    const struct memory *memory = &traffic->layout.memory;
    guest_addr place = address;
    if (traffic->layout.is_board &&
        !mmu_translate(machine_memory(traffic->layout.machine), address, &place))
        return NULL;
    struct layout_page globals = layout_page_at(&traffic->layout, address);
    if (view->start == TRAFFIC_NO_PAGE)
        ARRAY_PUSH(traffic->filled, (uint16_t)traffic_index(address));
    *view = (struct page_view){shadow_page_start(address),
                               shadow_page_at(&traffic->shadow, memory, place), globals.numbers,
                               globals.base, layout_kind_at(&traffic->layout, address)};
    return view;
}

/* Accesses. */

static uint32_t datum_at(const struct page_view *view, size_t offset)
{
    return view->globals && view->globals[offset] ? view->base + view->globals[offset] : view->kind;
}

static void count_load(struct traffic *traffic, const struct page_view *view, size_t offset,
                       size_t size, uint32_t actor)
{
    const struct actors *actors = &traffic->actors;
    for (size_t end = offset + size, bytes; offset < end; offset += bytes) {
        bool is_split = view->page->cells[offset / CELL_BYTES] & CELL_SPLIT;
        bytes = is_split ? 1 : MIN(CELL_BYTES - offset % CELL_BYTES, end - offset);
        uint32_t writer = shadow_writer(&traffic->shadow, view->page, offset);
        pair_counts_add(&traffic->transfers, writer, actor, bytes);
        unsigned from = actors->all.items[writer].cpu;
        if (writer != ACTOR_INITIAL && from != actors->cpu)
            pair_counts_add(&traffic->moves, datum_at(view, offset),
                            from * MACHINE_MAX_PROCESSORS + actors->cpu, bytes);
    }
}

static void note_sharing(struct traffic *traffic, const struct page_view *view,
                         const struct line_access *access)
{
    struct shared_line *line = sharing_note(&traffic->sharing, view->page, access);
    if (!line || line->datum < DATUM_KINDS)
        return;
    guest_addr start = layout_place_of(&traffic->layout, access->address).address -
                       access->address % FLOW_LINE_BYTES;
    line->offset = (int64_t)(start - traffic->layout.data.items[line->datum].start);
}

/* A misaligned access may lie in two lines, and so in two pages. */
void traffic_access(struct traffic *traffic, guest_addr address, unsigned size, bool is_store,
                    uint32_t actor, bool counts)
{
    for (guest_addr at = address, end = address + size, bytes; at < end; at += bytes) {
        bytes = MIN(FLOW_LINE_BYTES - at % FLOW_LINE_BYTES, end - at);
        const struct page_view *view = view_of(traffic, at);
        size_t offset = at % SHADOW_PAGE_BYTES;
        if (!view)
            continue;
        if (counts && at == address && view->globals && view->globals[offset])
            pair_counts_add(&traffic->uses, traffic_use_number(view, offset, is_store), actor, 1);
        if (is_store)
            shadow_store(&traffic->shadow, view->page, offset, bytes, actor);
        else if (counts)
            count_load(traffic, view, offset, bytes, actor);
        unsigned cpu = traffic->actors.cpu;
        if (traffic->has_cpus && !sharing_is_settled(view->page, offset, cpu, is_store))
            note_sharing(traffic, view,
                         &(struct line_access){at, (unsigned)bytes, cpu, is_store, counts, actor,
                                               datum_at(view, offset)});
    }
}
