/* Encodings and registers for rewriting MIPS32 and MIPS64. Nothing here is newer than MIPS II, or
 * MIPS III for 64 bits. */
#include "isa/mips/mips.h"
#include "profiler/rewrite/target.h"

enum { RS = 1 << 21, RT = 1 << 16, RD = 1 << 11, SA = 1 << 6, OPCODE_SHIFT = 26 };
enum { MIPS_T6 = 14, MIPS_T8 = 24 };

/* clang-format off */
#define ONE(...) {1, {{__VA_ARGS__}}}
#define OPCODE(number) (uint32_t)(number) << OPCODE_SHIFT
#define THREE_REGISTERS(function) ONE(function, .d = RD, .a = RS, .b = RT)
#define IMMEDIATE(opcode) ONE(OPCODE(opcode), .d = RT, .a = RS, .imm = 1)
#define SHIFT(function) ONE(function, .d = RD, .a = RT, .imm = SA)

#define CODES(addu, subu, addiu, sll, srl, load, store, ll, sc) {   \
    [OP_ADD]               = THREE_REGISTERS(addu),                 \
    [OP_SUB]               = THREE_REGISTERS(subu),                 \
    [OP_BELOW]             = THREE_REGISTERS(0x2b),                 \
    [OP_ADD_IMM]           = IMMEDIATE(addiu),                      \
    [OP_HIGH]              = ONE(OPCODE(0x0f), .d = RT, .imm = 1),  \
    [OP_AND_IMM]           = IMMEDIATE(0x0c),                       \
    [OP_BELOW_IMM]         = IMMEDIATE(0x0b),                       \
    [OP_SHL]               = SHIFT(sll),                            \
    [OP_SHR]               = SHIFT(srl),                            \
    [OP_LOAD]              = IMMEDIATE(load),                       \
    [OP_STORE]             = IMMEDIATE(store),                      \
    [OP_LOAD_WORD]         = IMMEDIATE(0x23),                       \
    [OP_LOAD_LINKED]       = IMMEDIATE(ll),                         \
    [OP_STORE_CONDITIONAL] = IMMEDIATE(sc),                         \
    [OP_LOAD_BYTE]         = IMMEDIATE(0x24),                       \
    [OP_STORE_BYTE]        = IMMEDIATE(0x28),                       \
    [OP_IF_ZERO]           = ONE(OPCODE(0x04), .d = RS),            \
    [OP_IF_NOT_ZERO]       = ONE(OPCODE(0x05), .d = RS),            \
    [OP_IF_DIFFERENT]      = ONE(OPCODE(0x05), .d = RS, .a = RT),   \
    [OP_GOTO]              = ONE(.fixed = OPCODE(0x02)),            \
    [OP_CALL]              = ONE(.fixed = OPCODE(0x03)),            \
    [OP_GOTO_REG]          = ONE(0x08, .a = RS),                    \
    [OP_CALL_REG]          = ONE(0x09, .d = RD, .a = RS),           \
    [OP_SYSCALL]           = ONE(.fixed = 0x0c),                    \
    [OP_TRAP]              = ONE(.fixed = 0x0d),                    \
    [OP_NOP]               = ONE(.fixed = 0),                       \
}

static const struct op_code codes32[OP_COUNT] = CODES(0x21, 0x23, 0x09, 0x00, 0x02, 0x23, 0x2b, 0x30, 0x38);
static const struct op_code codes64[OP_COUNT] = CODES(0x2d, 0x2f, 0x19, 0x38, 0x3a, 0x37, 0x3f, 0x34, 0x3c);
/* clang-format on */

static bool aim(uint32_t *word, guest_addr pc, guest_addr to)
{
    enum { OPCODE_J = 2, OPCODE_JAL = 3, REGION_BITS = 28 };
    unsigned opcode = *word >> OPCODE_SHIFT;
    if (opcode == OPCODE_J || opcode == OPCODE_JAL) {
        *word = OPCODE(opcode) | (uint32_t)(to % (1U << REGION_BITS) / INSN_BYTES);
        return (pc + INSN_BYTES) >> REGION_BITS == to >> REGION_BITS;
    }
    int64_t offset = (int64_t)(to - pc - INSN_BYTES) / INSN_BYTES;
    *word = (*word & ~(uint32_t)UINT16_MAX) | (uint16_t)offset;
    return offset == (int16_t)offset;
}

static uint32_t without_link(uint32_t word)
{
    enum { AND_LINK = 0x10 * RT };
    return word & ~(uint32_t)AND_LINK;
}

/* The second is `move at,at`, which some assemblers use for the first. */
static bool is_filler(uint32_t word)
{
    return word == 0 || word == 0x00200825;
}

#define COMMON                                                                                 \
    .has_slots = true, .has_short_branches = true, .base = MIPS_AT, .callee = MIPS_T9,         \
    .frame = MIPS_S8, .spare = 1U << MIPS_AT | 1U << MIPS_T6 | 1U << MIPS_T8,                  \
    .preserved = 0xffU << MIPS_S0 | 1U << MIPS_SP | 1U << MIPS_S8,                             \
    .work = {16, 17, 18, 19, 20, 21, 22}, .gp_offset = 0x7ff0, .sigreturn_offset = INSN_BYTES, \
    .getpid = "getpid", .aim = aim, .without_link = without_link, .is_filler = is_filler

const struct target target_mips32 = {
    COMMON,
    .codes = codes32,
    .frames = {{"rt_sigreturn", .context = 152, .pc = 32}, {"sigreturn", .context = 24, .pc = 8}},
};

const struct target target_mips64 = {
    COMMON,
    .codes = codes64,
    .frames = {{"rt_sigreturn", .context = 152, .pc = 616}},
};
