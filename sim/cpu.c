/* The micro-op interpreter, for instructions that follow one another. */
#include "sim/cpu.h"

#include "sim/base/bytes.h"
#include "sim/mmu.h"

static inline uint64_t operand(const uint64_t *regs, uint8_t number)
{
    return number < UOP_REGS ? regs[number] : 0;
}

static inline uint64_t operand_b(const uint64_t *regs, const struct uop *uop)
{
    return uop->b < UOP_REGS ? regs[uop->b] : (uint64_t)uop->imm;
}

static enum fault_kind load(struct cpu *cpu, const struct memory *memory, const struct uop *uop,
                            guest_addr address)
{
    bool linked = uop->code == UOP_LOAD_LINKED;
    if (linked && address % uop->size)
        return FAULT_MISALIGNED;
    uint64_t value;
    enum fault_kind fault =
        (memory->mmu ? mmu_load : memory_load)(memory, address, uop->size, &value);
    if (fault)
        return fault;
    cpu->regs[uop->dst] = uop->code == UOP_LOAD ? value : (uint64_t)uop_signed(value, uop->size);
    if (linked)
        cpu->link = address;
    return FAULT_NONE;
}

static enum fault_kind store(const struct cpu *cpu, struct memory *memory, const struct uop *uop,
                             guest_addr address)
{
    uint64_t value = cpu->regs[uop->b];
    if (memory->mmu)
        return mmu_store(memory, address, uop->size, value,
                         uop->code == UOP_STORE_MASKED ? cpu->regs[uop->c] : UINT64_MAX);
    if (uop->code == UOP_STORE_MASKED) {
        /* A page that can be written can be read, so this adds no fault of its own. */
        uint64_t old, mask = cpu->regs[uop->c];
        enum fault_kind fault = memory_load(memory, address, uop->size, &old);
        if (fault)
            return fault;
        value = (old & ~mask) | (value & mask);
    }
    return memory_store(memory, address, uop->size, value);
}

static enum fault_kind store_conditional(struct cpu *cpu, struct memory *memory,
                                         const struct uop *uop, struct effect *effect)
{
    if (effect->address % uop->size)
        return FAULT_MISALIGNED;
    bool holds = cpu->link == effect->address;
    enum fault_kind fault = holds ? store(cpu, memory, uop, effect->address) : FAULT_NONE;
    if (fault)
        return fault;
    if (!holds)
        effect->access = ACCESS_NONE;
    cpu->regs[uop->dst] = holds;
    cpu->link = CPU_NO_LINK;
    return FAULT_NONE;
}

static enum fault_kind execute_impure(struct cpu *cpu, const struct isa *isa, struct memory *memory,
                                      const struct uop *uop, struct effect *effect)
{
    uint64_t *regs = cpu->regs;
    uint64_t a = operand(regs, uop->a);
    guest_addr address = (a + (uint64_t)uop->imm) & isa->address_mask;
    switch (uop->code) {
    case UOP_LOAD:
    case UOP_LOAD_SIGNED:
    case UOP_LOAD_LINKED:
        effect->access = ACCESS_LOAD;
        effect->address = address;
        return load(cpu, memory, uop, address);
    case UOP_STORE:
    case UOP_STORE_MASKED:
    case UOP_STORE_CONDITIONAL:
        effect->access = ACCESS_STORE;
        effect->address = address;
        return uop->code == UOP_STORE_CONDITIONAL ? store_conditional(cpu, memory, uop, effect)
                                                  : store(cpu, memory, uop, address);
    case UOP_BRANCH:
        effect->taken = a != 0;
        return FAULT_NONE;
    case UOP_JUMP:
        effect->target = a & isa->address_mask;
        return FAULT_NONE;
    case UOP_TRAP:
        return a || uop->a == UOP_NONE ? (enum fault_kind)uop->imm : FAULT_NONE;
    case UOP_FLOAT:
        return isa->compute_float(uop, a, operand(regs, uop->b), operand(regs, uop->c),
                                  &regs[isa->float_status], &regs[uop->dst])
                   ? FAULT_NONE
                   : FAULT_FLOAT;
    default:
        assert(uop->code == UOP_SYSCALL);
        return FAULT_NONE;
    }
}

/* Most loads and stores are aligned, and to a page that needs no care. False for the others. */
static inline bool access_directly(uint64_t *regs, const struct memory *memory,
                                   const struct uop *uop, guest_addr address)
{
    guest_addr place;
    unsigned flags = mmu_translate(memory, address, &place);
    bool stores = uop->code == UOP_STORE;
    if (address & (uop->size - 1U) ||
        !(stores ? memory_flags_let_store(flags) : memory_flags_let_load(flags)))
        return false;
    if (stores) {
        bytes_store(memory->base + place, uop->size, memory->big_endian, regs[uop->b]);
        return true;
    }
    uint64_t value = bytes_load(memory->base + place, uop->size, memory->big_endian);
    regs[uop->dst] = uop->code == UOP_LOAD ? value : (uint64_t)uop_signed(value, uop->size);
    return true;
}

unsigned cpu_execute(struct cpu *cpu, const struct isa *isa, struct memory *memory,
                     const struct uop *uops, unsigned count, struct effect *effect)
{
    uint64_t *regs = cpu->regs;
    *effect = (struct effect){.taken = true};
    for (const struct uop *uop = uops; uop < uops + count; uop++) {
        if (uop->code <= UOP_LAST_PURE) {
            regs[uop->dst] = uop_evaluate(uop->code, uop->size, operand(regs, uop->a),
                                          operand_b(regs, uop), operand(regs, uop->c));
            continue;
        }
        if (uop->code == UOP_LOAD || uop->code == UOP_LOAD_SIGNED || uop->code == UOP_STORE) {
            effect->access = uop->code == UOP_STORE ? ACCESS_STORE : ACCESS_LOAD;
            effect->address = (operand(regs, uop->a) + (uint64_t)uop->imm) & isa->address_mask;
            if (access_directly(regs, memory, uop, effect->address))
                continue;
        }
        effect->fault = execute_impure(cpu, isa, memory, uop, effect);
        if (effect->fault)
            return (unsigned)(uop - uops);
    }
    return count;
}
