/* The spanning tree that a plan's `in_tree` edges form. Its root is the world outside the region,
 * and the way from there into each entry block is in the tree too, so entering needs no probe. */
#pragma once

#include "sim/graph.h"

struct tree_node {
    struct block *block;
    struct edge
        *up; /* towards the root, in either direction; NULL if the block hangs off the root */
};

/* Every block of the region, each after its parent. The caller frees it. A block that no tree edge
 * ties to the root, as when nothing has planned, hangs off it like an entry. */
struct tree_node *tree_order(const struct region *region);
