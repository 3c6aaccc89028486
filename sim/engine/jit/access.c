/* Host code for loads and stores. They go straight to guest memory, whose pages have the guest's
 * own protection, so a forbidden access is a host fault. A 32-bit address cannot pass the
 * reservation's end, and a 64-bit base is compared with it. */
#include "sim/engine/jit/jit.h"

/* Uses RAX, unless the base is in a host register. */
static struct x86_operand locate(struct translation *t, const struct uop *uop, struct value base)
{
    struct jit *jit = t->jit;
    unsigned width = jit->core->isa->word_bytes;
    assert(uop->imm > -MEMORY_GUARD_BYTES / 2 && uop->imm < MEMORY_GUARD_BYTES / 2);
    unsigned reg = base.narrow == (width == 4) ? value_register_or(base, RAX) : RAX;
    values_load(t->values, reg, base, width);

    uint32_t bit = uop->a < 32 ? 1U << uop->a : 0;
    if (width == 8 && !(t->bounded & bit)) {
        x86_alu(&jit->hot, ALU_CMP, 8, reg, x86_absolute(&jit->data->memory_size));
        jit_step_if(t, CC_NOT_BELOW);
        t->bounded |= bit;
    }
    struct x86_operand operand = x86_memory(reg, uop->imm);
    operand.kind = OPERAND_GUEST;
    return operand;
}

/* Puts the address in RCX, and leaves a misaligned one to the machine. */
static void take_aligned_address(struct translation *t, struct x86_operand at, unsigned size)
{
    struct x86 *x86 = &t->jit->hot;
    x86_op(x86, X86_LEA, t->jit->core->isa->word_bytes, RCX, x86_memory(at.base, at.offset));
    x86_test_immediate(x86, 1, x86_register(RCX), (int32_t)size - 1);
    jit_step_if(t, CC_NOT_EQUAL);
}

static void check_not_code(struct translation *t, struct x86_operand at, unsigned size)
{
    struct jit *jit = t->jit;
    take_aligned_address(t, at, size);
    x86_alu(&jit->hot, ALU_CMP, 8, RCX, x86_absolute(&jit->data->memory_size));
    jit_step_if(t, CC_NOT_BELOW);
    x86_shift(&jit->hot, SHIFT_SHR, 8, RCX, jit->core->memory->page_bits);
    x86_alu(&jit->hot, ALU_ADD, 8, RCX, x86_absolute(&jit->data->pages));
    x86_test_immediate(&jit->hot, 1, x86_memory(RCX, 0), MEMORY_CODE);
    jit_step_if(t, CC_NOT_EQUAL);
}

/* From here to the next point, a host fault is this instruction's. */
static void note_access(struct translation *t)
{
    struct jit *jit = t->jit;
    ARRAY_PUSH(jit->accesses, (struct access_point){
                                  t->block, (uint64_t)(jit->hot.next - jit->hot_start), t->index});
}

static void swap_bytes(struct translation *t, unsigned reg, unsigned size)
{
    if (!t->jit->core->isa->big_endian || size == 1)
        return;
    if (size == 2)
        x86_shift(&t->jit->hot, SHIFT_ROL, size, reg, 8);
    else
        x86_swap_bytes(&t->jit->hot, size, reg);
}

static void load(struct translation *t, unsigned index, struct x86_operand at)
{
    static const uint16_t zero_extending[] = {
        [1] = X86_MOVZX8, [2] = X86_MOVZX16, [4] = X86_LOAD, [8] = X86_LOAD};
    static const uint16_t sign_extending[] = {
        [1] = X86_MOVSX8, [2] = X86_MOVSX16, [4] = X86_MOVSXD};
    struct x86 *x86 = &t->jit->hot;
    const struct uop *uop = &t->values->uops[index];
    unsigned size = uop->size;
    bool is_signed = uop->code != UOP_LOAD;
    struct value to = values_result(t->values, index, size < 4 || (size == 4 && is_signed) ? 4 : 8);
    unsigned reg = value_register_or(to, RAX), width = to.narrow ? 4 : 8;

    bool extends = is_signed && size < width;
    if (extends && (size == 1 || !t->jit->core->isa->big_endian)) {
        x86_op(x86, sign_extending[size], width, reg, at);
    } else {
        x86_op(x86, zero_extending[size], MAX(size, 4), reg, at);
        swap_bytes(t, reg, size);
        if (extends)
            x86_op(x86, sign_extending[size], width, reg, x86_register(reg));
    }
    values_store(t->values, to, reg, MAX(size, width));
}

static void store(struct translation *t, struct x86_operand at, struct value value, unsigned size)
{
    if (t->jit->core->isa->big_endian && size > 1) {
        values_load(t->values, RCX, value, MAX(size, 4));
        swap_bytes(t, RCX, size);
        x86_op(&t->jit->hot, X86_STORE, size, RCX, at);
    } else {
        values_copy_out(t->values, at, value, size, RCX);
    }
}

/* Flips the bits in which the masked value differs from memory. */
static void store_masked(struct translation *t, struct x86_operand at, struct operands operands,
                         unsigned size)
{
    struct x86 *x86 = &t->jit->hot;
    assert(size >= 4 && operands.b.narrow + operands.c.narrow <= (size == 4 ? 2 : 0));
    assert(operands.c.kind == VALUE_PLACED);
    x86_op(x86, X86_LOAD, size, RCX, at);
    swap_bytes(t, RCX, size);
    if (operands.b.kind == VALUE_PLACED)
        x86_alu(x86, ALU_XOR, size, RCX, operands.b.place);
    else
        assert(operands.b.constant == 0);
    x86_alu(x86, ALU_AND, size, RCX, operands.c.place);
    swap_bytes(t, RCX, size);
    x86_alu_to(x86, ALU_XOR, size, at, RCX);
}

void jit_write_access(struct translation *t, unsigned index)
{
    struct x86 *x86 = &t->jit->hot;
    const struct uop *uop = &t->values->uops[index];
    struct operands operands = values_take(t->values, index);
    struct x86_operand at = locate(t, uop, operands.a);
    if (uop->code >= UOP_STORE && t->jit->checks_stores)
        check_not_code(t, at, uop->size);
    if (uop->code == UOP_LOAD_LINKED || uop->code == UOP_STORE_CONDITIONAL)
        take_aligned_address(t, at, uop->size);
    if (uop->code ==
        UOP_STORE_CONDITIONAL) { /* one that fails is an event for the machine to report */
        x86_alu(x86, ALU_CMP, 8, RCX, CORE_FIELD(cpu.link));
        jit_step_if(t, CC_NOT_EQUAL);
    }

    note_access(t);
    if (uop->code < UOP_STORE)
        load(t, index, at);
    else if (uop->code == UOP_STORE_MASKED)
        store_masked(t, at, operands, uop->size);
    else
        store(t, at, operands.b, uop->size);

    if (uop->code == UOP_LOAD_LINKED)
        x86_op(x86, X86_STORE, 8, RCX, CORE_FIELD(cpu.link));
    if (uop->code == UOP_STORE_CONDITIONAL) {
        x86_store_immediate(x86, 8, CORE_FIELD(cpu.link), (int32_t)CPU_NO_LINK);
        x86_set(x86, RAX, 1);
        values_store(t->values, values_result(t->values, index, 4), RAX, 4);
    }
}
