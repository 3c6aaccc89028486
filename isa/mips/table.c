/* Every instruction of MIPS32 and MIPS64 Release 2, once.
 *
 * A mask covers every bit that is not an operand, since extensions and Release 6 reuse the bits
 * that Release 2 leaves 0. ROW puts a row first in its slot and ALT(n, ...) puts it nth; the
 * compiler reports two rows in one place. docs/isa.md explains the cycles. */
#include "isa/mips/lift.h"

#define ALT(place, name_, mask_, match_, operands_, class_, cycles_, ...)             \
    [SLOT_OF(match_) + (place)] = &(const struct mips_row)                            \
    {                                                                                 \
        .name = (name_), .mask = (mask_), .match = (match_), .operands = (operands_), \
        .class = CLASS_##class_, .cycles = (cycles_), .lift = __VA_ARGS__             \
    }
#define ROW(...) ALT(0, __VA_ARGS__)
/* These two are for rows that only MIPS64 has. */
#define ALT64(...) ALT(__VA_ARGS__, .is_wide = true)
#define ROW64(...) ALT64(0, __VA_ARGS__)

/* What follows the lifting function in a row. */
#define OP(op_, size_) .op = (op_), .size = (size_)
#define FORMATS(from_, to_) .from = FORMAT_##from_, .to = FORMAT_##to_
#define MOVES(format, size_) FORMATS(format, format), .size = (size_)
#define LIKELY INSN_ANNULS
#define TRANSFER(flow_, flags_, refine_) \
    .flow = (flow_), .flags = INSN_DELAYED | (flags_), .refine = (refine_)
#define BRANCH(test, flow_, flags_) \
    mips_branch, .op = (test), TRANSFER(flow_, INSN_CONDITIONAL | (flags_), mips_branch_flow)
#define BRANCH_CC(test, flags_)   \
    mips_branch_cc, .op = (test), \
                    TRANSFER(FLOW_JUMP, INSN_CONDITIONAL | (flags_), mips_branch_target)
#define JUMP(flow_) mips_jump, TRANSFER(flow_, 0, mips_jump_target)
#define JUMP_REGISTER(flow_) mips_jump_register, TRANSFER(flow_, INSN_INDIRECT, mips_register_flow)
#define TRAP(test) mips_trap, .op = (test), .refine = mips_trap_flow, .system = SYSTEM_TRAP
#define TRAP_IMM(test) mips_trap_imm, .op = (test), .system = SYSTEM_TRAP
#define FAULT(kind) mips_fault, .op = (kind), .flow = FLOW_FAULT
#define PRIVILEGED(op_) FAULT(FAULT_ILLEGAL), .system = SYSTEM_##op_

/* A row for format S, and after it the one for format D. */
#define S_AND_D(place, name, mask, match, operands, s_cycles, d_cycles, s_to, d_to, ...)          \
    ALT(place, name ".s", mask, match, operands, FLOAT, s_cycles, __VA_ARGS__, FORMATS(S, s_to)), \
        ALT((place) + 1, name ".d", mask, (match) | 1 << 21, operands, FLOAT, d_cycles,           \
            __VA_ARGS__, FORMATS(D, d_to))
#define FPU(name, mask, match, operands, s_cycles, d_cycles, ...) \
    S_AND_D(0, name, mask, match, operands, s_cycles, d_cycles, S, D, __VA_ARGS__)
#define TO_INTEGER(name, match, format, op_) \
    S_AND_D(0, name, 0xffff003f, match, "D,S", 4, 4, format, format, mips_float, .op = (op_))
#define CONVERT(place, name, match, from_, to_)                                           \
    ALT(place, name, 0xffff003f, match, "D,S", FLOAT, 4, mips_float, .op = FLOAT_CONVERT, \
        FORMATS(from_, to_))
#define COMPARISON(name, match) \
    FPU("c." name, 0xffe000ff, match, "M,S,T", 2, 2, mips_compare, .op = FLOAT_COMPARE)
#define MULTIPLY_ADD(name, match, op_)                                                        \
    ROW(name ".s", 0xfc00003f, match, "D,R,S,T", FLOAT, 8, mips_float, .op = (op_),           \
        FORMATS(S, S)),                                                                       \
        ROW(name ".d", 0xfc00003f, (match) + 1, "D,R,S,T", FLOAT, 9, mips_float, .op = (op_), \
            FORMATS(D, D))

