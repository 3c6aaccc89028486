#include "profiler/flow/probes.h"

#include "isa/operands.h"

/* Taps go on `edge`, or if that is NULL on an instruction. */
struct walk {
    struct tap_log *log;
    struct passing *passing;
    const struct isa *isa;
    uint32_t party;
    struct block *block;
    unsigned index;
    struct edge *edge;
};

static void add(const struct walk *walk, struct tap tap)
{
    if (walk->edge)
        taps_add_to_edge(walk->log, walk->edge, tap);
    else
        taps_add(walk->log, walk->block, walk->index, tap);
}

static void add_number(const struct walk *walk, uint32_t number)
{
    add(walk, (struct tap){TAP_NUMBER, TAP_NARROW, .number = (int32_t)number});
}

static void add_tag(const struct walk *walk, enum flow_record kind, unsigned reach, uint32_t number)
{
    uint32_t tag = flow_tag(kind, reach, number);
    assert(flow_tag_number(tag) == number);
    add_number(walk, tag);
}

static void add_register(const struct walk *walk, unsigned reg, unsigned bytes)
{
    add(walk,
        (struct tap){walk->edge ? TAP_AFTER : TAP_BEFORE, (uint8_t)bytes, .reg = (uint8_t)reg});
}

static void add_stack_word(const struct walk *walk, int32_t offset)
{
    add(walk,
        (struct tap){TAP_MEMORY, (uint8_t)walk->isa->word_bytes, walk->isa->sp, .number = offset});
}

/* A float takes a wide field, or two narrow ones with the low half first. */
static void add_slot(const struct walk *walk, struct passing_slot slot)
{
    const struct isa *isa = walk->isa;
    if (slot.is_on_stack && (slot.type == SLOT_INTEGER || isa->word_bytes == TAP_WIDE)) {
        add_stack_word(walk, slot.offset);
    } else if (slot.is_on_stack) {
        int32_t low = slot.type == SLOT_DOUBLE && isa->big_endian ? TAP_NARROW : 0;
        add_stack_word(walk, slot.offset + low);
        add_stack_word(walk, slot.offset + TAP_NARROW - low);
    } else if (slot.type == SLOT_INTEGER) {
        add_register(walk, slot.reg, isa->word_bytes);
    } else if (walk->passing->pairs_floats) {
        add_register(walk, slot.reg, TAP_NARROW);
        add_register(walk, slot.reg + 1U, TAP_NARROW);
    } else {
        add_register(walk, slot.reg, TAP_WIDE);
    }
}

static void plan_access(const struct walk *walk)
{
    const struct insn *insn = &walk->block->insns[walk->index];
    if (!(insn->flags & (INSN_LOADS | INSN_STORES)))
        return;
    struct insn_operands operands = insn_operands(walk->isa, insn);
    enum flow_record kind = operands.aligns ? FLOW_LOAD_ALIGNED : FLOW_LOAD;
    add_tag(walk, insn->flags & INSN_STORES ? kind + FLOW_STORE : kind, insn->access_size - 1U,
            walk->party);
    add(walk, (struct tap){TAP_ADDRESS, (uint8_t)walk->isa->word_bytes, operands.base,
                           operands.index, .number = operands.offset});
}

static void plan_entry(const struct walk *walk)
{
    const struct signature *signature = passing_signature(walk->passing, walk->party);
    add_tag(walk, FLOW_ENTER, 0, walk->party);
    add_register(walk, walk->isa->sp, walk->isa->word_bytes);
    for (unsigned i = 0; i < signature->count; i++)
        add_slot(walk, signature->slots[i]);
}

static void plan_return(const struct walk *walk)
{
    const struct isa *isa = walk->isa;
    add_tag(walk, FLOW_RETURN_TO, 0, 0);
    add(walk, (struct tap){.source = TAP_TARGET, .bytes = TAP_NARROW});
    add_register(walk, isa->sp, isa->word_bytes);
    for (unsigned i = 0; i < isa->convention.result_words; i++)
        add_slot(walk, signature_result_slot(isa, RESULT_WORD + i));
    add_slot(walk, signature_result_slot(isa, RESULT_DOUBLE));
}

static bool may_call(const struct edge *edge)
{
    const struct region *region = edge->from->region;
    if (edge_is_call(edge))
        return true;
    if (edge->indirect)
        return edge->from->branch->flags & INSN_TAIL_CALL;
    guest_addr target = edge->target - region->bias;
    return target < region->procedure->start || target >= region->procedure->end;
}

static void plan_edge(const struct walk *walk)
{
    const struct edge *edge = walk->edge;
    if (edge->taken && walk->block->branch->flow == FLOW_RETURN) {
        plan_return(walk);
    } else if (may_call(edge)) {
        add_tag(walk, FLOW_TRANSFER, 0, passing_site(walk->passing, edge));
        add_number(walk, (uint32_t)block_end(walk->block));
    }
}

void flow_probes_plan(struct tap_log *log, struct passing *passing, struct region *region,
                      bool has_focus)
{
    bool is_stub = procedure_is_linkage_table(region->procedure);
    uint32_t party = actors_party(passing->actors, region->procedure);
    ARRAY_EACH (each, region->blocks) {
        struct block *block = *each;
        struct walk walk = {log, passing, passing->isa, party, .block = block};
        if (block->entry && block->length) {
            if (has_focus) {
                add_tag(&walk, FLOW_FOCUS, 0, 0);
                add(&walk, (struct tap){.source = TAP_CROSSINGS, .bytes = TAP_NARROW});
            }
            if (is_stub)
                add_tag(&walk, FLOW_STUB, 0, 0);
            else if (procedure_is_entered_at(region->procedure, block_place(block, 0).address))
                plan_entry(&walk);
        }
        for (; walk.index < block->length; walk.index++)
            plan_access(&walk);
        for (unsigned i = 0; i < block->edge_count && !is_stub; i++) {
            walk.edge = &block->edges[i];
            plan_edge(&walk);
        }
    }
}
