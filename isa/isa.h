/* What an instruction means, for any ISA. Nothing here has state or does I/O. */
#pragma once

#include <stddef.h>

#include "isa/float_form.h"
#include "isa/uop.h"

typedef uint64_t guest_addr;

enum { INSN_BYTES = 4, INSN_TEXT_MAX = 64, ISA_BUSIEST = 10 };

enum fault_kind {
    FAULT_NONE,
    FAULT_UNMAPPED,
    FAULT_PROTECTED,
    FAULT_MISALIGNED,
    FAULT_ILLEGAL,     /* reserved or privileged */
    FAULT_UNSUPPORTED, /* belongs to an extension that qsim does not run */
    FAULT_BREAK,       /* a break or trap instruction */
    FAULT_OVERFLOW,
    FAULT_DIVIDE, /* the break or trap that compilers use for division by zero */
    FAULT_FLOAT,
};

enum insn_flow {
    FLOW_NEXT,    /* goes on to the next instruction, unless it faults */
    FLOW_JUMP,    /* a branch or jump */
    FLOW_CALL,    /* the same, leaving a return address; not the idiom that only reads the pc */
    FLOW_RETURN,  /* an indirect jump through the return address register */
    FLOW_SYSCALL, /* asks the kernel, then goes on */
    FLOW_FAULT,   /* always faults */
};

enum insn_flag {
    INSN_CONDITIONAL = 1 << 0, /* not set where the operands make it always taken, as in `b` */
    INSN_INDIRECT = 1 << 1,
    INSN_DELAYED = 1 << 2,   /* the next instruction is its delay slot */
    INSN_ANNULS = 1 << 3,    /* the slot is skipped when the branch is not taken */
    INSN_TAIL_CALL = 1 << 4, /* an indirect jump through the register that the ABI calls through */
    INSN_LOADS = 1 << 5,
    INSN_STORES = 1 << 6,
    INSN_PRIVILEGED = 1 << 7, /* a board runs it; it may change the mode and the address map */
};

/* What the state of a whole processor must allow, for some instructions to run. */
enum insn_right {
    RIGHT_PRIVILEGED = 1 << 0,
    RIGHT_THREAD_POINTER = 1 << 1,
    RIGHT_WIDE_FLOATS = 1 << 2,
    RIGHT_NARROW_FLOATS = 1 << 3, /* serves too, with the meaning that `narrow_floats` gives */
    RIGHT_FLOATS = RIGHT_WIDE_FLOATS | RIGHT_NARROW_FLOATS,
};

/* The rows of the instruction mix. */
enum insn_class {
    CLASS_ALU,
    CLASS_MULDIV,
    CLASS_LOAD,
    CLASS_STORE,
    CLASS_BRANCH,
    CLASS_CALL,
    CLASS_RETURN,
    CLASS_FLOAT,
    CLASS_NOP,
    CLASS_SYSTEM,
    CLASS_COUNT
};

struct insn {
    guest_addr target; /* of a direct transfer */
    uint32_t word;
    uint16_t row;        /* in the ISA's table */
    uint8_t flow;        /* enum insn_flow */
    uint8_t flags;       /* enum insn_flag */
    uint8_t class;       /* enum insn_class */
    uint8_t cycles;      /* its latency in the model of cycles.h; at least 1 */
    uint8_t stall;       /* 0, or cycles_of_stall where the next word is known */
    uint8_t access_size; /* of its memory reference */
};

enum register_kind { REGISTER_INTEGER, REGISTER_FLOAT, REGISTER_CONTROL };

struct isa_register {
    const char *name; /* without the `$` */
    enum register_kind kind;
    const char *alias; /* may be NULL */
};

/* Where the ABI puts arguments and results. A floating-point result is in the first such register.
 */
struct isa_convention {
    uint8_t first_word, words;               /* the integer registers for arguments */
    uint8_t first_float, floats, float_step; /* the others, and how far apart they are */
    uint8_t stack_offset;                    /* of the first argument that gets no register */
    uint8_t result_words;                    /* the integer registers from the ISA's `result` on */
};

