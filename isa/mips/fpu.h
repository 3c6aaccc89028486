/* The MIPS floating-point unit: its control registers, and what a UOP_FLOAT does. */
#pragma once

#include "isa/isa.h"

enum mips_format { FORMAT_NONE, FORMAT_S, FORMAT_D, FORMAT_W, FORMAT_L };

enum mips_float_operation {
    FLOAT_ADD,
    FLOAT_SUB,
    FLOAT_MUL,
    FLOAT_DIV,
    FLOAT_SQRT,
    FLOAT_RECIP,
    FLOAT_RSQRT,
    FLOAT_MADD, /* a * b + c, rounded twice */
    FLOAT_MSUB,
    FLOAT_NMADD,
    FLOAT_NMSUB,
    FLOAT_ROUND, /* these four are in the order of the rounding modes */
    FLOAT_TRUNC,
    FLOAT_CEIL,
    FLOAT_FLOOR,
    FLOAT_CONVERT,
    FLOAT_COMPARE,
    FLOAT_WRITE_CONTROL,
};

/* The `imm` of a UOP_FLOAT. A 32-bit operand is the low half of its register, and a 32-bit result
 * is zero-extended. */
union mips_float_request {
    int64_t imm;
    struct {
        uint8_t operation; /* enum mips_float_operation */
        uint8_t from, to;  /* enum mips_format */
        uint8_t condition; /* FLOAT_COMPARE: the instruction's `cond` field */
        uint8_t number;    /* of the condition code or control register that is written */
    };
};

/* The control registers. FCCR, FEXR and FENR are views of parts of FCSR. */
enum { FCR_FIR = 0, FCR_FCCR = 25, FCR_FEXR = 26, FCR_FENR = 28, FCR_FCSR = 31 };

/* A 24Kf: formats S, D, W and L, and 64-bit registers. */
#define FIR_VALUE 0x00739300U

#define FCSR_WRITABLE 0xff83ffffU
#define FCSR_CAUSE 0x0003f000U
#define FCSR_IN_FEXR 0x0003f07cU
#define FCSR_IN_FENR 0x00000f83U /* and the flush bit, which moves */

enum {
    FENR_FLUSH_BIT = 2,
    FCSR_FLAGS_SHIFT = 2,
    FCSR_ENABLES_SHIFT = 7,
    FCSR_CAUSE_SHIFT = 12,
    FCSR_FLUSH_BIT = 24,
    FCCR_BITS = 0xff,
};

/* Where FCSR keeps a condition code: the flush bit lies between the first and the other seven. */
static inline unsigned mips_condition_bit(unsigned code)
{
    return code ? FCSR_FLUSH_BIT + code : FCSR_FLUSH_BIT - 1;
}

static inline bool mips_format_is_wide(enum mips_format format)
{
    return format == FORMAT_D || format == FORMAT_L;
}

bool mips_compute_float(const struct uop *uop, uint64_t a, uint64_t b, uint64_t c, uint64_t *status,
                        uint64_t *result);
bool mips_describe_float(const struct uop *uop, struct float_form *form);
struct float_mode mips_float_mode(uint64_t status);
