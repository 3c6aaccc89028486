/* The code for control that comes to a block other than by an edge: through its door, or from the
 * routine that looks targets up. */
#include "profiler/rewrite/translation.h"

static bool may_handle_signal(const struct translation *t, const struct block *block)
{
    const struct survey *survey = t->survey;
    const struct spot *spot = spot_of(survey, block);
    bool is_taken = word_of(survey, block, 0)->flags & WORD_TAKEN;
    return spot->door && block->start != t->plan->entry &&
           (block_starts_procedure(block) ? is_taken || !spot->before
                                          : is_taken && !spot->part->has_jump);
}

/* A handler's third argument points just above the stack pointer. The routine looks closer. */
static void check_for_signal(struct translation *t, const struct block *block)
{
    struct assembler *as = &t->as;
    const unsigned sp = as->isa->sp, base = as->target->base;
    enum section section = as->section;
    label likely = asm_label(as), done = asm_label(as);
    if (base_expected(t, block)) {
        asm_op(as, OP_SUB, base, t->survey->program->abi->argument_registers[2], sp);
        asm_imm(as, OP_BELOW_IMM, base, base, as->target->frames[0].context + 1);
        asm_branch_word(as, asm_encode(as, OP_IF_NOT_ZERO, base, 0, 0), likely, false);
        if (as->target->has_slots)
            translate_prepare(t, block);
        as->section = SECTION_VENEERS;
    }
    asm_bind(as, likely);
    runtime_call(t, t->on_signal);
    if (as->section != section)
        asm_goto(as, done);
    as->section = section;
    asm_bind(as, done);
}

void arrivals_count(struct translation *t, const struct block *block)
{
    uint32_t counter = probes_of(t, block)->counters[PROBE_ARRIVAL];
    t->as.progress = (struct progress){0};
    if (counter)
        counters_add(t, (struct count){.address = counter_address(t, counter),
                                       .live = spot_of(t->survey, block)->live,
                                       .after = progress_in(block, 0, 0)});
    translate_prepare(t, block);
}

bool arrivals_door_suffices(const struct translation *t, const struct block *block)
{
    const struct block *late =
        survey_block_at(t->survey, spot_of(t->survey, block)->door + INSN_BYTES);
    if (may_handle_signal(t, block) || probes_of(t, block)->counters[PROBE_ARRIVAL])
        return false;
    return !base_expected(t, block) ||
           (t->survey->target->has_slots && (!late || base_expected(t, late)));
}

bool arrivals_need_stub(const struct translation *t, const struct block *block)
{
    return spot_of(t->survey, block)->door && !arrivals_door_suffices(t, block);
}

void arrivals_write_door_stub(struct translation *t, const struct block *block)
{
    asm_bind(&t->as, labels_of(t, block)->arrival);
    t->as.progress = (struct progress){0};
    t->base = 0;
    if (may_handle_signal(t, block))
        check_for_signal(t, block);
    arrivals_count(t, block);
}

void arrivals_write_lookup_stub(struct translation *t, const struct block *block)
{
    struct assembler *as = &t->as;
    labels_of(t, block)->lookup = asm_here(as);
    as->progress = (struct progress){0};
    t->base = 0;
    asm_imm(as, OP_LOAD, as->target->base, as->isa->sp, FRAME_BASE);
    asm_imm(as, OP_ADD_IMM, as->isa->sp, as->isa->sp, FRAME_BYTES);
    arrivals_count(t, block);
}
