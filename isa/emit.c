/* Builds the micro-ops of one instruction. */
#include "isa/emit.h"

#include <assert.h>

static void append(struct emitter *e, struct uop uop)
{
    assert(e->count < UOP_MAX);
    e->uops[e->count++] = uop;
}

uint8_t emit_result(struct emitter *e, struct uop uop)
{
    if (uop.dst == e->isa->zero && uop.code <= UOP_LAST_PURE)
        return uop.dst;
    if (uop.dst == e->isa->zero || uop.dst == EMIT_TEMP) {
        assert(UOP_FIRST_TEMP + e->temps < UOP_REGS);
        uop.dst = (uint8_t)(UOP_FIRST_TEMP + e->temps++);
    }
    append(e, uop);
    return uop.dst;
}

uint8_t emit_constant(struct emitter *e, unsigned size, uint8_t dst, int64_t value)
{
    return emit_result(e, (struct uop){UOP_MOV, size, dst, UOP_NONE, UOP_IMM, UOP_NONE,
                                       uop_signed((uint64_t)value, size)});
}

uint8_t emit_move(struct emitter *e, unsigned size, uint8_t dst, uint8_t source)
{
    if (source == e->isa->zero)
        return emit_constant(e, size, dst, 0);
    return emit_result(e, (struct uop){UOP_MOV, size, dst, UOP_NONE, source, UOP_NONE, 0});
}

static bool zero_is_neutral(enum uop_code code)
{
    return code == UOP_ADD || code == UOP_OR || code == UOP_XOR;
}

uint8_t emit_imm(struct emitter *e, enum uop_code code, unsigned size, uint8_t dst, uint8_t a,
                 int64_t imm)
{
    if (a == e->isa->zero)
        return emit_constant(e, size, dst, (int64_t)uop_evaluate(code, size, 0, (uint64_t)imm, 0));
    if (imm == 0 && zero_is_neutral(code))
        return emit_move(e, size, dst, a);
    return emit_result(e, (struct uop){code, size, dst, a, UOP_IMM, UOP_NONE, imm});
}

uint8_t emit(struct emitter *e, enum uop_code code, unsigned size, uint8_t dst, uint8_t a,
             uint8_t b)
{
    if (b == e->isa->zero)
        return emit_imm(e, code, size, dst, a, 0);
    if (a == e->isa->zero && zero_is_neutral(code))
        return emit_move(e, size, dst, b);
    return emit_result(e, (struct uop){code, size, dst, a, b, UOP_NONE, 0});
}

uint8_t emit_select(struct emitter *e, unsigned size, uint8_t dst, uint8_t condition,
                    uint8_t if_set, uint8_t if_clear)
{
    return emit_result(e, (struct uop){UOP_SELECT, size, dst, if_set, if_clear, condition, 0});
}

uint8_t emit_load(struct emitter *e, enum uop_code code, uint8_t dst, struct emit_address address)
{
    return emit_result(e, (struct uop){code, e->insn->access_size, dst, address.base, UOP_NONE,
                                       UOP_NONE, address.offset});
}

void emit_store(struct emitter *e, struct emit_address address, uint8_t value, uint8_t mask)
{
    append(e, (struct uop){mask == UOP_NONE ? UOP_STORE : UOP_STORE_MASKED, e->insn->access_size,
                           UOP_NONE, address.base, value, mask, address.offset});
}

void emit_control(struct emitter *e, enum uop_code code, uint8_t a)
{
    append(e, (struct uop){code, e->isa->word_bytes, UOP_NONE, a, UOP_NONE, UOP_NONE, 0});
}

void emit_trap(struct emitter *e, uint8_t condition, enum fault_kind fault)
{
    emit_control(e, UOP_TRAP, condition);
    e->uops[e->count - 1].imm = fault;
}
