#include "traces/regenerate/emit.h"

#define FRAME_OFFSET(field) \
    ((int64_t)offsetof(struct frame, field) - VALUES_RBP_REGISTER * (int64_t)sizeof(uint64_t))
#define IN_FRAME(field) x86_memory(RBP, FRAME_OFFSET(field))

static const uint8_t kept_by_callee[] = {RBP, RBX, R12, R13, R14, R15};

static void move_run(struct emitter *emitter, enum x86_opcode opcode)
{
    x86_op(&emitter->hot, opcode, 8, emitter->log, IN_FRAME(run.ports.log));
    x86_op(&emitter->hot, opcode, 8, emitter->spans, IN_FRAME(run.ports.spans));
    x86_op(&emitter->hot, opcode, 8, emitter->addresses, IN_FRAME(run.ports.addresses));
    x86_op(&emitter->hot, opcode, 8, emitter->left, IN_FRAME(run.left));
}

void emitter_init(struct emitter *emitter, const struct isa *isa, struct x86 hot)
{
    assert(isa->address_mask == uop_unsigned(UINT64_MAX, isa->word_bytes));
    struct values *values = &emitter->values;
    struct x86 *x86 = &emitter->hot;
    *x86 = hot;
    values_init(values, isa, x86);
    emitter->log = values_give_up_register(values);
    emitter->spans = values_give_up_register(values);
    emitter->addresses = values_give_up_register(values);
    emitter->left = values_give_up_register(values);

    *(void **)&emitter->enter = x86->next;
    for (size_t i = 0; i < COUNT_OF(kept_by_callee); i++)
        x86_push(x86, x86_register(kept_by_callee[i]));
    x86_op(x86, X86_LOAD, 8, RAX, x86_register(RDI));
    x86_op(x86, X86_LEA, 8, RBP, x86_memory(RSI, -FRAME_OFFSET(regs)));
    values_load_busiest(values);
    move_run(emitter, X86_LOAD);
    x86_jump_through(x86, x86_register(RAX));

    emitter->leave = x86->next;
    x86_set(x86, RCX, 0);
    emitter->leave_by_jump = x86->next;
    x86_op(x86, X86_STORE, 8, RAX, IN_FRAME(run.next));
    x86_op(x86, X86_STORE, 8, RCX, IN_FRAME(jump));
    move_run(emitter, X86_STORE);
    values_store_busiest(values);
    for (size_t i = COUNT_OF(kept_by_callee); i--;)
        x86_pop(x86, kept_by_callee[i]);
    x86_return(x86, 0);
}

/* Steps. */

static unsigned word_bytes(const struct emitter *emitter)
{
    return emitter->values.isa->word_bytes;
}

static void load_next_value(struct emitter *emitter, unsigned reg)
{
    x86_op(&emitter->hot, X86_LOAD, word_bytes(emitter), reg,
           x86_memory(emitter->log, emitter->log_used + (int64_t)sizeof(uint32_t)));
}

static void emit_take(struct emitter *emitter, unsigned dst)
{
    struct value to = emitter->values.of[dst];
    if (to.kind == VALUE_PLACED) {
        load_next_value(emitter, value_register_or(to, RAX));
        values_store(&emitter->values, to, value_register_or(to, RAX), word_bytes(emitter));
    }
    emitter->log_used += (int64_t)sizeof(uint32_t) + word_bytes(emitter);
}

static void emit_address(struct emitter *emitter, struct value base, int64_t offset)
{
    unsigned size = word_bytes(emitter);
    struct x86_operand sum =
        x86_memory(values_in_register(&emitter->values, base, size, RAX), offset);
    if (!x86_fits_immediate(offset)) {
        x86_set(&emitter->hot, RCX, (uint64_t)offset);
        sum = x86_indexed(sum.base, RCX, 0, 0);
    }
    x86_op(&emitter->hot, X86_LEA, size, RAX, sum);
    x86_op(&emitter->hot, X86_STORE, 8, RAX,
           x86_memory(emitter->addresses, emitter->addresses_used));
    emitter->addresses_used += sizeof(guest_addr);
}

static struct uop uop_of(const struct step *step)
{
    if (step->code & STEP_ADDRESS)
        return (struct uop){UOP_LOAD, 0, UOP_NONE, step->a, UOP_NONE, UOP_NONE, step->imm};
    return (struct uop){
        step->uop_code, (uint8_t)step_size(step), step->dst, step->a, step->b, step->c, step->imm};
}

/* Returns the steps after those of the instruction. */
static const struct step *emit_insn(struct emitter *emitter, const struct step *step)
{
    struct values *values = &emitter->values;
    struct uop uops[UOP_MAX];
    unsigned count = 0;
    for (unsigned at = step->at; step->code != STEP_END && step->at == at; step++) {
        if (step->code & STEP_TAKE)
            emit_take(emitter, step->dst);
        if (step->code != STEP_TAKE)
            uops[count++] = uop_of(step);
    }
    /* A forged slice may read a temporary that it does not compute. */
    for (unsigned reg = UOP_FIRST_TEMP; reg < UOP_REGS; reg++)
        values->of[reg] = value_constant(0);
    values_begin(values, uops, count, 0);
    for (unsigned i = 0; i < count; i++) {
        if (uops[i].code == UOP_LOAD)
            emit_address(emitter, values_take(values, i).a, uops[i].imm);
        else
            values_compute(values, i);
    }
    return step;
}

