/* The Alpha register file, as `struct cpu` holds it, and the ISA. */
#pragma once

#include "isa/isa.h"

/* A floating-point register holds a single in the register format: laid out as a double is. f31 is
 * always 0. fpu.h has the bits of FPCR. */
enum alpha_register {
    ALPHA_V0 = 0,
    ALPHA_T0 = 1,
    ALPHA_T1 = 2,
    ALPHA_T2 = 3,
    ALPHA_T3 = 4,
    ALPHA_S0 = 9,
    ALPHA_A0 = 16,
    ALPHA_A1 = 17,
    ALPHA_A2 = 18,
    ALPHA_A3 = 19,
    ALPHA_A4 = 20,
    ALPHA_A5 = 21,
    ALPHA_RA = 26,
    ALPHA_PV = 27, /* the address of the procedure being called */
    ALPHA_GP = 29,
    ALPHA_SP = 30,
    ALPHA_ZERO = 31,
    ALPHA_F0 = 32,
    ALPHA_F31 = 63,
    ALPHA_FPCR = 64,
    ALPHA_UNIQUE = 65, /* the thread pointer */
    ALPHA_REGISTER_COUNT
};

/* What `amask` reports of an EV67: BWX, FIX, CIX, MVI, precise traps and prefetch for writing. */
enum { ALPHA_FEATURES = 0x1307, ALPHA_IMPLEMENTATION = 2 };

extern const struct isa alpha_isa;
