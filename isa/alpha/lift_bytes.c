/* Micro-ops for the Alpha instructions that work on bytes within a register. */
#include "isa/alpha/lift.h"

enum { BYTE_BITS = 8, BYTE_SHIFT = 3, QUAD_BITS = 64 };

static int64_t ones(unsigned size)
{
    return (int64_t)uop_unsigned(UINT64_MAX, size);
}

/* `value` in each lane of `size` bytes. */
static int64_t in_lanes(uint64_t value, unsigned size)
{
    return (int64_t)(UINT64_MAX / (uint64_t)ones(size) * value);
}

static uint8_t with_constant(struct emitter *e, enum uop_code code, uint8_t a, int64_t constant)
{
    return emit_imm(e, code, QUAD, EMIT_TEMP, a, constant);
}

static uint8_t with_register(struct emitter *e, enum uop_code code, uint8_t a, uint8_t b)
{
    return emit(e, code, QUAD, EMIT_TEMP, a, b);
}

void alpha_zap(struct emitter *e, const struct alpha_row *row, uint32_t word)
{
    int64_t flip = row->inverts ? -1 : 0;
    if (alpha_b_is_constant(word)) {
        uint64_t kept = (uint64_t)(alpha_b_constant(word) ^ flip);
        emit_imm(e, UOP_AND, QUAD, RC(word), RA(word),
                 (int64_t)uop_evaluate(UOP_BYTE_MASK, QUAD, kept, 0, 0));
        return;
    }
    uint8_t kept = flip ? with_constant(e, UOP_XOR, RB(word), flip) : RB(word);
    emit(e, UOP_AND, QUAD, RC(word), RA(word), with_constant(e, UOP_BYTE_MASK, kept, 0));
}

/* A field starts at the byte that the second operand's low bits name, and may run on into a second,
 * high quadword. Shifts take their count modulo the width, which drops the operand's other bits. */

static unsigned constant_position(uint32_t word)
{
    return alpha_b_constant(word) * BYTE_BITS % QUAD_BITS;
}

static uint8_t position(struct emitter *e, uint32_t word)
{
    return with_constant(e, UOP_SHL, RB(word), BYTE_SHIFT);
}

/* The bits that a field at a constant position takes up in the row's half. */
static int64_t constant_field(const struct alpha_row *row, uint32_t word)
{
    unsigned __int128 field = (unsigned __int128)(uint64_t)ones(row->size)
                              << constant_position(word);
    return (int64_t)(row->op == HALF_HIGH ? field >> QUAD_BITS : field);
}

static void shift_and_mask(struct emitter *e, enum uop_code code, uint32_t word, unsigned count,
                           int64_t mask)
{
    uint64_t reached = uop_evaluate(code, QUAD, UINT64_MAX, count, 0);
    if (!(reached & ~(uint64_t)mask))
        emit_imm(e, code, QUAD, RC(word), RA(word), count);
    else
        emit_imm(e, UOP_AND, QUAD, RC(word),
                 count ? with_constant(e, code, RA(word), count) : RA(word), mask);
}

void alpha_extract(struct emitter *e, const struct alpha_row *row, uint32_t word)
{
    bool high = row->op == HALF_HIGH;
    enum uop_code code = high ? UOP_SHL : UOP_SHR;
    if (alpha_b_is_constant(word)) {
        unsigned count = high ? -constant_position(word) % QUAD_BITS : constant_position(word);
        shift_and_mask(e, code, word, count, ones(row->size));
        return;
    }
    uint8_t count = position(e, word);
    if (high)
        count = with_register(e, UOP_SUB, ALPHA_ZERO, count);
    uint8_t moved = emit(e, code, QUAD, row->size == QUAD ? RC(word) : EMIT_TEMP, RA(word), count);
    if (row->size != QUAD)
        emit_imm(e, UOP_AND, QUAD, RC(word), moved, ones(row->size));
}

/* Moves a field from the bottom of a register to its position. For the high half that is a shift by
 * up to 64, so it takes two. */
static uint8_t place(struct emitter *e, const struct alpha_row *row, uint32_t word, uint8_t dst,
                     uint8_t field)
{
    if (row->op == HALF_LOW)
        return emit(e, UOP_SHL, QUAD, dst, field, position(e, word));
    field = with_constant(e, UOP_SHR, field, 1);
    return emit(e, UOP_SHR, QUAD, dst, field, with_constant(e, UOP_XOR, position(e, word), -1));
}

void alpha_insert(struct emitter *e, const struct alpha_row *row, uint32_t word)
{
    if (!alpha_b_is_constant(word))
        place(e, row, word, RC(word),
              row->size == QUAD ? RA(word) : with_constant(e, UOP_AND, RA(word), ones(row->size)));
    else if (row->op == HALF_LOW)
        shift_and_mask(e, UOP_SHL, word, constant_position(word), constant_field(row, word));
    else
        shift_and_mask(e, UOP_SHR, word, -constant_position(word) % QUAD_BITS,
                       constant_field(row, word));
}

