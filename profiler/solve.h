/* Derives the counts of a region's tree edges from those of its chords, by flow conservation. */
#pragma once

#include "sim/graph.h"

/* `surplus` says, by block, how often flow entered it other than by an edge, less how often flow
 * left it so: the unfinished activations. It is overwritten. Sets every tree edge's `count`.
 * Returns false if one comes out below zero, as it can only if flow was not conserved. */
bool solve_tree_edges(struct region *region, uint64_t *surplus);
