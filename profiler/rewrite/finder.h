/* Runs the simulator's search for blocks, sim/code.c, on a program that is not running. */
#pragma once

#include "profiler/rewrite/program.h"
#include "sim/graph.h"

struct code_finder;

struct code_finder *code_finder_create(const struct program *program, struct error *error);
/* Frees every block too. */
void code_finder_destroy(struct code_finder *finder);

/* Makes a block start at an address of the text, and finds those that it leads to. */
void code_finder_reach(struct code_finder *finder, guest_addr address);
/* The same for every word of the text that a transfer leads to, as it may be a delay slot. */
void code_finder_reach_targets(struct code_finder *finder, const struct program *program);
/* Whether the word is in a block, if only as a delay slot. */
bool code_finder_holds(const struct code_finder *finder, guest_addr address);
bool code_finder_follows_call(const struct code_finder *finder, guest_addr address);
/* The block that starts there, or NULL. */
struct block *code_finder_block_at(const struct code_finder *finder, guest_addr address);
