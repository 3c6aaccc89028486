/* Micro-ops for MIPS integer arithmetic. On MIPS64 the manual leaves open what a 32-bit operation
 * makes of an operand that is not sign-extended; the results here are QEMU's. */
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

/* With the zero register these are moves, of the whole register. */
void mips_add_words(struct emitter *e, const struct mips_row *row, uint32_t word)
{
    bool moves = RT(word) == MIPS_ZERO || (row->op == UOP_ADD && RS(word) == MIPS_ZERO);
    emit(e, row->op, moves ? mips_width(e) : WORD, RD(word), RS(word), RT(word));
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

/* A sum overflows if its sign is that of neither operand, and a difference if the sign of `a` is
 * that of neither `b` nor the result. */
static void compute_checked(struct emitter *e, const struct mips_row *row, uint8_t dst, uint8_t a,
                            uint8_t b)
{
    unsigned width = mips_width(e);
    uint8_t result = emit(e, row->op, row->size, EMIT_TEMP, a, b);
    uint8_t signs = emit(e, UOP_XOR, width, EMIT_TEMP, result, a);
    uint8_t others = emit(e, UOP_XOR, width, EMIT_TEMP, row->op == UOP_ADD ? result : a, b);
    emit(e, UOP_AND, width, signs, signs, others);
    emit_trap(e, emit_imm(e, UOP_LT, width, EMIT_TEMP, signs, 0), FAULT_OVERFLOW);
    emit_move(e, row->size, dst, result);
}

void mips_checked(struct emitter *e, const struct mips_row *row, uint32_t word)
{
    compute_checked(e, row, RD(word), RS(word), RT(word));
}

void mips_checked_imm(struct emitter *e, const struct mips_row *row, uint32_t word)
{
    uint8_t addend = emit_constant(e, row->size, EMIT_TEMP, OFFSET(word));
    compute_checked(e, row, RT(word), RS(word), addend);
}

/* A shift by 0 is how MIPS64 sign-extends a word. */
void mips_shift(struct emitter *e, const struct mips_row *row, uint32_t word)
{
    if (SA(word))
        emit_imm(e, row->op, size_of(e, row), RD(word), RT(word), SA(word));
    else
        emit_move(e, size_of(e, row), RD(word), RT(word));
}

void mips_shift_far(struct emitter *e, const struct mips_row *row, uint32_t word)
{
    emit_imm(e, row->op, row->size, RD(word), RT(word), SA(word) + WORD_BITS);
}

void mips_shift_by(struct emitter *e, const struct mips_row *row, uint32_t word)
{
    emit(e, row->op, row->size, RD(word), RT(word), RS(word));
}

/* Like sra, it shifts the whole register. */
void mips_srav(struct emitter *e, const struct mips_row *row, uint32_t word)
{
    uint8_t count = RS(word);
    if (size_of(e, row) == DOUBLEWORD)
        count = emit_imm(e, UOP_AND, WORD, EMIT_TEMP, count, WORD_BITS - 1);
    emit(e, UOP_SAR, size_of(e, row), RD(word), RT(word), count);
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

/* Exchanges each run of `bits` that `even_mask` marks with the run above it. */
static void swap_neighbours(struct emitter *e, unsigned size, uint8_t dst, uint8_t source,
                            unsigned bits, uint64_t even_mask)
{
    uint8_t even = emit_imm(e, UOP_AND, size, EMIT_TEMP, source, uop_signed(even_mask, size));
    uint8_t odd = emit(e, UOP_XOR, size, EMIT_TEMP, source, even);
    emit_imm(e, UOP_SHL, size, even, even, bits);
    emit_imm(e, UOP_SHR, size, odd, odd, bits);
    emit(e, UOP_OR, size, dst, even, odd);
}

void mips_swap_bytes(struct emitter *e, const struct mips_row *row, uint32_t word)
{
    const uint64_t even_bytes = 0x00ff00ff00ff00ff;
    swap_neighbours(e, row->size, RD(word), RT(word), 8, even_bytes);
}

void mips_dshd(struct emitter *e, const struct mips_row *row, uint32_t word)
{
    const uint64_t even_halves = 0x0000ffff0000ffff;
    uint8_t turned = emit_imm(e, UOP_ROR, row->size, EMIT_TEMP, RT(word), WORD_BITS);
    swap_neighbours(e, row->size, RD(word), turned, 16, even_halves);
}

/* Bits 0 to `last`. */
static uint64_t bits_up_to(unsigned last)
{
    return ((uint64_t)2 << last) - 1;
}

static unsigned with_high(const struct mips_row *row, unsigned flag, unsigned field)
{
    return row->op & flag ? field + WORD_BITS : field;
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
    unsigned low = with_high(row, HIGH_SA, SA(word));
    int64_t mask = (int64_t)bits_up_to(with_high(row, HIGH_RD, RD(word)));
    uint8_t lowered = low ? emit_imm(e, UOP_SHR, row->size, EMIT_TEMP, RS(word), low) : RS(word);
    emit_imm(e, UOP_AND, row->size, RT(word), lowered, mask);
}

void mips_ins(struct emitter *e, const struct mips_row *row, uint32_t word)
{
    unsigned low = with_high(row, HIGH_SA, SA(word));
    int64_t mask = (int64_t)(bits_up_to(with_high(row, HIGH_RD, RD(word)) - low) << low);
    uint8_t field = emit_imm(e, UOP_SHL, row->size, EMIT_TEMP, RS(word), low);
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
    uint8_t a = RS(word), b = RT(word);
    if (row->op == UOP_MOV && mips_width(e) == DOUBLEWORD) {
        a = emit_move(e, WORD, EMIT_TEMP, a);
        b = emit_move(e, WORD, EMIT_TEMP, b);
    }
    accumulate(e, row->op, a, b);
}

void mips_multu(struct emitter *e, const struct mips_row *row, uint32_t word)
{
    uint8_t a = zero_extend(e, RS(word));
    accumulate(e, row->op, a, zero_extend(e, RT(word)));
}

void mips_dmult(struct emitter *e, const struct mips_row *row, uint32_t word)
{
    emit(e, UOP_MUL, row->size, MIPS_LO, RS(word), RT(word));
    emit(e, row->op, row->size, MIPS_HI, RS(word), RT(word));
}

void mips_divide(struct emitter *e, const struct mips_row *row, uint32_t word)
{
    emit(e, row->op, row->size, MIPS_LO, RS(word), RT(word));
    emit(e, row->op == UOP_DIV ? UOP_REM : UOP_REMU, row->size, MIPS_HI, RS(word), RT(word));
}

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
