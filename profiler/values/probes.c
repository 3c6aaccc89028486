/* A context seldom changes, so it is logged only where it may have: as control comes into a region,
 * and after a write to the return address, to the stack pointer or to the slot on the stack. A
 * sampled log lacks what came before, so there each block starts with its context. */
#include "profiler/values/probes.h"

/* Compilers save it in the prologue, though perhaps only after some tests that return early. */
int32_t value_probes_slot(struct value_planner *planner, const struct procedure *procedure)
{
    enum { FURTHEST = 256 * INSN_BYTES };
    const struct isa *isa = planner->isa;
    uint64_t known = map_get_number(&planner->slots, (uintptr_t)procedure, 0);
    guest_addr size = MIN(procedure->end - procedure->start, FURTHEST);
    uint32_t word;
    for (guest_addr at = procedure->start;
         !known && at < procedure->start + size && image_word_at(procedure->image, at, &word);
         at += INSN_BYTES) {
        struct insn insn;
        isa->decode(isa, word, at, &insn);
        if (!(insn.flags & INSN_STORES))
            continue;
        struct insn_operands operands = insn_operands(isa, &insn);
        if (operands.stored.reg == isa->ra && operands.base == isa->sp && operands.offset >= 0)
            known = 1 + (uint64_t)operands.offset;
    }
    known = MAX(known, 1);
    map_put_number(&planner->slots, (uintptr_t)procedure, 0, known);
    return (int32_t)(known - 1);
}

struct walk {
    struct value_planner *planner;
    int32_t slot;
    struct block *block;
    unsigned index;
};

static void add(const struct walk *walk, struct tap tap)
{
    taps_add(walk->planner->log, walk->block, walk->index, tap);
}

static void add_number(const struct walk *walk, uint32_t number)
{
    add(walk, (struct tap){TAP_NUMBER, TAP_NARROW, .number = (int32_t)number});
}

static void add_context(const struct walk *walk)
{
    const struct isa *isa = walk->planner->isa;
    if (walk->planner->has_focus) {
        add_number(walk, VALUE_TAG_FOCUS);
        add(walk, (struct tap){.source = TAP_CROSSINGS, .bytes = TAP_NARROW});
    }
    add_number(walk, VALUE_TAG_CONTEXT);
    add(walk, (struct tap){TAP_BEFORE, (uint8_t)isa->word_bytes, .reg = isa->ra});
    add(walk, (struct tap){TAP_MEMORY, (uint8_t)isa->word_bytes, isa->sp, .number = walk->slot});
}

static void add_value(const struct walk *walk, const struct insn_operands *operands)
{
    struct value_planner *planner = walk->planner;
    struct value_place place = values_place(operands);
    if (place.reg == UOP_NONE)
        return;
    uint8_t source = operands->stored.reg != UOP_NONE ? TAP_BEFORE : TAP_AFTER;
    uint32_t site = planner->site_of(planner, block_place(walk->block, walk->index),
                                     walk->block->insns[walk->index].word, place.bytes);
    if (place.bytes <= planner->isa->word_bytes) {
        add_number(walk, VALUE_TAG_SITES + site);
        add(walk, (struct tap){source, (uint8_t)planner->isa->word_bytes, .reg = place.reg});
        return;
    }
    bool is_split = place.high != UOP_NONE;
    add_number(walk, is_split ? VALUE_TAG_HALVES : VALUE_TAG_WIDE);
    add_number(walk, site);
    add(walk, (struct tap){source, is_split ? TAP_NARROW : TAP_WIDE, .reg = place.reg});
    if (is_split)
        add(walk, (struct tap){source, TAP_NARROW, .reg = place.high});
}

static bool changes_context(const struct walk *walk, const struct insn_operands *operands)
{
    const struct isa *isa = walk->planner->isa;
    return register_set_has(&operands->writes, isa->ra) ||
           register_set_has(&operands->writes, isa->sp) ||
           (operands->stored.reg != UOP_NONE && operands->base == isa->sp &&
            operands->offset == walk->slot);
}

/* A delay slot shares its transfer's context. So a block's end may leave the context stale. */
static bool ends_stale(const struct walk *walk, const struct block *block)
{
    for (unsigned i = block_exit_index(block); i < block->length; i++) {
        struct insn_operands operands = insn_operands(walk->planner->isa, &block->insns[i]);
        if (changes_context(walk, &operands))
            return true;
    }
    return false;
}

static void plan_block(struct walk *walk, bool is_stale)
{
    const struct block *block = walk->block;
    for (walk->index = 0; walk->index < block->length; walk->index++) {
        if (is_stale && walk->index <= block_exit_index(block))
            add_context(walk);
        struct insn_operands operands =
            insn_operands(walk->planner->isa, &block->insns[walk->index]);
        add_value(walk, &operands);
        is_stale = changes_context(walk, &operands);
    }
}

void value_probes_plan(struct value_planner *planner, struct region *region)
{
    struct walk walk = {planner, .slot = value_probes_slot(planner, region->procedure)};
    bool is_sampled = planner->log->period;
    bool *is_stale = alloc_zeroed(region->blocks.count, sizeof *is_stale);
    ARRAY_EACH (block, region->blocks) {
        if (is_sampled || !ends_stale(&walk, *block))
            continue;
        for (unsigned i = 0; i < (*block)->edge_count; i++)
            if ((*block)->edges[i].to)
                is_stale[(*block)->edges[i].to->index] = true;
    }
    ARRAY_EACH (block, region->blocks) {
        walk.block = *block;
        plan_block(&walk, is_sampled || (*block)->entry || is_stale[(*block)->index]);
    }
    free(is_stale);
}
