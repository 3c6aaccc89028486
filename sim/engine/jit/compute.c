/* Host code for the pure micro-ops. uop_evaluate says what each must give. */
#include "sim/base/alloc.h"
#include "sim/engine/jit/values.h"

enum { XMM0, XMM1, XMM_SAVED_RDX = 7 };

struct job {
    struct values *values;
    struct x86 *x86;
    enum uop_code code;
    unsigned size;
    struct value a, b, c, to;
};

static bool is_same_place(struct value a, struct value b)
{
    return a.kind == VALUE_PLACED && b.kind == VALUE_PLACED && a.place.kind == b.place.kind &&
           a.place.base == b.place.base && a.place.offset == b.place.offset;
}

static bool is_immediate(struct value value, unsigned size)
{
    return value.kind == VALUE_CONSTANT && (size == 4 || x86_fits_immediate(value.constant));
}

/* Whether an operation of this size can use the value where it is. */
static bool is_ready(struct value value, unsigned size)
{
    return value_is_register(value) && !(size == 8 && value.narrow);
}

/* Loads `a` into a register that the operation may overwrite while it still needs `b`. */
static unsigned begin(struct job *job)
{
    unsigned reg = is_same_place(job->to, job->b) ? RAX : value_register_or(job->to, RAX);
    if (!is_ready(job->a, job->size) || job->a.place.base != reg)
        values_load(job->values, reg, job->a, job->size);
    return reg;
}

static void finish(struct job *job, unsigned reg)
{
    values_store(job->values, job->to, reg, job->size);
}

static void swap_if_better(struct job *job)
{
    if (job->a.kind == VALUE_CONSTANT || is_same_place(job->to, job->b)) {
        struct value a = job->a;
        job->a = job->b;
        job->b = a;
    }
}

static void move(struct job *job)
{
    unsigned width = job->to.narrow ? 4 : 8;
    struct value from = job->b;
    if (from.kind == VALUE_CONSTANT)
        from.constant = uop_signed((uint64_t)from.constant, job->size);
    else if (job->size < width)
        from.narrow = true;
    if (value_is_register(job->to))
        values_load(job->values, job->to.place.base, from, width);
    else
        values_copy_out(job->values, job->to.place, from, width, RAX);
}

static void apply_alu(struct job *job, enum x86_alu alu, struct x86_operand to)
{
    if (is_immediate(job->b, job->size))
        x86_alu_immediate(job->x86, alu, job->size, to, (int32_t)job->b.constant);
    else if (to.kind == OPERAND_REGISTER)
        x86_alu(job->x86, alu, job->size, to.base,
                values_operand(job->values, job->b, job->size, RCX));
    else
        x86_alu_to(job->x86, alu, job->size, to,
                   values_in_register(job->values, job->b, job->size, RCX));
}

/* A sum into a third register, and the masks that are zero extensions, need no copy first. */
static bool try_shortcut(struct job *job)
{
    unsigned reg = value_register_or(job->to, RAX);
    bool is_constant = job->b.kind == VALUE_CONSTANT;
    if (job->code == UOP_ADD && is_ready(job->a, job->size) && job->a.place.base != reg &&
        (is_immediate(job->b, job->size) || is_ready(job->b, job->size))) {
        x86_op(job->x86, X86_LEA, job->size, reg,
               is_constant ? x86_memory(job->a.place.base, (int32_t)job->b.constant)
                           : x86_indexed(job->a.place.base, job->b.place.base, 0, 0));
        finish(job, reg);
        return true;
    }
    int64_t mask = is_constant && job->code == UOP_AND ? job->b.constant : 0;
    if (mask != UINT8_MAX && mask != UINT16_MAX && (mask != UINT32_MAX || job->size != 8))
        return false;
    unsigned opcode = mask == UINT8_MAX ? X86_MOVZX8 : mask == UINT16_MAX ? X86_MOVZX16 : X86_LOAD;
    x86_op(job->x86, opcode, 4, reg, values_operand(job->values, job->a, 4, RAX));
    values_store(job->values, job->to, reg, job->to.narrow ? 4 : 8);
    return true;
}

