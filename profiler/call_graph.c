#include "profiler/call_graph.h"

#include "sim/threads.h"

enum { SLAB_BYTES = 16 << 10 };

static void *allocate(struct slabs *slabs, size_t size)
{
    if (slabs->room < size) {
        ARRAY_PUSH(slabs->all, alloc_zeroed(1, SLAB_BYTES));
        slabs->room = SLAB_BYTES;
    }
    slabs->room -= size;
    return slabs->all.items[slabs->all.count - 1] + slabs->room;
}

static void clear_slabs(struct slabs *slabs)
{
    ARRAY_EACH (slab, slabs->all)
        free(*slab);
    ARRAY_CLEAR(slabs->all);
}

void call_graph_clear(struct call_graph *graph)
{
    MAP_EACH (slot, graph->spaces)
        call_graph_release(graph, slot->pointer);
    MAP_EACH (slot, graph->callees)
        free(((struct callee *)slot->pointer)->self_on);
    clear_slabs(&graph->slabs);
    shortcut_table_clear(&graph->shortcuts);
    map_clear(&graph->spaces);
    map_clear(&graph->callees);
    map_clear(&graph->arcs);
}

/* Procedures and arcs. */

struct callee *call_graph_callee(struct call_graph *graph, struct place place)
{
    const struct procedure *procedure = place_procedure(place);
    struct callee *callee = map_get(&graph->callees, (uintptr_t)procedure, 0);
    if (!callee) {
        const char *focus = graph->options.focus.function;
        callee = allocate(&graph->slabs, sizeof(struct callee));
        callee->procedure = procedure;
        callee->is_focus = focus && procedure_is_named(procedure, focus);
        callee->arrival = call_graph_arc(graph, NULL, callee);
        map_put(&graph->callees, (uintptr_t)procedure, 0, callee);
    }
    return callee;
}

/* `variant` tells apart the arcs between one pair. */
static struct arc *find_arc(struct call_graph *graph, struct arc wanted, bool variant)
{
    uint64_t key = (uintptr_t)wanted.callee + variant;
    struct arc *arc = map_get(&graph->arcs, (uintptr_t)wanted.caller, key);
    if (!arc) {
        arc = allocate(&graph->slabs, sizeof(struct arc));
        *arc = wanted;
        map_put(&graph->arcs, (uintptr_t)wanted.caller, key, arc);
    }
    return arc;
}

struct arc *call_graph_arc(struct call_graph *graph, struct callee *caller, struct callee *callee)
{
    return find_arc(graph, (struct arc){.caller = caller, .callee = callee}, false);
}

/* Spaces, and what is in them. */

struct call_space *call_graph_space(struct call_graph *graph, unsigned number)
{
    struct call_space *space = map_get(&graph->spaces, number, 0);
    if (!space) {
        space = NEW(struct call_space);
        space->holders = 1;
        map_put(&graph->spaces, number, 0, space);
    }
    return space;
}

void call_graph_release(struct call_graph *graph, struct call_space *space)
{
    if (--space->holders)
        return;
    call_graph_bank_space(graph, space);
    ARRAY_EACH (destination, space->all_destinations)
        *call_graph_recent(graph, (*destination)->site, (*destination)->target) = NULL;
    ARRAY_CLEAR(space->all_destinations);
    map_clear(&space->sites);
    map_clear(&space->destinations);
    clear_slabs(&space->slabs);
    free(space);
}

void call_graph_end_space(struct call_graph *graph, unsigned number)
{
    call_graph_release(graph, call_graph_space(graph, number));
    map_put(&graph->spaces, number, 0, NULL);
}

static bool is_same_place(struct place a, struct place b)
{
    return a.image == b.image && a.address == b.address;
}

