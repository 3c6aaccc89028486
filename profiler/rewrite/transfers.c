/* The end of a block that jumps, calls or returns. Its delay slot runs first, so that the code
 * which finds the target and sets the return address is free of it. */
#include "profiler/rewrite/translation.h"

struct transfer_code {
    struct translation *t;
    const struct block *block;
    const struct edge *edge;
    enum link link;
    unsigned link_register; /* the zero register if there is none, or if it has been set */
    bool has_run_slot;      /* the last word written is the delay slot */
    unsigned through;       /* holds the target of an indirect one */
};

static unsigned register_in(const struct isa *isa, uint32_t registers)
{
    registers &= ~register_bit(isa->zero);
    return registers ? (unsigned)__builtin_ctz(registers) : isa->zero;
}

static const struct word *transfer_of(const struct translation *t, const struct block *block)
{
    return word_of(t->survey, block, block_exit_index(block));
}

static void set_link(struct translation *t, const struct block *block, unsigned reg)
{
    if (reg == t->survey->isa->zero)
        return;
    asm_constant(&t->as, reg, block_end(block));
    t->as.can_move = true;
    if (reg == t->survey->target->base)
        t->base = 0;
}

void translate_link(struct translation *t, const struct block *block)
{
    set_link(t, block, register_in(t->survey->isa, transfer_of(t, block)->defines));
}

static void go_through(const struct transfer_code *code, unsigned reg)
{
    struct assembler *as = &code->t->as;
    as->can_move = false;
    if (code->link != LINK_NATIVE)
        set_link(code->t, code->block, code->link_register);
    asm_through(as, code->link == LINK_NATIVE ? OP_CALL_REG : OP_GOTO_REG, as->isa->ra, reg);
}

static void depart(const struct transfer_code *code)
{
    struct translation *t = code->t;
    const struct block *block = code->block;
    if (spot_of(t->survey, block)->looks_up) /* only now is its target counted */
        ending_watch(t, block);
    if (code->link_register != t->survey->target->base)
        translate_prepare(t, code->edge->to);
    if (code->link == LINK_HOSTED) {
        asm_goto(&t->as, asm_label_at(&t->as, block_address(block, block_exit_index(block))));
    } else if (code->edge->indirect) {
        go_through(code, code->through);
    } else if (code->link == LINK_NATIVE) {
        /* A slot sees the return address, and a counter may have used that register. */
        t->as.can_move &= code->has_run_slot;
        asm_call(&t->as, translate_target(t, code->edge));
    } else {
        set_link(t, block, code->link_register);
        translate_prepare(t, code->edge->to);
        asm_goto(&t->as, translate_target(t, code->edge));
    }
}

/* The routine leaves in the base register a stub to go to instead of the target, or else 0. Such a
 * stub takes the frame off. */
static void call_look_up(const struct transfer_code *code, label diverted)
{
    struct assembler *as = &code->t->as;
    const unsigned sp = as->isa->sp, ra = as->isa->ra, base = as->target->base;
    asm_imm(as, OP_ADD_IMM, sp, sp, -FRAME_BYTES);
    asm_imm(as, OP_STORE, ra, sp, FRAME_RA);
    asm_imm(as, OP_STORE, base, sp, FRAME_BASE);
    asm_imm(as, OP_STORE, code->through, sp, FRAME_TARGET);
    asm_constant(as, base, code->t->plan->probes[code->block->index].number);
    as->can_move = true;
    asm_call(as, code->t->look_up);
    as->progress = (struct progress){0};
    asm_imm(as, OP_LOAD, ra, sp, FRAME_RA);
    asm_if(as, OP_IF_NOT_ZERO, base, diverted);
    asm_imm(as, OP_LOAD, base, sp, FRAME_BASE);
    asm_imm(as, OP_ADD_IMM, sp, sp, FRAME_BYTES);
}

/* A target that is in the site's cache is counted on the spot. Returns false if no registers are
 * free for that. */
static bool try_cache(const struct transfer_code *code, label miss)
{
    struct translation *t = code->t;
    struct assembler *as = &t->as;
    const unsigned base = as->target->base;
    uint32_t live = (survey_live_on(t->survey, code->edge) & ~register_bit(code->link_register)) |
                    register_bit(code->through);
    unsigned scratch = counters_find_free(t, live);
    if (scratch == as->isa->zero || base_is_live(t, live))
        return false;
    guest_addr cache = t->record + t->layout.sites +
                       (t->plan->probes[code->block->index].number - SITE_FIRST) * SITE_BYTES;
    counters_set_base(t, window_of(cache));
    asm_imm(as, OP_AND_IMM, scratch, code->through, SITE_BYTES - WAY_BYTES);
    asm_op(as, OP_ADD, base, base, scratch);
    t->base = 0;
    asm_imm(as, OP_LOAD, scratch, base, (int16_t)cache);
    asm_if_different(as, scratch, code->through, miss);
    counters_add_at(t, &(struct count){0}, base, (int16_t)cache + WAY_BYTES / 2, scratch);
    return true;
}