static void arithmetic(struct job *job)
{
    static const uint8_t alus[] = {[UOP_ADD] = ALU_ADD,
                                   [UOP_SUB] = ALU_SUB,
                                   [UOP_AND] = ALU_AND,
                                   [UOP_OR] = ALU_OR,
                                   [UOP_XOR] = ALU_XOR};
    if (job->code != UOP_SUB)
        swap_if_better(job);
    if (try_shortcut(job))
        return;
    if (is_same_place(job->to, job->a) && job->to.narrow == (job->size == 4) &&
        job->a.narrow == job->to.narrow) {
        apply_alu(job, alus[job->code], job->to.place);
        return;
    }
    unsigned reg = begin(job);
    apply_alu(job, alus[job->code], x86_register(reg));
    finish(job, reg);
}

static void shift(struct job *job)
{
    static const uint8_t shifts[] = {
        [UOP_SHL] = SHIFT_SHL, [UOP_SHR] = SHIFT_SHR, [UOP_SAR] = SHIFT_SAR, [UOP_ROR] = SHIFT_ROR};
    unsigned count = (unsigned)job->b.constant & (8 * job->size - 1),
             reg = value_register_or(job->to, RAX);
    if (job->b.kind != VALUE_CONSTANT)
        values_load(job->values, RCX, job->b, 4);
    values_load(job->values, reg, job->a, job->size);
    if (job->b.kind != VALUE_CONSTANT)
        x86_shift_by_cl(job->x86, shifts[job->code], job->size, reg);
    else if (count)
        x86_shift(job->x86, shifts[job->code], job->size, reg, count);
    finish(job, reg);
}

static void multiply(struct job *job)
{
    swap_if_better(job);
    unsigned reg = begin(job);
    x86_op(job->x86, X86_IMUL, job->size, reg, values_operand(job->values, job->b, job->size, RCX));
    finish(job, reg);
}

/* The host traps on a divisor of 0, and on -1 with the most negative dividend. */
static void divide_rax_by_rcx(struct job *job, bool is_signed)
{
    struct x86 *x86 = job->x86;
    x86_op(x86, X86_LEA, job->size, RDX, x86_memory(RCX, is_signed));
    x86_alu_immediate(x86, ALU_CMP, job->size, x86_register(RDX), is_signed);
    uint8_t *usual = x86_jump(x86, CC_ABOVE, NULL);
    x86_alu_immediate(x86, ALU_OR, job->size, x86_register(RCX), 1);
    x86_op(x86, X86_IMUL, job->size, RAX, x86_register(RCX));
    x86_set(x86, RCX, 1);
    x86_patch(usual, x86->next);
    if (is_signed)
        x86_sign_to_rdx(x86, job->size);
    else
        x86_set(x86, RDX, 0);
    x86_unary(x86, is_signed ? UNARY_IDIV : UNARY_DIV, job->size, x86_register(RCX));
}

/* These use RDX, which may hold a temporary. */
static void use_both_halves(struct job *job)
{
    enum uop_code code = job->code;
    values_load(job->values, RAX, job->a, job->size);
    values_load(job->values, RCX, job->b, job->size);
    x86_op(job->x86, X86_TO_XMM, 8, XMM_SAVED_RDX, x86_register(RDX));
    if (code == UOP_MULH || code == UOP_MULHU)
        x86_unary(job->x86, code == UOP_MULH ? UNARY_IMUL : UNARY_MUL, job->size,
                  x86_register(RCX));
    else
        divide_rax_by_rcx(job, code == UOP_DIV || code == UOP_REM);
    if (code != UOP_DIV && code != UOP_DIVU)
        x86_op(job->x86, X86_LOAD, job->size, RAX, x86_register(RDX));
    x86_op(job->x86, X86_FROM_XMM, 8, XMM_SAVED_RDX, x86_register(RDX));
    finish(job, RAX);
}

