/* MIPS32 as a whole processor runs it. In these variants a privileged instruction does not fault:
 * it has INSN_PRIVILEGED, and the board gives it its meaning from the description here. */
#pragma once

#include "isa/isa.h"

enum mips_system_op {
    SYSTEM_NONE,
    SYSTEM_CACHE,
    SYSTEM_MFC0,
    SYSTEM_MTC0,
    SYSTEM_MOVE_SHADOW,
    SYSTEM_DI,
    SYSTEM_EI,
    SYSTEM_TLBR,
    SYSTEM_TLBWI,
    SYSTEM_TLBWR,
    SYSTEM_TLBP,
    SYSTEM_ERET,
    SYSTEM_WAIT,
    SYSTEM_RDHWR,
    SYSTEM_SDBBP,

    /* These only raise an exception. */
    SYSTEM_SYSCALL,
    SYSTEM_BREAK,
    SYSTEM_TRAP,
    SYSTEM_OPS
};

enum { MIPS_NO_COPROCESSOR = -1 };
enum { HWR_CPU_NUMBER, HWR_SYNCI_STEP, HWR_CYCLES, HWR_CYCLE_RESOLUTION, HWR_USER_LOCAL = 29 };

struct mips_system_insn {
    enum mips_system_op op;
    int coprocessor; /* that must be usable, even if the word is reserved */
    unsigned rt, rd, select;
    unsigned code; /* of `sdbbp` */

    /* A partial access is reported as its aligned word, but BadVAddr gets this sum. */
    bool is_partial;
    unsigned base;
    int offset;
};

/* By byte order: little, then big. */
extern const struct isa mips_system_variants[2];

struct mips_system_insn mips_system_describe(const struct insn *insn);

/* The functions of `struct isa`. */
void mips_system_decode(const struct isa *isa, uint32_t word, guest_addr pc, struct insn *insn);
unsigned mips_system_lift(const struct isa *isa, const struct insn *insn, guest_addr pc,
                          struct uop uops[UOP_MAX]);
unsigned mips_system_rights(const struct insn *insn);
bool mips_system_ends_flow(const struct insn *insn);
