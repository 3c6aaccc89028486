#include "profiler/procedure_graph.h"

#include <string.h>

#include "profiler/placement.h"
#include "sim/base/search.h"

/* The number of leading items whose pointer `field` is less than `key`. */
#define POINTERS_BELOW(array, field, key)                                                          \
    ((array).count ? count_below(&(array).items->field, (array).count, sizeof *(array).items, key) \
                   : 0)

static size_t count_below(const void *first, size_t count, size_t stride, const void *key)
{
    size_t low = 0, high = count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        const void *pointer;
        memcpy(&pointer, (const char *)first + middle * stride, sizeof pointer);
        if (pointer < key)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static size_t block_at(const struct procedure_graph *graph, struct profile_place place)
{
    size_t below = COUNT_BELOW(graph->blocks, start, place.address);
    bool found = below < graph->blocks.count && graph->blocks.items[below].start == place.address &&
                 graph->blocks.items[below].procedure->image == place.image;
    return found ? below : GRAPH_OUTSIDE;
}

static size_t destination_of(const struct procedure_graph *graph, const struct flow_edge *edge)
{
    if (edge->flow == FLOW_RETURN)
        return GRAPH_OUTSIDE;
    if (edge->flow != FLOW_CALL)
        return block_at(graph, edge->to);
    const struct flow_block *from = edge->from;
    return block_at(graph, (struct profile_place){from->procedure->image,
                                                  from->start + from->length * INSN_BYTES});
}

static int compare_edges(const void *left, const void *right)
{
    const struct graph_edge *a = left, *b = right;
    if (a->from != b->from)
        return COMPARE(a->from, b->from);
    return a->to != b->to ? COMPARE(a->to, b->to) : COMPARE(a->flow, b->flow);
}

static void absorb_edge(void *kept, void *repeat)
{
    ((struct graph_edge *)kept)->count += ((struct graph_edge *)repeat)->count;
}

static void find_edges(struct procedure_graph *graph, const struct flow *flow)
{
    const struct flow_block *first = graph->blocks.items, *end = first + graph->blocks.count;
    for (size_t i = POINTERS_BELOW(flow->edges, from, first);
         i < flow->edges.count && flow->edges.items[i].from < end; i++) {
        const struct flow_edge *edge = &flow->edges.items[i];
        ARRAY_PUSH(graph->edges, (struct graph_edge){.from = (size_t)(edge->from - first),
                                                     .to = destination_of(graph, edge),
                                                     .flow = edge->flow,
                                                     .count = edge->count});
    }
    ARRAY_COMBINE(graph->edges, compare_edges, absorb_edge);
}

/* Whatever a block's edges did not bring it came from outside. */
static void add_entries(struct procedure_graph *graph)
{
    uint64_t *arrivals = alloc_zeroed(graph->blocks.count, sizeof *arrivals);
    ARRAY_EACH (edge, graph->edges)
        if (edge->to != GRAPH_OUTSIDE)
            arrivals[edge->to] += edge->count;
    for (size_t i = 0; i < graph->blocks.count; i++) {
        uint64_t count = graph->blocks.items[i].count;
        if (count > arrivals[i])
            ARRAY_PUSH(graph->edges, (struct graph_edge){GRAPH_OUTSIDE, i, FLOW_CALL,
                                                         count - arrivals[i], false});
    }
    free(arrivals);
}

/* Restates the graph as a region of sim/graph.h, where a call leaves and its return site is an
 * entry. A block there has two edges at most, so a jump with more targets leaves too, and a run
 * records where each such jump goes. */
static void choose_edges(struct procedure_graph *graph)
{
    struct region region = {0};
    struct block *blocks = alloc_zeroed(graph->blocks.count, sizeof *blocks);
    size_t *ways_out = alloc_zeroed(graph->blocks.count, sizeof *ways_out);
    const struct edge **planned = alloc_zeroed(graph->edges.count, sizeof(struct edge *));
    for (size_t i = 0; i < graph->blocks.count; i++) {
        blocks[i] = (struct block){.start = graph->blocks.items[i].start, .index = (unsigned)i};
        ARRAY_PUSH(region.blocks, &blocks[i]);
    }
    ARRAY_EACH (edge, graph->edges)
        if (edge->from != GRAPH_OUTSIDE)
            ways_out[edge->from]++;
    ARRAY_EACH (edge, graph->edges) {
        bool is_planned =
            edge->from != GRAPH_OUTSIDE && ways_out[edge->from] <= COUNT_OF(blocks->edges);
        bool stays = is_planned && edge->to != GRAPH_OUTSIDE && edge->flow != FLOW_CALL;
        if (!stays && edge->to != GRAPH_OUTSIDE)
            blocks[edge->to].entry = true;
        if (!is_planned)
            continue;
        struct block *from = &blocks[edge->from];
        planned[edge - graph->edges.items] = &from->edges[from->edge_count];
        from->edges[from->edge_count++] = (struct edge){.from = from,
                                                        .to = stays ? &blocks[edge->to] : NULL,
                                                        .taken = edge->flow != FLOW_NEXT,
                                                        .weight = (double)edge->count};
    }
    placement_choose_tree(&region);
    ARRAY_EACH (edge, graph->edges) {
        const struct edge *plan = planned[edge - graph->edges.items];
        edge->chosen = plan ? !plan->in_tree : edge->from != GRAPH_OUTSIDE;
    }
    ARRAY_CLEAR(region.blocks);
    free(planned);
    free(ways_out);
    free(blocks);
}

struct procedure_graph *procedure_graph_create(const struct flow *flow,
                                               const struct profile_procedure *procedure)
{
    struct procedure_graph *graph = NEW(struct procedure_graph);
    size_t first = POINTERS_BELOW(flow->blocks, procedure, procedure);
    graph->blocks.count = POINTERS_BELOW(flow->blocks, procedure, procedure + 1) - first;
    if (!graph->blocks.count)
        return graph;
    graph->blocks.items = &flow->blocks.items[first];
    find_edges(graph, flow);
    add_entries(graph);
    choose_edges(graph);
    return graph;
}

void procedure_graph_destroy(struct procedure_graph *graph)
{
    ARRAY_CLEAR(graph->edges);
    free(graph);
}
