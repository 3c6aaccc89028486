/* The probes of sim/graph.h as inline host code. interp.c is the reference for what they do. */
#pragma once

#include "sim/engine/unicorn/tcg.h"

/* Those of the block's records that come before instruction `index`. */
void probes_emit_records(const struct unicorn *unicorn, const struct block *block, unsigned index);
/* All the probes of an edge. Testing the fuel is left to the caller. */
void probes_emit_edge(const struct unicorn *unicorn, struct edge *edge);
/* Goes to `short_of_budget` or takes the block's events off the budgets. */
void probes_emit_budgets(const struct unicorn *unicorn, const struct block *block,
                         struct tcg_label *short_of_budget);
