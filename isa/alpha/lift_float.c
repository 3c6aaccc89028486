/* Micro-ops for the Alpha floating-point unit. Only IEEE arithmetic and `mt_fpcr` are
 * UOP_FLOAT; the rest just moves bits. */
#include "isa/alpha/lift.h"

enum { SINGLE_FRACTION_BITS = 23, DOUBLE_FRACTION_BITS = 52, LONG_BITS = 32 };

static void emit_float(struct emitter *e, union alpha_float_request request, uint8_t dst, uint8_t a,
                       uint8_t b)
{
    emit_result(e, (struct uop){UOP_FLOAT, QUAD, dst, a, b, UOP_NONE, request.imm});
}

void alpha_float(struct emitter *e, const struct alpha_row *row, uint32_t word)
{
    union alpha_float_request request = {.imm = 0};
    request.operation = row->op;
    request.from = row->from;
    request.to = row->to;
    request.rounding = ROUNDING(word);
    request.traps = alpha_qualifiers(word);
    if (row->from == TYPE_INT64) /* there is nothing that would need completing */
        request.traps |= QUALIFIER_S;
    if (row->operands[0] == 'A')
        emit_float(e, request, alpha_f(RC(word)), alpha_f(RA(word)), alpha_f(RB(word)));
    else
        emit_float(e, request, alpha_f(RC(word)), alpha_f(RB(word)), UOP_NONE);
}

void alpha_mt_fpcr(struct emitter *e, const struct alpha_row *row, uint32_t word)
{
    (void)row;
    union alpha_float_request request = {.imm = 0};
    request.operation = OPERATION_WRITE_FPCR;
    emit_float(e, request, EMIT_TEMP, alpha_f(RA(word)), UOP_NONE);
}

void alpha_mf_fpcr(struct emitter *e, const struct alpha_row *row, uint32_t word)
{
    (void)row;
    emit_imm(e, UOP_AND, QUAD, alpha_f(RA(word)), ALPHA_FPCR, (int64_t)FPCR_BITS);
}

/* The bits of `mask` come from `source`, and the others from Fb. */
static void merge(struct emitter *e, uint32_t word, uint8_t source, int64_t mask)
{
    uint8_t b = alpha_f(RB(word)), dst = alpha_f(RC(word));
    if (source == b) {
        emit_move(e, QUAD, dst, b);
    } else if (source == ALPHA_ZERO) {
        emit_imm(e, UOP_AND, QUAD, dst, b, ~mask);
    } else {
        uint8_t flips = emit(e, UOP_XOR, QUAD, EMIT_TEMP, source, b);
        emit(e, UOP_XOR, QUAD, dst, b, emit_imm(e, UOP_AND, QUAD, EMIT_TEMP, flips, mask));
    }
}

void alpha_cpys(struct emitter *e, const struct alpha_row *row, uint32_t word)
{
    (void)row;
    merge(e, word, alpha_f(RA(word)), INT64_MIN);
}

void alpha_cpysn(struct emitter *e, const struct alpha_row *row, uint32_t word)
{
    (void)row;
    uint8_t dst = RA(word) == RB(word) ? alpha_f(RC(word)) : EMIT_TEMP;
    uint8_t negated = emit_imm(e, UOP_XOR, QUAD, dst, alpha_f(RA(word)), INT64_MIN);
    if (dst == EMIT_TEMP)
        merge(e, word, negated, INT64_MIN);
}

void alpha_cpyse(struct emitter *e, const struct alpha_row *row, uint32_t word)
{
    (void)row;
    merge(e, word, alpha_f(RA(word)), -((int64_t)1 << DOUBLE_FRACTION_BITS));
}

void alpha_fcmov(struct emitter *e, const struct alpha_row *row, uint32_t word)
{
    uint8_t dst = alpha_f(RC(word));
    uint8_t moves = alpha_float_test(e, row->op, alpha_f(RA(word)));
    emit_select(e, QUAD, dst, moves, alpha_f(RB(word)), dst);
}

/* The exponent grows from 8 bits to 11 by adding the difference of the biases: not at all to 0,
 * twice to 255, and once to the rest. That number of times is (258 * exponent + 65535) >> 16. */
