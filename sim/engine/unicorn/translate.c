/* Has Unicorn translate exactly one of our blocks, an instruction at a time.
 *
 * Between two instructions we add records, which is how a pointer is captured that the same block
 * loads and overwrites. Wherever Unicorn is about to end a path through the block, we end it first,
 * with that edge's probes, and its own ending is dropped as dead code. So an edge into a join is
 * probed in the block that it comes from. */
#include "isa/mips/mips.h"
#include "sim/engine/unicorn/probes.h"

/* The few instructions that Unicorn cannot be given as they are. */
enum treatment {
    AS_IT_IS,
    BY_MACHINE,
    AS_LINKED_LOAD,       /* its own `ll` bypasses the TLB */
    AS_CONDITIONAL_STORE, /* its own `sc` compares values; and one that fails is an event to report
                           */
    AS_THREAD_POINTER,
    AS_NOTHING,
    BY_BOARD,
    NEVER_TAKEN_IF_SAME, /* it makes no branch of one that cannot be taken */
};

static const struct {
    uint32_t mask, match;
    enum treatment treatment;
} exceptions[] = {
    {0xfc000000, 0xc0000000, AS_LINKED_LOAD},       /* ll */
    {0xfc000000, 0xe0000000, AS_CONDITIONAL_STORE}, /* sc */
    {0xffe0ffff, 0x7c00e83b, AS_THREAD_POINTER},    /* rdhwr $29 */
    {0xfc00003f, 0x7c00003b, BY_MACHINE},           /* other rdhwr */
    {0xfc000000, 0xbc000000, AS_NOTHING},           /* cache */
    {0xffe00000, 0x44c00000, BY_MACHINE},           /* ctc1, which may trap after writing */
    {0xbc000000, 0x14000000, NEVER_TAKEN_IF_SAME},  /* bne, bnel */
    {0xbfff0000, 0x1c000000, BY_MACHINE},           /* bgtz, bgtzl on $zero */
    {0xffed0000, 0x04000000, BY_MACHINE},           /* bltz, bltzl, bltzal, bltzall on $zero */
};

static const uint32_t WORD_NOP = 0,
                      LINKED_TO_PLAIN = 0xc0000000 ^ 0x8c000000; /* ll ^ lw, sc ^ sw */

/* A rare way out, whose code goes after the block's own. */
struct detour {
    struct tcg_label *label;
    unsigned call;
    const void *data;
};

struct translation {
    struct block *block;
    struct qemu_block *qemu_block;
    uint32_t word;
    unsigned exits; /* that Unicorn has begun */
    struct tcg_label *annulled;
    struct detour detours[BLOCK_MAX_INSNS + 8];
    unsigned detour_count;
};

static int field_rs(uint32_t word)
{
    return (int)(word >> 21 & 31);
}

static bool uses_link(enum treatment treatment)
{
    return treatment == AS_LINKED_LOAD || treatment == AS_CONDITIONAL_STORE;
}

static enum treatment treatment_of(const struct isa *isa, const struct block *block, unsigned index)
{
    const struct insn *insn = &block->insns[index];
    struct insn meant;
    code_meaning(isa, block, index, &meant);
    if (block->has_breakpoint || insn->flow == FLOW_SYSCALL || insn->flow == FLOW_FAULT ||
        meant.flow == FLOW_FAULT)
        return BY_MACHINE;
    if (insn->flags & INSN_PRIVILEGED)
        return BY_BOARD;
    size_t row = 0;
    while (row < COUNT_OF(exceptions) &&
           (insn->word & exceptions[row].mask) != exceptions[row].match)
        row++;
    enum treatment treatment = row < COUNT_OF(exceptions) ? exceptions[row].treatment : AS_IT_IS;
    if (treatment == NEVER_TAKEN_IF_SAME)
        return field_rs(insn->word) == field_rt(insn->word) ? BY_MACHINE : AS_IT_IS;
    /* Nothing can be added after a slot, as Unicorn goes straight on to end the block. */
    bool in_slot = block->branch && insn > block->branch;
    if (uses_link(treatment) && (in_slot || field_rs(insn->word) == MIPS_ZERO))
        return BY_MACHINE;
    return treatment;
}

