/* The functions that rows of the Alpha table name, and what they share. */
#pragma once

#include "isa/alpha/table.h"

typedef void alpha_lifter(struct emitter *e, const struct alpha_row *row, uint32_t word);

/* lift_integer.c */
alpha_lifter alpha_nothing, alpha_lda, alpha_operate, alpha_unary, alpha_at_most, alpha_checked;
alpha_lifter alpha_checked_multiply, alpha_cmov, alpha_extend, alpha_amask, alpha_implver;
alpha_lifter alpha_rpcc;

/* lift_bytes.c */
alpha_lifter alpha_zap, alpha_extract, alpha_insert, alpha_mask, alpha_minimum, alpha_maximum;
alpha_lifter alpha_perr, alpha_pack, alpha_unpack;

/* lift_memory.c */
alpha_lifter alpha_load, alpha_store, alpha_ldq_u, alpha_stq_u, alpha_store_conditional;
alpha_lifter alpha_lds, alpha_sts, alpha_ldt, alpha_stt;

/* lift_control.c */
alpha_lifter alpha_branch, alpha_float_branch, alpha_link, alpha_jump;
alpha_lifter alpha_callsys, alpha_rduniq, alpha_wruniq, alpha_break, alpha_gentrap;
/* These give a register that is not 0 if the test holds. */
uint8_t alpha_test(struct emitter *e, enum alpha_test test, uint8_t value);
uint8_t alpha_float_test(struct emitter *e, enum alpha_test test, uint8_t value);

/* lift_float.c */
alpha_lifter alpha_float, alpha_cpys, alpha_cpysn, alpha_cpyse, alpha_fcmov, alpha_cvtlq;
alpha_lifter alpha_cvtql;
alpha_lifter alpha_mf_fpcr, alpha_mt_fpcr, alpha_itofs, alpha_itoft, alpha_ftois, alpha_ftoit;
/* Between a single's register format and its memory format, sign-extended. */
void alpha_widen(struct emitter *e, uint8_t dst, uint8_t single);
uint8_t alpha_narrow(struct emitter *e, uint8_t dst, uint8_t source);

/* A floating-point register. The emitter folds f31 away if it is called the zero register. */
static inline uint8_t alpha_f(unsigned number)
{
    return number == ALPHA_ZERO ? ALPHA_ZERO : (uint8_t)(ALPHA_F0 + number);
}

/* Whether an operate instruction's second operand is a literal or the zero register. */
static inline bool alpha_b_is_constant(uint32_t word)
{
    return HAS_LITERAL(word) || RB(word) == ALPHA_ZERO;
}

static inline int64_t alpha_b_constant(uint32_t word)
{
    return HAS_LITERAL(word) ? LITERAL(word) : 0;
}

/* A register that holds the second operand. */
static inline uint8_t alpha_b(struct emitter *e, uint32_t word)
{
    return HAS_LITERAL(word) ? emit_constant(e, QUAD, EMIT_TEMP, LITERAL(word)) : RB(word);
}
