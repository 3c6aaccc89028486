/* Chooses where counters go: Knuth and Stevenson's method, with the weights of Ball and Larus,
 * "Optimally profiling and tracing programs" (1994). */
#pragma once

#include "sim/graph.h"

struct profile;

/* Sets each edge's weight: a loop runs ten times and other branches split evenly, unless an
 * earlier profile, which may be NULL, says better. */
void placement_weigh(struct region *region, const struct profile *earlier);

/* Marks a maximum spanning tree, so that only the lightest edges are counted. See sim/tree.h. */
void placement_choose_tree(struct region *region);