static struct tcg_label *add_detour(struct unicorn *unicorn, unsigned call, const void *data)
{
    struct translation *translation = unicorn->translation;
    struct tcg_label *label = tcg_new_label(unicorn);
    translation->detours[translation->detour_count++] = (struct detour){label, call, data};
    return label;
}

/* Edges. */

/* Goes to `unknown` unless the target's page is where it was when the slot was filled. */
static void check_page(struct unicorn *unicorn, tcg_var slot, struct tcg_label *unknown)
{
    const struct shim *shim = unicorn->shim;
    tcg_var now = tcg_temporary(unicorn, TCG_I32), then = tcg_temporary(unicorn, TCG_I32);
    tcg_var entry = tcg_temporary(unicorn, TCG_I64);
    shim->tcg_gen_shri_i32(unicorn->tcg, now, var_of(unicorn, VAR_TARGET), MMU_PAGE_BITS);
    shim->tcg_gen_shli_i32(unicorn->tcg, now, now, __builtin_ctz(sizeof(mmu_entry)));
    shim->tcg_gen_extu_i32_i64(unicorn->tcg, entry, now);
    tcg_add_pointer(unicorn, entry, unicorn->core->memory->mmu->known[unicorn->mode]);
    tcg_access(unicorn, TCG_LD_I32, now, entry, 0);
    tcg_access(unicorn, TCG_LD_I32, then, slot, offsetof(struct target_slot, page));
    shim->tcg_gen_brcond_i32(unicorn->tcg, TCG_NE, now, then, unknown);
    tcg_release(unicorn, now);
    tcg_release(unicorn, then);
    tcg_release(unicorn, entry);
}

/* Inline, where Unicorn would call a helper for every return. */
static void jump_through_table(struct unicorn *unicorn)
{
    const struct shim *shim = unicorn->shim;
    tcg_var target = var_of(unicorn, VAR_TARGET);
    tcg_var word = tcg_temporary(unicorn, TCG_I32), slot = tcg_temporary(unicorn, TCG_I64);
    shim->tcg_gen_andi_i32(unicorn->tcg, word, target, (TARGET_TABLE_SIZE - 1) * INSN_BYTES);
    shim->tcg_gen_shli_i32(unicorn->tcg, word, word,
                           __builtin_ctz(sizeof(struct target_slot) / INSN_BYTES));
    shim->tcg_gen_extu_i32_i64(unicorn->tcg, slot, word);
    tcg_add_pointer(unicorn, slot, unicorn_targets(unicorn));
    tcg_access(unicorn, TCG_LD_I32, word, slot, offsetof(struct target_slot, pc));
    struct tcg_label *unknown = add_detour(unicorn, CALL_UNKNOWN_TARGET, NULL);
    shim->tcg_gen_brcond_i32(unicorn->tcg, TCG_NE, word, target, unknown);
    if (unicorn->core->memory->mmu)
        check_page(unicorn, slot, unknown);
    tcg_access(unicorn, TCG_LD_I64, slot, slot, offsetof(struct target_slot, host_code));
    tcg_jump_to(unicorn, slot);
    tcg_release(unicorn, word);
    tcg_release(unicorn, slot);
}

static void translate_edge(struct unicorn *unicorn, unsigned number)
{
    struct translation *translation = unicorn->translation;
    struct edge *edge = &translation->block->edges[number];
    tcg_discard(unicorn, var_of(unicorn, VAR_PC));
    /* Unicorn has switched to MIPS16 for an odd target, or has stored the flags that it was told.
     */
    if (edge->indirect || edge->from->rights & RIGHT_NARROW_FLOATS)
        tcg_set(unicorn, var_of(unicorn, VAR_FLAGS), unicorn->flags);
    unicorn_emit_edge_taps(unicorn, edge);
    probes_emit_edge(unicorn, edge);
    if (edge->advance > 0)
        tcg_branch_on(unicorn, var_of(unicorn, VAR_FUEL), TCG_LT, 0,
                      add_detour(unicorn, CALL_OUT_OF_FUEL, edge));
    if (edge->indirect ||
        !mmu_moves_together(unicorn->core->memory->mmu, edge->from->start, edge->target)) {
        if (!edge->indirect)
            tcg_set(unicorn, var_of(unicorn, VAR_TARGET), (uint32_t)edge->target);
        jump_through_table(unicorn);
        return;
    }
    /* Unicorn chains only within a page, for fear of remapping. We forget such blocks ourselves. */
    unicorn->shim->tcg_gen_goto_tb(unicorn->tcg, number);
    tcg_set(unicorn, var_of(unicorn, VAR_PC), (uint32_t)edge->target);
    unicorn->shim->tcg_gen_exit_tb(unicorn->tcg, translation->qemu_block, number);
}

