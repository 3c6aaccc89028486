#include "profiler/call_graph.h"

void call_graph_clear(struct call_graph *graph)
{
    ARRAY_EACH (site, graph->all_sites)
        free(*site);
    ARRAY_EACH (destination, graph->all_destinations)
        free(*destination);
    map_clear_and_free(&graph->callees);
    map_clear_and_free(&graph->arcs);
    map_clear(&graph->sites);
    map_clear(&graph->destinations);
    ARRAY_CLEAR(graph->all_sites);
    ARRAY_CLEAR(graph->all_destinations);
}

struct callee *call_graph_callee(struct call_graph *graph, struct place place)
{
    const struct procedure *procedure = image_procedure_at(place.image, place.address);
    struct callee *callee = map_get(&graph->callees, (uintptr_t)procedure, 0);
    if (!callee) {
        callee = NEW(struct callee);
        callee->procedure = procedure;
        map_put(&graph->callees, (uintptr_t)procedure, 0, callee);
    }
    return callee;
}

struct arc *call_graph_arc(struct call_graph *graph, struct callee *caller, struct callee *callee)
{
    struct arc *arc = map_get(&graph->arcs, (uintptr_t)caller, (uintptr_t)callee);
    if (!arc) {
        arc = NEW(struct arc);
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
    struct call_site *site = NEW(struct call_site);
    guest_addr end = image_procedure_at(transfer->from.image, transfer->from.address)->end;
    *site = (struct call_site){
        .latest = &graph->nowhere,
        .returned = &graph->nowhere,
        .returns_elsewhere = transfer->next - transfer->pc >= end - transfer->from.address,
        .transfer = *transfer,
        .other = first,
    };
    map_put(&graph->sites, transfer->pc, 0, site);
    ARRAY_PUSH(graph->all_sites, site);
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
        known = NEW(struct destination);
        *known = (struct destination){
            .site = site,
            .target = target,
            .callee = callee,
            .is_start = procedure_is_entered_at(callee->procedure, place.address),
            .place = place,
            .arc = call_graph_arc(graph, call_graph_callee(graph, site->transfer.from), callee),
        };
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
