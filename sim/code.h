/* The code that a machine knows: it finds regions, splits their blocks, and drops what is
 * rewritten. graph.h describes what it builds.
 *
 * One invariant lets engines chain blocks without asking: a block that a direct edge of another
 * region leads to is an entry, whichever of the two was found first.
 *
 * Behind an MMU, addresses here mean what they lead to at present. A region and that invariant
 * then reach only as far as mmu_moves_together, and other edges are followed like indirect ones. */
#pragma once

#include "sim/base/map.h"
#include "sim/placements.h"

struct code_listener {
    /* Comes before any change to a planned region. */
    void (*changing)(struct code_listener *self, struct region *region);
    void (*dropping)(struct code_listener *self, struct block *block);
    /* The page has just been given MEMORY_CODE. */
    void (*page_marked)(struct code_listener *self, guest_addr page);
};

struct code {
    const struct isa *isa;
    struct memory *memory;
    const struct placements *placements;
    struct code_listener *listener;

    ARRAY(struct region *) regions;
    struct map pages;   /* number of a page of the memory -> struct code_page */
    struct map entries; /* the addresses whose blocks are, or will be, entries */
};

struct code *code_create(const struct isa *isa, struct memory *memory,
                         const struct placements *placements, struct code_listener *listener);
/* Tells the listener nothing. */
void code_destroy(struct code *code);

/* Why no instruction can be fetched from `address`, or FAULT_NONE. */
enum fault_kind code_check_fetch(const struct code *code, guest_addr address);

/* The block that holds `address` other than as a delay slot, or NULL. */
struct block *code_block_holding(const struct code *code, guest_addr address);
/* The block whose delay slot is at `address`, or NULL. */
struct block *code_block_with_slot(const struct code *code, guest_addr address);
/* The entry block that starts at `address`, or NULL. */
struct block *code_entry_at(const struct code *code, guest_addr address);

/* Makes an entry block at an address that can be fetched. A new region is not `planned`. */
struct block *code_reach(struct code *code, guest_addr address);

/* The variant that gives a block's instruction its meaning now, and the instruction in it. */
const struct isa *code_meaning(const struct isa *isa, const struct block *block, unsigned index,
                               struct insn *insn);

/* These two take places in the memory. At how many addresses its page has been decoded. */
size_t code_alias_count(const struct code *code, guest_addr place);
/* The first region with an instruction in [*start, end), or NULL. Moves `start` up to it. */
struct region *code_next_region(const struct code *code, guest_addr *start, guest_addr end);
void code_drop(struct code *code, struct region *region);
