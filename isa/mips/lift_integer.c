/* Micro-ops for MIPS integer arithmetic. */
#include "isa/mips/lift.h"

static unsigned size_of(const struct emitter *e, const struct mips_row *row)
{
    return row->size ? row->size : mips_width(e);
}

void mips_nothing(struct emitter *e, const struct mips_row *row, uint32_t word)
{
    (void)e, (void)row, (void)word;
}

void mips_binary(struct emitter *e, const struct mips_row *row, uint32_t word)
{
    emit(e, row->op, size_of(e, row), RD(word), RS(word), RT(word));
}

void mips_nor(struct emitter *e, const struct mips_row *row, uint32_t word)
{
    uint8_t either = emit(e, UOP_OR, size_of(e, row), EMIT_TEMP, RS(word), RT(word));
    emit_imm(e, UOP_XOR, size_of(e, row), RD(word), either, -1);
}

void mips_signed_imm(struct emitter *e, const struct mips_row *row, uint32_t word)
{
    emit_imm(e, row->op, size_of(e, row), RT(word), RS(word), OFFSET(word));
}

void mips_unsigned_imm(struct emitter *e, const struct mips_row *row, uint32_t word)
{
    emit_imm(e, row->op, size_of(e, row), RT(word), RS(word), IMMEDIATE(word));
}

void mips_lui(struct emitter *e, const struct mips_row *row, uint32_t word)
{
    emit_constant(e, row->size, RT(word), IMMEDIATE(word) << 16);
}

/* The operands are sign-extended words, so their exact result is one too unless it overflows. */
static void keep_unless_overflow(struct emitter *e, uint8_t dst, uint8_t exact)
{
    uint8_t wrapped = emit_move(e, WORD, EMIT_TEMP, exact);
    emit_trap(e, emit(e, UOP_NE, DOUBLEWORD, EMIT_TEMP, exact, wrapped), FAULT_OVERFLOW);
    emit_move(e, WORD, dst, wrapped);
}

void mips_checked(struct emitter *e, const struct mips_row *row, uint32_t word)
{
    keep_unless_overflow(e, RD(word), emit(e, row->op, DOUBLEWORD, EMIT_TEMP, RS(word), RT(word)));
}

void mips_checked_imm(struct emitter *e, const struct mips_row *row, uint32_t word)
{
    uint8_t exact = emit_imm(e, row->op, DOUBLEWORD, EMIT_TEMP, RS(word), OFFSET(word));
    keep_unless_overflow(e, RT(word), exact);
}

void mips_shift(struct emitter *e, const struct mips_row *row, uint32_t word)
{
    emit_imm(e, row->op, row->size, RD(word), RT(word), SA(word));
}

void mips_shift_by(struct emitter *e, const struct mips_row *row, uint32_t word)
{
    emit(e, row->op, row->size, RD(word), RT(word), RS(word));
}

void mips_move_if(struct emitter *e, const struct mips_row *row, uint32_t word)
{
    uint8_t if_set = row->op == IF_NE ? RS(word) : RD(word);
    uint8_t if_clear = row->op == IF_NE ? RD(word) : RS(word);
    emit_select(e, mips_width(e), RD(word), RT(word), if_set, if_clear);
}

void mips_clz(struct emitter *e, const struct mips_row *row, uint32_t word)
{
    emit_imm(e, UOP_CLZ, row->size, RD(word), RS(word), 0);
}

void mips_clo(struct emitter *e, const struct mips_row *row, uint32_t word)
{
    uint8_t inverse = emit_imm(e, UOP_XOR, row->size, EMIT_TEMP, RS(word), -1);
    emit_imm(e, UOP_CLZ, row->size, RD(word), inverse, 0);
}

void mips_extend(struct emitter *e, const struct mips_row *row, uint32_t word)
{
    unsigned spare = WORD_BITS - 8 * row->size;
    uint8_t raised = emit_imm(e, UOP_SHL, WORD, EMIT_TEMP, RT(word), spare);
    emit_imm(e, UOP_SAR, WORD, RD(word), raised, spare);
}

void mips_wsbh(struct emitter *e, const struct mips_row *row, uint32_t word)
{
    const int64_t even_bytes = 0x00ff00ff;
    uint8_t even = emit_imm(e, UOP_AND, row->size, EMIT_TEMP, RT(word), even_bytes);
    uint8_t odd = emit(e, UOP_XOR, row->size, EMIT_TEMP, RT(word), even);
    emit_imm(e, UOP_SHL, row->size, even, even, 8);
    emit_imm(e, UOP_SHR, row->size, odd, odd, 8);
    emit(e, UOP_OR, row->size, RD(word), even, odd);
}

