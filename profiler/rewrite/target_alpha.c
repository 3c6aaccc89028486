/* Encodings and registers for rewriting Alpha. Nothing here needs an extension. */
#include "isa/alpha/alpha.h"
#include "profiler/rewrite/target.h"

enum { RA = 1 << 21, RB = 1 << 16, RC = 1, LITERAL = 1 << 13, HAS_LITERAL = 1 << 12 };
enum { ALPHA_FRAME = 15, ALPHA_T10 = 24, ALPHA_T11 = 25, ALPHA_AT = 28, UNOP = 0x2ffe0000 };

/* clang-format off */
#define ONE(...) {1, {{__VA_ARGS__}}}
#define OPCODE(number) ((uint32_t)(number) << 26)
#define OPERATE(opcode, function) (OPCODE(opcode) | (function) << 5)
#define THREE_REGISTERS(opcode, function) ONE(OPERATE(opcode, function), .d = RC, .a = RA, .b = RB)
#define WITH_LITERAL(opcode, function) \
    ONE(OPERATE(opcode, function) | HAS_LITERAL, .d = RC, .a = RA, .imm = LITERAL)
#define MEMORY(opcode) ONE(OPCODE(opcode), .d = RA, .a = RB, .imm = 1)

static const struct op_code codes[OP_COUNT] = {
    [OP_ADD]               = THREE_REGISTERS(0x10, 0x20),
    [OP_SUB]               = THREE_REGISTERS(0x10, 0x29),
    [OP_BELOW]             = THREE_REGISTERS(0x10, 0x1d),
    [OP_ADD_IMM]           = MEMORY(0x08),
    [OP_HIGH]              = ONE(OPCODE(0x09) | ALPHA_ZERO * RB, .d = RA, .imm = 1),
    [OP_AND_IMM]           = WITH_LITERAL(0x11, 0x00),
    [OP_BELOW_IMM]         = WITH_LITERAL(0x10, 0x1d),
    [OP_SHL]               = WITH_LITERAL(0x12, 0x39),
    [OP_SHR]               = WITH_LITERAL(0x12, 0x34),
    [OP_LOAD]              = MEMORY(0x29),
    [OP_STORE]             = MEMORY(0x2d),
    [OP_LOAD_WORD]         = MEMORY(0x28),
    [OP_LOAD_LINKED]       = MEMORY(0x2b),
    [OP_STORE_CONDITIONAL] = MEMORY(0x2f),
    [OP_LOAD_BYTE]    = {2, {{OPCODE(0x0b),        .d = RA, .a = RB},           /* ldq_u */
                             {OPERATE(0x12, 0x06), .d = RA + RC, .a = RB}}},    /* extbl */
    [OP_STORE_BYTE]   = {5, {{OPCODE(0x0b),        .b = RA, .a = RB},           /* ldq_u */
                             {OPERATE(0x12, 0x02), .b = RA + RC, .a = RB},      /* mskbl */
                             {OPERATE(0x12, 0x0b), .d = RA + RC, .a = RB},      /* insbl */
                             {OPERATE(0x11, 0x20), .b = RA + RC, .d = RB},      /* or */
                             {OPCODE(0x0f),        .b = RA, .a = RB}}},         /* stq_u */
    [OP_IF_DIFFERENT] = {2, {{OPERATE(0x11, 0x40), .d = RA + RC, .a = RB},      /* xor */
                             {OPCODE(0x3d),        .d = RA}}},                  /* bne */
    [OP_IF_ZERO]           = ONE(OPCODE(0x39), .d = RA),
    [OP_IF_NOT_ZERO]       = ONE(OPCODE(0x3d), .d = RA),
    [OP_GOTO]              = ONE(.fixed = OPCODE(0x30) | ALPHA_ZERO * RA),
    [OP_CALL]              = ONE(OPCODE(0x34), .d = RA),
    [OP_GOTO_REG]          = ONE(OPCODE(0x1a) | ALPHA_ZERO * RA, .a = RB),
    [OP_CALL_REG]          = ONE(OPCODE(0x1a) | 1 << 14, .d = RA, .a = RB),
    [OP_SYSCALL]           = ONE(.fixed = 0x83),
    [OP_TRAP]              = ONE(.fixed = 0x80),
    [OP_NOP]               = ONE(.fixed = UNOP),
};
/* clang-format on */

static bool aim(uint32_t *word, guest_addr pc, guest_addr to)
{
    const int64_t span = 1 << 21;
    int64_t offset = (int64_t)(to - pc - INSN_BYTES) / INSN_BYTES;
    *word = (uint32_t)((*word & -span) | (offset & (span - 1)));
    return offset >= -span / 2 && offset < span / 2;
}

static bool is_filler(uint32_t word)
{
    enum { NOP = 0x47ff041f, FNOP = 0x5fff041f };
    return word == UNOP || word == NOP || word == FNOP;
}

const struct target target_alpha = {
    .codes = codes,
    .base = ALPHA_AT,
    .callee = ALPHA_PV,
    .frame = ALPHA_FRAME,
    .spare = 1U << ALPHA_AT | 1U << ALPHA_T10 | 1U << ALPHA_T11,
    .preserved = 0x7fU << ALPHA_S0 | 1U << ALPHA_SP,
    .work = {9, 10, 11, 12, 13, 14, 15},
    .getpid = "getxpid",
    .gp_offset = 0x8000,
    .frames = {{"rt_sigreturn", .context = 128, .pc = 64}, {"sigreturn", .context = 0, .pc = 16}},
    .sigreturn_offset = 2 * INSN_BYTES,
    .aim = aim,
    .is_filler = is_filler,
};