static enum x86_condition compare(struct job *job)
{
    static const uint8_t conditions[] = {
        [UOP_EQ] = CC_EQUAL, [UOP_NE] = CC_NOT_EQUAL, [UOP_LT] = CC_LESS, [UOP_LTU] = CC_BELOW};
    struct x86_operand left = values_operand(job->values, job->a, job->size, RAX);
    if (left.kind == OPERAND_REGISTER && job->b.kind == VALUE_CONSTANT && job->b.constant == 0)
        x86_op(job->x86, X86_TEST, job->size, left.base, left);
    else
        apply_alu(job, ALU_CMP, left);
    return conditions[job->code];
}

/* A result that is not negative is the same at either size. */
static void finish_small(struct job *job, unsigned reg)
{
    values_store(job->values, job->to, reg, job->to.narrow ? 4 : 8);
}

static void set_on_comparison(struct job *job)
{
    unsigned reg = value_register_or(job->to, RAX);
    x86_set_if(job->x86, compare(job), RAX);
    x86_op(job->x86, X86_MOVZX8, 4, reg, x86_register(RAX));
    finish_small(job, reg);
}

static void count_bits(struct job *job)
{
    unsigned bits = 8 * job->size;
    struct x86_operand from = values_operand(job->values, job->a, job->size, RAX);
    if (job->code == UOP_POPCOUNT) {
        x86_op(job->x86, X86_POPCNT, job->size, RAX, from);
    } else {
        /* The highest bit's number, xor all ones, is the count of zeros above it. */
        x86_set(job->x86, RCX, job->code == UOP_CLZ ? 2 * bits - 1 : bits);
        x86_op(job->x86, job->code == UOP_CLZ ? X86_BSR : X86_BSF, job->size, RAX, from);
        x86_op(job->x86, X86_CMOV + CC_EQUAL, 4, RAX, x86_register(RCX));
        if (job->code == UOP_CLZ)
            x86_alu_immediate(job->x86, ALU_XOR, 4, x86_register(RAX), (int32_t)bits - 1);
    }
    finish_small(job, RAX);
}

static void byte_mask(struct job *job)
{
    const uint64_t every_byte = 0x0101010101010101, own_bit_of_each_byte = 0x8040201008040201;
    struct x86 *x86 = job->x86;
    x86_op(x86, X86_MOVZX8, 4, RAX, values_operand(job->values, job->a, 4, RAX));
    x86_set(x86, RCX, every_byte);
    x86_op(x86, X86_IMUL, 8, RAX, x86_register(RCX));
    x86_set(x86, RCX, own_bit_of_each_byte);
    x86_alu(x86, ALU_AND, 8, RAX, x86_register(RCX));
    x86_op(x86, X86_TO_XMM, 8, XMM0, x86_register(RAX));
    x86_op(x86, X86_TO_XMM, 8, XMM1, x86_register(RCX));
    x86_op(x86, X86_PCMPEQB, 4, XMM0, x86_register(XMM1));
    x86_op(x86, X86_FROM_XMM, job->size, XMM0, x86_register(RAX));
    finish(job, RAX);
}

static void compare_bytes(struct job *job)
{
    struct x86 *x86 = job->x86;
    x86_op(x86, X86_TO_XMM, job->size, XMM0, values_operand(job->values, job->a, job->size, RAX));
    x86_op(x86, X86_TO_XMM, job->size, XMM1, values_operand(job->values, job->b, job->size, RAX));
    x86_op(x86, X86_PMAXUB, 4, XMM1, x86_register(XMM0));
    x86_op(x86, X86_PCMPEQB, 4, XMM1, x86_register(XMM0));
    x86_op(x86, X86_PMOVMSKB, 4, RAX, x86_register(XMM1));
    x86_op(x86, X86_MOVZX8, 4, RAX, x86_register(RAX));
    finish_small(job, RAX);
}

static void choose(struct job *job)
{
    enum x86_condition condition = values_test(job->values, job->c);
    struct value unless = job->b;
    if (!is_same_place(job->to, job->a)) {
        job->b = job->a;
        job->a = unless;
    } else {
        condition ^= 1;
    }
    unsigned reg = begin(job);
    x86_op(job->x86, X86_CMOV + condition, job->size, reg,
           values_operand(job->values, job->b, job->size, RCX));
    finish(job, reg);
}

