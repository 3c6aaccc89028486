/* Encodes the x86-64 instructions that the translator needs. The caller sees to it that there is
 * room. Encodings are those of the Intel manual, volume 2. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* clang-format off */
enum x86_register {
    RAX, RCX, RDX, RBX, RSP, RBP, RSI, RDI, R8, R9, R10, R11, R12, R13, R14, R15, NO_REGISTER
};

/* The low bit negates a condition. */
enum x86_condition {
    CC_OVERFLOW, CC_NO_OVERFLOW,
    CC_BELOW, CC_NOT_BELOW, CC_EQUAL, CC_NOT_EQUAL, CC_NOT_ABOVE, CC_ABOVE, CC_SIGN, CC_NO_SIGN,
    CC_PARITY, CC_NO_PARITY, CC_LESS, CC_NOT_LESS, CC_NOT_GREATER, CC_GREATER, CC_ALWAYS
};

enum x86_alu { ALU_ADD, ALU_OR, ALU_AND = 4, ALU_SUB, ALU_XOR, ALU_CMP };
enum x86_shift { SHIFT_ROL, SHIFT_ROR, SHIFT_SHL = 4, SHIFT_SHR, SHIFT_SAR = 7 };
enum { MXCSR_LOAD = 2, MXCSR_STORE }; /* in place of X86_MXCSR's register */
enum { PREFETCH_NEAREST = 1 };        /* and of X86_PREFETCH's */
enum x86_unary { UNARY_NOT = 2, UNARY_NEG, UNARY_MUL, UNARY_IMUL, UNARY_DIV, UNARY_IDIV };

/* Opcodes that take a register and an operand: a prefix, the escape byte 0F, and the last byte. */
enum x86_opcode {
    X86_MOVSXD = 0x63, X86_TEST = 0x85, X86_STORE8 = 0x88, X86_STORE = 0x89, X86_LOAD = 0x8b,
    X86_LEA = 0x8d, X86_CMOV = 0x0f40, X86_IMUL = 0x0faf, X86_MOVZX8 = 0x0fb6, X86_MOVZX16 = 0x0fb7,
    X86_BSF = 0x0fbc, X86_BSR = 0x0fbd, X86_MOVSX8 = 0x0fbe, X86_MOVSX16 = 0x0fbf,
    X86_POPCNT = 0xf30fb8, X86_PREFETCH = 0x0f18,

    X86_MOVAPS = 0x0f28, X86_TO_XMM = 0x660f6e, X86_FROM_XMM = 0x660f7e,
    X86_PCMPEQB = 0x660f74, X86_PMOVMSKB = 0x660fd7, X86_PMAXUB = 0x660fde,
    X86_UCOMISS = 0x0f2e, X86_UCOMISD = 0x660f2e, X86_MXCSR = 0x0fae,

    /* These need one of the two prefixes after them. */
    X86_FROM_INTEGER = 0x0f2a, X86_TRUNCATE = 0x0f2c, X86_ROUND = 0x0f2d, X86_SQRT = 0x0f51,
    X86_FADD = 0x0f58, X86_FMUL = 0x0f59, X86_OTHER_PRECISION = 0x0f5a, X86_FSUB = 0x0f5c,
    X86_FDIV = 0x0f5e,
    X86_DOUBLE = 0xf20000, X86_SINGLE = 0xf30000,
};
/* clang-format on */

struct x86 {
    uint8_t *next;
};

struct x86_operand {
    enum { OPERAND_REGISTER, OPERAND_MEMORY, OPERAND_GUEST, OPERAND_ABSOLUTE } kind;
    uint8_t base, index, scale_bits; /* OPERAND_GUEST adds the GS base */
    int64_t offset;                  /* OPERAND_ABSOLUTE: an address that x86_reaches */
};

static inline struct x86_operand x86_register(unsigned number)
{
    return (struct x86_operand){OPERAND_REGISTER, (uint8_t)number, NO_REGISTER, 0, 0};
}

static inline struct x86_operand x86_memory(unsigned base, int64_t offset)
{
    return (struct x86_operand){OPERAND_MEMORY, (uint8_t)base, NO_REGISTER, 0, offset};
}

static inline struct x86_operand x86_indexed(unsigned base, unsigned index, unsigned scale_bits,
                                             int64_t offset)
{
    return (struct x86_operand){OPERAND_MEMORY, (uint8_t)base, (uint8_t)index, (uint8_t)scale_bits,
                                offset};
}

static inline struct x86_operand x86_absolute(const void *address)
{
    return (struct x86_operand){OPERAND_ABSOLUTE, NO_REGISTER, NO_REGISTER, 0, (intptr_t)address};
}

static inline bool x86_fits_immediate(int64_t value)
{
    return value == (int32_t)value;
}

/* Whether this host can run the code. */
bool x86_is_host(void);

bool x86_reaches(const struct x86 *x86, const void *address);

/* `size` is that of the operation in bytes. `reg` may also be an XMM register. */
void x86_op(struct x86 *x86, unsigned opcode, unsigned size, unsigned reg,
            struct x86_operand operand);

/* These leave the flags alone. */
void x86_set(struct x86 *x86, unsigned reg, uint64_t value);
void x86_store_immediate(struct x86 *x86, unsigned size, struct x86_operand to, int32_t value);
void x86_swap_bytes(struct x86 *x86, unsigned size, unsigned reg);            /* of 4 or 8 */
void x86_set_if(struct x86 *x86, enum x86_condition condition, unsigned reg); /* its low byte */
void x86_push(struct x86 *x86, struct x86_operand operand);
void x86_pop(struct x86 *x86, unsigned reg);

void x86_alu(struct x86 *x86, enum x86_alu alu, unsigned size, unsigned reg,
             struct x86_operand from);
void x86_alu_to(struct x86 *x86, enum x86_alu alu, unsigned size, struct x86_operand to,
                unsigned reg);
void x86_alu_immediate(struct x86 *x86, enum x86_alu alu, unsigned size, struct x86_operand to,
                       int32_t value);
void x86_test_immediate(struct x86 *x86, unsigned size, struct x86_operand operand, int32_t value);
void x86_shift(struct x86 *x86, enum x86_shift shift, unsigned size, unsigned reg, unsigned count);
void x86_shift_by_cl(struct x86 *x86, enum x86_shift shift, unsigned size, unsigned reg);
void x86_unary(struct x86 *x86, enum x86_unary unary, unsigned size, struct x86_operand operand);
void x86_sign_to_rdx(struct x86 *x86, unsigned size);

/* A jump or call returns its end, for x86_patch. Its target may be NULL until then. */
uint8_t *x86_jump(struct x86 *x86, enum x86_condition condition, const uint8_t *target);
uint8_t *x86_call(struct x86 *x86, const uint8_t *target);
void x86_patch(uint8_t *jump_end, const uint8_t *target);
const uint8_t *x86_target(const uint8_t *jump_end);
void x86_jump_through(struct x86 *x86, struct x86_operand operand);
void x86_call_through(struct x86 *x86, struct x86_operand operand);
void x86_return(struct x86 *x86, unsigned bytes_to_drop);

void x86_data(struct x86 *x86, const void *data, unsigned size);