/* Unicorn ends the path that is not taken first. If that annuls the slot, we have left before. */
void unicorn_translate_exit(struct unicorn *unicorn)
{
    struct translation *translation = unicorn->translation;
    unsigned number = translation->exits++;
    assert(translation->block->branch && number < translation->block->edge_count);
    if (!translation->block->edges[number].annuls)
        translate_edge(unicorn, number);
}

/* Instructions. */

uint32_t unicorn_word_to_translate(const struct unicorn *unicorn)
{
    return unicorn->translation->word;
}

static void compute_address(const struct unicorn *unicorn, tcg_var to, uint32_t word)
{
    unicorn->shim->tcg_gen_addi_i32(unicorn->tcg, to, var_of(unicorn, VAR_GPR + field_rs(word)),
                                    (int16_t)word);
}

/* Misaligned ones are left to the machine too: it would repair the plain access that stands in. */
static void check_link(struct unicorn *unicorn, unsigned index, enum treatment treatment)
{
    const struct block *block = unicorn->translation->block;
    struct tcg_label *step = add_detour(unicorn, index, block);
    tcg_var address = tcg_temporary(unicorn, TCG_I32);
    compute_address(unicorn, address, block->insns[index].word);
    if (treatment == AS_CONDITIONAL_STORE)
        unicorn->shim->tcg_gen_brcond_i32(unicorn->tcg, TCG_NE, address, var_of(unicorn, VAR_LINK),
                                          step);
    unicorn->shim->tcg_gen_andi_i32(unicorn->tcg, address, address, sizeof(uint32_t) - 1);
    tcg_branch_on(unicorn, address, TCG_NE, 0, step);
    tcg_release(unicorn, address);
}

static void read_thread_pointer(const struct unicorn *unicorn, int destination)
{
    tcg_var address = tcg_pointer(unicorn, &unicorn->core->cpu.regs[MIPS_USER_LOCAL]);
    tcg_access(unicorn, TCG_LD_I32, var_of(unicorn, VAR_GPR + destination), address, 0);
    tcg_release(unicorn, address);
}

/* Returns false if the rest of the block is the machine's. */
static bool translate_insn(struct unicorn *unicorn, const struct qemu_translator *translator,
                           struct qemu_decoder *decoder, unsigned index)
{
    struct translation *translation = unicorn->translation;
    const struct block *block = translation->block;
    uint32_t word = block->insns[index].word;
    enum treatment treatment = treatment_of(unicorn->core->isa, block, index);
    if (index == block->length - 1 && block->edge_count && block->edges[0].annuls) {
        translation->annulled = tcg_new_label(unicorn);
        tcg_branch_on(unicorn, var_of(unicorn, VAR_TAKEN), TCG_EQ, 0, translation->annulled);
    }
    if (treatment == BY_MACHINE) {
        tcg_call(unicorn, index, block);
        return false;
    }

    translation->word = treatment == AS_NOTHING || treatment == BY_BOARD ? WORD_NOP : word;
    if (uses_link(treatment)) {
        check_link(unicorn, index, treatment);
        translation->word ^= LINKED_TO_PLAIN;
    }
    probes_emit_records(unicorn, block, index);
    unicorn_emit_early_taps(unicorn, block, index);
    if (treatment == AS_LINKED_LOAD) /* the target is free outside a slot */
        compute_address(unicorn, var_of(unicorn, VAR_TARGET), word);
    if (treatment == BY_BOARD)
        tcg_call(unicorn, CALL_PRIVILEGED + index, block);
    if (treatment == AS_THREAD_POINTER) {
        if (field_rt(word) != MIPS_ZERO)
            read_thread_pointer(unicorn, field_rt(word));
        translation->word = WORD_NOP;
    }

    /* Unicorn would stop at a page's end, and after a few instructions that cannot matter here. */
    decoder->state = DECODER_NEXT;
    translator->translate_insn(decoder, unicorn->cpu);