/* clang-format off */
const struct mips_row *const mips_table[MIPS_ROWS + 1] = {
    /* name, mask, match, operands, class, cycles, lifting function, and what that needs */

    /* Arithmetic and logic. */
    ROW("add",   0xfc0007ff, 0x00000020, "d,s,t", ALU, 1, mips_checked, OP(UOP_ADD, 4)),
    ROW("addu",  0xfc0007ff, 0x00000021, "d,s,t", ALU, 1, mips_add_words, .op = UOP_ADD),
    ROW("sub",   0xfc0007ff, 0x00000022, "d,s,t", ALU, 1, mips_checked, OP(UOP_SUB, 4)),
    ROW("subu",  0xfc0007ff, 0x00000023, "d,s,t", ALU, 1, mips_add_words, .op = UOP_SUB),
    ROW("and",   0xfc0007ff, 0x00000024, "d,s,t", ALU, 1, mips_binary, .op = UOP_AND),
    ROW("or",    0xfc0007ff, 0x00000025, "d,s,t", ALU, 1, mips_binary, .op = UOP_OR),
    ROW("xor",   0xfc0007ff, 0x00000026, "d,s,t", ALU, 1, mips_binary, .op = UOP_XOR),
    ROW("nor",   0xfc0007ff, 0x00000027, "d,s,t", ALU, 1, mips_nor),
    ROW("slt",   0xfc0007ff, 0x0000002a, "d,s,t", ALU, 1, mips_binary, .op = UOP_LT),
    ROW("sltu",  0xfc0007ff, 0x0000002b, "d,s,t", ALU, 1, mips_binary, .op = UOP_LTU),
    ROW("addi",  0xfc000000, 0x20000000, "t,s,j", ALU, 1, mips_checked_imm, OP(UOP_ADD, 4)),
    ROW("addiu", 0xfc000000, 0x24000000, "t,s,j", ALU, 1, mips_signed_imm, OP(UOP_ADD, 4)),
    ROW("slti",  0xfc000000, 0x28000000, "t,s,j", ALU, 1, mips_signed_imm, .op = UOP_LT),
    ROW("sltiu", 0xfc000000, 0x2c000000, "t,s,j", ALU, 1, mips_signed_imm, .op = UOP_LTU),
    ROW("andi",  0xfc000000, 0x30000000, "t,s,i", ALU, 1, mips_unsigned_imm, .op = UOP_AND),
    ROW("ori",   0xfc000000, 0x34000000, "t,s,i", ALU, 1, mips_unsigned_imm, .op = UOP_OR),
    ROW("xori",  0xfc000000, 0x38000000, "t,s,i", ALU, 1, mips_unsigned_imm, .op = UOP_XOR),
    ROW("lui",   0xffe00000, 0x3c000000, "t,i",   ALU, 1, mips_lui, .size = 4),
    ROW("movz",  0xfc0007ff, 0x0000000a, "d,s,t", ALU, 1, mips_move_if, .op = IF_EQ),
    ROW("movn",  0xfc0007ff, 0x0000000b, "d,s,t", ALU, 1, mips_move_if, .op = IF_NE),

    /* Shifts and bit fields. nop, ssnop, ehb and pause are all `sll zero,zero`. */
    ROW("sll",     0xfffff83f, 0x00000000, "d,t,<", NOP, 1, mips_nothing),
    ALT(1, "sll",  0xffe0003f, 0x00000000, "d,t,<", ALU, 1, mips_shift, OP(UOP_SHL, 4)),
    ROW("srl",     0xffe0003f, 0x00000002, "d,t,<", ALU, 1, mips_shift, OP(UOP_SHR, 4)),
    ALT(1, "ror",  0xffe0003f, 0x00200002, "d,t,<", ALU, 1, mips_shift, OP(UOP_ROR, 4)),
    ROW("sra",     0xffe0003f, 0x00000003, "d,t,<", ALU, 1, mips_shift, .op = UOP_SAR),
    ROW("sllv",    0xfc0007ff, 0x00000004, "d,t,s", ALU, 1, mips_shift_by, OP(UOP_SHL, 4)),
    ROW("srlv",    0xfc0007ff, 0x00000006, "d,t,s", ALU, 1, mips_shift_by, OP(UOP_SHR, 4)),
    ALT(1, "rorv", 0xfc0007ff, 0x00000046, "d,t,s", ALU, 1, mips_shift_by, OP(UOP_ROR, 4)),
    ROW("srav",    0xfc0007ff, 0x00000007, "d,t,s", ALU, 1, mips_srav),
    ROW("clz",     0xfc0007ff, 0x70000020, "d,s",   ALU, 1, mips_clz, .size = 4),
    ROW("clo",     0xfc0007ff, 0x70000021, "d,s",   ALU, 1, mips_clo, .size = 4),
    ROW("wsbh",    0xffe007ff, 0x7c0000a0, "d,t",   ALU, 1, mips_swap_bytes, .size = 4),
    ALT(1, "seb",  0xffe007ff, 0x7c000420, "d,t",   ALU, 1, mips_extend, .size = 1),
    ALT(2, "seh",  0xffe007ff, 0x7c000620, "d,t",   ALU, 1, mips_extend, .size = 2),
    ROW("ext", 0xfc00003f, 0x7c000000, "t,s,<,E", ALU, 1, mips_ext, .size = 4,
        .accepts = mips_ext_fits),
    ROW("ins", 0xfc00003f, 0x7c000004, "t,s,<,I", ALU, 1, mips_ins, .size = 4,
        .accepts = mips_ins_fits),

    /* Multiplication and division. */
    ROW("mfhi",  0xffff07ff, 0x00000010, "d",     MULDIV, 1,  mips_move_from, .op = MIPS_HI),
    ROW("mthi",  0xfc1fffff, 0x00000011, "s",     MULDIV, 1,  mips_move_to, .op = MIPS_HI),
    ROW("mflo",  0xffff07ff, 0x00000012, "d",     MULDIV, 1,  mips_move_from, .op = MIPS_LO),
    ROW("mtlo",  0xfc1fffff, 0x00000013, "s",     MULDIV, 1,  mips_move_to, .op = MIPS_LO),
    ROW("mult",  0xfc00ffff, 0x00000018, "s,t",   MULDIV, 5,  mips_mult, .op = UOP_MOV),
    ROW("multu", 0xfc00ffff, 0x00000019, "s,t",   MULDIV, 5,  mips_multu, .op = UOP_MOV),
    ROW("div",   0xfc00ffff, 0x0000001a, "d,s,t", MULDIV, 35, mips_divide, OP(UOP_DIV, 4)),
    ROW("divu",  0xfc00ffff, 0x0000001b, "d,s,t", MULDIV, 35, mips_divide, OP(UOP_DIVU, 4)),
    ROW("madd",  0xfc00ffff, 0x70000000, "s,t",   MULDIV, 5,  mips_mult, .op = UOP_ADD),
    ROW("maddu", 0xfc00ffff, 0x70000001, "s,t",   MULDIV, 5,  mips_multu, .op = UOP_ADD),
    ROW("mul",   0xfc0007ff, 0x70000002, "d,s,t", MULDIV, 5,  mips_binary, OP(UOP_MUL, 4)),
    ROW("msub",  0xfc00ffff, 0x70000004, "s,t",   MULDIV, 5,  mips_mult, .op = UOP_SUB),
    ROW("msubu", 0xfc00ffff, 0x70000005, "s,t",   MULDIV, 5,  mips_multu, .op = UOP_SUB),

    /* Loads and stores. */
    ROW("lb",  0xfc000000, 0x80000000, "t,j(s)", LOAD,  2, mips_load, OP(UOP_LOAD_SIGNED, 1)),
    ROW("lh",  0xfc000000, 0x84000000, "t,j(s)", LOAD,  2, mips_load, OP(UOP_LOAD_SIGNED, 2)),
    ROW("lwl", 0xfc000000, 0x88000000, "t,j(s)", LOAD,  2, mips_load_part, OP(SIDE_LEFT, 4)),
    ROW("lw",  0xfc000000, 0x8c000000, "t,j(s)", LOAD,  2, mips_load, OP(UOP_LOAD_SIGNED, 4)),
    ROW("lbu", 0xfc000000, 0x90000000, "t,j(s)", LOAD,  2, mips_load, OP(UOP_LOAD, 1)),
    ROW("lhu", 0xfc000000, 0x94000000, "t,j(s)", LOAD,  2, mips_load, OP(UOP_LOAD, 2)),
    ROW("lwr", 0xfc000000, 0x98000000, "t,j(s)", LOAD,  2, mips_load_part, OP(SIDE_RIGHT, 4)),
    ROW("ll",  0xfc000000, 0xc0000000, "t,j(s)", LOAD,  2, mips_load, OP(UOP_LOAD_LINKED, 4)),
    ROW("sb",  0xfc000000, 0xa0000000, "t,j(s)", STORE, 1, mips_store, .size = 1),
    ROW("sh",  0xfc000000, 0xa4000000, "t,j(s)", STORE, 1, mips_store, .size = 2),
    ROW("swl", 0xfc000000, 0xa8000000, "t,j(s)", STORE, 1, mips_store_part, OP(SIDE_LEFT, 4)),
    ROW("sw",  0xfc000000, 0xac000000, "t,j(s)", STORE, 1, mips_store, .size = 4),
    ROW("swr", 0xfc000000, 0xb8000000, "t,j(s)", STORE, 1, mips_store_part, OP(SIDE_RIGHT, 4)),
    ROW("sc",  0xfc000000, 0xe0000000, "t,j(s)", STORE, 1, mips_sc, .size = 4),

    /* Doublewords. */
    ROW64("dadd",   0xfc0007ff, 0x0000002c, "d,s,t", ALU, 1, mips_checked, OP(UOP_ADD, 8)),
    ROW64("daddu",  0xfc0007ff, 0x0000002d, "d,s,t", ALU, 1, mips_binary, OP(UOP_ADD, 8)),
    ROW64("dsub",   0xfc0007ff, 0x0000002e, "d,s,t", ALU, 1, mips_checked, OP(UOP_SUB, 8)),
    ROW64("dsubu",  0xfc0007ff, 0x0000002f, "d,s,t", ALU, 1, mips_binary, OP(UOP_SUB, 8)),
    ROW64("daddi",  0xfc000000, 0x60000000, "t,s,j", ALU, 1, mips_checked_imm, OP(UOP_ADD, 8)),
    ROW64("daddiu", 0xfc000000, 0x64000000, "t,s,j", ALU, 1, mips_signed_imm, OP(UOP_ADD, 8)),

    ROW64("dsll",      0xffe0003f, 0x00000038, "d,t,<", ALU, 1, mips_shift, OP(UOP_SHL, 8)),
    ROW64("dsrl",      0xffe0003f, 0x0000003a, "d,t,<", ALU, 1, mips_shift, OP(UOP_SHR, 8)),
    ALT64(1, "dror",   0xffe0003f, 0x0020003a, "d,t,<", ALU, 1, mips_shift, OP(UOP_ROR, 8)),
    ROW64("dsra",      0xffe0003f, 0x0000003b, "d,t,<", ALU, 1, mips_shift, OP(UOP_SAR, 8)),
    ROW64("dsll32",    0xffe0003f, 0x0000003c, "d,t,<", ALU, 1, mips_shift_far, OP(UOP_SHL, 8)),
    ROW64("dsrl32",    0xffe0003f, 0x0000003e, "d,t,<", ALU, 1, mips_shift_far, OP(UOP_SHR, 8)),
    ALT64(1, "dror32", 0xffe0003f, 0x0020003e, "d,t,<", ALU, 1, mips_shift_far, OP(UOP_ROR, 8)),
    ROW64("dsra32",    0xffe0003f, 0x0000003f, "d,t,<", ALU, 1, mips_shift_far, OP(UOP_SAR, 8)),
    ROW64("dsllv",     0xfc0007ff, 0x00000014, "d,t,s", ALU, 1, mips_shift_by, OP(UOP_SHL, 8)),
    ROW64("dsrlv",     0xfc0007ff, 0x00000016, "d,t,s", ALU, 1, mips_shift_by, OP(UOP_SHR, 8)),
    ALT64(1, "drorv",  0xfc0007ff, 0x00000056, "d,t,s", ALU, 1, mips_shift_by, OP(UOP_ROR, 8)),
    ROW64("dsrav",     0xfc0007ff, 0x00000017, "d,t,s", ALU, 1, mips_shift_by, OP(UOP_SAR, 8)),
    ROW64("dclz",      0xfc0007ff, 0x70000024, "d,s",   ALU, 1, mips_clz, .size = 8),
    ROW64("dclo",      0xfc0007ff, 0x70000025, "d,s",   ALU, 1, mips_clo, .size = 8),
    ROW64("dsbh",      0xffe007ff, 0x7c0000a4, "d,t",   ALU, 1, mips_swap_bytes, .size = 8),
    ALT64(1, "dshd",   0xffe007ff, 0x7c000164, "d,t",   ALU, 1, mips_dshd, .size = 8),

    ROW64("dext",  0xfc00003f, 0x7c000003, "t,s,<,E", ALU, 1, mips_ext, .size = 8),
    ROW64("dextm", 0xfc00003f, 0x7c000001, "t,s,<,X", ALU, 1, mips_ext, OP(HIGH_RD, 8),
          .accepts = mips_ext_fits),
    ROW64("dextu", 0xfc00003f, 0x7c000002, "t,s,>,E", ALU, 1, mips_ext, OP(HIGH_SA, 8),
          .accepts = mips_ext_fits),
    ROW64("dinsm", 0xfc00003f, 0x7c000005, "t,s,<,Y", ALU, 1, mips_ins, OP(HIGH_RD, 8)),
    ROW64("dinsu", 0xfc00003f, 0x7c000006, "t,s,>,I", ALU, 1, mips_ins, OP(HIGH_RD | HIGH_SA, 8),
          .accepts = mips_ins_fits),
    ROW64("dins",  0xfc00003f, 0x7c000007, "t,s,<,I", ALU, 1, mips_ins, .size = 8,
          .accepts = mips_ins_fits),

    ROW64("dmult",  0xfc00ffff, 0x0000001c, "s,t",   MULDIV, 9,  mips_dmult, OP(UOP_MULH, 8)),
    ROW64("dmultu", 0xfc00ffff, 0x0000001d, "s,t",   MULDIV, 9,  mips_dmult, OP(UOP_MULHU, 8)),
    ROW64("ddiv",   0xfc00ffff, 0x0000001e, "d,s,t", MULDIV, 67, mips_divide, OP(UOP_DIV, 8)),
    ROW64("ddivu",  0xfc00ffff, 0x0000001f, "d,s,t", MULDIV, 67, mips_divide, OP(UOP_DIVU, 8)),

    ROW64("lwu", 0xfc000000, 0x9c000000, "t,j(s)", LOAD,  2, mips_load, OP(UOP_LOAD, 4)),
    ROW64("ld",  0xfc000000, 0xdc000000, "t,j(s)", LOAD,  2, mips_load, OP(UOP_LOAD, 8)),
    ROW64("ldl", 0xfc000000, 0x68000000, "t,j(s)", LOAD,  2, mips_load_part, OP(SIDE_LEFT, 8)),
    ROW64("ldr", 0xfc000000, 0x6c000000, "t,j(s)", LOAD,  2, mips_load_part, OP(SIDE_RIGHT, 8)),
    ROW64("lld", 0xfc000000, 0xd0000000, "t,j(s)", LOAD,  2, mips_load, OP(UOP_LOAD_LINKED, 8)),
    ROW64("sd",  0xfc000000, 0xfc000000, "t,j(s)", STORE, 1, mips_store, .size = 8),
    ROW64("sdl", 0xfc000000, 0xb0000000, "t,j(s)", STORE, 1, mips_store_part, OP(SIDE_LEFT, 8)),
    ROW64("sdr", 0xfc000000, 0xb4000000, "t,j(s)", STORE, 1, mips_store_part, OP(SIDE_RIGHT, 8)),
    ROW64("scd", 0xfc000000, 0xf0000000, "t,j(s)", STORE, 1, mips_sc, .size = 8),

    ROW64("dmfc1", 0xffe007ff, 0x44200000, "t,S",   FLOAT,  2, mips_mfc1, MOVES(L, 8)),
    ROW64("dmtc1", 0xffe007ff, 0x44a00000, "t,S",   FLOAT,  2, mips_mtc1, MOVES(L, 8)),
    ROW64("dmfc0", 0xffe007f8, 0x40200000, "t,G,H", SYSTEM, 1, FAULT(FAULT_ILLEGAL)),
    ROW64("dmtc0", 0xffe007f8, 0x40a00000, "t,G,H", SYSTEM, 1, FAULT(FAULT_ILLEGAL)),

    /* Hints to caches, which make no reference. */
    ROW("pref",  0xfc000000, 0xcc000000, "k,j(s)", NOP,    1, mips_nothing),
    ROW("prefx", 0xfc0007ff, 0x4c00000f, "h,t(s)", NOP,    1, mips_nothing),
    ROW("sync",  0xfffff83f, 0x0000000f, "y",      SYSTEM, 1, mips_nothing),
    ROW("synci", 0xfc1f0000, 0x041f0000, "j(s)",   SYSTEM, 1, mips_nothing),

    /* Branches and jumps. */
    ROW("beq",     0xfc000000, 0x10000000, "s,t,p", BRANCH, 1, BRANCH(IF_EQ, FLOW_JUMP, 0)),
    ROW("bne",     0xfc000000, 0x14000000, "s,t,p", BRANCH, 1, BRANCH(IF_NE, FLOW_JUMP, 0)),
    ROW("blez",    0xfc1f0000, 0x18000000, "s,p",   BRANCH, 1, BRANCH(IF_LE, FLOW_JUMP, 0)),
    ROW("bgtz",    0xfc1f0000, 0x1c000000, "s,p",   BRANCH, 1, BRANCH(IF_GT, FLOW_JUMP, 0)),
    ROW("bltz",    0xfc1f0000, 0x04000000, "s,p",   BRANCH, 1, BRANCH(IF_LT, FLOW_JUMP, 0)),
    ROW("bgez",    0xfc1f0000, 0x04010000, "s,p",   BRANCH, 1, BRANCH(IF_GE, FLOW_JUMP, 0)),
    ROW("bltzal",  0xfc1f0000, 0x04100000, "s,p",   CALL,   1, BRANCH(IF_LT, FLOW_CALL, 0)),
    ROW("bgezal",  0xfc1f0000, 0x04110000, "s,p",   CALL,   1, BRANCH(IF_GE, FLOW_CALL, 0)),
    ROW("beql",    0xfc000000, 0x50000000, "s,t,p", BRANCH, 1, BRANCH(IF_EQ, FLOW_JUMP, LIKELY)),
    ROW("bnel",    0xfc000000, 0x54000000, "s,t,p", BRANCH, 1, BRANCH(IF_NE, FLOW_JUMP, LIKELY)),
    ROW("blezl",   0xfc1f0000, 0x58000000, "s,p",   BRANCH, 1, BRANCH(IF_LE, FLOW_JUMP, LIKELY)),
    ROW("bgtzl",   0xfc1f0000, 0x5c000000, "s,p",   BRANCH, 1, BRANCH(IF_GT, FLOW_JUMP, LIKELY)),
    ROW("bltzl",   0xfc1f0000, 0x04020000, "s,p",   BRANCH, 1, BRANCH(IF_LT, FLOW_JUMP, LIKELY)),
    ROW("bgezl",   0xfc1f0000, 0x04030000, "s,p",   BRANCH, 1, BRANCH(IF_GE, FLOW_JUMP, LIKELY)),
    ROW("bltzall", 0xfc1f0000, 0x04120000, "s,p",   CALL,   1, BRANCH(IF_LT, FLOW_CALL, LIKELY)),
    ROW("bgezall", 0xfc1f0000, 0x04130000, "s,p",   CALL,   1, BRANCH(IF_GE, FLOW_CALL, LIKELY)),
    ROW("j",          0xfc000000, 0x08000000, "p",   BRANCH, 1, JUMP(FLOW_JUMP)),
    ROW("jal",        0xfc000000, 0x0c000000, "p",   CALL,   1, JUMP(FLOW_CALL)),
    ROW("jr",         0xfc1fffff, 0x00000008, "s",   BRANCH, 2, JUMP_REGISTER(FLOW_JUMP)),
    ALT(1, "jr.hb",   0xfc1fffff, 0x00000408, "s",   BRANCH, 2, JUMP_REGISTER(FLOW_JUMP)),
    ROW("jalr",       0xfc1f07ff, 0x00000009, "d,s", CALL,   2, JUMP_REGISTER(FLOW_CALL)),
    ALT(1, "jalr.hb", 0xfc1f07ff, 0x00000409, "d,s", CALL,   2, JUMP_REGISTER(FLOW_CALL)),

    /* Traps, and the way to the kernel. */
    ROW("tge",     0xfc00003f, 0x00000030, "s,t,q", SYSTEM, 1, TRAP(IF_GE)),
    ROW("tgeu",    0xfc00003f, 0x00000031, "s,t,q", SYSTEM, 1, TRAP(IF_GEU)),
    ROW("tlt",     0xfc00003f, 0x00000032, "s,t,q", SYSTEM, 1, TRAP(IF_LT)),
    ROW("tltu",    0xfc00003f, 0x00000033, "s,t,q", SYSTEM, 1, TRAP(IF_LTU)),
    ROW("teq",     0xfc00003f, 0x00000034, "s,t,q", SYSTEM, 1, TRAP(IF_EQ)),
    ROW("tne",     0xfc00003f, 0x00000036, "s,t,q", SYSTEM, 1, TRAP(IF_NE)),
    ROW("tgei",    0xfc1f0000, 0x04080000, "s,j",   SYSTEM, 1, TRAP_IMM(IF_GE)),
    ROW("tgeiu",   0xfc1f0000, 0x04090000, "s,j",   SYSTEM, 1, TRAP_IMM(IF_GEU)),
    ROW("tlti",    0xfc1f0000, 0x040a0000, "s,j",   SYSTEM, 1, TRAP_IMM(IF_LT)),
    ROW("tltiu",   0xfc1f0000, 0x040b0000, "s,j",   SYSTEM, 1, TRAP_IMM(IF_LTU)),
    ROW("teqi",    0xfc1f0000, 0x040c0000, "s,j",   SYSTEM, 1, TRAP_IMM(IF_EQ)),
    ROW("tnei",    0xfc1f0000, 0x040e0000, "s,j",   SYSTEM, 1, TRAP_IMM(IF_NE)),
    ROW("syscall", 0xfc00003f, 0x0000000c, "B",     SYSTEM, 1, mips_syscall, .flow = FLOW_SYSCALL,
        .system = SYSTEM_SYSCALL),
    ROW("break",   0xfc00003f, 0x0000000d, "c,q",   SYSTEM, 1, mips_break, .flow = FLOW_FAULT,
        .system = SYSTEM_BREAK),
    ROW("sdbbp",   0xfc00003f, 0x7000003f, "B",     SYSTEM, 1, FAULT(FAULT_BREAK),
        .system = SYSTEM_SDBBP),
    ROW("rdhwr",   0xffe007ff, 0x7c00003b, "t,K",   SYSTEM, 1, mips_rdhwr,
        .accepts = mips_hwr_exists, .system = SYSTEM_RDHWR),

    /* Privileged. */
    ROW("cache",  0xfc000000, 0xbc000000, "k,j(s)", SYSTEM, 1, PRIVILEGED(CACHE)),
    ROW("mfc0",   0xffe007f8, 0x40000000, "t,G,H",  SYSTEM, 1, PRIVILEGED(MFC0)),
    ROW("mtc0",   0xffe007f8, 0x40800000, "t,G,H",  SYSTEM, 1, PRIVILEGED(MTC0)),
    ROW("rdpgpr", 0xffe007ff, 0x41400000, "d,t",    SYSTEM, 1, PRIVILEGED(MOVE_SHADOW)),
    ROW("wrpgpr", 0xffe007ff, 0x41c00000, "d,t",    SYSTEM, 1, PRIVILEGED(MOVE_SHADOW)),
    ROW("di",     0xffe0ffff, 0x41606000, "t",      SYSTEM, 1, PRIVILEGED(DI)),
    ALT(1, "ei",  0xffe0ffff, 0x41606020, "t",      SYSTEM, 1, PRIVILEGED(EI)),
    ROW("tlbr",   0xffffffff, 0x42000001, "",       SYSTEM, 1, PRIVILEGED(TLBR)),
    ROW("tlbwi",  0xffffffff, 0x42000002, "",       SYSTEM, 1, PRIVILEGED(TLBWI)),
    ROW("tlbwr",  0xffffffff, 0x42000006, "",       SYSTEM, 1, PRIVILEGED(TLBWR)),
    ROW("tlbp",   0xffffffff, 0x42000008, "",       SYSTEM, 1, PRIVILEGED(TLBP)),
    ROW("eret",   0xffffffff, 0x42000018, "",       SYSTEM, 1, PRIVILEGED(ERET)),
    ROW("deret",  0xffffffff, 0x4200001f, "",       SYSTEM, 1, FAULT(FAULT_ILLEGAL)),
    ROW("wait",   0xfe00003f, 0x42000020, "J",      SYSTEM, 1, PRIVILEGED(WAIT)),

    /* Floating-point loads and stores. */
    ROW("lwc1",  0xfc000000, 0xc4000000, "T,j(s)", LOAD,  2, mips_load_float, MOVES(W, 4)),
    ROW("ldc1",  0xfc000000, 0xd4000000, "T,j(s)", LOAD,  2, mips_load_float, MOVES(D, 8)),
    ROW("swc1",  0xfc000000, 0xe4000000, "T,j(s)", STORE, 1, mips_store_float, MOVES(W, 4)),
    ROW("sdc1",  0xfc000000, 0xf4000000, "T,j(s)", STORE, 1, mips_store_float, MOVES(D, 8)),
    ROW("lwxc1", 0xfc00f83f, 0x4c000000, "D,t(s)", LOAD,  2, mips_load_indexed, MOVES(W, 4)),
    ROW("ldxc1", 0xfc00f83f, 0x4c000001, "D,t(s)", LOAD,  2, mips_load_indexed, MOVES(D, 8)),
    ROW("luxc1", 0xfc00f83f, 0x4c000005, "D,t(s)", LOAD,  2, mips_load_indexed, MOVES(L, 8)),
    ROW("swxc1", 0xfc0007ff, 0x4c000008, "S,t(s)", STORE, 1, mips_store_indexed, MOVES(W, 4)),
    ROW("sdxc1", 0xfc0007ff, 0x4c000009, "S,t(s)", STORE, 1, mips_store_indexed, MOVES(D, 8)),
    ROW("suxc1", 0xfc0007ff, 0x4c00000d, "S,t(s)", STORE, 1, mips_store_indexed, MOVES(L, 8)),

    /* Between the floating-point unit and the rest. */
    ROW("mfc1",  0xffe007ff, 0x44000000, "t,S", FLOAT, 2, mips_mfc1, MOVES(W, 4)),
    ROW("mfhc1", 0xffe007ff, 0x44600000, "t,S", FLOAT, 2, mips_mfhc1, MOVES(D, 4)),
    ROW("mtc1",  0xffe007ff, 0x44800000, "t,S", FLOAT, 2, mips_mtc1, MOVES(W, 4)),
    ROW("mthc1", 0xffe007ff, 0x44e00000, "t,S", FLOAT, 2, mips_mthc1, MOVES(D, 4)),
    ROW("cfc1",  0xffe007ff, 0x44400000, "t,F", FLOAT, 2, mips_cfc1, .size = 4,
        .accepts = mips_fcr_exists),
    ROW("ctc1",  0xffe007ff, 0x44c00000, "t,F", FLOAT, 2, mips_ctc1, .op = FLOAT_WRITE_CONTROL,
        .accepts = mips_fcr_exists),
    ROW("movf",     0xfc0307ff, 0x00000001, "d,s,C", ALU,    1, mips_move_cc, .op = IF_EQ),
    ALT(1, "movt",  0xfc0307ff, 0x00010001, "d,s,C", ALU,    1, mips_move_cc, .op = IF_NE),
    ROW("bc1f",     0xffe30000, 0x45000000, "N,p",   BRANCH, 1, BRANCH_CC(IF_EQ, 0)),
    ALT(1, "bc1t",  0xffe30000, 0x45010000, "N,p",   BRANCH, 1, BRANCH_CC(IF_NE, 0)),
    ALT(2, "bc1fl", 0xffe30000, 0x45020000, "N,p",   BRANCH, 1, BRANCH_CC(IF_EQ, LIKELY)),
    ALT(3, "bc1tl", 0xffe30000, 0x45030000, "N,p",   BRANCH, 1, BRANCH_CC(IF_NE, LIKELY)),

    /* Floating-point arithmetic, with the cycles for S and for D. */
    FPU("add",   0xffe0003f, 0x46000000, "D,S,T", 4,  4,  mips_float, .op = FLOAT_ADD),
    FPU("sub",   0xffe0003f, 0x46000001, "D,S,T", 4,  4,  mips_float, .op = FLOAT_SUB),
    FPU("mul",   0xffe0003f, 0x46000002, "D,S,T", 4,  5,  mips_float, .op = FLOAT_MUL),
    FPU("div",   0xffe0003f, 0x46000003, "D,S,T", 17, 32, mips_float, .op = FLOAT_DIV),
    FPU("sqrt",  0xffff003f, 0x46000004, "D,S",   17, 32, mips_float, .op = FLOAT_SQRT),
    FPU("recip", 0xffff003f, 0x46000015, "D,S",   17, 32, mips_float, .op = FLOAT_RECIP),
    FPU("rsqrt", 0xffff003f, 0x46000016, "D,S",   17, 32, mips_float, .op = FLOAT_RSQRT),
    FPU("abs",   0xffff003f, 0x46000005, "D,S",   1,  1,  mips_float_abs),
    FPU("mov",   0xffff003f, 0x46000006, "D,S",   1,  1,  mips_float_move),
    FPU("neg",   0xffff003f, 0x46000007, "D,S",   1,  1,  mips_float_neg),
    FPU("movz",  0xffe0003f, 0x46000012, "D,S,t", 1,  1,  mips_float_move_if, .op = IF_EQ),
    FPU("movn",  0xffe0003f, 0x46000013, "D,S,t", 1,  1,  mips_float_move_if, .op = IF_NE),
    FPU("movf",  0xffe3003f, 0x46000011, "D,S,C", 1,  1,  mips_float_move_cc, .op = IF_EQ),
    S_AND_D(2, "movt", 0xffe3003f, 0x46010011, "D,S,C", 1, 1, S, D, mips_float_move_cc,
            .op = IF_NE),
    MULTIPLY_ADD("madd",  0x4c000020, FLOAT_MADD),
    MULTIPLY_ADD("msub",  0x4c000028, FLOAT_MSUB),
    MULTIPLY_ADD("nmadd", 0x4c000030, FLOAT_NMADD),
    MULTIPLY_ADD("nmsub", 0x4c000038, FLOAT_NMSUB),

    /* Conversions. */
    TO_INTEGER("round.l", 0x46000008, L, FLOAT_ROUND),
    TO_INTEGER("trunc.l", 0x46000009, L, FLOAT_TRUNC),
    TO_INTEGER("ceil.l",  0x4600000a, L, FLOAT_CEIL),
    TO_INTEGER("floor.l", 0x4600000b, L, FLOAT_FLOOR),
    TO_INTEGER("round.w", 0x4600000c, W, FLOAT_ROUND),
    TO_INTEGER("trunc.w", 0x4600000d, W, FLOAT_TRUNC),
    TO_INTEGER("ceil.w",  0x4600000e, W, FLOAT_CEIL),
    TO_INTEGER("floor.w", 0x4600000f, W, FLOAT_FLOOR),
    TO_INTEGER("cvt.w",   0x46000024, W, FLOAT_CONVERT),
    TO_INTEGER("cvt.l",   0x46000025, L, FLOAT_CONVERT),
    CONVERT(0, "cvt.s.d", 0x46200020, D, S),
    CONVERT(1, "cvt.s.w", 0x46800020, W, S),
    CONVERT(2, "cvt.s.l", 0x46a00020, L, S),
    CONVERT(0, "cvt.d.s", 0x46000021, S, D),
    CONVERT(1, "cvt.d.w", 0x46800021, W, D),
    CONVERT(2, "cvt.d.l", 0x46a00021, L, D),

    /* Comparisons. */
    COMPARISON("f",   0x46000030), COMPARISON("un",   0x46000031),
    COMPARISON("eq",  0x46000032), COMPARISON("ueq",  0x46000033),
    COMPARISON("olt", 0x46000034), COMPARISON("ult",  0x46000035),
    COMPARISON("ole", 0x46000036), COMPARISON("ule",  0x46000037),
    COMPARISON("sf",  0x46000038), COMPARISON("ngle", 0x46000039),
    COMPARISON("seq", 0x4600003a), COMPARISON("ngl",  0x4600003b),
    COMPARISON("lt",  0x4600003c), COMPARISON("nge",  0x4600003d),
    COMPARISON("le",  0x4600003e), COMPARISON("ngt",  0x4600003f),
};
/* clang-format on */
