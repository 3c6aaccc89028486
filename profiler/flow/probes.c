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

static void add_tag(const struct walk *walk, uint32_t low, unsigned shift, uint32_t number)
{
    assert(number <= UINT32_MAX >> shift);
    add_number(walk, number << shift | low);
}

static void begin_record(const struct walk *walk, enum passing_record kind, uint32_t number)
{
    add_tag(walk, kind, PASSING_TAG_SHIFT, number);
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
    uint32_t reach = insn->access_size - 1U;
    add_tag(walk,
            reach | (insn->flags & INSN_STORES ? ACCESS_TAG_STORE : 0) |
                (operands.aligns ? reach << ACCESS_TAG_ALIGN_SHIFT : 0),
            ACCESS_TAG_PARTY_SHIFT, walk->party);
    add(walk, (struct tap){TAP_ADDRESS, (uint8_t)walk->isa->word_bytes, operands.base,
                           operands.index, .number = operands.offset});
}

static void plan_entry(const struct walk *walk)
{
    const struct signature *signature = passing_signature(walk->passing, walk->party);
    begin_record(walk, PASSING_ENTRY, walk->party);
    add_register(walk, walk->isa->sp, walk->isa->word_bytes);
    for (unsigned i = 0; i < signature->count; i++)
        add_slot(walk, signature->slots[i]);
}

static void plan_return(const struct walk *walk)
{
    const struct isa *isa = walk->isa;
    begin_record(walk, PASSING_RETURN, 0);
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
        begin_record(walk, PASSING_TRANSFER, passing_site(walk->passing, edge));
        add_number(walk, (uint32_t)block_end(walk->block));
    }
}

static void plan_calls(struct walk walk, bool has_focus)
{
    struct block *block = walk.block;
    const struct procedure *procedure = block->region->procedure;
    bool is_stub = procedure_is_linkage_table(procedure);
    if (block->entry && is_stub) {
        begin_record(&walk, PASSING_STUB, 0);
    } else if (block->entry && procedure_is_entered_at(procedure, block_place(block, 0).address)) {
        if (has_focus) {
            begin_record(&walk, PASSING_FOCUS, 0);
            add(&walk, (struct tap){.source = TAP_CROSSINGS, .bytes = TAP_NARROW});
        }
        plan_entry(&walk);
    }
    for (unsigned i = 0; i < block->edge_count && !is_stub; i++) {
        walk.edge = &block->edges[i];
        plan_edge(&walk);
    }
}

/* The focus changes only between regions. */
static void plan_accesses(struct walk walk, bool has_focus)
{
    if (walk.block->entry && has_focus) {
        add_number(&walk, ACCESS_TAG_FOCUS);
        add(&walk, (struct tap){.source = TAP_CROSSINGS, .bytes = TAP_NARROW});
        if (walk.isa->word_bytes > TAP_NARROW)
            add_number(&walk, 0);
    }
    for (; walk.index < walk.block->length; walk.index++)
        plan_access(&walk);
}

void flow_probes_plan(struct accesses *accesses, struct passing *passing, struct region *region,
                      bool has_focus)
{
    uint32_t party = parties_number(passing->parties, region->procedure);
    ARRAY_EACH (block, region->blocks) {
        if (!(*block)->length)
            continue;
        struct walk walk = {&passing->log, passing, passing->isa, party, .block = *block};
        plan_calls(walk, has_focus);
        walk.log = &accesses->log;
        plan_accesses(walk, has_focus);
    }
}
