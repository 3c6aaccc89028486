#include "profiler/call_graph.h"

enum { SLAB_BYTES = 64 << 10 };

static void *allocate(struct call_graph *graph, size_t size)
{
    if (graph->slab_room < size) {
        ARRAY_PUSH(graph->slabs, alloc_zeroed(1, SLAB_BYTES));
        graph->slab_room = SLAB_BYTES;
    }
    graph->slab_room -= size;
    return graph->slabs.items[graph->slabs.count - 1] + graph->slab_room;
}

void call_graph_clear(struct call_graph *graph)
{
    ARRAY_EACH (slab, graph->slabs)
        free(*slab);
    ARRAY_CLEAR(graph->slabs);
    map_clear(&graph->callees);
    map_clear(&graph->arcs);
    map_clear(&graph->sites);
    map_clear(&graph->destinations);
    ARRAY_CLEAR(graph->all_destinations);
}

struct callee *call_graph_callee(struct call_graph *graph, struct place place)
{
    const struct procedure *procedure = image_procedure_at(place.image, place.address);
    struct callee *callee = map_get(&graph->callees, (uintptr_t)procedure, 0);
    if (!callee) {
        callee = allocate(graph, sizeof(struct callee));
        callee->procedure = procedure;
        map_put(&graph->callees, (uintptr_t)procedure, 0, callee);
    }
    return callee;
}

struct arc *call_graph_arc(struct call_graph *graph, struct callee *caller, struct callee *callee)
{
    struct arc *arc = map_get(&graph->arcs, (uintptr_t)caller, (uintptr_t)callee);
    if (!arc) {
        arc = allocate(graph, sizeof(struct arc));
        *arc = (struct arc){.caller = caller, .callee = callee};
        map_put(&graph->arcs, (uintptr_t)caller, (uintptr_t)callee, arc);
    }
    return arc;
}

static bool is_same_place(struct place a, struct place b)
{
    return a.image == b.image && a.address == b.address;
}

struct call_site *call_graph_site(struct call_graph *graph, const struct transfer *transfer)
{
    struct call_site *first = map_get(&graph->sites, transfer->pc, 0);
    for (struct call_site *site = first; site; site = site->other) {
        const struct transfer *known = &site->transfer;
        if (known->flow == transfer->flow && known->indirect == transfer->indirect &&
            known->next == transfer->next && is_same_place(known->from, transfer->from))
            return site;
    }
    struct call_site *site = allocate(graph, sizeof(struct call_site));
    *site = (struct call_site){.transfer = *transfer, .other = first};
    map_put(&graph->sites, transfer->pc, 0, site);
    return site;
}

struct destination *call_graph_destination(struct call_graph *graph, struct call_site *site,
                                           guest_addr target)
{
    struct destination *known = map_get(&graph->destinations, (uintptr_t)site, target);
    if (known && known->generation == graph->generation)
        return known;
    struct place place = graph->locate(graph->context, target);
    if (!known || !is_same_place(known->place, place)) {
        struct callee *callee = call_graph_callee(graph, place);
        known = allocate(graph, sizeof(struct destination));
        *known = (struct destination){
            .site = site,
            .target = target,
            .flow = site->transfer.flow,
            .next = site->transfer.next,
            .is_start = procedure_is_entered_at(callee->procedure, place.address),
            .place = place,
            .arc = call_graph_arc(graph, call_graph_callee(graph, site->transfer.from), callee),
        };
        known->is_local = known->flow == FLOW_JUMP && known->arc->caller == callee;
        map_put(&graph->destinations, (uintptr_t)site, target, known);
        ARRAY_PUSH(graph->all_destinations, known);
    }
    known->generation = graph->generation;
    return known;
}

static uint64_t inclusive_at(const struct cost *cost, uint64_t now)
{
    return cost->inclusive + (cost->open ? now : 0);
}

void call_graph_add_to_tally(const struct call_graph *graph, struct tally *tally, uint64_t now)
{
    MAP_EACH (slot, graph->callees) {
        const struct callee *callee = slot->pointer;
        uint64_t inclusive = inclusive_at(&callee->cost, now);
        if (callee->cost.calls || inclusive)
            tally_add_procedure(tally, callee->procedure, callee->cost.calls, inclusive);
    }
    MAP_EACH (slot, graph->arcs) {
        const struct arc *arc = slot->pointer;
        uint64_t inclusive = inclusive_at(&arc->cost, now);
        if (arc->caller && (arc->cost.calls || inclusive))
            tally_add_arc(tally, arc->caller->procedure, arc->callee->procedure, arc->cost.calls,
                          inclusive);
    }
    ARRAY_EACH (each, graph->all_destinations) {
        const struct transfer *transfer = &(*each)->site->transfer;
        if (transfer->indirect)
            tally_add_edge(tally, transfer->from, (*each)->place, true, (*each)->count);
    }
}

static void reset_cost(struct cost *cost, uint64_t now)
{
    cost->calls = 0;
    cost->inclusive = cost->open ? -now : 0;
}

void call_graph_reset(struct call_graph *graph, uint64_t now)
{
    MAP_EACH (slot, graph->callees)
        reset_cost(&((struct callee *)slot->pointer)->cost, now);
    MAP_EACH (slot, graph->arcs)
        reset_cost(&((struct arc *)slot->pointer)->cost, now);
    ARRAY_EACH (destination, graph->all_destinations)
        (*destination)->count = 0;
}
