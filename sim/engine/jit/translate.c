/* Translates blocks, each instruction from its micro-ops. Most code runs once or never, so a block
 * is first translated alone, when it is reached. A region that turns out hot is translated again,
 * whole and in address order, so that its blocks run on into each other as the compiler meant. */
#include <string.h>

#include "sim/engine/jit/jit.h"

enum { KEEP_R11 = 1 << R11 };

struct lifting {
    struct uop uops[UOP_MAX];
    unsigned count;
    unsigned decided; /* how many of them decide a transfer, up to its UOP_BRANCH or UOP_JUMP */
};

const uint8_t *jit_step_stub(struct translation *t)
{
    if (!t->step)
        t->step = jit_write_departure(
            t->jit,
            (struct departure){.block = t->block, .kind = DEPART_STEP, .index = (uint8_t)t->index});
    return t->step;
}

void jit_step_if(struct translation *t, enum x86_condition condition)
{
    x86_jump(&t->jit->hot, condition, jit_step_stub(t));
}

/* Instructions. */

static void lift(const struct translation *t, unsigned index, struct lifting *lifting)
{
    const struct isa *isa = t->values->isa;
    const struct insn *insn = &t->block->insns[index];
    lifting->count = insn->flow == FLOW_FAULT
                         ? 0
                         : isa->lift(isa, insn, block_address(t->block, index), lifting->uops);
    lifting->decided = 0;
    for (unsigned i = 0; i < lifting->count; i++)
        if (lifting->uops[i].code == UOP_BRANCH || lifting->uops[i].code == UOP_JUMP)
            lifting->decided = i + 1;
}

/* Whether `writer` changes a register that decides the transfer. */
static bool disturbs(const struct isa *isa, const struct lifting *writer,
                     const struct lifting *transfer)
{
    for (const struct uop *uop = writer->uops; uop < writer->uops + writer->count; uop++)
        for (unsigned i = 0; i < transfer->decided; i++)
            if ((uop->dst < UOP_FIRST_TEMP && uop_reads(&transfer->uops[i], uop->dst)) ||
                (uop->code == UOP_FLOAT && uop_reads(&transfer->uops[i], isa->float_status)))
                return true;
    return false;
}

/* A plain micro-op may set flags in the floating-point status, but not its mode. And after a fault
 * in a delay slot, the branch is decided again from the registers, so it must not have overwritten
 * what it reads. Nor must the slot, as a write to the status does even if it traps. */
static bool needs_machine(const struct translation *t, const struct lifting *lifting)
{
    const struct isa *isa = t->values->isa;
    const struct insn *insn = &t->block->insns[t->index];
    bool is_slot = t->block->branch && insn > t->block->branch;
    struct float_form form;
    for (const struct uop *uop = lifting->uops; uop < lifting->uops + lifting->count; uop++)
        if ((uop->dst == isa->float_status && uop->code != UOP_OR) ||
            (is_slot && uop->code == UOP_FLOAT && !isa->describe_float(uop, &form)))
            return true;
    return insn->flow == FLOW_SYSCALL || insn->flow == FLOW_FAULT ||
           (insn->flags & INSN_DELAYED && disturbs(isa, lifting, lifting));
}

static bool reads_cause(const struct isa *isa, const struct uop *uop)
{
    uint64_t bits = uop->code == UOP_AND && uop->b == UOP_IMM ? (uint64_t)uop->imm : UINT64_MAX;
    return uop_reads(uop, isa->float_status) && bits & isa->float_cause;
}

