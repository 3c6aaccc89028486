/* The Alpha floating-point unit, together with the part of it that Linux supplies in software. */
#pragma once

#include "isa/isa.h"

/* The status register is FPCR in its top 17 bits. Below them, where `mf_fpcr` reads zeros, it holds
 * the settings in Linux's IEEE control word, since those decide what an instruction does too. */
#define FPCR_BITS (UINT64_MAX << FPCR_DNOD)
#define FPCR_NO_TRAPS UINT64_C(0x600e800000000000)
#define FPCR_BIT(number) ((uint64_t)1 << (number))

enum {
    CONTROL_ENABLES = 1, /* five bits, in the order of enum alpha_exception */
    CONTROL_DNO = 6,     /* trap on a subnormal operand */
    CONTROL_DMZ = 12,    /* subnormal operands are zero */
    CONTROL_UMZ = 13,    /* subnormal results are zero */
    CONTROL_SETTINGS = 0x307e,

    FPCR_DNOD = 47, /* names that end in D disable a trap */
    FPCR_DNZ = 48,
    FPCR_INVD = 49, /* DZED and OVFD follow */
    FPCR_FLAGS = 52,
    FPCR_DYN = 58,
    FPCR_UNDZ = 60,
    FPCR_UNFD = 61, /* INED follows */
    FPCR_SUM = 63,
};

enum alpha_exception {
    EXCEPTION_INVALID = 1 << 0,
    EXCEPTION_DIVIDE = 1 << 1,
    EXCEPTION_OVERFLOW = 1 << 2,
    EXCEPTION_UNDERFLOW = 1 << 3,
    EXCEPTION_INEXACT = 1 << 4,
    EXCEPTION_INTEGER = 1 << 5,
    EXCEPTIONS_IEEE = EXCEPTION_INTEGER - 1,
    EXCEPTIONS_EARLY = EXCEPTION_UNDERFLOW - 1, /* those whose disables start at FPCR_INVD */
    EXCEPTIONS_ALL = EXCEPTIONS_IEEE | EXCEPTION_INTEGER,
};

enum alpha_qualifier {
    QUALIFIER_U = 1 << 0, /* report underflow; as V, integer overflow */
    QUALIFIER_I = 1 << 1, /* report an inexact result */
    QUALIFIER_S = 1 << 2, /* have the kernel complete what the processor cannot */
};

/* In FPCR, the last one rounds upward. */
enum alpha_rounding { ROUND_CHOPPED, ROUND_MINUS, ROUND_NORMAL, ROUND_DYNAMIC };

/* A single or a longword has its top two bits at the top of a register, and the others here. */
enum { SINGLE_SHIFT = 29, SINGLE_LOW_BITS = 0x3fffffff };

enum alpha_float_operation {
    OPERATION_ADD,
    OPERATION_SUBTRACT,
    OPERATION_MULTIPLY,
    OPERATION_DIVIDE,
    OPERATION_ROOT,
    OPERATION_CONVERT,
    OPERATION_UNORDERED, /* the comparisons start here */
    OPERATION_EQUAL,
    OPERATION_LESS,
    OPERATION_AT_MOST,
    OPERATION_WRITE_FPCR,
};

/* The `imm` of a UOP_FLOAT. A lone operand is its `a`. */
union alpha_float_request {
    struct {
        uint8_t operation; /* enum alpha_float_operation */
        uint8_t from, to;  /* enum form_type */
        uint8_t rounding;  /* enum alpha_rounding */
        uint8_t traps;     /* enum alpha_qualifier */
    };
    int64_t imm;
};

bool alpha_compute_float(const struct uop *uop, uint64_t a, uint64_t b, uint64_t c,
                         uint64_t *status, uint64_t *result);
bool alpha_describe_float(const struct uop *uop, struct float_form *form);
struct float_mode alpha_float_mode(uint64_t status);
/* Clears the bits that do not exist, and makes SUM the summary of the flags. */
uint64_t alpha_fit_status(uint64_t status);