void alpha_mask(struct emitter *e, const struct alpha_row *row, uint32_t word)
{
    if (alpha_b_is_constant(word)) {
        emit_imm(e, UOP_AND, QUAD, RC(word), RA(word), ~constant_field(row, word));
        return;
    }
    uint8_t field = emit_constant(e, QUAD, EMIT_TEMP, ones(row->size));
    field = place(e, row, word, EMIT_TEMP, field);
    emit(e, UOP_AND, QUAD, RC(word), RA(word), with_constant(e, UOP_XOR, field, -1));
}

/* Lanes. */

/* A bit for each byte of the lanes in which `a` is at least `b`. */
static uint8_t compare_lanes(struct emitter *e, const struct alpha_row *row, uint8_t a, uint8_t b)
{
    enum { HIGH_BYTES = 0xaa };
    if (row->is_signed) {
        int64_t signs = in_lanes((uint64_t)1 << (BYTE_BITS * row->size - 1), row->size);
        a = with_constant(e, UOP_XOR, a, signs);
        b = with_constant(e, UOP_XOR, b, signs);
    }
    uint8_t at_least = with_register(e, UOP_BYTES_GE, a, b);
    if (row->size == BYTE)
        return at_least;
    /* The high byte is at least the other's, and either it is more or the low one is at least. */
    uint8_t more = with_constant(e, UOP_XOR, with_register(e, UOP_BYTES_GE, b, a), -1);
    uint8_t either = with_register(e, UOP_OR, more, with_constant(e, UOP_SHL, at_least, 1));
    uint8_t high =
        with_constant(e, UOP_AND, with_register(e, UOP_AND, at_least, either), HIGH_BYTES);
    return with_register(e, UOP_OR, high, with_constant(e, UOP_SHR, high, 1));
}

/* Flipping these bits turns `a` into the lanes' minimum, and `b` into their maximum. */
static uint8_t sorting_bits(struct emitter *e, const struct alpha_row *row, uint8_t a, uint8_t b)
{
    uint8_t swapped = with_constant(e, UOP_BYTE_MASK, compare_lanes(e, row, a, b), 0);
    return with_register(e, UOP_AND, swapped, with_register(e, UOP_XOR, a, b));
}

void alpha_minimum(struct emitter *e, const struct alpha_row *row, uint32_t word)
{
    emit(e, UOP_XOR, QUAD, RC(word), RA(word), sorting_bits(e, row, RA(word), alpha_b(e, word)));
}

void alpha_maximum(struct emitter *e, const struct alpha_row *row, uint32_t word)
{
    uint8_t b = alpha_b(e, word);
    emit(e, UOP_XOR, QUAD, RC(word), b, sorting_bits(e, row, RA(word), b));
}

/* The sum of the bytes' differences. A multiplication adds four lanes up in the top one. */
void alpha_perr(struct emitter *e, const struct alpha_row *row, uint32_t word)
{
    int64_t low_bytes = in_lanes(UINT8_MAX, SHORT);
    uint8_t flips = sorting_bits(e, row, RA(word), RB(word));
    uint8_t larger = with_register(e, UOP_XOR, RB(word), flips);
    uint8_t gaps = with_register(e, UOP_SUB, larger, with_register(e, UOP_XOR, RA(word), flips));
    uint8_t odd = with_constant(e, UOP_AND, with_constant(e, UOP_SHR, gaps, BYTE_BITS), low_bytes);
    uint8_t pairs = with_register(e, UOP_ADD, odd, with_constant(e, UOP_AND, gaps, low_bytes));
    uint8_t sums = with_constant(e, UOP_MUL, pairs, in_lanes(1, SHORT));
    emit_imm(e, UOP_SHR, QUAD, RC(word), sums, QUAD_BITS - BYTE_BITS * SHORT);
}

/* Byte i * `from` of the operand becomes byte i * `to`, for each lane i. */
static void move_bytes(struct emitter *e, uint32_t word, int lanes, int from, int to)
{
    uint8_t result = with_constant(e, UOP_AND, RB(word), UINT8_MAX);
    for (int i = 1; i < lanes; i++) {
        uint8_t byte = with_constant(e, UOP_AND, RB(word), ones(BYTE) << BYTE_BITS * i * from);
        byte = with_constant(e, UOP_ROR, byte, (BYTE_BITS * i * (from - to)) & (QUAD_BITS - 1));
        result = emit(e, UOP_OR, QUAD, i == lanes - 1 ? RC(word) : EMIT_TEMP, result, byte);
    }
}

void alpha_pack(struct emitter *e, const struct alpha_row *row, uint32_t word)
{
    move_bytes(e, word, QUAD / row->size, row->size, BYTE);
}

void alpha_unpack(struct emitter *e, const struct alpha_row *row, uint32_t word)
{
    move_bytes(e, word, QUAD / row->size, BYTE, row->size);
}
