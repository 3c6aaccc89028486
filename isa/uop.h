/* Micro-ops: the few plain operations that every instruction of every ISA is made of.
 *
 * Registers are 64 bits wide and numbered in one file: the ISA's own from 0, then temporaries,
 * which live for one instruction. A 32-bit integer is held sign-extended. An instruction's
 * micro-ops change no ISA register before the last one that can fault, so faults are precise.
 * The numbers of `enum uop_code` are not stored in any file. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum {
    UOP_FIRST_TEMP = 80, /* ISA registers lie below */
    UOP_REGS = 96,
    UOP_IMM = 254,  /* as `b`: the operand is `imm` */
    UOP_NONE = 255, /* the operand is not used */
    UOP_MAX = 24,   /* micro-ops in one instruction */
};

enum uop_code {
    /* Pure: dst = op(a, b, c), on `size` bytes (4 or 8). A 4-byte result is sign-extended. */
    UOP_MOV, /* dst = b */
    UOP_ADD,
    UOP_SUB,
    UOP_AND,
    UOP_OR,
    UOP_XOR,
    UOP_SHL, /* shift counts are taken modulo the width */
    UOP_SHR,
    UOP_SAR,
    UOP_ROR,
    UOP_MUL,
    UOP_DIV, /* a divisor of 0 is taken as 1, and a quotient that overflows wraps */
    UOP_DIVU,
    UOP_REM,
    UOP_REMU,
    UOP_EQ, /* comparisons give 0 or 1 */
    UOP_NE,
    UOP_LT,
    UOP_LTU,
    UOP_CLZ,
    UOP_CTZ,
    UOP_POPCOUNT,
    UOP_MULH, /* the high half of the product; these two are for 8 bytes only */
    UOP_MULHU,
    UOP_BYTE_MASK, /* byte i of dst is all ones if bit i of a is set */
    UOP_BYTES_GE,  /* bit i of dst is set if byte i of a is at least that of b, unsigned */
    UOP_SELECT,    /* dst = c ? a : b */
    UOP_LAST_PURE = UOP_SELECT,

    /* Memory: `size` bytes at a + imm. An instruction has at most one of these. */
    UOP_LOAD, /* zero-extends */
    UOP_LOAD_SIGNED,
    UOP_LOAD_LINKED,
    UOP_STORE,             /* stores b */
    UOP_STORE_MASKED,      /* stores those bits of b that are set in c */
    UOP_STORE_CONDITIONAL, /* stores b if the link holds; dst = whether it did */

    /* Control. An unconditional direct transfer needs no micro-op: see `struct insn`. */
    UOP_BRANCH,  /* the transfer is taken if a is not 0 */
    UOP_JUMP,    /* the transfer goes to the address in a */
    UOP_TRAP,    /* raises the `enum fault_kind` imm if a is not 0, or is UOP_NONE */
    UOP_SYSCALL, /* may change any register but the stack pointer; if INSN_PRIVILEGED, only dst */

    /* dst = floating-point operation imm on a, b, c. Reads and writes the ISA's status register,
     * where even an operation that traps leaves its cause. A UOP_OR into that register may set
     * sticky flags, and nothing else. */
    UOP_FLOAT,
};

struct uop {
    uint8_t code; /* enum uop_code */
    uint8_t size;
    uint8_t dst, a, b, c;
    int64_t imm;
};

/* A value of `size` bytes (1 to 8), extended to 64 bits. */
static inline int64_t uop_signed(uint64_t value, unsigned size)
{
    unsigned spare = 64 - 8 * size;
    return (int64_t)(value << spare) >> spare;
}

static inline uint64_t uop_unsigned(uint64_t value, unsigned size)
{
    return value & UINT64_MAX >> (64 - 8 * size);
}

/* The part of uop_evaluate that is too rare to be inline. The result is not yet extended. */
uint64_t uop_evaluate_rare(enum uop_code code, unsigned size, uint64_t a, uint64_t b);

static inline uint64_t uop_evaluate_unextended(enum uop_code code, unsigned size, uint64_t a,
                                               uint64_t b, uint64_t c)
{
    switch (code) {
    case UOP_MOV:
        return b;
    case UOP_ADD:
        return a + b;
    case UOP_SUB:
        return a - b;
    case UOP_AND:
        return a & b;
    case UOP_OR:
        return a | b;
    case UOP_XOR:
        return a ^ b;
    case UOP_SHL:
        return a << (b & (8 * size - 1));
    case UOP_SHR:
        return uop_unsigned(a, size) >> (b & (8 * size - 1));
    case UOP_SAR:
        return (uint64_t)(uop_signed(a, size) >> (b & (8 * size - 1)));
    case UOP_MUL:
        return a * b;
    case UOP_EQ:
        return uop_unsigned(a ^ b, size) == 0;
    case UOP_NE:
        return uop_unsigned(a ^ b, size) != 0;
    case UOP_LT:
        return uop_signed(a, size) < uop_signed(b, size);
    case UOP_LTU:
        return uop_unsigned(a, size) < uop_unsigned(b, size);
    case UOP_SELECT:
        return c ? a : b;
    default:
        return uop_evaluate_rare(code, size, a, b);
    }
}

/* The result of a pure micro-op, given its operands' values. It is inline because it is the inner
 * loop of the interpreter and of the trace regenerator. */
static inline uint64_t uop_evaluate(enum uop_code code, unsigned size, uint64_t a, uint64_t b,
                                    uint64_t c)
{
    uint64_t result = uop_evaluate_unextended(code, size, a, b, c);
    return size == sizeof(int32_t) ? (uint64_t)(int32_t)result : result;
}