/* Bits 0 to `last`. */
static int64_t bits_up_to(unsigned last)
{
    return ((int64_t)2 << last) - 1;
}

/* In both, sa is the field's lowest bit. rd is its size less 1 in ext, and its top bit in ins. */
bool mips_ext_fits(uint32_t word)
{
    return SA(word) + RD(word) < WORD_BITS;
}

bool mips_ins_fits(uint32_t word)
{
    return SA(word) <= RD(word);
}

void mips_ext(struct emitter *e, const struct mips_row *row, uint32_t word)
{
    uint8_t lowered = emit_imm(e, UOP_SHR, row->size, EMIT_TEMP, RS(word), SA(word));
    emit_imm(e, UOP_AND, row->size, RT(word), lowered, bits_up_to(RD(word)));
}

void mips_ins(struct emitter *e, const struct mips_row *row, uint32_t word)
{
    int64_t mask = bits_up_to(RD(word) - SA(word)) << SA(word);
    uint8_t field = emit_imm(e, UOP_SHL, row->size, EMIT_TEMP, RS(word), SA(word));
    emit_imm(e, UOP_AND, row->size, field, field, mask);
    uint8_t rest = emit_imm(e, UOP_AND, row->size, EMIT_TEMP, RT(word), ~mask);
    emit(e, UOP_OR, row->size, RT(word), rest, field);
}

void mips_move_from(struct emitter *e, const struct mips_row *row, uint32_t word)
{
    emit_move(e, mips_width(e), RD(word), row->op);
}

void mips_move_to(struct emitter *e, const struct mips_row *row, uint32_t word)
{
    emit_move(e, mips_width(e), row->op, RS(word));
}

static uint8_t zero_extend(struct emitter *e, uint8_t source)
{
    return emit_imm(e, UOP_AND, DOUBLEWORD, EMIT_TEMP, source, UINT32_MAX);
}

/* hi:lo = a * b for UOP_MOV, or hi:lo + or - that. */
static void accumulate(struct emitter *e, enum uop_code how, uint8_t a, uint8_t b)
{
    uint8_t result = emit(e, UOP_MUL, DOUBLEWORD, EMIT_TEMP, a, b);
    if (how != UOP_MOV) {
        uint8_t total = emit_imm(e, UOP_SHL, DOUBLEWORD, EMIT_TEMP, MIPS_HI, WORD_BITS);
        emit(e, UOP_OR, DOUBLEWORD, total, total, zero_extend(e, MIPS_LO));
        emit(e, how, DOUBLEWORD, result, total, result);
    }
    emit_move(e, WORD, MIPS_LO, result);
    emit_imm(e, UOP_SAR, DOUBLEWORD, MIPS_HI, result, WORD_BITS);
}

void mips_mult(struct emitter *e, const struct mips_row *row, uint32_t word)
{
    accumulate(e, row->op, RS(word), RT(word));
}

void mips_multu(struct emitter *e, const struct mips_row *row, uint32_t word)
{
    uint8_t a = zero_extend(e, RS(word));
    accumulate(e, row->op, a, zero_extend(e, RT(word)));
}

void mips_divide(struct emitter *e, const struct mips_row *row, uint32_t word)
{
    emit(e, row->op, row->size, MIPS_LO, RS(word), RT(word));
    emit(e, row->op == UOP_DIV ? UOP_REM : UOP_REMU, row->size, MIPS_HI, RS(word), RT(word));
}

enum { HWR_CPU_NUMBER, HWR_SYNCI_STEP, HWR_CYCLES, HWR_CYCLE_RESOLUTION, HWR_USER_LOCAL = 29 };

bool mips_hwr_exists(uint32_t word)
{
    return RD(word) <= HWR_CYCLE_RESOLUTION || RD(word) == HWR_USER_LOCAL;
}

void mips_rdhwr(struct emitter *e, const struct mips_row *row, uint32_t word)
{
    /* Those of a 24Kf, but for a cycle counter that stands still. */
    static const uint8_t values[] = {
        [HWR_CPU_NUMBER] = 0, [HWR_SYNCI_STEP] = 32, [HWR_CYCLES] = 0, [HWR_CYCLE_RESOLUTION] = 2};
    if (RD(word) == HWR_USER_LOCAL)
        emit_move(e, size_of(e, row), RT(word), MIPS_USER_LOCAL);
    else
        emit_constant(e, size_of(e, row), RT(word), values[RD(word)]);
}
