/* Mistakes that hand-written MIPS assembly often makes. */
#include <stdio.h>

#include "sim/linux/mips/o32.h"

/* A load's or store's base register, and how far its offset reaches either way. */
enum { BASE_SHIFT = 21, BASE_MASK = 31, OFFSET_REACH = 1 << 15 };

#define USE_WRITE "write ($v0 = 4004, $a0 = 1, $a1 = address, $a2 = length)"
#define USE_READ "read ($v0 = 4003, $a0 = 0, $a1 = address, $a2 = length)"
#define USE_EXIT "exit ($v0 = 4001, $a0 = status)"

/* The services of the teaching simulators, by the number in $v0. */
static const struct {
    const char *name, *instead;
} spim_calls[] = {
    [1] = {"print_int", USE_WRITE},
    [2] = {"print_float", USE_WRITE},
    [3] = {"print_double", USE_WRITE},
    [4] = {"print_string", USE_WRITE},
    [5] = {"read_int", USE_READ},
    [6] = {"read_float", USE_READ},
    [7] = {"read_double", USE_READ},
    [8] = {"read_string", USE_READ},
    [9] = {"sbrk", "brk ($v0 = 4045, $a0 = new end of the heap)"},
    [10] = {"exit", USE_EXIT},
    [11] = {"print_char", USE_WRITE},
    [12] = {"read_char", USE_READ},
    [13] = {"open", "open ($v0 = 4005)"},
    [14] = {"read", USE_READ},
    [15] = {"write", USE_WRITE},
    [16] = {"close", "close ($v0 = 4006)"},
    [17] = {"exit2", USE_EXIT},
};

bool mips_explain_syscall(uint64_t number, struct stop *stop)
{
    if (number >= COUNT_OF(spim_calls) || !spim_calls[number].name)
        return false;
    snprintf(stop->detail, sizeof stop->detail,
             "system call %u is %s in SPIM and MARS, but qsim runs Linux programs, whose calls "
             "start at 4000; use %s",
             (unsigned)number, spim_calls[number].name, spim_calls[number].instead);
    return true;
}

static bool is_access_through_gp(struct machine *machine)
{
    const struct isa *isa = machine_isa(machine);
    guest_addr pc = machine_cpu(machine)->pc;
    uint64_t word = 0;
    if (memory_load(machine_memory(machine), pc, INSN_BYTES, &word))
        return false;
    struct insn insn;
    isa->decode(isa, (uint32_t)word, pc, &insn);
    return insn.flags & (INSN_LOADS | INSN_STORES) && (word >> BASE_SHIFT & BASE_MASK) == isa->gp;
}

const char *mips_explain_address(struct machine *machine, guest_addr address)
{
    /* The linker puts $gp above the data that it reaches, so from a $gp of 0 those addresses wrap
     * round to the top. */
    const struct isa *isa = machine_isa(machine);
    bool is_below_zero = address > isa->address_mask - OFFSET_REACH;
    if (!is_access_through_gp(machine) && !(is_below_zero && !machine_cpu(machine)->regs[isa->gp]))
        return NULL;
    return "$gp is not set, and this address is relative to it; begin with `lui $gp, %hi(_gp)` "
           "and `addiu $gp, $gp, %lo(_gp)`, or build with -fno-pic -mno-abicalls -G0";
}
