/* Micro-ops for Alpha's branches, jumps and PAL calls. */
#include "isa/alpha/lift.h"

/* The causes that gentrap finds in a0, and for which Linux sends SIGFPE. */
enum {
    CAUSE_OVERFLOW = -1,
    CAUSE_DIVIDE = -2,
    CAUSE_LAST_FLOAT = -3,
    CAUSE_FIRST_FLOAT = -7,
    CAUSE_RESERVED_OPERAND = -11,
};

uint8_t alpha_test(struct emitter *e, enum alpha_test test, uint8_t value)
{
    switch (test) {
    case IS_NE:
        return value;
    case IS_EQ:
        return emit_imm(e, UOP_EQ, QUAD, EMIT_TEMP, value, 0);
    case IS_LT:
    case IS_LE:
        return emit_imm(e, UOP_LT, QUAD, EMIT_TEMP, value, test == IS_LE);
    case IS_GT:
        return emit(e, UOP_LT, QUAD, EMIT_TEMP, ALPHA_ZERO, value);
    case IS_GE:
        value = emit_imm(e, UOP_LT, QUAD, EMIT_TEMP, value, 0);
        return emit_imm(e, UOP_XOR, QUAD, EMIT_TEMP, value, 1);
    default:
        value = emit_imm(e, UOP_AND, QUAD, EMIT_TEMP, value, 1);
        return test == IS_ODD ? value : emit_imm(e, UOP_EQ, QUAD, EMIT_TEMP, value, 0);
    }
}

/* The bits are tested as an integer, but -0 is 0. It is the one negative integer whose negation is
 * not positive. */
uint8_t alpha_float_test(struct emitter *e, enum alpha_test test, uint8_t value)
{
    if (test == IS_LT || test == IS_GE)
        return alpha_test(e, test == IS_LT ? IS_GT : IS_LE,
                          emit(e, UOP_SUB, QUAD, EMIT_TEMP, ALPHA_ZERO, value));
    if (test == IS_EQ || test == IS_NE)
        value = emit_imm(e, UOP_SHL, QUAD, EMIT_TEMP, value, 1);
    return alpha_test(e, test, value);
}

void alpha_branch(struct emitter *e, const struct alpha_row *row, uint32_t word)
{
    if (e->insn->flags & INSN_CONDITIONAL)
        emit_control(e, UOP_BRANCH, alpha_test(e, row->op, RA(word)));
}

void alpha_float_branch(struct emitter *e, const struct alpha_row *row, uint32_t word)
{
    if (e->insn->flags & INSN_CONDITIONAL)
        emit_control(e, UOP_BRANCH, alpha_float_test(e, row->op, alpha_f(RA(word))));
}

void alpha_link(struct emitter *e, const struct alpha_row *row, uint32_t word)
{
    (void)row;
    emit_constant(e, QUAD, RA(word), (int64_t)(e->pc + INSN_BYTES));
}

void alpha_jump(struct emitter *e, const struct alpha_row *row, uint32_t word)
{
    emit_control(e, UOP_JUMP, emit_imm(e, UOP_AND, QUAD, EMIT_TEMP, RB(word), -INSN_BYTES));
    alpha_link(e, row, word);
}

void alpha_callsys(struct emitter *e, const struct alpha_row *row, uint32_t word)
{
    (void)row, (void)word;
    emit_control(e, UOP_SYSCALL, UOP_NONE);
}

void alpha_rduniq(struct emitter *e, const struct alpha_row *row, uint32_t word)
{
    (void)row, (void)word;
    emit_move(e, QUAD, ALPHA_V0, ALPHA_UNIQUE);
}

void alpha_wruniq(struct emitter *e, const struct alpha_row *row, uint32_t word)
{
    (void)row, (void)word;
    emit_move(e, QUAD, ALPHA_UNIQUE, ALPHA_A0);
}

void alpha_break(struct emitter *e, const struct alpha_row *row, uint32_t word)
{
    (void)row, (void)word;
    emit_trap(e, UOP_NONE, FAULT_BREAK);
}

void alpha_gentrap(struct emitter *e, const struct alpha_row *row, uint32_t word)
{
    static const struct {
        int first, last;
        enum fault_kind fault;
    } causes[] = {
        {CAUSE_OVERFLOW, CAUSE_OVERFLOW, FAULT_OVERFLOW},
        {CAUSE_DIVIDE, CAUSE_DIVIDE, FAULT_DIVIDE},
        {CAUSE_FIRST_FLOAT, CAUSE_LAST_FLOAT, FAULT_FLOAT},
        {CAUSE_RESERVED_OPERAND, CAUSE_RESERVED_OPERAND, FAULT_FLOAT},
    };
    for (size_t i = 0; i < sizeof causes / sizeof causes[0]; i++) {
        uint8_t place = emit_imm(e, UOP_ADD, QUAD, EMIT_TEMP, ALPHA_A0, -causes[i].first);
        int count = causes[i].last - causes[i].first + 1;
        emit_trap(e, emit_imm(e, UOP_LTU, QUAD, EMIT_TEMP, place, count), causes[i].fault);
    }
    alpha_break(e, row, word);
}