    if (treatment == AS_LINKED_LOAD)
        tcg_move(unicorn, var_of(unicorn, VAR_LINK), var_of(unicorn, VAR_TARGET));
    if (treatment == AS_CONDITIONAL_STORE) {
        tcg_set(unicorn, var_of(unicorn, VAR_LINK), (uint32_t)UNICORN_NO_LINK);
        if (field_rt(word) != MIPS_ZERO)
            tcg_set(unicorn, var_of(unicorn, VAR_GPR + field_rt(word)), 1);
    }
    if (!block->branch || &block->insns[index] <= block->branch)
        unicorn_emit_late_taps(unicorn, block, index);
    return true;
}

static void check_rights(struct unicorn *unicorn, const struct block *block)
{
    tcg_var address = tcg_pointer(unicorn, &unicorn->core->memory->mmu->rights);
    tcg_var held = tcg_temporary(unicorn, TCG_I32);
    tcg_access(unicorn, TCG_LD_I32, held, address, 0);
    unicorn->shim->tcg_gen_andi_i32(unicorn->tcg, held, held, block->rights);
    tcg_branch_on(unicorn, held, TCG_NE, block->rights, add_detour(unicorn, 0, block));
    tcg_release(unicorn, held);
    tcg_release(unicorn, address);
}

static void translate_rare_paths(struct unicorn *unicorn)
{
    struct translation *translation = unicorn->translation;
    if (translation->annulled) {
        tcg_label(unicorn, translation->annulled);
        translate_edge(unicorn, 0);
    }
    for (unsigned i = 0; i < translation->detour_count; i++) {
        const struct detour *detour = &translation->detours[i];
        tcg_label(unicorn, detour->label);
        tcg_call(unicorn, detour->call, detour->data);
        if (detour->call == CALL_UNKNOWN_TARGET) { /* the only one of these that returns */
            tcg_move(unicorn, var_of(unicorn, VAR_PC), var_of(unicorn, VAR_TARGET));
            unicorn->shim->tcg_gen_lookup_and_goto_ptr(unicorn->tcg);
        }
    }
    unicorn->shim->tcg_gen_exit_tb(unicorn->tcg, NULL, 0);
}

void unicorn_translate(struct unicorn *unicorn, const struct qemu_translator *translator,
                       struct qemu_decoder *decoder, struct qemu_block *qemu_block)
{
    struct block *block = code_block_holding(unicorn->core->code, qemu_block->pc);
    if (!block)
        unicorn_leave_between_regions(unicorn, qemu_block->pc);
    assert(block && block->start == qemu_block->pc && qemu_block->flags == unicorn->flags);

    struct translation translation = {.block = block, .qemu_block = qemu_block};
    unicorn->translation = &translation;
    *decoder = (struct qemu_decoder){.block = qemu_block,
                                     .pc_first = qemu_block->pc,
                                     .pc_next = qemu_block->pc,
                                     .max_insns = BLOCK_MAX_INSNS};
    if (block->rights & RIGHT_NARROW_FLOATS)
        qemu_block->flags &= ~QEMU_FLAGS_WIDE_FLOATS;
    translator->init(decoder, unicorn->cpu);
    qemu_block->flags = unicorn->flags;

    bool whole = true;
    for (unsigned i = 0; i < block->length && whole; i++) {
        decoder->insn_count++;
        translator->insn_start(decoder, unicorn->cpu);
        if (i == 0 && block->rights)
            check_rights(unicorn, block);
        if (i == 0 && unicorn->core->budgeted)
            probes_emit_budgets(unicorn, block, add_detour(unicorn, 0, block));
        if (i == 0 && taps_sampled_log(block))
            unicorn_emit_sample_test(unicorn, taps_sampled_log(block),
                                     add_detour(unicorn, 0, block));
        whole = translate_insn(unicorn, translator, decoder, i);
    }
    if (whole && !block->branch)
        translate_edge(unicorn, 0);
    assert(!whole || !block->branch || translation.exits == block->edge_count);
    translate_rare_paths(unicorn);

    /* With only its first word to its name, it is invalidated alone and never spans two pages. */
    qemu_block->size = INSN_BYTES;
    qemu_block->insn_count = (uint16_t)decoder->insn_count;
    unicorn_note_translation(unicorn, block, qemu_block->host_code);
    unicorn->translation = NULL;
}