void alpha_widen(struct emitter *e, uint8_t dst, uint8_t single)
{
    enum { EXPONENT = 0x7f800000, BIAS_GAP = 1023 - 127, SLOPE = 258, POINT = 16 };
    const int64_t copies_of_sign = (int64_t)7 << 60;
    uint8_t gaps = emit_imm(e, UOP_AND, QUAD, EMIT_TEMP, single, EXPONENT);
    gaps = emit_imm(e, UOP_MUL, QUAD, EMIT_TEMP, gaps, SLOPE);
    gaps = emit_imm(e, UOP_ADD, QUAD, EMIT_TEMP, gaps, (int64_t)UINT16_MAX << SINGLE_FRACTION_BITS);
    gaps = emit_imm(e, UOP_SHR, QUAD, EMIT_TEMP, gaps, SINGLE_FRACTION_BITS + POINT);
    gaps = emit_imm(e, UOP_MUL, QUAD, EMIT_TEMP, gaps, (int64_t)BIAS_GAP << DOUBLE_FRACTION_BITS);
    uint8_t moved = emit_imm(e, UOP_SHL, QUAD, EMIT_TEMP, single, SINGLE_SHIFT);
    moved = emit_imm(e, UOP_AND, QUAD, EMIT_TEMP, moved, ~copies_of_sign);
    emit(e, UOP_ADD, QUAD, dst, moved, gaps);
}

uint8_t alpha_narrow(struct emitter *e, uint8_t dst, uint8_t source)
{
    if (source == ALPHA_ZERO)
        return emit_constant(e, QUAD, dst, 0);
    uint8_t top = emit_imm(e, UOP_SAR, QUAD, EMIT_TEMP, source, LONG_BITS);
    top = emit_imm(e, UOP_AND, QUAD, EMIT_TEMP, top, ~SINGLE_LOW_BITS);
    uint8_t rest = emit_imm(e, UOP_SHR, QUAD, EMIT_TEMP, source, SINGLE_SHIFT);
    rest = emit_imm(e, UOP_AND, QUAD, EMIT_TEMP, rest, SINGLE_LOW_BITS);
    return emit(e, UOP_OR, QUAD, dst, top, rest);
}

void alpha_cvtlq(struct emitter *e, const struct alpha_row *row, uint32_t word)
{
    (void)row;
    alpha_narrow(e, alpha_f(RC(word)), alpha_f(RB(word)));
}

/* Every cast to int has one of these, so it is worth keeping out of fpu.c. It follows the rules
 * that are there for integer overflow, but leaves FPCR alone when it traps. */
void alpha_cvtql(struct emitter *e, const struct alpha_row *row, uint32_t word)
{
    (void)row;
    bool completed = TRAPS(word) & QUALIFIER_S;
    uint8_t source = alpha_f(RB(word)), value = emit_move(e, LONG, EMIT_TEMP, source);
    uint8_t overflows = emit(e, UOP_NE, QUAD, EMIT_TEMP, value, source);
    if (completed) {
        uint8_t enables = emit_imm(e, UOP_SHR, QUAD, EMIT_TEMP, ALPHA_FPCR, CONTROL_ENABLES);
        emit_trap(e, emit(e, UOP_AND, QUAD, EMIT_TEMP, enables, overflows), FAULT_FLOAT);
    } else if (TRAPS(word)) {
        emit_trap(e, overflows, FAULT_FLOAT);
    }
    uint64_t flags = EXCEPTION_INTEGER | (completed ? 0 : EXCEPTION_INEXACT);
    int64_t bits = (int64_t)(flags << FPCR_FLAGS | FPCR_BIT(FPCR_SUM));
    emit(e, UOP_OR, QUAD, ALPHA_FPCR, ALPHA_FPCR,
         emit_imm(e, UOP_MUL, QUAD, EMIT_TEMP, overflows, bits));

    uint8_t top = emit_imm(e, UOP_AND, QUAD, EMIT_TEMP, value, ~SINGLE_LOW_BITS);
    top = emit_imm(e, UOP_SHL, QUAD, EMIT_TEMP, top, LONG_BITS);
    uint8_t rest = emit_imm(e, UOP_AND, QUAD, EMIT_TEMP, value, SINGLE_LOW_BITS);
    emit(e, UOP_OR, QUAD, alpha_f(RC(word)), top,
         emit_imm(e, UOP_SHL, QUAD, EMIT_TEMP, rest, SINGLE_SHIFT));
}

void alpha_itofs(struct emitter *e, const struct alpha_row *row, uint32_t word)
{
    (void)row;
    alpha_widen(e, alpha_f(RC(word)), emit_move(e, LONG, EMIT_TEMP, RA(word)));
}

void alpha_itoft(struct emitter *e, const struct alpha_row *row, uint32_t word)
{
    (void)row;
    emit_move(e, QUAD, alpha_f(RC(word)), RA(word));
}

void alpha_ftois(struct emitter *e, const struct alpha_row *row, uint32_t word)
{
    (void)row;
    alpha_narrow(e, RC(word), alpha_f(RA(word)));
}

void alpha_ftoit(struct emitter *e, const struct alpha_row *row, uint32_t word)
{
    (void)row;
    emit_move(e, QUAD, RC(word), alpha_f(RA(word)));
}
