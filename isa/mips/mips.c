/* The variants of MIPS, and their registers. */
#include <string.h>

#include "isa/mips/table.h"
#include "isa/registers.h"

/* The two ABIs differ only in the names of registers 8 to 15. */
/* clang-format off */
#define REGISTERS(...) {                                                                        \
    GENERAL("zero"), GENERAL("at"), GENERAL("v0"), GENERAL("v1"),                               \
    GENERAL("a0"), GENERAL("a1"), GENERAL("a2"), GENERAL("a3"),                                 \
    __VA_ARGS__,                                                                                \
    GENERAL("s0"), GENERAL("s1"), GENERAL("s2"), GENERAL("s3"),                                 \
    GENERAL("s4"), GENERAL("s5"), GENERAL("s6"), GENERAL("s7"),                                 \
    GENERAL("t8"), GENERAL("t9"), GENERAL("k0"), GENERAL("k1"),                                 \
    GENERAL("gp"), GENERAL("sp"), {"s8", REGISTER_INTEGER, "fp"}, GENERAL("ra"),                \
    FLOAT(0),  FLOAT(1),  FLOAT(2),  FLOAT(3),  FLOAT(4),  FLOAT(5),  FLOAT(6),  FLOAT(7),      \
    FLOAT(8),  FLOAT(9),  FLOAT(10), FLOAT(11), FLOAT(12), FLOAT(13), FLOAT(14), FLOAT(15),     \
    FLOAT(16), FLOAT(17), FLOAT(18), FLOAT(19), FLOAT(20), FLOAT(21), FLOAT(22), FLOAT(23),     \
    FLOAT(24), FLOAT(25), FLOAT(26), FLOAT(27), FLOAT(28), FLOAT(29), FLOAT(30), FLOAT(31),     \
    [MIPS_HI] = {"hi", REGISTER_CONTROL, NULL},                                                 \
    [MIPS_LO] = {"lo", REGISTER_CONTROL, NULL},                                                 \
    [MIPS_FCSR] = {"fcsr", REGISTER_CONTROL, "fsr"},                                            \
    [MIPS_USER_LOCAL] = {"tp", REGISTER_CONTROL, "userlocal"},                                  \
}

static const struct isa_register o32_registers[MIPS_REGISTER_COUNT] = REGISTERS(
    GENERAL("t0"), GENERAL("t1"), GENERAL("t2"), GENERAL("t3"),
    GENERAL("t4"), GENERAL("t5"), GENERAL("t6"), GENERAL("t7"));
static const struct isa_register n64_registers[MIPS_REGISTER_COUNT] = REGISTERS(
    GENERAL("a4"), GENERAL("a5"), GENERAL("a6"), GENERAL("a7"),
    GENERAL("t0"), GENERAL("t1"), GENERAL("t2"), GENERAL("t3"));
/* clang-format on */