static void look_up_and_depart(const struct transfer_code *code)
{
    struct assembler *as = &code->t->as;
    struct progress before = as->progress;
    label miss = asm_label(as), diverted = asm_label(as), returned = asm_label(as);
    bool has_cache = try_cache(code, miss);
    if (!has_cache)
        call_look_up(code, diverted);
    depart(code);
    asm_bind(as, returned);

    as->section = SECTION_COLD;
    if (has_cache) {
        as->progress = before;
        asm_bind(as, miss);
        call_look_up(code, diverted);
        depart(code);
        if (code->link == LINK_NATIVE)
            asm_goto(as, returned);
    }
    asm_bind(as, diverted);
    go_through(code, as->target->base);
    if (code->link == LINK_NATIVE)
        asm_goto(as, returned);
    as->section = SECTION_HOT;
}

/* Keeps the target safe from the slot and the link. */
static bool copy_target(struct transfer_code *code, const struct word *slot)
{
    struct translation *t = code->t;
    const struct word *transfer = transfer_of(t, code->block);
    uint32_t changed = slot->defines | (code->link == LINK_CONSTANT ? transfer->defines : 0);
    if (!(changed & register_bit(code->through)))
        return true;
    uint32_t busy = survey_live_at(t->survey, code->block, block_exit_index(code->block)) |
                    survey_live_on(t->survey, code->edge) | changed | transfer->defines;
    unsigned copy = base_is_live(t, busy) ? counters_find_free(t, busy) : t->survey->target->base;
    if (copy == t->survey->isa->zero)
        return false;
    asm_move(&t->as, copy, code->through);
    code->through = copy;
    t->base = 0;
    return true;
}

/* With no register to keep the target in, the slot that changes it has to stay a delay slot. On
 * the way to a stub the stack pointer and the base register are not the program's. */
static bool depart_with_slot(const struct transfer_code *code, const struct word *slot)
{
    struct assembler *as = &code->t->as;
    const uint32_t borrowed = register_bit(as->isa->sp) | register_bit(as->target->base);
    const bool looks_up = spot_of(code->t->survey, code->block)->looks_up;
    if (code->through == code->link_register ||
        (looks_up && (slot->uses | slot->defines) & borrowed))
        return false;
    label diverted = asm_label(as);
    if (looks_up)
        call_look_up(code, diverted);
    const unsigned ways[] = {code->through, as->target->base};
    for (unsigned i = 0; i <= looks_up; i++) {
        if (i)
            asm_bind(as, diverted);
        set_link(code->t, code->block, code->link_register);
        asm_imm(as, OP_GOTO_REG, 0, ways[i], 0);
        asm_word(as, code->block->insns[code->block->length - 1].word);
    }
    return true;
}

enum ending translate_transfer(struct translation *t, const struct block *block)
{
    struct assembler *as = &t->as;
    const struct spot *spot = spot_of(t->survey, block);
    const unsigned exit = block_exit_index(block);
    const bool has_slot = exit + 1 < block->length;
    const struct word *transfer = transfer_of(t, block), none = {0};
    const struct word *slot = has_slot ? transfer + 1 : &none;
    struct transfer_code code = {.t = t,
                                 .block = block,
                                 .edge = &block->edges[0],
                                 .link = spot->link,
                                 .link_register = register_in(as->isa, transfer->defines),
                                 .through = register_in(as->isa, transfer->uses)};
    if (code.edge->indirect && !transfer->defines && !spot->looks_up && !block->slot_fault) {
        asm_word(as, block->branch->word);
        if (has_slot)
            asm_word(as, block->insns[exit + 1].word);
        return ENDING_AWAY;
    }
    if (code.edge->indirect && !copy_target(&code, slot)) {
        if (depart_with_slot(&code, slot))
            return ENDING_AWAY;
        asm_op(as, OP_TRAP, 0, 0, 0);
        return ENDING_NO_REGISTER;
    }
    if ((slot->uses | slot->defines) & transfer->defines) {
        translate_link(t, block);
        code.link_register = as->isa->zero;
    }
    if (has_slot)
        translate_insn(t, block, exit + 1);
    code.has_run_slot = has_slot && !as->target->is_filler(block->insns[exit + 1].word);
    as->progress.index = (uint8_t)block->length;
    if (spot->looks_up)
        look_up_and_depart(&code);
    else
        depart(&code);
    return code.link == LINK_NATIVE ? ENDING_RESUMES : ENDING_AWAY;
}
