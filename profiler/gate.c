#include "profiler/gate.h"

/* What a logged edge has as its site. */
struct gated_edge {
    struct call_site *site; /* or NULL */
    uint64_t count;
};

struct gated_block {
    struct gated_edge edges[2];
    uint64_t count; /* the counter's own, while the counts are swapped */
};

struct gate {
    struct calls *calls;
    ARRAY(bool) openings;
    struct map regions; /* those that are planned, each to an array in step with its blocks */
};

struct gate *gate_create(struct calls *calls)
{
    struct gate *gate = NEW(struct gate);
    gate->calls = calls;
    return gate;
}

void gate_destroy(struct gate *gate)
{
    if (!gate)
        return;
    map_clear_and_free(&gate->regions);
    ARRAY_CLEAR(gate->openings);
    free(gate);
}

void gate_plan(struct gate *gate, struct region *region)
{
    struct gated_block *gated = alloc_zeroed(region->blocks.count, sizeof *gated);
    map_put(&gate->regions, (uintptr_t)region, 0, gated);
    ARRAY_EACH (block, region->blocks) {
        for (unsigned i = 0; i < (*block)->edge_count; i++) {
            struct edge *edge = &(*block)->edges[i];
            gated[(*block)->index].edges[i].site = edge->site;
            if (edge->site || !edge->in_tree)
                edge->site = &gated[(*block)->index].edges[i];
        }
    }
}

void gate_drain(struct gate *gate, const struct logs *logs, guest_addr mask)
{
    bool is_open = calls_are_in_focus(gate->calls);
    gate->openings.count = 0;
    for (size_t i = 0; i < logs->crossing_count; i++) {
        ARRAY_PUSH(gate->openings, is_open);
        const struct crossing *crossing = &logs->crossings[i];
        struct gated_edge *edge = crossing->site;
        edge->count += is_open;
        if (!edge->site)
            continue;
        calls_cross(gate->calls, edge->site, crossing->target & mask, crossing->sp & mask,
                    logs->origin - (uint64_t)crossing->fuel);
        is_open = calls_are_in_focus(gate->calls);
    }
    ARRAY_PUSH(gate->openings, is_open);
}

bool gate_was_open(const struct gate *gate, size_t crossings)
{
    assert(crossings < gate->openings.count);
    return gate->openings.items[crossings];
}

void gate_count(const struct edge *edge)
{
    if (edge->site)
        ((struct gated_edge *)edge->site)->count++;
}

static void swap(uint64_t *a, uint64_t *b)
{
    uint64_t old = *a;
    *a = *b;
    *b = old;
}

/* A block that is counted has no edge in the tree. */
void gate_swap_counts(struct gate *gate, struct region *region)
{
    struct gated_block *all = map_get(&gate->regions, (uintptr_t)region, 0);
    ARRAY_EACH (each, region->blocks) {
        struct block *block = *each;
        struct gated_block *gated = &all[block->index];
        gated->count = block->count;
        block->count = gated->edges[0].count + gated->edges[1].count;
        for (unsigned i = 0; i < block->edge_count; i++)
            swap(&block->edges[i].count, &gated->edges[i].count);
    }
}

void gate_unplan(struct gate *gate, struct region *region)
{
    struct gated_block *all = map_get(&gate->regions, (uintptr_t)region, 0);
    ARRAY_EACH (each, region->blocks) {
        struct block *block = *each;
        block->count = all[block->index].count;
        for (unsigned i = 0; i < block->edge_count; i++)
            block->edges[i].count = all[block->index].edges[i].count;
    }
    map_put(&gate->regions, (uintptr_t)region, 0, NULL);
    free(all);
}
