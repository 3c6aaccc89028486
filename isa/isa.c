/* Finds ISAs and their registers by name. */
#include "isa/isa.h"

#include <assert.h>
#include <stdio.h>
#include <string.h>

#include "isa/alpha/alpha.h"
#include "isa/mips/mips.h"
#include "isa/mips/system.h"

const struct isa *isa_find(const char *name)
{
    for (unsigned i = 0; i < MIPS_VARIANT_COUNT; i++)
        if (strcmp(mips_variants[i].name, name) == 0)
            return &mips_variants[i];
    for (int big_endian = 0; big_endian <= 1; big_endian++)
        if (strcmp(mips_system_variants[big_endian].name, name) == 0)
            return &mips_system_variants[big_endian];
    return strcmp(alpha_isa.name, name) == 0 ? &alpha_isa : NULL;
}

int isa_find_register(const struct isa *isa, const char *name)
{
    for (unsigned i = 0; i < isa->register_count; i++) {
        const struct isa_register *reg = &isa->registers[i];
        char numbered[sizeof "r4294967295"];
        snprintf(numbered, sizeof numbered, "r%u", i);
        if (strcmp(name, reg->name) == 0 || (reg->alias && strcmp(name, reg->alias) == 0) ||
            (reg->kind == REGISTER_INTEGER && strcmp(name, numbered) == 0))
            return (int)i;
    }
    return -1;
}

uint64_t isa_fit_register(const struct isa *isa, unsigned number, uint64_t value)
{
    assert(number < isa->register_count);
    return number == isa->zero ? 0 : isa->fit_register(isa, number, value);
}

const char *isa_class_name(enum insn_class class)
{
    static const char *const names[CLASS_COUNT] = {
        [CLASS_ALU] = "alu",       [CLASS_MULDIV] = "muldiv", [CLASS_LOAD] = "load",
        [CLASS_STORE] = "store",   [CLASS_BRANCH] = "branch", [CLASS_CALL] = "call",
        [CLASS_RETURN] = "return", [CLASS_FLOAT] = "float",   [CLASS_NOP] = "nop",
        [CLASS_SYSTEM] = "system",
    };
    assert(class < CLASS_COUNT);
    return names[class];
}
