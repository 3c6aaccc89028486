/* Micro-ops for the MIPS floating-point unit. Only arithmetic and writes to a control register are
 * UOP_FLOAT; the rest just moves bits. mips.h says how registers hold values. */
#include <string.h>

#include "isa/mips/lift.h"

static uint8_t low_half(struct emitter *e, uint8_t dst, uint8_t source)
{
    return emit_imm(e, UOP_AND, DOUBLEWORD, dst, source, UINT32_MAX);
}

/* A register that holds the value. Above a 32-bit one there may be anything. */
static uint8_t read_float(struct emitter *e, enum mips_format format, unsigned number)
{
    uint8_t reg = (uint8_t)(MIPS_F0 + number);
    if (!mips_format_is_wide(format) || mips_is_fr1(e->isa))
        return reg;
    uint8_t high = emit_imm(e, UOP_SHL, DOUBLEWORD, EMIT_TEMP, reg + 1, WORD_BITS);
    return emit(e, UOP_OR, DOUBLEWORD, EMIT_TEMP, high, reg);
}

/* Where to put a result, zero-extended, before `commit`: the register itself if it fills that. */
static uint8_t staging(const struct emitter *e, enum mips_format format, unsigned number)
{
    return mips_format_is_wide(format) == mips_is_fr1(e->isa) ? MIPS_F0 + number : EMIT_TEMP;
}

static void commit(struct emitter *e, enum mips_format format, unsigned number, uint8_t staged)
{
    uint8_t reg = (uint8_t)(MIPS_F0 + number);
    if (staged == reg)
        return;
    if (mips_format_is_wide(format)) {
        low_half(e, reg, staged);
        emit_imm(e, UOP_SHR, DOUBLEWORD, reg + 1, staged, WORD_BITS);
    } else {
        uint8_t high = emit_imm(e, UOP_AND, DOUBLEWORD, EMIT_TEMP, reg, ~(int64_t)UINT32_MAX);
        emit(e, UOP_OR, DOUBLEWORD, reg, high, staged);
    }
}

static void write_float(struct emitter *e, enum mips_format format, unsigned number, uint8_t value)
{
    uint8_t dst = staging(e, format, number);
    if (!mips_format_is_wide(format))
        value = low_half(e, dst, value);
    else if (dst != EMIT_TEMP)
        value = emit_move(e, DOUBLEWORD, dst, value);
    commit(e, format, number, value);
}

static uint8_t emit_float(struct emitter *e, union mips_float_request request, uint8_t dst,
                          uint8_t a, uint8_t b, uint8_t c)
{
    return emit_result(e, (struct uop){UOP_FLOAT, DOUBLEWORD, dst, a, b, c, request.imm});
}

static union mips_float_request request_of(const struct mips_row *row)
{
    union mips_float_request request = {.imm = 0};
    request.operation = row->op;
    request.from = row->from;
    request.to = row->to;
    return request;
}

void mips_float(struct emitter *e, const struct mips_row *row, uint32_t word)
{
    uint8_t a = read_float(e, row->from, RD(word));
    uint8_t b = strchr(row->operands, 'T') ? read_float(e, row->from, RT(word)) : UOP_NONE;
    uint8_t c = strchr(row->operands, 'R') ? read_float(e, row->from, RS(word)) : UOP_NONE;
    uint8_t dst = staging(e, row->to, SA(word));
    commit(e, row->to, SA(word), emit_float(e, request_of(row), dst, a, b, c));
}

void mips_compare(struct emitter *e, const struct mips_row *row, uint32_t word)
{
    union mips_float_request request = request_of(row);
    request.condition = FIELD(word, 0, 4);
    request.number = FIELD(word, 8, 3);
    uint8_t a = read_float(e, row->from, RD(word));
    emit_float(e, request, EMIT_TEMP, a, read_float(e, row->from, RT(word)), UOP_NONE);
}

void mips_float_move(struct emitter *e, const struct mips_row *row, uint32_t word)
{
    write_float(e, row->to, SA(word), read_float(e, row->from, RD(word)));
}

/* abs and neg work on the sign bit alone, even of a NaN, and leave FCSR as it is. */
static void change_sign(struct emitter *e, const struct mips_row *row, uint32_t word,
                        enum uop_code code)
{
    int64_t sign = mips_format_is_wide(row->from) ? INT64_MIN : INT32_MIN;
    uint8_t value = read_float(e, row->from, RD(word));
    value = emit_imm(e, code, DOUBLEWORD, EMIT_TEMP, value, code == UOP_AND ? ~sign : sign);
    write_float(e, row->to, SA(word), value);
}

void mips_float_abs(struct emitter *e, const struct mips_row *row, uint32_t word)
{
    change_sign(e, row, word, UOP_AND);
}

void mips_float_neg(struct emitter *e, const struct mips_row *row, uint32_t word)
{
    change_sign(e, row, word, UOP_XOR);
}

/* A register that is not 0 if the condition code is as the instruction wants it. */
static uint8_t test_code(struct emitter *e, const struct mips_row *row, uint32_t word)
{
    int64_t bit = (int64_t)1 << mips_condition_bit(FIELD(word, 18, 3));
    uint8_t set = emit_imm(e, UOP_AND, WORD, EMIT_TEMP, MIPS_FCSR, bit);
    return row->op == IF_NE ? set : emit_imm(e, UOP_EQ, WORD, EMIT_TEMP, set, 0);
}

