/* All that rewriting knows of one ISA: how to encode a few plain operations, and which registers
 * to use. What the program's own instructions do comes from their micro-ops. */
#pragma once

#include "isa/isa.h"

/* d, a and b are registers. Operations and references are as wide as a register, unless they say
 * otherwise, and `imm` has 16 bits with a sign. */
enum op {
    OP_ADD, /* d = a + b */
    OP_SUB,
    OP_BELOW,     /* d = a < b, unsigned */
    OP_ADD_IMM,   /* d = a + imm */
    OP_HIGH,      /* d = imm << 16 */
    OP_AND_IMM,   /* for these two, `imm` is less than 256 */
    OP_BELOW_IMM, /* d = a < imm, unsigned */
    OP_SHL,       /* d = a << imm, which is less than 32 */
    OP_SHR,

    OP_LOAD, /* d, at a + imm */
    OP_STORE,
    OP_LOAD_WORD, /* 32 bits with a sign */
    OP_LOAD_LINKED,
    OP_STORE_CONDITIONAL, /* d becomes whether it did */
    OP_LOAD_BYTE,         /* d, at a, which is another register */
    OP_STORE_BYTE,        /* the same; d and b are lost */

    /* Direct transfers get their targets from `aim`. */
    OP_IF_ZERO, /* tests d */
    OP_IF_NOT_ZERO,
    OP_IF_DIFFERENT, /* compares d with a; d is lost */
    OP_GOTO,
    OP_CALL,     /* links in d, which must be the usual register where there are delay slots */
    OP_GOTO_REG, /* to a */
    OP_CALL_REG, /* to a, and links in d */
    OP_SYSCALL,
    OP_TRAP,
    OP_NOP,
    OP_COUNT
};

enum { OP_MAX_WORDS = 5, WORK_REGISTERS = 7, SIGNAL_FRAMES = 2 };

/* A word is `fixed` plus each operand times its factor. */
struct op_word {
    uint32_t fixed, d, a, b, imm;
};

struct op_code {
    unsigned count;
    struct op_word words[OP_MAX_WORDS];
};

/* What Linux puts on the stack for a signal handler. */
struct signal_frame {
    const char *sigreturn; /* the system call that takes it off; NULL if this frame is unused */
    unsigned context;      /* the handler's third argument, less the stack pointer */
    unsigned pc;           /* from the context to the 64 bits of the interrupted address */
};

struct target {
    const struct op_code *codes; /* by enum op */
    bool has_slots;
    bool has_short_branches; /* a conditional one reaches less far than OP_GOTO */

    uint8_t base;       /* points near the counters, wherever the program has no use for it */
    uint8_t callee;     /* holds the address of a procedure that is called through a pointer */
    uint8_t frame;      /* the frame pointer, where there is one */
    uint32_t spare;     /* `base`, and others that the ABI passes nothing in */
    uint32_t preserved; /* those that the ABI has a procedure preserve */
    uint8_t work[WORK_REGISTERS]; /* for the run-time code: they survive a system call */

    const char *getpid;                        /* the name of that system call */
    unsigned gp_offset;                        /* from the start of the global offset table */
    struct signal_frame frames[SIGNAL_FRAMES]; /* the first is for SA_SIGINFO */
    unsigned sigreturn_offset; /* from a handler's return address to the system call there */

    /* Points a direct transfer at `to`. False if it does not reach. */
    bool (*aim)(uint32_t *word, guest_addr pc, guest_addr to);
    /* A conditional transfer that links, without that. NULL if the ISA has none. */
    uint32_t (*without_link)(uint32_t word);
    /* Whether a word only fills room. */
    bool (*is_filler)(uint32_t word);
};

extern const struct target target_mips32, target_mips64, target_alpha;

static inline uint32_t register_bit(unsigned number)
{
    return (uint32_t)1 << number;
}
