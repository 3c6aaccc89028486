#include "sim/engine/jit/x86.h"

#include <assert.h>
#include <string.h>

enum {
    PREFIX_GS = 0x65,
    PREFIX_16_BITS = 0x66,
    REX = 0x40,
    REX_W = 8,
    ESCAPE = 0x0f,
    MOD_DISP8 = 0x40,
    MOD_DISP32 = 0x80,
    MOD_REGISTER = 0xc0,
    REACH_MARGIN = 1 << 20,
};

static void put(struct x86 *x86, uint64_t value, unsigned size)
{
    for (unsigned i = 0; i < size; i++)
        *x86->next++ = (uint8_t)(value >> 8 * i);
}

void x86_data(struct x86 *x86, const void *data, unsigned size)
{
    memcpy(x86->next, data, size);
    x86->next += size;
}

static bool fits_byte(int64_t value)
{
    return value == (int8_t)value;
}

bool x86_is_host(void)
{
#ifdef __x86_64__
    return __builtin_cpu_supports("popcnt");
#else
    return false;
#endif
}

bool x86_reaches(const struct x86 *x86, const void *address)
{
    int64_t distance = (intptr_t)address - (intptr_t)x86->next;
    return distance > INT32_MIN + REACH_MARGIN && distance < INT32_MAX - REACH_MARGIN;
}

static void put_operand(struct x86 *x86, unsigned reg, struct x86_operand operand,
                        unsigned trailing)
{
    unsigned field = (reg & 7) << 3, base = operand.base & 7;
    if (operand.kind == OPERAND_REGISTER) {
        put(x86, MOD_REGISTER | field | base, 1);
        return;
    }
    if (operand.kind == OPERAND_ABSOLUTE) {
        put(x86, field | RBP, 1);
        int64_t distance = operand.offset - (intptr_t)(x86->next + sizeof(int32_t) + trailing);
        assert(x86_fits_immediate(distance));
        put(x86, (uint64_t)distance, sizeof(int32_t));
        return;
    }
    assert(x86_fits_immediate(operand.offset) && operand.index != RSP);
    unsigned mod = operand.offset == 0 && base != RBP ? 0
                   : fits_byte(operand.offset)        ? MOD_DISP8
                                                      : MOD_DISP32;
    if (operand.index != NO_REGISTER || base == RSP) {
        unsigned index = operand.index == NO_REGISTER ? RSP : operand.index & 7;
        put(x86, mod | field | RSP, 1);
        put(x86, (unsigned)operand.scale_bits << 6 | index << 3 | base, 1);
    } else {
        put(x86, mod | field | base, 1);
    }
    put(x86, (uint64_t)operand.offset, mod == 0 ? 0 : mod == MOD_DISP8 ? 1 : sizeof(int32_t));
}

static unsigned high_bit(unsigned reg)
{
    return reg >> 3 & 1;
}

/* `trailing` bytes of an immediate will follow. */
static void encode(struct x86 *x86, unsigned opcode, unsigned size, unsigned reg,
                   struct x86_operand operand, unsigned trailing)
{
    if (operand.kind == OPERAND_GUEST)
        put(x86, PREFIX_GS, 1);
    if (size == sizeof(uint16_t))
        put(x86, PREFIX_16_BITS, 1);
    if (opcode >> 16)
        put(x86, opcode >> 16, 1);
    unsigned rex = (size == sizeof(uint64_t) ? REX_W : 0) | high_bit(reg) << 2 |
                   high_bit(operand.index) << 1 | high_bit(operand.base);
    /* Without the prefix, the low bytes of RSI and RDI would mean AH's kin. */
    bool has_byte_register =
        (size == 1 && reg >= RSP) || ((size == 1 || opcode == X86_MOVZX8 || opcode == X86_MOVSX8) &&
                                      operand.kind == OPERAND_REGISTER && operand.base >= RSP);
    if (rex || has_byte_register)
        put(x86, REX | rex, 1);
    if (opcode >> 8 & 0xff)
        put(x86, ESCAPE, 1);
    put(x86, opcode, 1);
    put_operand(x86, reg, operand, trailing);
}

void x86_op(struct x86 *x86, unsigned opcode, unsigned size, unsigned reg,
            struct x86_operand operand)
{
    encode(x86, opcode, size, reg, operand, 0);
}

static void encode_with_immediate(struct x86 *x86, unsigned opcode, unsigned size,
                                  unsigned extension, struct x86_operand operand, int32_t value,
                                  unsigned value_size)
{
    encode(x86, opcode, size, extension, operand, value_size);
    put(x86, (uint32_t)value, value_size);
}

/* For an opcode that holds the register's number. */
static void encode_short(struct x86 *x86, unsigned opcode, unsigned size, unsigned reg)
{
    unsigned rex = (size == sizeof(uint64_t) ? REX_W : 0) | high_bit(reg);
    if (rex)
        put(x86, REX | rex, 1);
    if (opcode >> 8)
        put(x86, ESCAPE, 1);
    put(x86, opcode + (reg & 7), 1);
}

