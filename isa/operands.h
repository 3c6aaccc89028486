/* What an instruction reads and writes, worked out from its micro-ops. */
#pragma once

#include "isa/isa.h"

/* Some of an ISA's registers. The zero register is never among them. */
struct register_set {
    uint64_t bits[(UOP_FIRST_TEMP + 63) / 64];
};

/* Where a value is held. */
struct value_place {
    uint8_t reg;   /* UOP_NONE if there is no such value */
    uint8_t high;  /* unless UOP_NONE, the value is the low halves of `reg` and of this */
    uint8_t bytes; /* how many of its low bytes count */
};

struct insn_operands {
    struct register_set reads, writes;
    /* Of the two results of a multiplication or division, the low half or the quotient. The
     * floating-point status is none. */
    struct value_place result;
    /* For a store, what it takes its value from. */
    struct value_place stored;

    /* A load or store names the address `base` + `index` + `offset`. One that `aligns` refers to
     * the aligned word there. */
    uint8_t base, index; /* the zero register, if not used */
    bool aligns;
    int32_t offset;
};

struct insn_operands insn_operands(const struct isa *isa, const struct insn *insn);
/* Whether `reader` reads a register that `writer` writes. */
bool insn_feeds(const struct isa *isa, const struct insn *writer, const struct insn *reader);

static inline bool register_set_has(const struct register_set *set, unsigned reg)
{
    return set->bits[reg / 64] >> reg % 64 & 1;
}

static inline void register_set_add(struct register_set *set, unsigned reg)
{
    set->bits[reg / 64] |= (uint64_t)1 << reg % 64;
}
