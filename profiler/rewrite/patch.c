#include "profiler/rewrite/patch.h"

static void put_word(struct translation *t, guest_addr address, uint32_t word)
{
    program_store(t->survey->program, address, INSN_BYTES, word);
}

static bool put_jump(struct translation *t, guest_addr address, uint32_t word, label to)
{
    bool reaches = asm_aim(&t->as, &word, address, to, (struct progress){0});
    put_word(t, address, word);
    return reaches;
}

static bool cut_door(struct translation *t, const struct block *block)
{
    const struct assembler *as = &t->as;
    const struct spot *spot = spot_of(t->survey, block);
    bool sets_base = arrivals_door_suffices(t, block) && !base_is_live(t, spot->live);
    if (as->target->has_slots)
        put_word(t, spot->door + INSN_BYTES,
                 sets_base
                     ? asm_encode(as, OP_HIGH, as->target->base, 0, (int64_t)(spot->window >> 16))
                     : asm_encode(as, OP_NOP, 0, 0, 0));
    return put_jump(t, spot->door, asm_encode(as, OP_GOTO, 0, 0, 0),
                    t->labels[block->index].arrival);
}

static guest_addr site_of(const struct block *block)
{
    return block_address(block, block_exit_index(block));
}

/* Its slot has run already. A call that leads out of the translated code stays as it is. */
static bool host_call(struct translation *t, const struct block *block)
{
    const struct assembler *as = &t->as;
    const struct block *callee = block->edges[0].to;
    if (block->branch && as->target->has_slots)
        put_word(t, site_of(block) + INSN_BYTES, asm_encode(as, OP_NOP, 0, 0, 0));
    if (!callee)
        return true;
    unsigned link = (unsigned)__builtin_ctz(word_at(t->survey, site_of(block))->defines);
    return put_jump(t, site_of(block), asm_encode(as, OP_CALL, link, 0, 0),
                    t->labels[callee->index].start);
}

bool patch_old_text(struct translation *t)
{
    const struct survey *survey = t->survey;
    const struct span text = survey->program->text;
    for (guest_addr at = text.start; at < text.end; at += INSN_BYTES)
        if ((word_at(survey, at)->flags & (WORD_CODE | WORD_PATCHED | WORD_KEPT | WORD_DATA)) ==
            WORD_CODE)
            put_word(t, at, asm_encode(&t->as, OP_TRAP, 0, 0, 0));
    ARRAY_EACH (block, survey->all.blocks) {
        const struct spot *spot = spot_of(survey, *block);
        if ((spot->door && !cut_door(t, *block)) ||
            (spot->link == LINK_HOSTED && !host_call(t, *block)))
            return false;
    }
    return true;
}

static bool is_hosted_call(const struct survey *survey, const struct block *block)
{
    return block->branch && spot_of(survey, block)->link == LINK_HOSTED;
}

void patch_write_tables(const struct translation *t, struct buffer *out)
{
    const struct survey *survey = t->survey;
    const struct span text = survey->program->text;
    const bool big_endian = survey->isa->big_endian;
    uint8_t *ways = buffer_extend(out, text.end - text.start);
    for (guest_addr at = text.start; at < text.end; at += INSN_BYTES) {
        const struct block *block = word_at(survey, at)->block;
        label stub = block ? t->labels[block->index].lookup : 0;
        bool is_direct =
            block ? spot_of(survey, block)->door : !program_has_code(survey->program, at);
        bytes_store(ways + (at - text.start), INSN_BYTES, big_endian,
                    stub        ? asm_address(&t->as, stub) - t->as.start
                    : is_direct ? WAY_DIRECT
                                : WAY_NONE);
    }
    ARRAY_EACH (block, survey->all.blocks) {
        uint8_t *way = ways + (site_of(*block) - text.start);
        if (is_hosted_call(survey, *block) && bytes_load(way, INSN_BYTES, big_endian) == WAY_NONE)
            bytes_store(way, INSN_BYTES, big_endian, WAY_HOSTED);
    }
    ARRAY_EACH (item, t->as.sections[SECTION_HOT].items)
        buffer_put(out, &(uint8_t){item->rewind | item->is_vague * VAGUE_BIT}, 1);
}

static void add_mark(struct plan *plan, guest_addr address, struct progress progress)
{
    struct progress last = plan->marks.count ? plan->marks.items[plan->marks.count - 1].progress
                                             : (struct progress){0};
    if (last.block != progress.block || last.index != progress.index ||
        last.counted != progress.counted)
        ARRAY_PUSH(plan->marks, (struct mark){address, progress});
}

/* A call whose target is looked up has been counted by then, like any that leaves the graph. */
static void mark_hosted_calls(const struct translation *t, struct plan *plan)
{
    ARRAY_EACH (each, t->survey->all.blocks) {
        const struct block *block = *each;
        if (!is_hosted_call(t->survey, block) || !block->edges[0].to)
            continue;
        add_mark(plan, site_of(block), progress_in(block->edges[0].to, 0, 0));
        add_mark(plan, site_of(block) + INSN_BYTES, (struct progress){0});
    }
}

void patch_add_marks(const struct translation *t, struct plan *plan)
{
    bool is_below = t->as.start < t->survey->program->text.start;
    if (!is_below)
        mark_hosted_calls(t, plan);
    guest_addr address = t->as.start;
    ARRAY_EACH (item, t->as.sections[SECTION_HOT].items) {
        add_mark(plan, address, item->progress);
        address += INSN_BYTES;
    }
    add_mark(plan, address, (struct progress){0});
    if (is_below)
        mark_hosted_calls(t, plan);
}
