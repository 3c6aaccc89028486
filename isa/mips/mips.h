/* The MIPS register file, as `struct cpu` holds it, and the variants of the ISA. */
#pragma once

#include "isa/isa.h"

/* The general registers have their o32 names here. On MIPS32 they, hi, lo and the thread pointer
 * are held sign-extended; FCSR is held zero-extended.
 *
 * A floating-point register has 64 bits, of which a 32-bit write changes only the low half. With
 * FR=0 the high halves stay 0, and a double is the low halves of an even register (its low word)
 * and the next one. */
enum mips_register {
    MIPS_ZERO = 0,
    MIPS_AT = 1,
    MIPS_V0 = 2,
    MIPS_V1 = 3,
    MIPS_A0 = 4,
    MIPS_A1 = 5,
    MIPS_A2 = 6,
    MIPS_A3 = 7,
    MIPS_T0 = 8,
    MIPS_S0 = 16,
    MIPS_S1 = 17,
    MIPS_T9 = 25,
    MIPS_GP = 28,
    MIPS_SP = 29,
    MIPS_S8 = 30,
    MIPS_RA = 31,
    MIPS_F0 = 32,
    MIPS_HI = 64,
    MIPS_LO = 65,
    MIPS_FCSR = 66,
    MIPS_USER_LOCAL = 67, /* the thread pointer */
    MIPS_REGISTER_COUNT
};

enum { MIPS_VARIANT_COUNT = 6 };

extern const struct isa mips_variants[MIPS_VARIANT_COUNT];

/* Whether the variant has 32 64-bit floating-point registers: Status.FR. */
bool mips_is_fr1(const struct isa *isa);