/* Returns the condition that a UOP_BRANCH among them is taken. A UOP_JUMP's target goes to R11. */
static enum x86_condition write_uops(struct translation *t, const struct lifting *lifting,
                                     unsigned first, unsigned end, unsigned reserved)
{
    struct values *values = t->values;
    enum x86_condition taken = CC_ALWAYS;
    values_begin(values, lifting->uops, lifting->count, reserved);
    for (unsigned i = first; i < end; i++) {
        const struct uop *uop = &lifting->uops[i];
        /* Only a constant may be written after a branch has set the flags. */
        assert(taken == CC_ALWAYS || (uop->code == UOP_MOV && uop->b == UOP_IMM));
        if (reads_cause(values->isa, uop))
            jit_write_helper_call(t->jit, jit_float_settle);
        if (uop->code <= UOP_LAST_PURE)
            values_compute(values, i);
        else if (uop->code <= UOP_STORE_CONDITIONAL)
            jit_write_access(t, i);
        else if (uop->code == UOP_FLOAT)
            jit_write_float(t, i);
        else if (uop->code == UOP_JUMP)
            values_load(values, R11, values_take(values, i).a, values->isa->word_bytes);
        else if (uop->code == UOP_BRANCH)
            taken = values_test(values, values_take(values, i).a);
        else
            jit_step_if(t, uop->a == UOP_NONE ? CC_ALWAYS
                                              : values_test(values, values_take(values, i).a));
        if (uop->dst < 32)
            t->bounded &= ~(1U << uop->dst);
    }
    return taken;
}

/* Writes the instruction's records. Returns false if it is the machine's, and the path ends here.
 */
static bool begin_insn(struct translation *t, unsigned index, const struct lifting *lifting)
{
    t->index = index;
    t->step = NULL;
    jit_write_records(t, &t->block->records, NULL);
    if (needs_machine(t, lifting)) {
        jit_step_if(t, CC_ALWAYS);
        return false;
    }
    jit_write_insn_taps(t, true);
    return true;
}

/* Writes the micro-ops from `first` on, and completes the instruction. */
static enum x86_condition finish_insn(struct translation *t, const struct lifting *lifting,
                                      unsigned first, unsigned reserved)
{
    enum x86_condition taken = write_uops(t, lifting, first, lifting->count, reserved);
    jit_write_insn_taps(t, false);
    return taken;
}

static bool write_insn(struct translation *t, unsigned index, const struct lifting *lifting,
                       unsigned reserved)
{
    if (!begin_insn(t, index, lifting))
        return false;
    finish_insn(t, lifting, 0, reserved);
    return true;
}

/* Transfers. */

static void write_exits(struct translation *t, enum x86_condition taken)
{
    struct edge *edges = t->block->edges;
    if (t->block->edge_count == 2)
        jit_write_side_edge(t, &edges[1], taken);
    jit_write_edge(t, &edges[0]);
}

/* A branch is decided after its slot where that makes no difference, so that the comparison and the
 * jump are adjacent. Otherwise R11 carries the decision across the slot. */
static void write_transfer(struct translation *t, unsigned index, const struct lifting *branch)
{
    struct block *block = t->block;
    struct x86 *x86 = &t->jit->hot;
    bool is_conditional = block->edge_count == 2;
    unsigned reserved = block->branch->flags & INSN_INDIRECT ? KEEP_R11 : 0;
    if (!begin_insn(t, index, branch))
        return;
    if (index + 1 == block->length) {
        write_exits(t, finish_insn(t, branch, 0, reserved));
        return;
    }

    struct lifting slot;
    lift(t, index + 1, &slot);
    if (!is_conditional || block->edges[0].annuls) {
        enum x86_condition taken = finish_insn(t, branch, 0, reserved);
        if (is_conditional)
            jit_write_side_edge(t, &block->edges[0], taken ^ 1);
        if (write_insn(t, index + 1, &slot, reserved))
            jit_write_edge(t, &block->edges[is_conditional]);
    } else if (disturbs(t->values->isa, &slot, branch)) {
        x86_set(x86, R11, 0);
        x86_set_if(x86, finish_insn(t, branch, 0, KEEP_R11), R11);
        if (!write_insn(t, index + 1, &slot, KEEP_R11))
            return;
        x86_op(x86, X86_TEST, 4, R11, x86_register(R11));
        write_exits(t, CC_NOT_EQUAL);
    } else {
        finish_insn(t, branch, branch->decided, 0);
        if (write_insn(t, index + 1, &slot, 0))
            write_exits(t, write_uops(t, branch, 0, branch->decided, 0));
    }
}

/* Blocks and regions. */

