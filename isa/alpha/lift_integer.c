/* Micro-ops for Alpha's integer arithmetic, logic and conditional moves. */
#include "isa/alpha/lift.h"

void alpha_nothing(struct emitter *e, const struct alpha_row *row, uint32_t word)
{
    (void)e, (void)row, (void)word;
}

void alpha_lda(struct emitter *e, const struct alpha_row *row, uint32_t word)
{
    emit_imm(e, UOP_ADD, QUAD, RA(word), RB(word), DISPLACEMENT(word) * ((int64_t)1 << row->scale));
}

void alpha_operate(struct emitter *e, const struct alpha_row *row, uint32_t word)
{
    uint8_t a = RA(word), b = RB(word), dst = RC(word);
    int64_t constant = row->inverts ? ~alpha_b_constant(word) : alpha_b_constant(word);
    if (row->scale && alpha_b_is_constant(word) && constant == 0) {
        emit_imm(e, UOP_SHL, row->size, dst, a, row->scale);
        return;
    }
    if (row->scale)
        a = emit_imm(e, UOP_SHL, QUAD, EMIT_TEMP, a, row->scale);

    if (alpha_b_is_constant(word) && row->op == UOP_SUB)
        emit_imm(e, UOP_ADD, row->size, dst, a, -constant);
    else if (alpha_b_is_constant(word))
        emit_imm(e, row->op, row->size, dst, a, constant);
    else if (!row->inverts)
        emit(e, row->op, row->size, dst, a, b);
    else if (a == ALPHA_ZERO && row->op != UOP_AND)
        emit_imm(e, UOP_XOR, QUAD, dst, b, -1);
    else
        emit(e, row->op, QUAD, dst, a, emit_imm(e, UOP_XOR, QUAD, EMIT_TEMP, b, -1));
}

void alpha_unary(struct emitter *e, const struct alpha_row *row, uint32_t word)
{
    emit_imm(e, row->op, QUAD, RC(word), RB(word), 0);
}

void alpha_at_most(struct emitter *e, const struct alpha_row *row, uint32_t word)
{
    if (alpha_b_is_constant(word))
        emit_imm(e, row->op, QUAD, RC(word), RA(word), alpha_b_constant(word) + 1);
    else
        emit_imm(e, UOP_XOR, QUAD, RC(word), emit(e, row->op, QUAD, EMIT_TEMP, RB(word), RA(word)),
                 1);
}

/* Adding a negative number must give less, and so must subtracting a positive one. */
void alpha_checked(struct emitter *e, const struct alpha_row *row, uint32_t word)
{
    uint8_t b = alpha_b(e, word);
    uint8_t result = emit(e, row->op, row->size, EMIT_TEMP, RA(word), b);
    uint8_t fell = emit(e, UOP_LT, row->size, EMIT_TEMP, result, RA(word));
    uint8_t should = row->op == UOP_ADD ? emit(e, UOP_LT, row->size, EMIT_TEMP, b, ALPHA_ZERO)
                                        : emit(e, UOP_LT, row->size, EMIT_TEMP, ALPHA_ZERO, b);
    emit_trap(e, emit(e, UOP_NE, QUAD, EMIT_TEMP, fell, should), FAULT_OVERFLOW);
    emit_move(e, QUAD, RC(word), result);
}

void alpha_checked_multiply(struct emitter *e, const struct alpha_row *row, uint32_t word)
{
    uint8_t a = RA(word), b = alpha_b(e, word);
    uint8_t result = emit(e, UOP_MUL, row->size, EMIT_TEMP, a, b), exact, implied = result;
    if (row->size == LONG) {
        a = emit_move(e, LONG, EMIT_TEMP, a);
        exact = emit(e, UOP_MUL, QUAD, EMIT_TEMP, a, emit_move(e, LONG, EMIT_TEMP, b));
    } else {
        exact = emit(e, UOP_MULH, QUAD, EMIT_TEMP, a, b);
        implied = emit_imm(e, UOP_SAR, QUAD, EMIT_TEMP, result, 8 * QUAD - 1);
    }
    emit_trap(e, emit(e, UOP_NE, QUAD, EMIT_TEMP, exact, implied), FAULT_OVERFLOW);
    emit_move(e, QUAD, RC(word), result);
}

void alpha_cmov(struct emitter *e, const struct alpha_row *row, uint32_t word)
{
    uint8_t dst = RC(word);
    if (alpha_b_is_constant(word)) {
        uint8_t keeps = alpha_test(e, row->op ^ 1, RA(word));
        emit_result(
            e, (struct uop){UOP_SELECT, QUAD, dst, dst, UOP_IMM, keeps, alpha_b_constant(word)});
    } else if (row->op & 1) {
        emit_select(e, QUAD, dst, alpha_test(e, row->op ^ 1, RA(word)), dst, RB(word));
    } else {
        emit_select(e, QUAD, dst, alpha_test(e, row->op, RA(word)), RB(word), dst);
    }
}

void alpha_extend(struct emitter *e, const struct alpha_row *row, uint32_t word)
{
    int spare = 8 * (QUAD - row->size);
    uint8_t raised = emit_imm(e, UOP_SHL, QUAD, EMIT_TEMP, RB(word), spare);
    emit_imm(e, UOP_SAR, QUAD, RC(word), raised, spare);
}

void alpha_amask(struct emitter *e, const struct alpha_row *row, uint32_t word)
{
    (void)row;
    emit_imm(e, UOP_AND, QUAD, RC(word), alpha_b(e, word), ~ALPHA_FEATURES);
}

void alpha_implver(struct emitter *e, const struct alpha_row *row, uint32_t word)
{
    (void)row;
    emit_constant(e, QUAD, RC(word), ALPHA_IMPLEMENTATION);
}

/* The cycle counter stands still. */
void alpha_rpcc(struct emitter *e, const struct alpha_row *row, uint32_t word)
{
    (void)row;
    emit_constant(e, QUAD, RA(word), 0);
}
