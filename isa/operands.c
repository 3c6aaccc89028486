#include "isa/operands.h"

enum { HALF = sizeof(uint32_t), WHOLE = sizeof(uint64_t) };

struct lifting {
    const struct isa *isa;
    struct uop uops[UOP_MAX];
    unsigned count;
};

/* The micro-op before `user` that last wrote a temporary. */
static const struct uop *writer_of(const struct uop *user, unsigned temporary)
{
    do
        user--;
    while (user->dst != temporary);
    return user;
}

static bool is_temporary(unsigned reg)
{
    return reg >= UOP_FIRST_TEMP && reg < UOP_REGS;
}

static bool is_float(const struct isa *isa, unsigned reg)
{
    return reg < isa->register_count && isa->registers[reg].kind == REGISTER_FLOAT;
}

static void find_registers(const struct lifting *lifting, struct insn_operands *operands)
{
    const struct isa *isa = lifting->isa;
    for (const struct uop *uop = lifting->uops; uop < lifting->uops + lifting->count; uop++) {
        const uint8_t sources[] = {uop->a, uop->b, uop->c};
        for (size_t i = 0; i < sizeof sources; i++)
            if (sources[i] < UOP_FIRST_TEMP && sources[i] != isa->zero &&
                !register_set_has(&operands->writes, sources[i]))
                register_set_add(&operands->reads, sources[i]);
        if (uop->dst < UOP_FIRST_TEMP)
            register_set_add(&operands->writes, uop->dst);
    }
}

/* As a 32-bit value does in a 64-bit floating-point register. */
static bool keeps_high_half(const struct lifting *lifting, unsigned reg)
{
    for (const struct uop *uop = lifting->uops; uop < lifting->uops + lifting->count; uop++)
        if (uop->code == UOP_AND && uop->a == reg && uop->b == UOP_IMM &&
            uop->imm == ~(int64_t)UINT32_MAX)
            return true;
    return false;
}

static struct value_place result_of(const struct lifting *lifting,
                                    const struct register_set *writes)
{
    const struct isa *isa = lifting->isa;
    struct value_place place = {UOP_NONE, UOP_NONE, (uint8_t)isa->word_bytes};
    for (unsigned reg = 0; reg < isa->register_count; reg++) {
        if (!register_set_has(writes, reg) || reg == isa->float_status)
            continue;
        if (is_float(isa, place.reg))
            place.high = (uint8_t)reg;
        else
            place.reg = (uint8_t)reg;
    }
    if (is_float(isa, place.reg))
        place.bytes = keeps_high_half(lifting, place.reg) ? HALF : WHOLE;
    return place;
}

/* The register that a value was made from, by way of first operands. */
static uint8_t origin_of(const struct isa *isa, const struct uop *user, uint8_t reg)
{
    while (is_temporary(reg)) {
        user = writer_of(user, reg);
        reg = user->code == UOP_MOV ? user->b : user->a;
    }
    return reg < UOP_FIRST_TEMP ? reg : isa->zero;
}

static struct value_place stored_by(const struct isa *isa, const struct uop *store,
                                    const struct register_set *reads)
{
    struct value_place place = {origin_of(isa, store, store->b), UOP_NONE, store->size};
    if (!is_float(isa, place.reg))
        return place;
    if (isa->singles_are_wide)
        place.bytes = WHOLE;
    if (is_float(isa, place.reg - 1U) && register_set_has(reads, place.reg - 1U))
        place.high = place.reg--;
    return place;
}

/* An address is made by at most one sum, and then perhaps aligned. */
static void find_address(const struct uop *access, struct insn_operands *operands)
{
    uint8_t base = access->a;
    operands->offset = (int32_t)access->imm;
    for (const struct uop *uop = access; is_temporary(base);) {
        uop = writer_of(uop, base);
        base = uop->code == UOP_MOV ? uop->b : uop->a;
        if (uop->code == UOP_AND)
            operands->aligns = true;
        else if (uop->b == UOP_IMM)
            operands->offset += (int32_t)uop->imm;
        else if (uop->code == UOP_ADD)
            operands->index = uop->b;
    }
    if (base < UOP_FIRST_TEMP)
        operands->base = base;
}

static void lift(const struct isa *isa, const struct insn *insn, struct lifting *lifting)
{
    lifting->isa = isa;
    lifting->count = insn->flow == FLOW_FAULT ? 0 : isa->lift(isa, insn, 0, lifting->uops);
}

bool insn_feeds(const struct isa *isa, const struct insn *writer, const struct insn *reader)
{
    struct lifting lifting;
    struct insn_operands first = {0}, second = {0};
    lift(isa, writer, &lifting);
    find_registers(&lifting, &first);
    lift(isa, reader, &lifting);
    find_registers(&lifting, &second);
    for (size_t i = 0; i < sizeof first.writes.bits / sizeof *first.writes.bits; i++)
        if (first.writes.bits[i] & second.reads.bits[i])
            return true;
    return false;
}

struct insn_operands insn_operands(const struct isa *isa, const struct insn *insn)
{
    struct lifting lifting;
    lift(isa, insn, &lifting);
    struct insn_operands operands = {
        .stored = {UOP_NONE, UOP_NONE, 0}, .base = isa->zero, .index = isa->zero};
    find_registers(&lifting, &operands);
    operands.result = result_of(&lifting, &operands.writes);
    for (const struct uop *uop = lifting.uops; uop < lifting.uops + lifting.count; uop++) {
        if (uop->code >= UOP_LOAD && uop->code <= UOP_STORE_CONDITIONAL)
            find_address(uop, &operands);
        if (uop->code >= UOP_STORE && uop->code <= UOP_STORE_CONDITIONAL)
            operands.stored = stored_by(isa, uop, &operands.reads);
    }
    return operands;
}