static void emit_steps(struct emitter *emitter, const struct step *step)
{
    while (step->code != STEP_END)
        step = emit_insn(emitter, step);
}

/* Ways. */

static void add(struct x86 *x86, unsigned reg, int64_t amount)
{
    if (amount)
        x86_alu_immediate(x86, ALU_ADD, 8, x86_register(reg), (int32_t)amount);
}

/* Of the address in RAX. */
static void emit_landing(struct emitter *emitter)
{
    struct values *values = &emitter->values;
    struct x86 *x86 = &emitter->hot;
    x86_op(x86, X86_LOAD, 8, RCX, IN_FRAME(run.ports.landings));
    x86_op(x86, X86_STORE, 8, RAX, x86_memory(RCX, offsetof(struct landing, pc)));
    unsigned sp = values_in_register(values, values->of[values->isa->sp], word_bytes(emitter), RDX);
    x86_op(x86, X86_STORE, 8, sp, x86_memory(RCX, offsetof(struct landing, sp)));
    add(x86, RCX, sizeof(struct landing));
    x86_op(x86, X86_STORE, 8, RCX, IN_FRAME(run.ports.landings));
}

/* To the address in RAX. */
static void emit_indirect_jump(struct emitter *emitter)
{
    enum { SCALE_BITS = 2 };
    _Static_assert(INSN_BYTES << SCALE_BITS == sizeof(struct frame_target), "pc indexes targets");
    struct x86 *x86 = &emitter->hot;
    x86_op(x86, X86_LOAD, 4, RCX, x86_register(RAX));
    x86_alu_immediate(x86, ALU_AND, 4, x86_register(RCX), (FRAME_TARGETS - 1) * INSN_BYTES);
    x86_alu(x86, ALU_CMP, 8, RAX, x86_indexed(RBP, RCX, SCALE_BITS, FRAME_OFFSET(targets[0].pc)));
    x86_jump(x86, CC_NOT_EQUAL, emitter->leave);
    x86_jump_through(x86, x86_indexed(RBP, RCX, SCALE_BITS, FRAME_OFFSET(targets[0].code)));
}

static void emit_direct_jump(struct emitter *emitter, guest_addr target)
{
    uint8_t *jump = x86_jump(&emitter->hot, CC_ALWAYS, emitter->cold.next);
    x86_set(&emitter->cold, RAX, target);
    x86_op(&emitter->cold, X86_LEA, 8, RCX, x86_absolute(jump));
    x86_jump(&emitter->cold, CC_ALWAYS, emitter->leave_by_jump);
}

static void emit_way(struct emitter *emitter, const struct traced_block *block, bool tested)
{
    struct x86 *x86 = &emitter->hot;
    const struct way *way = &block->ways[tested];
    int64_t log_used = emitter->log_used, addresses_used = emitter->addresses_used;
    if (way->steps)
        emit_steps(emitter, block->steps + way->steps);
    x86_set(x86, RAX, (uintptr_t)&block->spans[tested]);
    x86_op(x86, X86_STORE, 8, RAX, x86_memory(emitter->spans, 0));
    if (way->indirect)
        load_next_value(emitter, RAX);
    else if (way->leaves)
        x86_set(x86, RAX, way->target);
    if (way->leaves)
        emit_landing(emitter);
    add(x86, emitter->spans, sizeof(struct span *));
    add(x86, emitter->addresses, emitter->addresses_used);
    add(x86, emitter->log, emitter->log_used + way->control_words * (int64_t)sizeof(uint32_t));
    add(x86, emitter->left, block->full_length - way->length);
    if (way->indirect)
        emit_indirect_jump(emitter);
    else
        emit_direct_jump(emitter, way->target);
    emitter->log_used = log_used;
    emitter->addresses_used = addresses_used;
}

static void emit_checks(struct emitter *emitter, const struct traced_block *block)
{
    struct x86 *hot = &emitter->hot, *cold = &emitter->cold;
    x86_alu_immediate(hot, ALU_SUB, 8, x86_register(emitter->left), (int32_t)block->full_length);
    x86_jump(hot, CC_BELOW, cold->next);
    x86_alu(hot, ALU_CMP, 8, emitter->log, IN_FRAME(run.log_end));
    x86_jump(hot, CC_NOT_BELOW, cold->next);
    add(cold, emitter->left, block->full_length);
    x86_set(cold, RAX, block->start);
    x86_jump(cold, CC_ALWAYS, emitter->leave);
}

void emit_block(struct emitter *emitter, const struct traced_block *block)
{
    struct x86 *x86 = &emitter->hot;
    assert(block->full_length <= BLOCK_MAX_INSNS);
    emitter->log_used = emitter->addresses_used = 0;
    emit_checks(emitter, block);
    emit_steps(emitter, block->steps);
    if (!block->branches) {
        emit_way(emitter, block, false);
        return;
    }
    /* The tested way is mostly the less likely one. */
    x86_alu_immediate(x86, ALU_CMP, 4, x86_memory(emitter->log, emitter->log_used),
                      (int32_t)block->test_tag);
    uint8_t *if_tested = x86_jump(x86, CC_EQUAL, NULL);
    emit_way(emitter, block, false);
    x86_patch(if_tested, x86->next);
    emit_way(emitter, block, true);
}
