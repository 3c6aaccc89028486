/* Every instruction of an EV67 that a Linux program can run, once.
 *
 * A row's place is worked out from its opcode and function, and the compiler reports two rows in
 * one place. docs/isa.md explains the cycles. */
#include "isa/alpha/lift.h"

#define ROW(name_, mask_, match_, operands_, class_, cycles_, ...)                    \
    [ROW_OF(match_)] = &(const struct alpha_row)                                      \
    {                                                                                 \
        .name = (name_), .mask = (mask_), .match = (match_), .operands = (operands_), \
        .class = CLASS_##class_, .cycles = (cycles_), .lift = __VA_ARGS__             \
    }

/* The instruction formats. A register field that is no operand must be 31. */
#define MATCH(major, function) ((uint32_t)(major) << 26 | (function) << 5)
#define NO_A (31U << 21)
#define NO_B (31U << 16)
#define PLAIN(name, major, ...) ROW(name, 0xfc000000, MATCH(major, 0), __VA_ARGS__)
#define OPERATE(name, major, function, ...) \
    ROW(name, 0xfc000fe0, MATCH(major, function), "a,l,c", __VA_ARGS__)
#define ALU(name, major, function, ...) OPERATE(name, major, function, ALU, 1, __VA_ARGS__)
#define MULTIPLY(name, function, ...) OPERATE(name, 0x13, function, MULDIV, 7, __VA_ARGS__)
#define LANES(name, function, ...) OPERATE(name, 0x1c, function, ALU, 3, __VA_ARGS__)
#define UNARY(name, function, cycles, ...) \
    ROW(name, 0xffe01fe0, MATCH(0x1c, function) | NO_A, "b,c", ALU, cycles, __VA_ARGS__)
#define FLOAT_MOVE(name, function, ...) \
    ROW(name, 0xfc00ffe0, MATCH(0x17, function), "A,B,C", FLOAT, 1, __VA_ARGS__)
#define TRANSFER(name, major, function, operands, lift) \
    ROW(name, 0xfc1fffe0, MATCH(major, function) | NO_B, operands, FLOAT, 3, lift)
#define BRANCH(name, major, operands, lift, test)                                  \
    PLAIN(name, major, operands, BRANCH, 1, lift, .op = (test), .flow = FLOW_JUMP, \
          .flags = INSN_CONDITIONAL)
#define JUMP(name, hint, operands, flow_)                                                 \
    ROW(name, 0xfc00c000, MATCH(0x1a, 0) | (hint) << 14, operands, BRANCH, 2, alpha_jump, \
        .flow = (flow_), .flags = INSN_INDIRECT)
#define BARRIER(name, function) \
    ROW(name, 0xfc00ffff, MATCH(0x18, 0) | (function), "", SYSTEM, 1, alpha_nothing)
#define CACHE_HINT(name, function) \
    ROW(name, 0xffe0ffff, MATCH(0x18, 0) | NO_A | (function), "(b)", SYSTEM, 1, alpha_nothing)
#define PAL(name, function, ...) ROW(name, 0xffffffff, function, "", SYSTEM, 1, __VA_ARGS__)

/* What follows the lifting function in a row. */
#define OP(op_, size_) .op = (op_), .size = (size_)
#define CHECKED(op_, size_) OP(op_, size_), .has_effect = true

/* The trap qualifiers that an operation can have. */
enum {
    NO_TRAPS = 1 << 0,
    SU = 1 << (QUALIFIER_S | QUALIFIER_U),
    SUI = 1 << (QUALIFIER_S | QUALIFIER_U | QUALIFIER_I),
    ALL_TRAPS = NO_TRAPS | 1 << QUALIFIER_U | SU | SUI,
    CVTST_TRAPS = 1 << QUALIFIER_I | 1 << (QUALIFIER_S | QUALIFIER_I),
};

