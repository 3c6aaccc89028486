/* What the call stack charges its costs to: procedures, the arcs between them, and the targets of
 * each transfer. */
#pragma once

#include "profiler/calls.h"
#include "sim/base/alloc.h"
#include "sim/base/map.h"

/* While it is open, `inclusive` is short of the true cost by the present time. */
struct cost {
    uint64_t calls, inclusive, open;
};

struct callee {
    const struct procedure *procedure;
    struct cost cost;
    bool is_resolver; /* a linkage table jumps to it, to have a symbol bound */
};

struct arc {
    struct callee *caller, *callee; /* no caller if control just arrived */
    struct cost cost;
    size_t tail_end; /* one past its latest place among the open tail calls, or 0 */
};

/* One target of one site. */
struct destination {
    struct call_site *site;
    guest_addr target;
    unsigned generation; /* of the places, when `place` was found */
    /* What a crossing needs of the site, so that it touches one line less. */
    uint8_t flow;  /* enum insn_flow */
    bool is_local; /* a jump inside a procedure */
    bool is_start; /* of a procedure */
    guest_addr next;
    uint64_t count;
    struct arc *arc;
    struct place place;
};

struct call_site {
    struct transfer transfer;
    struct call_site *other; /* at the same pc */
};

struct call_graph {
    calls_locate locate;
    void *context;
    unsigned generation; /* changes when what `locate` said may no longer hold */
    struct map callees, arcs;
    struct map sites, destinations; /* the latest of each */
    ARRAY(struct destination *) all_destinations;

    /* All of those lie side by side in slabs, since each crossing touches several. */
    ARRAY(char *) slabs;
    size_t slab_room;
};

void call_graph_clear(struct call_graph *graph);

/* Each of these makes what it does not find. */
struct callee *call_graph_callee(struct call_graph *graph, struct place place);
struct arc *call_graph_arc(struct call_graph *graph, struct callee *caller, struct callee *callee);
struct call_site *call_graph_site(struct call_graph *graph, const struct transfer *transfer);
struct destination *call_graph_destination(struct call_graph *graph, struct call_site *site,
                                           guest_addr target);

void call_graph_add_to_tally(const struct call_graph *graph, struct tally *tally, uint64_t now);
void call_graph_reset(struct call_graph *graph, uint64_t now);
