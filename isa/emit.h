/* Builds the micro-ops of one instruction, for any ISA. It folds the zero register away, so lifting
 * functions need not think of it. */
#pragma once

#include "isa/isa.h"

/* As a destination: a fresh temporary. */
enum { EMIT_TEMP = UOP_NONE };

struct emitter {
    const struct isa *isa;
    const struct insn *insn;
    guest_addr pc;
    struct uop *uops;
    unsigned count, temps;
};

/* Each of these returns the register that holds the result. */

/* A pure micro-op. */
uint8_t emit(struct emitter *e, enum uop_code code, unsigned size, uint8_t dst, uint8_t a,
             uint8_t b);
uint8_t emit_imm(struct emitter *e, enum uop_code code, unsigned size, uint8_t dst, uint8_t a,
                 int64_t imm);
uint8_t emit_move(struct emitter *e, unsigned size, uint8_t dst, uint8_t source);
uint8_t emit_constant(struct emitter *e, unsigned size, uint8_t dst, int64_t value);
uint8_t emit_select(struct emitter *e, unsigned size, uint8_t dst, uint8_t condition,
                    uint8_t if_set, uint8_t if_clear);
/* Any micro-op that has a result. One that is not pure is kept even if its result is not. */
uint8_t emit_result(struct emitter *e, struct uop uop);

struct emit_address {
    uint8_t base;
    int64_t offset;
};

/* The instruction's memory reference, of its `access_size`. */
uint8_t emit_load(struct emitter *e, enum uop_code code, uint8_t dst, struct emit_address address);
/* `mask` is UOP_NONE to store the whole value. */
void emit_store(struct emitter *e, struct emit_address address, uint8_t value, uint8_t mask);

void emit_control(struct emitter *e, enum uop_code code, uint8_t a);
/* `condition` is UOP_NONE to trap always. */
void emit_trap(struct emitter *e, uint8_t condition, enum fault_kind fault);