static void write_budgets(struct translation *t, const uint8_t *short_of_budget)
{
    struct events most = block_most_events(t->block);
    for (int pass = 0; pass < 2; pass++) {
        for (int kind = 0; kind < EVENT_INSN_KINDS; kind++) {
            if (!(t->jit->core->budgeted >> kind & 1) || !most.of[kind])
                continue;
            struct x86_operand budget = CORE_FIELD(budget);
            budget.offset += kind * (int64_t)sizeof(int32_t);
            x86_alu_immediate(&t->jit->hot, pass ? ALU_SUB : ALU_CMP, 4, budget,
                              (int32_t)most.of[kind]);
            if (!pass)
                x86_jump(&t->jit->hot, CC_NOT_GREATER, short_of_budget);
        }
    }
}

static void write_insns(struct translation *t)
{
    struct block *block = t->block;
    t->bounded = 0;
    jit_begin_taps(t);
    for (unsigned i = 0; i < block->length; i++) {
        struct lifting lifting;
        lift(t, i, &lifting);
        if (&block->insns[i] == block->branch) {
            write_transfer(t, i, &lifting);
            return;
        }
        if (!write_insn(t, i, &lifting, 0))
            return;
    }
    jit_write_edge(t, &block->edges[0]);
}

static void write_block(struct translation *t)
{
    struct block *block = t->block;
    t->code = t->jit->hot.next;
    if (block->has_breakpoint || t->jit->core->budgeted) {
        const uint8_t *stub =
            jit_write_departure(t->jit, (struct departure){.block = block, .kind = DEPART_BLOCK});
        if (block->has_breakpoint) {
            x86_jump(&t->jit->hot, CC_ALWAYS, stub);
            return;
        }
        write_budgets(t, stub);
    }
    jit_write_countdown(t);
    write_insns(t);
}

void jit_translate_twin(struct jit *jit, const struct departure *departure)
{
    if (!jit_cache_has_room(jit)) {
        jit_cache_empty(jit);
        return;
    }
    uint8_t *jump;
    memcpy(&jump, departure + 1, sizeof jump);
    x86_patch(jump, jit->hot.next);
    /* Its links last as long as the block's own code. */
    write_insns(
        &(struct translation){.jit = jit,
                              .values = &jit->values,
                              .is_twin = true,
                              .block = departure->block,
                              .code = map_get(&jit->host_code, departure->block->start, 0)});
}

void jit_translate_block(struct jit *jit, struct block *block)
{
    if (!jit_cache_has_room(jit))
        jit_cache_empty(jit);
    const uint8_t *code = jit->hot.next;
    write_block(&(struct translation){.jit = jit, .values = &jit->values, .block = block});
    jit_cache_add_block(jit, block, code);
}

static int by_address(const void *a, const void *b)
{
    return COMPARE((*(struct block *const *)a)->start, (*(struct block *const *)b)->start);
}

/* Returns false if the cache filled up. */
static bool write_region(struct jit *jit, const struct region *region, struct block **blocks,
                         const uint8_t **code)
{
    struct translation t = {.jit = jit, .values = &jit->values, .is_whole = true};
    size_t count = region->blocks.count, done = 0;
    for (; done < count && jit_cache_has_room(jit); done++) {
        t.block = blocks[done];
        t.following = done + 1 < count ? blocks[done + 1] : NULL;
        code[t.block->index] = jit->hot.next;
        write_block(&t);
    }
    for (size_t i = 0; i < t.inner_jumps.count && done == count; i++)
        x86_patch(t.inner_jumps.items[i].jump, code[t.inner_jumps.items[i].to->index]);
    ARRAY_CLEAR(t.inner_jumps);
    return done == count;
}

void jit_translate_region(struct jit *jit, const struct region *region)
{
    size_t count = region->blocks.count;
    struct block **blocks = alloc_copy(region->blocks.items, count * sizeof(struct block *));
    const uint8_t **code = alloc_zeroed(count, sizeof *code);
    qsort(blocks, count, sizeof(struct block *), by_address);
    if (write_region(jit, region, blocks, code))
        jit_cache_add_region(jit, region, code);
    else /* if it stays hot, it gets another turn */
        jit_cache_empty(jit);
    free(code);
    free(blocks);
}