void x86_set(struct x86 *x86, unsigned reg, uint64_t value)
{
    unsigned size = value >> 32 ? sizeof(uint64_t) : sizeof(uint32_t);
    if (size == sizeof(uint64_t) && x86_fits_immediate((int64_t)value)) {
        x86_store_immediate(x86, size, x86_register(reg), (int32_t)value);
        return;
    }
    encode_short(x86, 0xb8, size, reg);
    put(x86, value, size);
}

static unsigned immediate_size(unsigned size)
{
    return size < sizeof(int32_t) ? size : sizeof(int32_t);
}

void x86_store_immediate(struct x86 *x86, unsigned size, struct x86_operand to, int32_t value)
{
    encode_with_immediate(x86, size == 1 ? 0xc6 : 0xc7, size, 0, to, value, immediate_size(size));
}

void x86_swap_bytes(struct x86 *x86, unsigned size, unsigned reg)
{
    encode_short(x86, 0x0fc8, size, reg);
}

void x86_set_if(struct x86 *x86, enum x86_condition condition, unsigned reg)
{
    x86_op(x86, 0x0f90 + condition, 1, 0, x86_register(reg));
}

void x86_push(struct x86 *x86, struct x86_operand operand)
{
    if (operand.kind == OPERAND_REGISTER)
        encode_short(x86, 0x50, sizeof(uint32_t), operand.base);
    else
        x86_op(x86, 0xff, sizeof(uint32_t), 6, operand);
}

void x86_pop(struct x86 *x86, unsigned reg)
{
    encode_short(x86, 0x58, sizeof(uint32_t), reg);
}

void x86_alu(struct x86 *x86, enum x86_alu alu, unsigned size, unsigned reg,
             struct x86_operand from)
{
    x86_op(x86, alu * 8 + 3, size, reg, from);
}

void x86_alu_to(struct x86 *x86, enum x86_alu alu, unsigned size, struct x86_operand to,
                unsigned reg)
{
    x86_op(x86, alu * 8 + 1, size, reg, to);
}

void x86_alu_immediate(struct x86 *x86, enum x86_alu alu, unsigned size, struct x86_operand to,
                       int32_t value)
{
    bool is_short = fits_byte(value);
    encode_with_immediate(x86, is_short ? 0x83 : 0x81, size, alu, to, value,
                          is_short ? 1 : sizeof value);
}

void x86_test_immediate(struct x86 *x86, unsigned size, struct x86_operand operand, int32_t value)
{
    encode_with_immediate(x86, size == 1 ? 0xf6 : 0xf7, size, 0, operand, value,
                          immediate_size(size));
}

void x86_shift(struct x86 *x86, enum x86_shift shift, unsigned size, unsigned reg, unsigned count)
{
    encode_with_immediate(x86, 0xc1, size, shift, x86_register(reg), (int32_t)count, 1);
}

void x86_shift_by_cl(struct x86 *x86, enum x86_shift shift, unsigned size, unsigned reg)
{
    x86_op(x86, 0xd3, size, shift, x86_register(reg));
}

void x86_unary(struct x86 *x86, enum x86_unary unary, unsigned size, struct x86_operand operand)
{
    x86_op(x86, 0xf7, size, unary, operand);
}

void x86_sign_to_rdx(struct x86 *x86, unsigned size)
{
    encode_short(x86, 0x99, size, 0);
}

void x86_patch(uint8_t *jump_end, const uint8_t *target)
{
    int32_t distance = (int32_t)(target - jump_end);
    memcpy(jump_end - sizeof distance, &distance, sizeof distance);
}

static uint8_t *put_target(struct x86 *x86, const uint8_t *target)
{
    x86->next += sizeof(int32_t);
    x86_patch(x86->next, target ? target : x86->next);
    return x86->next;
}

uint8_t *x86_jump(struct x86 *x86, enum x86_condition condition, const uint8_t *target)
{
    if (condition != CC_ALWAYS)
        put(x86, ESCAPE, 1);
    put(x86, condition == CC_ALWAYS ? 0xe9 : 0x80 + condition, 1);
    return put_target(x86, target);
}

uint8_t *x86_call(struct x86 *x86, const uint8_t *target)
{
    put(x86, 0xe8, 1);
    return put_target(x86, target);
}

const uint8_t *x86_target(const uint8_t *jump_end)
{
    int32_t distance;
    memcpy(&distance, jump_end - sizeof distance, sizeof distance);
    return jump_end + distance;
}

void x86_jump_through(struct x86 *x86, struct x86_operand operand)
{
    x86_op(x86, 0xff, sizeof(uint32_t), 4, operand);
}

void x86_call_through(struct x86 *x86, struct x86_operand operand)
{
    x86_op(x86, 0xff, sizeof(uint32_t), 2, operand);
}

void x86_return(struct x86 *x86, unsigned bytes_to_drop)
{
    put(x86, bytes_to_drop ? 0xc2 : 0xc3, 1);
    put(x86, bytes_to_drop, bytes_to_drop ? sizeof(uint16_t) : 0);
}
