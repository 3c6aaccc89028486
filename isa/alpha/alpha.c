/* The Alpha ISA, and its registers. */
#include <string.h>

#include "isa/alpha/table.h"
#include "isa/registers.h"

/* clang-format off */
static const struct isa_register registers[ALPHA_REGISTER_COUNT] = {
    GENERAL("v0"), GENERAL("t0"), GENERAL("t1"), GENERAL("t2"),
    GENERAL("t3"), GENERAL("t4"), GENERAL("t5"), GENERAL("t6"),
    GENERAL("t7"), GENERAL("s0"), GENERAL("s1"), GENERAL("s2"),
    GENERAL("s3"), GENERAL("s4"), GENERAL("s5"), {"fp", REGISTER_INTEGER, "s6"},
    GENERAL("a0"), GENERAL("a1"), GENERAL("a2"), GENERAL("a3"),
    GENERAL("a4"), GENERAL("a5"), GENERAL("t8"), GENERAL("t9"),
    GENERAL("t10"), GENERAL("t11"), GENERAL("ra"), {"t12", REGISTER_INTEGER, "pv"},
    GENERAL("at"), GENERAL("gp"), GENERAL("sp"), GENERAL("zero"),
    FLOAT(0),  FLOAT(1),  FLOAT(2),  FLOAT(3),  FLOAT(4),  FLOAT(5),  FLOAT(6),  FLOAT(7),
    FLOAT(8),  FLOAT(9),  FLOAT(10), FLOAT(11), FLOAT(12), FLOAT(13), FLOAT(14), FLOAT(15),
    FLOAT(16), FLOAT(17), FLOAT(18), FLOAT(19), FLOAT(20), FLOAT(21), FLOAT(22), FLOAT(23),
    FLOAT(24), FLOAT(25), FLOAT(26), FLOAT(27), FLOAT(28), FLOAT(29), FLOAT(30), FLOAT(31),
    [ALPHA_FPCR] = {"fpcr", REGISTER_CONTROL, NULL},
    [ALPHA_UNIQUE] = {"tp", REGISTER_CONTROL, "unique"},
};
/* clang-format on */

static double double_value(const struct isa *isa, const uint64_t *values, unsigned number)
{
    (void)isa;
    double value;
    memcpy(&value, &values[ALPHA_F0 + number], sizeof value);
    return value;
}

static uint64_t fit_register(const struct isa *isa, unsigned number, uint64_t value)
{
    (void)isa;
    if (number == ALPHA_FPCR)
        return alpha_fit_status(value);
    return number == ALPHA_F31 ? 0 : value;
}

/* Jumps drop the low bits of their targets, so those select nothing. */
static const char *extension_of_target(guest_addr target)
{
    (void)target;
    return NULL;
}

static bool is_skippable(uint32_t first, uint32_t second)
{
    enum { LDAH_GP_PV = 0x27bb, LDA_GP_GP = 0x23bd };
    return BITS(first, 16, 16) == LDAH_GP_PV && BITS(second, 16, 16) == LDA_GP_GP;
}

const struct isa alpha_isa = {
    .name = "alpha",
    .word_bytes = QUAD,
    .page_bits = 13,
    .address_mask = UINT64_MAX,
    .user_size = (guest_addr)1 << 40,
    .zero = ALPHA_ZERO,
    .sp = ALPHA_SP,
    .ra = ALPHA_RA,
    .gp = ALPHA_GP,
    .result = ALPHA_V0,
    .thread_pointer = ALPHA_UNIQUE,
    .float_status = ALPHA_FPCR,
    .first_float = ALPHA_F0,
    .register_count = ALPHA_REGISTER_COUNT,
    .registers = registers,
    .busiest = {ALPHA_T0, ALPHA_T1, ALPHA_T2, ALPHA_A0, ALPHA_A1, ALPHA_V0, ALPHA_SP, ALPHA_S0,
                ALPHA_A2, ALPHA_T3},
    .singles_are_wide = true,
    .preserved = 0x3fc4400fe00, /* s0 to s5, fp, ra, sp; f2 to f9 */
    .convention = {ALPHA_A0, 6, ALPHA_F0 + ALPHA_A0, 6, 1, 0, 1},
    .skippable_bytes = 2 * INSN_BYTES,
    .is_skippable = is_skippable,
    .decode = alpha_decode,
    .lift = alpha_lift,
    .print = alpha_print,
    .compute_float = alpha_compute_float,
    .describe_float = alpha_describe_float,
    .float_mode = alpha_float_mode,
    .extension_of_word = alpha_extension_of_word,
    .extension_of_target = extension_of_target,
    .double_value = double_value,
    .fit_register = fit_register,
};