static void move_float_if(struct emitter *e, const struct mips_row *row, uint32_t word,
                          uint8_t condition)
{
    uint8_t fresh = read_float(e, row->from, RD(word));
    uint8_t old = read_float(e, row->to, SA(word));
    write_float(e, row->to, SA(word), emit_select(e, DOUBLEWORD, EMIT_TEMP, condition, fresh, old));
}

void mips_float_move_if(struct emitter *e, const struct mips_row *row, uint32_t word)
{
    enum uop_code test = row->op == IF_NE ? UOP_NE : UOP_EQ;
    move_float_if(e, row, word, emit_imm(e, test, mips_width(e), EMIT_TEMP, RT(word), 0));
}

void mips_float_move_cc(struct emitter *e, const struct mips_row *row, uint32_t word)
{
    move_float_if(e, row, word, test_code(e, row, word));
}

void mips_move_cc(struct emitter *e, const struct mips_row *row, uint32_t word)
{
    emit_select(e, mips_width(e), RD(word), test_code(e, row, word), RS(word), RD(word));
}

void mips_branch_cc(struct emitter *e, const struct mips_row *row, uint32_t word)
{
    emit_control(e, UOP_BRANCH, test_code(e, row, word));
}

void mips_mfc1(struct emitter *e, const struct mips_row *row, uint32_t word)
{
    emit_move(e, row->size, RT(word), read_float(e, row->from, RD(word)));
}

void mips_mtc1(struct emitter *e, const struct mips_row *row, uint32_t word)
{
    write_float(e, row->from, RD(word), RT(word));
}

void mips_mfhc1(struct emitter *e, const struct mips_row *row, uint32_t word)
{
    emit_imm(e, UOP_SAR, DOUBLEWORD, RT(word), read_float(e, row->from, RD(word)), WORD_BITS);
}

void mips_mthc1(struct emitter *e, const struct mips_row *row, uint32_t word)
{
    uint8_t low = low_half(e, EMIT_TEMP, MIPS_F0 + RD(word));
    uint8_t high = emit_imm(e, UOP_SHL, DOUBLEWORD, EMIT_TEMP, RT(word), WORD_BITS);
    write_float(e, row->from, RD(word), emit(e, UOP_OR, DOUBLEWORD, EMIT_TEMP, high, low));
}

bool mips_fcr_exists(uint32_t word)
{
    unsigned number = RD(word);
    return number == FCR_FIR || number == FCR_FCCR || number == FCR_FEXR || number == FCR_FENR ||
           number == FCR_FCSR;
}

/* FCSR >> shift & mask. */
static uint8_t status_bits(struct emitter *e, unsigned shift, int64_t mask)
{
    uint8_t lowered = emit_imm(e, UOP_SHR, WORD, EMIT_TEMP, MIPS_FCSR, shift);
    return emit_imm(e, UOP_AND, WORD, EMIT_TEMP, lowered, mask);
}

void mips_cfc1(struct emitter *e, const struct mips_row *row, uint32_t word)
{
    if (RD(word) == FCR_FIR) {
        emit_constant(e, row->size, RT(word), FIR_VALUE);
    } else if (RD(word) == FCR_FCCR) {
        uint8_t first = status_bits(e, mips_condition_bit(0), 1);
        uint8_t others = status_bits(e, mips_condition_bit(1) - 1, FCCR_BITS - 1);
        emit(e, UOP_OR, row->size, RT(word), first, others);
    } else if (RD(word) == FCR_FEXR) {
        emit_imm(e, UOP_AND, row->size, RT(word), MIPS_FCSR, FCSR_IN_FEXR);
    } else if (RD(word) == FCR_FENR) {
        uint8_t flush = status_bits(e, FCSR_FLUSH_BIT - FENR_FLUSH_BIT, 1 << FENR_FLUSH_BIT);
        emit(e, UOP_OR, row->size, RT(word), flush, status_bits(e, 0, FCSR_IN_FENR));
    } else {
        emit_move(e, row->size, RT(word), MIPS_FCSR);
    }
}

void mips_ctc1(struct emitter *e, const struct mips_row *row, uint32_t word)
{
    union mips_float_request request = request_of(row);
    request.number = RD(word);
    emit_float(e, request, EMIT_TEMP, RT(word), UOP_NONE, UOP_NONE);
}

static void load(struct emitter *e, enum mips_format format, unsigned number,
                 struct emit_address address)
{
    commit(e, format, number, emit_load(e, UOP_LOAD, staging(e, format, number), address));
}

void mips_load_float(struct emitter *e, const struct mips_row *row, uint32_t word)
{
    load(e, row->from, RT(word), mips_address(word));
}

void mips_store_float(struct emitter *e, const struct mips_row *row, uint32_t word)
{
    emit_store(e, mips_address(word), read_float(e, row->from, RT(word)), UOP_NONE);
}

/* luxc1 and suxc1, the rows of format L, ignore the low bits of the address. */
static struct emit_address indexed_address(struct emitter *e, enum mips_format format,
                                           uint32_t word)
{
    uint8_t address = emit(e, UOP_ADD, mips_width(e), EMIT_TEMP, RS(word), RT(word));
    if (format == FORMAT_L)
        address = emit_imm(e, UOP_AND, mips_width(e), EMIT_TEMP, address, -DOUBLEWORD);
    return (struct emit_address){address, 0};
}

void mips_load_indexed(struct emitter *e, const struct mips_row *row, uint32_t word)
{
    load(e, row->to, SA(word), indexed_address(e, row->to, word));
}

void mips_store_indexed(struct emitter *e, const struct mips_row *row, uint32_t word)
{
    struct emit_address address = indexed_address(e, row->from, word);
    emit_store(e, address, read_float(e, row->from, RD(word)), UOP_NONE);
}