/* With FR=0 an odd register is half of the same double as the one before it. */
static double double_value(const struct isa *isa, const uint64_t *values, unsigned number)
{
    const uint64_t *pair = &values[MIPS_F0 + (number & ~1U)];
    uint64_t bits = mips_is_fr1(isa) ? values[MIPS_F0 + number] : pair[1] << WORD_BITS | pair[0];
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

static uint64_t fit_register(const struct isa *isa, unsigned number, uint64_t value)
{
    if (number == MIPS_FCSR)
        return value & FCSR_WRITABLE;
    if (isa->registers[number].kind == REGISTER_FLOAT)
        return mips_is_fr1(isa) ? value : (uint32_t)value;
    return (uint64_t)uop_signed(value, isa->word_bytes);
}

/* s0 to s7, gp, sp, fp and ra; and f20 to f31, or f24 to f31. */
#define O32_PRESERVED 0xfff00000f0ff0000
#define N64_PRESERVED 0xff000000f0ff0000

/* The thread pointer lies this far past the end of the thread's control block, of two words. */
enum { TLS_BIAS = 0x7000 };

enum { FIRST_FLOAT_ARGUMENT = MIPS_F0 + 12 };
#define O32_CONVENTION                                      \
    {                                                       \
        MIPS_A0, 4, FIRST_FLOAT_ARGUMENT, 2, 2, 4 * WORD, 2 \
    }
#define N64_CONVENTION                               \
    {                                                \
        MIPS_A0, 8, FIRST_FLOAT_ARGUMENT, 8, 1, 0, 2 \
    }

#define VARIANT(name_, big_endian_, ...)                                                        \
    {                                                                                           \
        .name = (name_), .big_endian = (big_endian_), .page_bits = 12,                          \
        .register_count = MIPS_REGISTER_COUNT, .zero = MIPS_ZERO, .sp = MIPS_SP, .ra = MIPS_RA, \
        .gp = MIPS_GP, .result = MIPS_V0, .thread_pointer = MIPS_USER_LOCAL,                    \
        .float_status = MIPS_FCSR, .first_float = MIPS_F0, .print = mips_print,                 \
        .compute_float = mips_compute_float, .extension_of_target = mips_extension_of_target,   \
        .double_value = double_value, .describe_float = mips_describe_float,                    \
        .float_mode = mips_float_mode, .float_cause = FCSR_CAUSE,                               \
        .busiest = {MIPS_V0, MIPS_V1, MIPS_A0, MIPS_A1, MIPS_A2,                                \
                    MIPS_A3, MIPS_SP, MIPS_S0, MIPS_S1, MIPS_T0},                               \
        .fit_register = fit_register, __VA_ARGS__                                               \
    }
#define FOR_PROGRAMS .decode = mips_decode, .lift = mips_lift
#define MIPS32(name_, big_endian_, ...)                                         \
    VARIANT(name_, big_endian_, .word_bytes = WORD, .address_mask = UINT32_MAX, \
            .user_size = (guest_addr)1 << 31, .registers = o32_registers,       \
            .preserved = O32_PRESERVED, .convention = O32_CONVENTION,           \
            .thread_vector_offset = -TLS_BIAS - 2 * WORD,                       \
            .extension_of_word = mips32_extension_of_word, __VA_ARGS__)
#define MIPS64(name_, big_endian_)                                                    \
    VARIANT(name_, big_endian_, .word_bytes = DOUBLEWORD, .address_mask = UINT64_MAX, \
            .user_size = (guest_addr)1 << 35, .registers = n64_registers,             \
            .preserved = N64_PRESERVED, .convention = N64_CONVENTION,                 \
            .thread_vector_offset = -TLS_BIAS - 2 * DOUBLEWORD,                       \
            .extension_of_word = mips64_extension_of_word, FOR_PROGRAMS)
#define SYSTEM(name_, big_endian_)                                                     \
    MIPS32(name_, big_endian_, .decode = mips_system_decode, .lift = mips_system_lift, \
           .rights_of = mips_system_rights, .ends_flow = mips_system_ends_flow,        \
           .narrow_floats = &mips_variants[big_endian_])

enum { FIRST_FR1_VARIANT = 2 };

const struct isa mips_variants[MIPS_VARIANT_COUNT] = {
    MIPS32("mips32el", false, FOR_PROGRAMS),
    MIPS32("mips32eb", true, FOR_PROGRAMS),
    [FIRST_FR1_VARIANT] = MIPS32("mips32el-fr1", false, FOR_PROGRAMS),
    MIPS32("mips32eb-fr1", true, FOR_PROGRAMS),
    MIPS64("mips64el", false),
    MIPS64("mips64eb", true),
};

const struct isa mips_system_variants[2] = {
    SYSTEM("mips32el-system", false),
    SYSTEM("mips32eb-system", true),
};

bool mips_is_fr1(const struct isa *isa)
{
    return isa->narrow_floats || isa >= &mips_variants[FIRST_FR1_VARIANT];
}
