#include "sim/engine/jit/values.h"

#include "sim/base/alloc.h"

static const uint8_t pinned[ISA_BUSIEST] = {RBX, RSI, RDI, R8, R9, R10, R12, R13, R14, R15};
static const uint8_t temporaries[] = {RDX, R11};

static struct x86_operand home_of(unsigned reg)
{
    return x86_memory(RBP, ((int64_t)reg - VALUES_RBP_REGISTER) * (int64_t)sizeof(uint64_t));
}

void values_init(struct values *values, const struct isa *isa, struct x86 *x86)
{
    *values = (struct values){.isa = isa, .x86 = x86, .pinned_count = ISA_BUSIEST};
    for (unsigned reg = 0; reg < isa->register_count; reg++)
        values->of[reg] = (struct value){
            .kind = VALUE_PLACED,
            .narrow = (int64_t)isa_fit_register(isa, reg, (uint32_t)INT32_MIN) == INT32_MIN,
            .place = home_of(reg),
        };
    for (unsigned i = 0; i < ISA_BUSIEST; i++)
        values->of[isa->busiest[i]].place = x86_register(pinned[i]);
    values->of[isa->zero] = value_constant(0);
}

unsigned values_give_up_register(struct values *values)
{
    unsigned reg = values->isa->busiest[--values->pinned_count];
    values->of[reg].place = home_of(reg);
    return pinned[values->pinned_count];
}

static void move_busiest(struct values *values, enum x86_opcode opcode)
{
    for (unsigned i = 0; i < values->pinned_count; i++) {
        unsigned reg = values->isa->busiest[i];
        x86_op(values->x86, opcode, values->of[reg].narrow ? 4 : 8, pinned[i], home_of(reg));
    }
}

void values_load_busiest(struct values *values)
{
    move_busiest(values, X86_LOAD);
}

void values_store_busiest(struct values *values)
{
    move_busiest(values, X86_STORE);
}

void values_widen(const struct values *values, uint64_t *regs)
{
    for (unsigned reg = 0; reg < values->isa->register_count; reg++)
        if (values->of[reg].narrow)
            regs[reg] = (uint64_t)(int32_t)regs[reg];
}

/* Temporaries. */

void values_begin(struct values *values, const struct uop *uops, unsigned count, unsigned reserved)
{
    values->uops = uops;
    values->count = count;
    values->busy = reserved;
}

bool values_is_read_after(const struct values *values, unsigned index, unsigned reg)
{
    for (unsigned i = index + 1; i < values->count; i++) {
        if (uop_reads(&values->uops[i], reg))
            return true;
        if (values->uops[i].dst == reg)
            break;
    }
    return false;
}

static struct value take(struct values *values, unsigned index, unsigned reg)
{
    if (reg >= UOP_REGS)
        return value_constant(reg == UOP_IMM ? values->uops[index].imm : 0);
    struct value value = values->of[reg];
    if (reg >= UOP_FIRST_TEMP && value_is_register(value) &&
        (values->uops[index].dst == reg || !values_is_read_after(values, index, reg)))
        values->busy &= ~(1U << value.place.base);
    return value;
}

struct operands values_take(struct values *values, unsigned index)
{
    const struct uop *uop = &values->uops[index];
    return (struct operands){take(values, index, uop->a), take(values, index, uop->b),
                             take(values, index, uop->c)};
}

struct value values_result(struct values *values, unsigned index, unsigned size)
{
    unsigned reg = values->uops[index].dst;
    assert(reg < UOP_REGS && reg != values->isa->zero);
    if (reg < UOP_FIRST_TEMP)
        return values->of[reg];
    struct value value = {.kind = VALUE_PLACED, .narrow = size == 4, .place = home_of(reg)};
    for (size_t i = 0; i < COUNT_OF(temporaries) && !value_is_register(value); i++)
        if (!(values->busy >> temporaries[i] & 1))
            value.place = x86_register(temporaries[i]);
    if (value_is_register(value) && values_is_read_after(values, index, reg))
        values->busy |= 1U << value.place.base;
    return values->of[reg] = value;
}

/* Moving values. */

void values_load(struct values *values, unsigned reg, struct value value, unsigned size)
{
    assert(value.kind != VALUE_FLAGS);
    bool is_there = value_is_register(value) && value.place.base == reg;
    if (value.kind == VALUE_CONSTANT)
        x86_set(values->x86, reg, uop_unsigned((uint64_t)value.constant, size));
    else if (size == 8 && value.narrow)
        x86_op(values->x86, X86_MOVSXD, size, reg, value.place);
    else if (!is_there || (size == 4 && !value.narrow))
        x86_op(values->x86, X86_LOAD, size, reg, value.place);
}

struct x86_operand values_operand(struct values *values, struct value value, unsigned size,
                                  unsigned scratch)
{
    if (value.kind == VALUE_PLACED && !(size == 8 && value.narrow))
        return value.place;
    values_load(values, scratch, value, size);
    return x86_register(scratch);
}

unsigned values_in_register(struct values *values, struct value value, unsigned size,
                            unsigned scratch)
{
    if (value_is_register(value) && !(size == 8 && value.narrow))
        return value.place.base;
    values_load(values, scratch, value, size);
    return scratch;
}

void values_store(struct values *values, struct value to, unsigned reg, unsigned size)
{
    unsigned width = to.narrow ? 4 : 8;
    if (size < width) {
        unsigned wide = value_register_or(to, reg);
        x86_op(values->x86, X86_MOVSXD, width, wide, x86_register(reg));
        reg = wide;
    }
    if (value_register_or(to, NO_REGISTER) != reg || size > width)
        x86_op(values->x86, X86_STORE, width, reg, to.place);
}

void values_copy_out(struct values *values, struct x86_operand to, struct value value,
                     unsigned size, unsigned scratch)
{
    if (value.kind == VALUE_CONSTANT && (size < 8 || x86_fits_immediate(value.constant)))
        x86_store_immediate(values->x86, size, to, (int32_t)value.constant);
    else
        x86_op(values->x86, size == 1 ? X86_STORE8 : X86_STORE, size,
               values_in_register(values, value, MAX(size, 4), scratch), to);
}

enum x86_condition values_test(struct values *values, struct value value)
{
    if (value.kind == VALUE_FLAGS)
        return value.condition;
    unsigned size = value.narrow ? 4 : 8;
    struct x86_operand operand = values_operand(values, value, size, RAX);
    if (operand.kind == OPERAND_REGISTER)
        x86_op(values->x86, X86_TEST, size, operand.base, operand);
    else
        x86_alu_immediate(values->x86, ALU_CMP, size, operand, 0);
    return CC_NOT_EQUAL;
}