struct call_site *call_graph_site(struct call_space *space, const struct transfer *transfer)
{
    struct call_site *first = map_get(&space->sites, transfer->pc, 0);
    for (struct call_site *site = first; site; site = site->other) {
        const struct transfer *known = &site->transfer;
        if (known->flow == transfer->flow && known->indirect == transfer->indirect &&
            known->next == transfer->next && known->exception == transfer->exception &&
            known->mode == transfer->mode && is_same_place(known->from, transfer->from))
            return site;
    }
    struct call_site *site = allocate(&space->slabs, sizeof(struct call_site));
    *site = (struct call_site){.transfer = *transfer, .other = first, .space = space};
    map_put(&space->sites, transfer->pc, 0, site);
    return site;
}

static struct destination describe(struct call_graph *graph, struct call_site *site,
                                   guest_addr target, struct place place)
{
    struct callee *caller = call_graph_callee(graph, site->transfer.from);
    struct callee *callee = call_graph_callee(graph, place);
    struct destination made = {
        .site = site,
        .target = target,
        .flow = site->transfer.flow,
        .next = site->transfer.next,
        .is_local = site->transfer.flow == FLOW_JUMP && caller == callee,
        .is_start = procedure_is_entered_at(callee->procedure, place.address),
        .is_odd = target % INSN_BYTES || place.address - callee->procedure->start <= INSN_BYTES,
        .place = place,
    };
    made.is_tail_call =
        made.flow == FLOW_JUMP && made.is_start && !procedure_is_linkage_table(caller->procedure);
    made.arc = made.flow == FLOW_RETURN ? callee->arrival : call_graph_arc(graph, caller, callee);
    if (made.flow == FLOW_JUMP && !made.is_start && !made.is_local)
        made.arc = find_arc(graph, (struct arc){caller, callee, .unless_open = made.arc}, true);
    return made;
}

struct destination *call_graph_destination(struct call_graph *graph, struct call_site *site,
                                           guest_addr target)
{
    struct call_space *space = site->space;
    struct destination *known = map_get(&space->destinations, (uintptr_t)site, target);
    if (known && known->generation == graph->generation)
        return known;
    struct place place = graph->options.locate(graph->options.context, target);
    if (!known || !is_same_place(known->place, place)) {
        known = allocate(&space->slabs, sizeof(struct destination));
        *known = describe(graph, site, target, place);
        map_put(&space->destinations, (uintptr_t)site, target, known);
        ARRAY_PUSH(space->all_destinations, known);
    }
    known->generation = graph->generation;
    return known;
}

/* Banking. */

void call_graph_bank_space(struct call_graph *graph, struct call_space *space)
{
    shortcut_table_empty(&graph->shortcuts);
    ARRAY_EACH (each, space->all_destinations) {
        const struct transfer *transfer = &(*each)->site->transfer;
        if (transfer->indirect && graph->options.tally)
            tally_add_edge(graph->options.tally, transfer->from, (*each)->place, true,
                           (*each)->count);
        (*each)->count = 0;
    }
}

void call_graph_bank(struct call_graph *graph)
{
    struct tally *tally = graph->options.tally;
    MAP_EACH (slot, graph->spaces)
        call_graph_bank_space(graph, slot->pointer);
    MAP_EACH (slot, graph->arcs) {
        struct arc *arc = slot->pointer;
        if (arc->caller && (arc->calls || arc->inclusive))
            tally_add_arc(tally, arc->caller->procedure, arc->callee->procedure, arc->calls,
                          arc->inclusive);
        arc->calls = arc->inclusive = 0;
    }
    MAP_EACH (slot, graph->callees) {
        struct callee *callee = slot->pointer;
        for (unsigned i = 1; callee->self_on && i < MACHINE_MAX_PROCESSORS; i++)
            activity_move_cost(tally_activity(tally), callee->procedure, i, callee->self_on[i]);
        free(callee->self_on);
        callee->self_on = NULL;
        for (enum run_mode mode = RUN_KERNEL + 1; mode < RUN_MODES; mode++) {
            activity_add_mode_cost(tally_activity(tally), callee->procedure, mode,
                                   callee->self_in[mode]);
            callee->self_in[mode] = 0;
        }
    }
}
