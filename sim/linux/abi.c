/* Finding an ABI, and looking things up in its tables. */
#include "sim/linux/abi.h"

#include <string.h>

#include "sim/base/bytes.h"
#include "sim/linux/alpha/abi.h"
#include "sim/linux/calls/calls.h"
#include "sim/linux/mips/abis.h"
#include "sim/linux/signals.h"

static const struct abi *const abis[] = {&o32_abi, &n64_abi, &alpha_abi};

const struct abi *abi_of_elf(unsigned elf_machine, unsigned elf_class)
{
    for (size_t i = 0; i < COUNT_OF(abis); i++)
        if (abis[i]->elf_machine == elf_machine && abis[i]->elf_class == elf_class)
            return abis[i];
    return NULL;
}

const struct abi *abi_of_isa(const struct isa *isa)
{
    for (size_t i = 0; i < COUNT_OF(abis); i++)
        if (strncmp(isa->name, abis[i]->isa_family, strlen(abis[i]->isa_family)) == 0)
            return abis[i];
    return NULL;
}

static const char *name_of(const struct abi *abi, uint64_t number)
{
    uint64_t index = number - abi->first_syscall;
    return index < abi->syscall_count ? abi->syscall_names[index] : NULL;
}

struct syscall abi_syscall(const struct abi *abi, uint64_t number)
{
    const char *name = name_of(abi, number);
    if (!name)
        return (struct syscall){0};
    ARRAY_EACH (own, abi->own_syscalls)
        if (strcmp(own->name, name) == 0)
            return *own;
    const struct syscall *usual = calls_find(name);
    return usual ? *usual : (struct syscall){.name = name};
}

uint64_t linux_syscall_number(const struct isa *isa, const struct cpu *cpu)
{
    const struct abi *abi = abi_of_isa(isa);
    uint64_t number = cpu->regs[abi->number_register] & isa->address_mask;
    if (number == abi->indirect_syscall && number != NO_SYSCALL)
        return cpu->regs[abi->argument_registers[0]] & isa->address_mask;
    return number;
}

int linux_handled_signal(const struct isa *isa, const struct cpu *cpu)
{
    const struct abi *abi = abi_of_isa(isa);
    return signals_to_host(abi, (uint8_t)cpu->regs[abi->argument_registers[0]]);
}

const char *linux_syscall_name(const struct isa *isa, uint64_t number)
{
    return name_of(abi_of_isa(isa), number);
}

bool linux_find_syscall(const struct isa *isa, const char *name, uint64_t *number)
{
    return abi_find_syscall(abi_of_isa(isa), name, number);
}

bool abi_find_syscall(const struct abi *abi, const char *name, uint64_t *number)
{
    for (unsigned i = 0; i < abi->syscall_count; i++) {
        if (abi->syscall_names[i] && strcmp(abi->syscall_names[i], name) == 0) {
            *number = abi->first_syscall + i;
            return true;
        }
    }
    return false;
}

int64_t abi_to_host(const struct constants *set, uint64_t guest, int64_t missing)
{
    for (size_t i = 0; i < set->count; i++)
        if (set->items[i].guest == guest)
            return (int64_t)set->items[i].host;
    return missing;
}

int64_t abi_to_guest(const struct constants *set, uint64_t host, int64_t missing)
{
    for (size_t i = 0; i < set->count; i++)
        if (set->items[i].host == host)
            return (int64_t)set->items[i].guest;
    return missing;
}

/* The values up to ERANGE are the same on nearly every ABI, and need no row. */
int64_t abi_errno(const struct abi *abi, int64_t host)
{
    return abi_to_guest(&abi->errnos, host, host <= ERANGE ? host : EINVAL);
}

static uint64_t if_all_set(uint64_t flags, uint64_t bits, uint64_t result)
{
    return (flags & bits) == bits ? result : 0;
}

uint64_t abi_flags_to_host(const struct constants *set, uint64_t guest)
{
    uint64_t host = guest & set->same_bits;
    for (size_t i = 0; i < set->count; i++)
        host |= if_all_set(guest, set->items[i].guest, set->items[i].host);
    return host;
}

uint64_t abi_flags_to_guest(const struct constants *set, uint64_t host)
{
    uint64_t guest = host & set->same_bits;
    for (size_t i = 0; i < set->count; i++)
        guest |= if_all_set(host, set->items[i].host, set->items[i].guest);
    return guest;
}

void layout_decode(const struct layout *layout, const struct isa *isa, const uint8_t *bytes,
                   int64_t *values)
{
    for (size_t i = 0; i < FIELDS_MAX; i++) {
        struct field field = layout->fields[i];
        if (!field.size)
            continue;
        uint64_t value = bytes_load(bytes + field.offset, field.size, isa->big_endian);
        values[i] = layout->is_signed ? uop_signed(value, field.size) : (int64_t)value;
    }
}

void layout_encode(const struct layout *layout, const struct isa *isa, const int64_t *values,
                   uint8_t *bytes)
{
    memset(bytes, 0, layout->size);
    for (size_t i = 0; i < FIELDS_MAX; i++)
        if (layout->fields[i].size)
            bytes_store(bytes + layout->fields[i].offset, layout->fields[i].size, isa->big_endian,
                        values[i]);
}
