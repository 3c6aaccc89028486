/* A processor's registers, and the execution of micro-ops on them. */
#pragma once

#include "isa/isa.h"
#include "sim/memory.h"

#define CPU_NO_LINK UINT64_MAX

struct cpu {
    uint64_t regs[UOP_REGS];
    guest_addr pc;   /* the next instruction, which may be a delay slot */
    guest_addr link; /* the address of the last load-linked, or CPU_NO_LINK */

    /* In a delay slot, what the branch before it decided. */
    bool in_slot, taken;
    guest_addr target;
};

static inline guest_addr cpu_stack_pointer(const struct cpu *cpu, const struct isa *isa)
{
    return cpu->regs[isa->sp] & isa->address_mask;
}

enum access_kind { ACCESS_NONE, ACCESS_LOAD, ACCESS_STORE };

/* What an instruction did, beyond changing registers and memory. */
struct effect {
    enum fault_kind fault;   /* if set, nothing changed but the cause of a FAULT_FLOAT */
    enum access_kind access; /* ACCESS_NONE for a failed store-conditional */
    guest_addr address;      /* of the access, also when that faulted */
    bool taken;              /* from UOP_BRANCH; true if there was none */
    guest_addr target;       /* from UOP_JUMP */
};

/* Leaves the pc and the delay slot state to the caller, and UOP_SYSCALL too. Misaligned loads and
 * stores succeed, as they do once Linux has repaired them; linked and conditional ones fault,
 * and so do all behind an MMU.
 * A store-conditional succeeds if its address is the link, and always clears the link.
 * Returns how many micro-ops came before the one that faulted, or `count`. */
unsigned cpu_execute(struct cpu *cpu, const struct isa *isa, struct memory *memory,
                     const struct uop *uops, unsigned count, struct effect *effect);