/* One variant of an ISA: byte order and floating-point mode are part of it. */
struct isa {
    const char *name; /* names the variant in files */
    unsigned word_bytes;
    unsigned page_bits;
    guest_addr address_mask; /* turns a register's value into an address */
    guest_addr user_size;    /* programs live below this address */
    bool big_endian;

    uint8_t zero, sp, ra, gp, result, thread_pointer, float_status, first_float;
    uint8_t busiest[ISA_BUSIEST]; /* the integer registers that compiled code uses most */
    bool singles_are_wide;        /* a register holds a single as the double of the same value */
    unsigned register_count;
    const struct isa_register *registers; /* the 32 integer registers come first */
    uint64_t float_cause; /* the bits of the status that each operation sets afresh */

    /* The registers that a callee must give back as it got them, and the return address: bit N is
     * integer register N, and bit 32 + N is floating-point register N. */
    uint64_t preserved;
    struct isa_convention convention;
    /* From the thread pointer to the address of the thread's vector of TLS blocks. */
    int thread_vector_offset;

    /* A procedure may open with this much code that only sets gp, and that callers who share its gp
     * skip. If that is not 0, `is_skippable` tells the code by its two words. */
    unsigned skippable_bytes;
    bool (*is_skippable)(uint32_t first, uint32_t second);

    /* These two are NULL unless the variant is of a whole processor. */
    unsigned (*rights_of)(const struct insn *insn); /* enum insn_right */
    bool (*ends_flow)(const struct insn *insn);     /* it is privileged, and never runs on */
    const struct isa *narrow_floats; /* the variant whose floating-point registers are 32 bits */

    /* Any word decodes; one that cannot run gets FLOW_FAULT. */
    void (*decode)(const struct isa *isa, uint32_t word, guest_addr pc, struct insn *insn);
    /* Returns the number of micro-ops. None writes the zero register. */
    unsigned (*lift)(const struct isa *isa, const struct insn *insn, guest_addr pc,
                     struct uop uops[UOP_MAX]);
    /* Mnemonic, one space, operands. */
    void (*print)(const struct isa *isa, const struct insn *insn, guest_addr pc,
                  char text[INSN_TEXT_MAX]);
    /* Does a UOP_FLOAT, whose unused operands may hold anything. Returns false if it traps. */
    bool (*compute_float)(const struct uop *uop, uint64_t a, uint64_t b, uint64_t c,
                          uint64_t *status, uint64_t *result);
    /* Returns false for one that is no arithmetic, such as a write to the status register. */
    bool (*describe_float)(const struct uop *uop, struct float_form *form);
    struct float_mode (*float_mode)(uint64_t status);
    /* The extension ("DSP", "MSA" ...) that a word which cannot run belongs to, or NULL. */
    const char *(*extension_of_word)(uint32_t word);
    /* The extension that a jump to this misaligned address asks for, or NULL. */
    const char *(*extension_of_target)(guest_addr target);
    /* The double that floating-point register `number` (0 to 31) stands for. */
    double (*double_value)(const struct isa *isa, const uint64_t *registers, unsigned number);
    /* See isa_fit_register. */
    uint64_t (*fit_register)(const struct isa *isa, unsigned number, uint64_t value);
};

/* NULL if there is none of that name. MIPS32 is "mips32el" or "mips32eb", with "-fr1" added when
 * it has 32 64-bit floating-point registers. MIPS64 is "mips64el" or "mips64eb". A board has
 * "mips32el-system" or "mips32eb-system". */
const struct isa *isa_find(const char *name);

/* A register's number from its name, an alias or "r8"; -1 if there is none. */
int isa_find_register(const struct isa *isa, const char *name);

/* What a register holds after `value` is put in it from outside the guest. */
uint64_t isa_fit_register(const struct isa *isa, unsigned number, uint64_t value);

const char *isa_class_name(enum insn_class class);

static inline bool insn_transfers(const struct insn *insn)
{
    return insn->flow == FLOW_JUMP || insn->flow == FLOW_CALL || insn->flow == FLOW_RETURN;
}
