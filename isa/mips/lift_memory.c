/* Micro-ops for MIPS integer loads and stores. */
#include "isa/mips/lift.h"

struct emit_address mips_address(uint32_t word)
{
    return (struct emit_address){RS(word), OFFSET(word)};
}

void mips_load(struct emitter *e, const struct mips_row *row, uint32_t word)
{
    emit_load(e, row->op, RT(word), mips_address(word));
}

void mips_store(struct emitter *e, const struct mips_row *row, uint32_t word)
{
    (void)row;
    emit_store(e, mips_address(word), RT(word), UOP_NONE);
}

void mips_sc(struct emitter *e, const struct mips_row *row, uint32_t word)
{
    emit_result(e, (struct uop){UOP_STORE_CONDITIONAL, row->size, RT(word), RS(word), RT(word),
                                UOP_NONE, OFFSET(word)});
}

/* A partial access moves the register and the aligned word past each other by `shift` bits. */
struct part {
    struct emit_address aligned;
    uint8_t shift;
};

static struct part locate_part(struct emitter *e, const struct mips_row *row, uint32_t word)
{
    unsigned width = mips_width(e);
    uint8_t address = emit_imm(e, UOP_ADD, width, EMIT_TEMP, RS(word), OFFSET(word));
    uint8_t aligned = emit_imm(e, UOP_AND, width, EMIT_TEMP, address, -row->size);
    if ((row->op == SIDE_LEFT) != e->isa->big_endian)
        address = emit_imm(e, UOP_XOR, width, EMIT_TEMP, address, -1);
    /* Bytes become bits. Shifts take their count modulo the width, which drops the rest. */
    return (struct part){{aligned, 0}, emit_imm(e, UOP_SHL, width, EMIT_TEMP, address, 3)};
}

static uint8_t shifted_ones(struct emitter *e, enum uop_code direction, unsigned size,
                            uint8_t shift)
{
    return emit(e, direction, size, EMIT_TEMP, emit_constant(e, size, EMIT_TEMP, -1), shift);
}

void mips_load_part(struct emitter *e, const struct mips_row *row, uint32_t word)
{
    enum uop_code direction = row->op == SIDE_LEFT ? UOP_SHL : UOP_SHR;
    struct part part = locate_part(e, row, word);
    uint8_t loaded = emit_load(e, UOP_LOAD_SIGNED, EMIT_TEMP, part.aligned);
    uint8_t fresh = emit(e, direction, row->size, EMIT_TEMP, loaded, part.shift);
    uint8_t replaced = shifted_ones(e, direction, row->size, part.shift);
    uint8_t kept = emit_imm(e, UOP_XOR, row->size, EMIT_TEMP, replaced, -1);
    uint8_t old = emit(e, UOP_AND, row->size, EMIT_TEMP, kept, RT(word));
    emit(e, UOP_OR, row->size, RT(word), old, fresh);
}

void mips_store_part(struct emitter *e, const struct mips_row *row, uint32_t word)
{
    enum uop_code direction = row->op == SIDE_LEFT ? UOP_SHR : UOP_SHL;
    struct part part = locate_part(e, row, word);
    uint8_t value = emit(e, direction, row->size, EMIT_TEMP, RT(word), part.shift);
    emit_store(e, part.aligned, value, shifted_ones(e, direction, row->size, part.shift));
}
