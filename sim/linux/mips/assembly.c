/* Mistakes that hand-written MIPS assembly often makes. */
#include <stdio.h>

#include "sim/linux/mips/abis.h"

/* The fields of an instruction. Only with opcode 0 is there a destination beside the target. */
enum { OPCODE_SHIFT = 26, BASE_SHIFT = 21, TARGET_SHIFT = 16, DESTINATION_SHIFT = 11 };
enum { REGISTER_MASK = 31, OFFSET_REACH = 1 << 15, ENTRY_BYTES = 256 };

/* A call of Linux, with what follows its number in the advice to use it. */
#define USE_WRITE "write", ", $a0 = 1, $a1 = address, $a2 = length"
#define USE_READ "read", ", $a0 = 0, $a1 = address, $a2 = length"
#define USE_EXIT "exit", ", $a0 = status"

/* The services of the teaching simulators, by the number in $v0. */
static const struct {
    const char *name, *instead, *arguments;
} spim_calls[] = {
    [1] = {"print_int", USE_WRITE},
    [2] = {"print_float", USE_WRITE},
    [3] = {"print_double", USE_WRITE},
    [4] = {"print_string", USE_WRITE},
    [5] = {"read_int", USE_READ},
    [6] = {"read_float", USE_READ},
    [7] = {"read_double", USE_READ},
    [8] = {"read_string", USE_READ},
    [9] = {"sbrk", "brk", ", $a0 = new end of the heap"},
    [10] = {"exit", USE_EXIT},
    [11] = {"print_char", USE_WRITE},
    [12] = {"read_char", USE_READ},
    [13] = {"open", "open", ""},
    [14] = {"read", USE_READ},
    [15] = {"write", USE_WRITE},
    [16] = {"close", "close", ""},
    [17] = {"exit2", USE_EXIT},
};

static bool explain_spim_call(const struct abi *abi, uint64_t number, struct stop *stop)
{
    uint64_t instead = 0;
    if (number >= COUNT_OF(spim_calls) || !spim_calls[number].name ||
        !abi_find_syscall(abi, spim_calls[number].instead, &instead))
        return false;
    snprintf(stop->detail, sizeof stop->detail,
             "system call %u is %s in SPIM and MARS, but qsim runs Linux programs, whose calls "
             "start at %u; use %s ($v0 = %u%s)",
             (unsigned)number, spim_calls[number].name, abi->first_syscall,
             spim_calls[number].instead, (unsigned)instead, spim_calls[number].arguments);
    return true;
}

bool o32_explain_syscall(uint64_t number, struct stop *stop)
{
    return explain_spim_call(&o32_abi, number, stop);
}

bool n64_explain_syscall(uint64_t number, struct stop *stop)
{
    const char *name = abi_syscall(&o32_abi, number).name;
    uint64_t instead = 0;
    if (!name || !abi_find_syscall(&n64_abi, name, &instead))
        return explain_spim_call(&n64_abi, number, stop);
    snprintf(stop->detail, sizeof stop->detail,
             "system call %u is %s in 32-bit programs, but this one is 64-bit; use $v0 = %u",
             (unsigned)number, name, (unsigned)instead);
    return true;
}

#define GP_IS_UNSET                                                                       \
    "$gp is not set, and the code takes an address from it; build with -static -fno-pic " \
    "-mno-abicalls -G0, or begin with "

static const char *gp_is_unset(const struct isa *isa)
{
    return isa->word_bytes == sizeof(uint64_t) ? GP_IS_UNSET "`dla $gp, _gp`"
                                               : GP_IS_UNSET
               "`lui $gp, %hi(_gp)` and `addiu $gp, $gp, %lo(_gp)`";
}

static bool decode_at(struct machine *machine, guest_addr pc, struct insn *insn)
{
    const struct isa *isa = machine_isa(machine);
    uint64_t word = 0;
    if (memory_load(machine_memory(machine), pc, INSN_BYTES, &word))
        return false;
    isa->decode(isa, (uint32_t)word, pc, insn);
    return true;
}

static bool has_gp_in(const struct isa *isa, const struct insn *insn, unsigned shift)
{
    return (insn->word >> shift & REGISTER_MASK) == isa->gp;
}

static bool is_access_through_gp(const struct isa *isa, const struct insn *insn)
{
    return insn->flags & (INSN_LOADS | INSN_STORES) && has_gp_in(isa, insn, BASE_SHIFT);
}

const char *mips_explain_address(struct machine *machine, guest_addr address)
{
    const struct isa *isa = machine_isa(machine);
    const struct cpu *cpu = machine_cpu(machine);
    struct insn insn;
    if (decode_at(machine, cpu->pc, &insn) && is_access_through_gp(isa, &insn))
        return gp_is_unset(isa);
    /* The linker puts $gp above the data that it reaches, so from a $gp of 0 those addresses wrap
     * round to the top. */
    return !cpu->regs[isa->gp] && address > isa->address_mask - OFFSET_REACH ? gp_is_unset(isa)
                                                                             : NULL;
}

/* Reads on until control leaves the straight line, or an instruction may set $gp. */
const char *mips_explain_entry(struct machine *machine, guest_addr entry)
{
    const struct isa *isa = machine_isa(machine);
    struct insn insn;
    for (guest_addr pc = entry; pc < entry + ENTRY_BYTES && decode_at(machine, pc, &insn);
         pc += INSN_BYTES) {
        if (is_access_through_gp(isa, &insn))
            return gp_is_unset(isa);
        if (insn_transfers(&insn) || has_gp_in(isa, &insn, TARGET_SHIFT) ||
            (insn.word >> OPCODE_SHIFT == 0 && has_gp_in(isa, &insn, DESTINATION_SHIFT)))
            break;
    }
    return NULL;
}
