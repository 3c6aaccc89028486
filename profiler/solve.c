#include "profiler/solve.h"

#include "sim/tree.h"

static void carry(const struct edge *edge, uint64_t *surplus)
{
    surplus[edge->from->index] -= edge->count;
    if (edge->to)
        surplus[edge->to->index] += edge->count;
}

/* At a leaf of the tree only one edge is unknown, and it must balance the others. An entry needs no
 * solving: what it lacks came in from outside. */
bool solve_tree_edges(struct region *region, uint64_t *surplus)
{
    ARRAY_EACH (block, region->blocks)
        for (unsigned i = 0; i < (*block)->edge_count; i++)
            if (!(*block)->edges[i].in_tree)
                carry(&(*block)->edges[i], surplus);

    bool conserved = true;
    struct tree_node *order = tree_order(region);
    for (size_t i = region->blocks.count; i-- > 0;) {
        struct edge *edge = order[i].up;
        if (!edge)
            continue;
        uint64_t excess = surplus[order[i].block->index];
        edge->count = edge->from == order[i].block ? excess : -excess;
        conserved &= (int64_t)edge->count >= 0;
        carry(edge, surplus);
    }
    free(order);
    return conserved;
}