#define IEEE(name, mask, match, operands, cycles, op_, from_, to_, traps_)              \
    ROW(name, mask, match, operands, FLOAT, cycles, alpha_float, .op = OPERATION_##op_, \
        .from = TYPE_##from_, .to = TYPE_##to_, .traps = (traps_), .has_effect = true)
#define ARITHMETIC(name, function, cycles, op, type) \
    IEEE(name, 0xfc0007e0, MATCH(0x16, function), "A,B,C", cycles, op, type, type, ALL_TRAPS)
#define ROOT(name, function, cycles, type) \
    IEEE(name, 0xffe007e0, MATCH(0x14, function) | NO_A, "B,C", cycles, ROOT, type, type, ALL_TRAPS)
#define COMPARISON(name, function, op) \
    IEEE(name, 0xfc001fe0, MATCH(0x16, function), "A,B,C", 4, op, DOUBLE, DOUBLE, NO_TRAPS | SU)
#define CONVERT(name, mask, function, from, to, traps) \
    IEEE(name, mask, MATCH(0x16, function) | NO_A, "B,C", 4, CONVERT, from, to, traps)

/* clang-format off */
const struct alpha_row *const alpha_table[ALPHA_ROWS + 1] = {
    /* Arithmetic. */
    PLAIN("lda",  0x08, "a,o(b)", ALU, 1, alpha_lda),
    PLAIN("ldah", 0x09, "a,o(b)", ALU, 1, alpha_lda, .scale = 16),
    ALU("addl",   0x10, 0x00, alpha_operate, OP(UOP_ADD, LONG)),
    ALU("s4addl", 0x10, 0x02, alpha_operate, OP(UOP_ADD, LONG), .scale = 2),
    ALU("s8addl", 0x10, 0x12, alpha_operate, OP(UOP_ADD, LONG), .scale = 3),
    ALU("subl",   0x10, 0x09, alpha_operate, OP(UOP_SUB, LONG)),
    ALU("s4subl", 0x10, 0x0b, alpha_operate, OP(UOP_SUB, LONG), .scale = 2),
    ALU("s8subl", 0x10, 0x1b, alpha_operate, OP(UOP_SUB, LONG), .scale = 3),
    ALU("addq",   0x10, 0x20, alpha_operate, OP(UOP_ADD, QUAD)),
    ALU("s4addq", 0x10, 0x22, alpha_operate, OP(UOP_ADD, QUAD), .scale = 2),
    ALU("s8addq", 0x10, 0x32, alpha_operate, OP(UOP_ADD, QUAD), .scale = 3),
    ALU("subq",   0x10, 0x29, alpha_operate, OP(UOP_SUB, QUAD)),
    ALU("s4subq", 0x10, 0x2b, alpha_operate, OP(UOP_SUB, QUAD), .scale = 2),
    ALU("s8subq", 0x10, 0x3b, alpha_operate, OP(UOP_SUB, QUAD), .scale = 3),
    ALU("addl/v", 0x10, 0x40, alpha_checked, CHECKED(UOP_ADD, LONG)),
    ALU("subl/v", 0x10, 0x49, alpha_checked, CHECKED(UOP_SUB, LONG)),
    ALU("addq/v", 0x10, 0x60, alpha_checked, CHECKED(UOP_ADD, QUAD)),
    ALU("subq/v", 0x10, 0x69, alpha_checked, CHECKED(UOP_SUB, QUAD)),
    MULTIPLY("mull",   0x00, alpha_operate, OP(UOP_MUL, LONG)),
    MULTIPLY("mulq",   0x20, alpha_operate, OP(UOP_MUL, QUAD)),
    MULTIPLY("umulh",  0x30, alpha_operate, OP(UOP_MULHU, QUAD)),
    MULTIPLY("mull/v", 0x40, alpha_checked_multiply, CHECKED(UOP_MUL, LONG)),
    MULTIPLY("mulq/v", 0x60, alpha_checked_multiply, CHECKED(UOP_MUL, QUAD)),

    /* Comparisons. */
    ALU("cmpeq",  0x10, 0x2d, alpha_operate, OP(UOP_EQ, QUAD)),
    ALU("cmplt",  0x10, 0x4d, alpha_operate, OP(UOP_LT, QUAD)),
    ALU("cmpult", 0x10, 0x1d, alpha_operate, OP(UOP_LTU, QUAD)),
    ALU("cmple",  0x10, 0x6d, alpha_at_most, .op = UOP_LT),
    ALU("cmpule", 0x10, 0x3d, alpha_at_most, .op = UOP_LTU),
    ALU("cmpbge", 0x10, 0x0f, alpha_operate, OP(UOP_BYTES_GE, QUAD)),

    /* Logic, shifts and conditional moves. */
    ALU("and",     0x11, 0x00, alpha_operate, OP(UOP_AND, QUAD)),
    ALU("andnot",  0x11, 0x08, alpha_operate, OP(UOP_AND, QUAD), .inverts = true),
    ALU("or",      0x11, 0x20, alpha_operate, OP(UOP_OR, QUAD)),
    ALU("ornot",   0x11, 0x28, alpha_operate, OP(UOP_OR, QUAD), .inverts = true),
    ALU("xor",     0x11, 0x40, alpha_operate, OP(UOP_XOR, QUAD)),
    ALU("eqv",     0x11, 0x48, alpha_operate, OP(UOP_XOR, QUAD), .inverts = true),
    ALU("sll",     0x12, 0x39, alpha_operate, OP(UOP_SHL, QUAD)),
    ALU("srl",     0x12, 0x34, alpha_operate, OP(UOP_SHR, QUAD)),
    ALU("sra",     0x12, 0x3c, alpha_operate, OP(UOP_SAR, QUAD)),
    ALU("cmovlbs", 0x11, 0x14, alpha_cmov, .op = IS_ODD),
    ALU("cmovlbc", 0x11, 0x16, alpha_cmov, .op = IS_EVEN),
    ALU("cmoveq",  0x11, 0x24, alpha_cmov, .op = IS_EQ),
    ALU("cmovne",  0x11, 0x26, alpha_cmov, .op = IS_NE),
    ALU("cmovlt",  0x11, 0x44, alpha_cmov, .op = IS_LT),
    ALU("cmovge",  0x11, 0x46, alpha_cmov, .op = IS_GE),
    ALU("cmovle",  0x11, 0x64, alpha_cmov, .op = IS_LE),
    ALU("cmovgt",  0x11, 0x66, alpha_cmov, .op = IS_GT),

    /* Bytes within a register. */
    ALU("zap",    0x12, 0x30, alpha_zap, .inverts = true),
    ALU("zapnot", 0x12, 0x31, alpha_zap),
    ALU("extbl",  0x12, 0x06, alpha_extract, OP(HALF_LOW, BYTE)),
    ALU("extwl",  0x12, 0x16, alpha_extract, OP(HALF_LOW, SHORT)),
    ALU("extll",  0x12, 0x26, alpha_extract, OP(HALF_LOW, LONG)),
    ALU("extql",  0x12, 0x36, alpha_extract, OP(HALF_LOW, QUAD)),
    ALU("extwh",  0x12, 0x5a, alpha_extract, OP(HALF_HIGH, SHORT)),
    ALU("extlh",  0x12, 0x6a, alpha_extract, OP(HALF_HIGH, LONG)),
    ALU("extqh",  0x12, 0x7a, alpha_extract, OP(HALF_HIGH, QUAD)),
    ALU("insbl",  0x12, 0x0b, alpha_insert, OP(HALF_LOW, BYTE)),
    ALU("inswl",  0x12, 0x1b, alpha_insert, OP(HALF_LOW, SHORT)),
    ALU("insll",  0x12, 0x2b, alpha_insert, OP(HALF_LOW, LONG)),
    ALU("insql",  0x12, 0x3b, alpha_insert, OP(HALF_LOW, QUAD)),
    ALU("inswh",  0x12, 0x57, alpha_insert, OP(HALF_HIGH, SHORT)),
    ALU("inslh",  0x12, 0x67, alpha_insert, OP(HALF_HIGH, LONG)),
    ALU("insqh",  0x12, 0x77, alpha_insert, OP(HALF_HIGH, QUAD)),
    ALU("mskbl",  0x12, 0x02, alpha_mask, OP(HALF_LOW, BYTE)),
    ALU("mskwl",  0x12, 0x12, alpha_mask, OP(HALF_LOW, SHORT)),
    ALU("mskll",  0x12, 0x22, alpha_mask, OP(HALF_LOW, LONG)),
    ALU("mskql",  0x12, 0x32, alpha_mask, OP(HALF_LOW, QUAD)),
    ALU("mskwh",  0x12, 0x52, alpha_mask, OP(HALF_HIGH, SHORT)),
    ALU("msklh",  0x12, 0x62, alpha_mask, OP(HALF_HIGH, LONG)),
    ALU("mskqh",  0x12, 0x72, alpha_mask, OP(HALF_HIGH, QUAD)),
    UNARY("sextb", 0x00, 1, alpha_extend, .size = BYTE),
    UNARY("sextw", 0x01, 1, alpha_extend, .size = SHORT),

    /* Counts (CIX) and lanes (MVI). */
    UNARY("ctpop",  0x30, 3, alpha_unary, .op = UOP_POPCOUNT),
    UNARY("ctlz",   0x32, 3, alpha_unary, .op = UOP_CLZ),
    UNARY("cttz",   0x33, 3, alpha_unary, .op = UOP_CTZ),
    UNARY("unpkbw", 0x34, 3, alpha_unpack, .size = SHORT),
    UNARY("unpkbl", 0x35, 3, alpha_unpack, .size = LONG),
    UNARY("pkwb",   0x36, 3, alpha_pack, .size = SHORT),
    UNARY("pklb",   0x37, 3, alpha_pack, .size = LONG),
    ROW("perr", 0xfc001fe0, MATCH(0x1c, 0x31), "a,b,c", ALU, 3, alpha_perr, .size = BYTE),
    LANES("minsb8", 0x38, alpha_minimum, .size = BYTE, .is_signed = true),
    LANES("minsw4", 0x39, alpha_minimum, .size = SHORT, .is_signed = true),
    LANES("minub8", 0x3a, alpha_minimum, .size = BYTE),
    LANES("minuw4", 0x3b, alpha_minimum, .size = SHORT),
    LANES("maxub8", 0x3c, alpha_maximum, .size = BYTE),
    LANES("maxuw4", 0x3d, alpha_maximum, .size = SHORT),
    LANES("maxsb8", 0x3e, alpha_maximum, .size = BYTE, .is_signed = true),
    LANES("maxsw4", 0x3f, alpha_maximum, .size = SHORT, .is_signed = true),

    /* Loads and stores. */
    PLAIN("ldbu",  0x0a, "a,o(b)", LOAD, 3, alpha_load, OP(UOP_LOAD, BYTE)),
    PLAIN("ldwu",  0x0c, "a,o(b)", LOAD, 3, alpha_load, OP(UOP_LOAD, SHORT)),
    PLAIN("ldl",   0x28, "a,o(b)", LOAD, 3, alpha_load, OP(UOP_LOAD_SIGNED, LONG)),
    PLAIN("ldq",   0x29, "a,o(b)", LOAD, 3, alpha_load, OP(UOP_LOAD, QUAD)),
    PLAIN("ldl_l", 0x2a, "a,o(b)", LOAD, 3, alpha_load, OP(UOP_LOAD_LINKED, LONG)),
    PLAIN("ldq_l", 0x2b, "a,o(b)", LOAD, 3, alpha_load, OP(UOP_LOAD_LINKED, QUAD)),
    PLAIN("ldq_u", 0x0b, "a,o(b)", LOAD, 3, alpha_ldq_u, .size = QUAD),
    PLAIN("lds",   0x22, "A,o(b)", LOAD, 3, alpha_lds, .size = LONG),
    PLAIN("ldt",   0x23, "A,o(b)", LOAD, 3, alpha_ldt, .size = QUAD),
    PLAIN("stb",   0x0e, "a,o(b)", STORE, 1, alpha_store, .size = BYTE),
    PLAIN("stw",   0x0d, "a,o(b)", STORE, 1, alpha_store, .size = SHORT),
    PLAIN("stl",   0x2c, "a,o(b)", STORE, 1, alpha_store, .size = LONG),
    PLAIN("stq",   0x2d, "a,o(b)", STORE, 1, alpha_store, .size = QUAD),
    PLAIN("stl_c", 0x2e, "a,o(b)", STORE, 1, alpha_store_conditional, .size = LONG),
    PLAIN("stq_c", 0x2f, "a,o(b)", STORE, 1, alpha_store_conditional, .size = QUAD),
    PLAIN("stq_u", 0x0f, "a,o(b)", STORE, 1, alpha_stq_u, .size = QUAD),
    PLAIN("sts",   0x26, "A,o(b)", STORE, 1, alpha_sts, .size = LONG),
    PLAIN("stt",   0x27, "A,o(b)", STORE, 1, alpha_stt, .size = QUAD),

    /* Branches and jumps. decode.c settles which of them call and return. */
    PLAIN("br",  0x30, "a,p", BRANCH, 1, alpha_link, .flow = FLOW_JUMP),
    PLAIN("bsr", 0x34, "a,p", CALL, 1, alpha_link, .flow = FLOW_CALL),
    BRANCH("blbc", 0x38, "a,p", alpha_branch, IS_EVEN),
    BRANCH("beq",  0x39, "a,p", alpha_branch, IS_EQ),
    BRANCH("blt",  0x3a, "a,p", alpha_branch, IS_LT),
    BRANCH("ble",  0x3b, "a,p", alpha_branch, IS_LE),
    BRANCH("blbs", 0x3c, "a,p", alpha_branch, IS_ODD),
    BRANCH("bne",  0x3d, "a,p", alpha_branch, IS_NE),
    BRANCH("bge",  0x3e, "a,p", alpha_branch, IS_GE),
    BRANCH("bgt",  0x3f, "a,p", alpha_branch, IS_GT),
    BRANCH("fbeq", 0x31, "A,p", alpha_float_branch, IS_EQ),
    BRANCH("fblt", 0x32, "A,p", alpha_float_branch, IS_LT),
    BRANCH("fble", 0x33, "A,p", alpha_float_branch, IS_LE),
    BRANCH("fbne", 0x35, "A,p", alpha_float_branch, IS_NE),
    BRANCH("fbge", 0x36, "A,p", alpha_float_branch, IS_GE),
    BRANCH("fbgt", 0x37, "A,p", alpha_float_branch, IS_GT),
    JUMP("jmp", 0, "a,(b),j", FLOW_JUMP),
    JUMP("jsr", 1, "a,(b),j", FLOW_CALL),
    JUMP("ret", 2, "a,(b),h", FLOW_RETURN),
    JUMP("jcr", 3, "a,(b),h", FLOW_RETURN),

    /* IEEE arithmetic. */
    ARITHMETIC("adds", 0x00, 4, ADD, WIDE_SINGLE),
    ARITHMETIC("subs", 0x01, 4, SUBTRACT, WIDE_SINGLE),
    ARITHMETIC("muls", 0x02, 4, MULTIPLY, WIDE_SINGLE),
    ARITHMETIC("divs", 0x03, 12, DIVIDE, WIDE_SINGLE),
    ARITHMETIC("addt", 0x20, 4, ADD, DOUBLE),
    ARITHMETIC("subt", 0x21, 4, SUBTRACT, DOUBLE),
    ARITHMETIC("mult", 0x22, 4, MULTIPLY, DOUBLE),
    ARITHMETIC("divt", 0x23, 15, DIVIDE, DOUBLE),
    ROOT("sqrts", 0x0b, 18, WIDE_SINGLE),
    ROOT("sqrtt", 0x2b, 33, DOUBLE),
    COMPARISON("cmptun", 0xa4, UNORDERED),
    COMPARISON("cmpteq", 0xa5, EQUAL),
    COMPARISON("cmptlt", 0xa6, LESS),
    COMPARISON("cmptle", 0xa7, AT_MOST),
    CONVERT("cvtts", 0xffe007e0, 0x02c, DOUBLE, WIDE_SINGLE, ALL_TRAPS),
    CONVERT("cvtst", 0xffe07fe0, 0x2ac, WIDE_SINGLE, DOUBLE, CVTST_TRAPS),
    CONVERT("cvttq", 0xffe007e0, 0x02f, DOUBLE, INT64, ALL_TRAPS),
    CONVERT("cvtqs", 0xffe007e0, 0x03c, INT64, WIDE_SINGLE, NO_TRAPS | SUI),
    CONVERT("cvtqt", 0xffe007e0, 0x03e, INT64, DOUBLE, NO_TRAPS | SUI),
    ROW("cvtql", 0xffe01fe0, MATCH(0x17, 0x30) | NO_A, "B,C", FLOAT, 4, alpha_cvtql,
        .to = TYPE_INT32, .traps = ALL_TRAPS & ~SUI, .has_effect = true),

    /* Floating-point moves. */
    ROW("cvtlq",   0xffe0ffe0, MATCH(0x17, 0x10) | NO_A, "B,C", FLOAT, 4, alpha_cvtlq),
    ROW("mt_fpcr", 0xfc00ffe0, MATCH(0x17, 0x24), "=", FLOAT, 1, alpha_mt_fpcr, .has_effect = true),
    ROW("mf_fpcr", 0xfc00ffe0, MATCH(0x17, 0x25), "=", FLOAT, 1, alpha_mf_fpcr),
    FLOAT_MOVE("cpys",    0x20, alpha_cpys),
    FLOAT_MOVE("cpysn",   0x21, alpha_cpysn),
    FLOAT_MOVE("cpyse",   0x22, alpha_cpyse),
    FLOAT_MOVE("fcmoveq", 0x2a, alpha_fcmov, .op = IS_EQ),
    FLOAT_MOVE("fcmovne", 0x2b, alpha_fcmov, .op = IS_NE),
    FLOAT_MOVE("fcmovlt", 0x2c, alpha_fcmov, .op = IS_LT),
    FLOAT_MOVE("fcmovge", 0x2d, alpha_fcmov, .op = IS_GE),
    FLOAT_MOVE("fcmovle", 0x2e, alpha_fcmov, .op = IS_LE),
    FLOAT_MOVE("fcmovgt", 0x2f, alpha_fcmov, .op = IS_GT),
    TRANSFER("itofs", 0x14, 0x04, "a,C", alpha_itofs),
    TRANSFER("itoft", 0x14, 0x24, "a,C", alpha_itoft),
    TRANSFER("ftoit", 0x1c, 0x70, "A,c", alpha_ftoit),
    TRANSFER("ftois", 0x1c, 0x78, "A,c", alpha_ftois),

    /* The processor. Traps are precise, and there is no cache and no other thread to wait for. */
    ROW("amask",   0xffe00fe0, MATCH(0x11, 0x61) | NO_A, "l,c", ALU, 1, alpha_amask),
    ROW("implver", 0xffffffe0, 0x47e03d80, "c", ALU, 1, alpha_implver),
    ROW("rpcc",    0xfc00ffff, 0x6000c000, "a,b", SYSTEM, 1, alpha_rpcc),
    BARRIER("trapb", 0x0000),
    BARRIER("excb",  0x0400),
    BARRIER("mb",    0x4000),
    BARRIER("wmb",   0x4400),
    CACHE_HINT("fetch",   0x8000),
    CACHE_HINT("fetch_m", 0xa000),
    CACHE_HINT("ecb",     0xe800),
    CACHE_HINT("wh64",    0xf800),
    CACHE_HINT("wh64en",  0xfc00),

    /* PALcode. */
    PAL("bpt",     0x80, alpha_break, .flow = FLOW_FAULT),
    PAL("bugchk",  0x81, alpha_break, .flow = FLOW_FAULT),
    PAL("callsys", 0x83, alpha_callsys, .flow = FLOW_SYSCALL),
    PAL("imb",     0x86, alpha_nothing),
    PAL("rduniq",  0x9e, alpha_rduniq),
    PAL("wruniq",  0x9f, alpha_wruniq),
    PAL("gentrap", 0xaa, alpha_gentrap, .flow = FLOW_FAULT),
};
/* clang-format on */