static bool is_negation(const struct uop *uop)
{
    return uop->code == UOP_XOR && uop->b == UOP_IMM && uop->imm == 1;
}

/* Whether only the next micro-op wants this one's result, and only to know if it is 0. Negating it
 * on the way is allowed if it `is_boolean`. */
static bool is_only_tested(const struct values *values, unsigned index, bool is_boolean)
{
    for (; index + 1 < values->count; index++) {
        unsigned reg = values->uops[index].dst;
        const struct uop *next = &values->uops[index + 1];
        if (reg < UOP_FIRST_TEMP ||
            (next->dst != reg && values_is_read_after(values, index + 1, reg)))
            return false;
        if (next->code == UOP_SELECT)
            return next->c == reg && next->a != reg && next->b != reg;
        if (next->code == UOP_BRANCH || next->code == UOP_TRAP)
            return next->a == reg;
        if (!is_boolean || !is_negation(next) || next->a != reg)
            return false;
    }
    return false;
}

/* A temporary that is a constant, or only a condition, needs no place. */
static bool try_without_place(struct job *job, unsigned index)
{
    struct value *result = &job->values->of[job->values->uops[index].dst];
    bool is_comparison = job->code >= UOP_EQ && job->code <= UOP_LTU;
    enum x86_condition condition = CC_NOT_EQUAL;
    if (job->code == UOP_MOV && job->b.kind == VALUE_CONSTANT) {
        *result = value_constant(uop_signed((uint64_t)job->b.constant, job->size));
        return true;
    }
    if (job->a.kind == VALUE_FLAGS)
        condition = job->a.condition ^ 1;
    else if (is_comparison && is_only_tested(job->values, index, true))
        condition = compare(job);
    else if (job->code == UOP_AND && is_immediate(job->b, job->size) &&
             is_only_tested(job->values, index, false))
        x86_test_immediate(job->x86, job->size, values_operand(job->values, job->a, job->size, RAX),
                           (int32_t)job->b.constant);
    else
        return false;
    *result = (struct value){.kind = VALUE_FLAGS, .condition = condition};
    return true;
}

void values_compute(struct values *values, unsigned index)
{
    static void (*const writers[UOP_LAST_PURE + 1])(struct job *) = {
        [UOP_MOV] = move,
        [UOP_ADD] = arithmetic,
        [UOP_SUB] = arithmetic,
        [UOP_AND] = arithmetic,
        [UOP_OR] = arithmetic,
        [UOP_XOR] = arithmetic,
        [UOP_SHL] = shift,
        [UOP_SHR] = shift,
        [UOP_SAR] = shift,
        [UOP_ROR] = shift,
        [UOP_MUL] = multiply,
        [UOP_DIV] = use_both_halves,
        [UOP_DIVU] = use_both_halves,
        [UOP_REM] = use_both_halves,
        [UOP_REMU] = use_both_halves,
        [UOP_MULH] = use_both_halves,
        [UOP_MULHU] = use_both_halves,
        [UOP_EQ] = set_on_comparison,
        [UOP_NE] = set_on_comparison,
        [UOP_LT] = set_on_comparison,
        [UOP_LTU] = set_on_comparison,
        [UOP_CLZ] = count_bits,
        [UOP_CTZ] = count_bits,
        [UOP_POPCOUNT] = count_bits,
        [UOP_BYTE_MASK] = byte_mask,
        [UOP_BYTES_GE] = compare_bytes,
        [UOP_SELECT] = choose,
    };
    const struct uop *uop = &values->uops[index];
    struct operands operands = values_take(values, index);
    struct job job = {.values = values,
                      .x86 = values->x86,
                      .code = uop->code,
                      .size = uop->size,
                      .a = operands.a,
                      .b = operands.b,
                      .c = operands.c};
    if (uop->dst >= UOP_FIRST_TEMP && try_without_place(&job, index))
        return;
    job.to = values_result(values, index, uop->size);
    writers[uop->code](&job);
}
