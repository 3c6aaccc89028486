/* Micro-ops for Alpha's loads and stores. A load into register 31 never gets here. */
#include "isa/alpha/lift.h"

static struct emit_address address_of(uint32_t word)
{
    return (struct emit_address){RB(word), DISPLACEMENT(word)};
}

static struct emit_address aligned_address_of(struct emitter *e, uint32_t word)
{
    uint8_t address = RB(word);
    if (DISPLACEMENT(word))
        address = emit_imm(e, UOP_ADD, QUAD, EMIT_TEMP, address, DISPLACEMENT(word));
    return (struct emit_address){emit_imm(e, UOP_AND, QUAD, EMIT_TEMP, address, -QUAD), 0};
}

void alpha_load(struct emitter *e, const struct alpha_row *row, uint32_t word)
{
    emit_load(e, row->op, RA(word), address_of(word));
}

void alpha_store(struct emitter *e, const struct alpha_row *row, uint32_t word)
{
    (void)row;
    emit_store(e, address_of(word), RA(word), UOP_NONE);
}

void alpha_ldq_u(struct emitter *e, const struct alpha_row *row, uint32_t word)
{
    (void)row;
    emit_load(e, UOP_LOAD, RA(word), aligned_address_of(e, word));
}

void alpha_stq_u(struct emitter *e, const struct alpha_row *row, uint32_t word)
{
    (void)row;
    emit_store(e, aligned_address_of(e, word), RA(word), UOP_NONE);
}

void alpha_store_conditional(struct emitter *e, const struct alpha_row *row, uint32_t word)
{
    emit_result(e, (struct uop){UOP_STORE_CONDITIONAL, row->size, RA(word), RB(word), RA(word),
                                UOP_NONE, DISPLACEMENT(word)});
}

void alpha_lds(struct emitter *e, const struct alpha_row *row, uint32_t word)
{
    (void)row;
    alpha_widen(e, alpha_f(RA(word)), emit_load(e, UOP_LOAD_SIGNED, EMIT_TEMP, address_of(word)));
}

void alpha_sts(struct emitter *e, const struct alpha_row *row, uint32_t word)
{
    (void)row;
    emit_store(e, address_of(word), alpha_narrow(e, EMIT_TEMP, alpha_f(RA(word))), UOP_NONE);
}

void alpha_ldt(struct emitter *e, const struct alpha_row *row, uint32_t word)
{
    (void)row;
    emit_load(e, UOP_LOAD, alpha_f(RA(word)), address_of(word));
}

void alpha_stt(struct emitter *e, const struct alpha_row *row, uint32_t word)
{
    (void)row;
    emit_store(e, address_of(word), alpha_f(RA(word)), UOP_NONE);
}
