#include "tests/fuzz/support/elf_fields.h"

#include <gelf.h>
#include <limits.h>

#include "sim/base/alloc.h"
#include "sim/base/bytes.h"
#include "sim/base/random.h"

enum { MOST_CHANGES = 4, NEARBY = 8 };

/* Bytes of the file that are taken as numbers of one size. */
struct table {
    uint64_t offset, size;
    unsigned width;
};

static struct table choose_table(Elf *elf, const GElf_Ehdr *file, uint64_t *dice)
{
    unsigned word = (unsigned)gelf_fsize(elf, ELF_T_ADDR, 1, EV_CURRENT);
    GElf_Shdr section = {0};
    gelf_getshdr(elf_getscn(elf, random_below(dice, file->e_shnum)), &section);
    struct table contents = {section.sh_offset, section.sh_size, 1U << random_below(dice, 3)};
    const struct table tables[] = {
        {0, file->e_ehsize, sizeof(Elf32_Half)},
        {file->e_phoff, (uint64_t)file->e_phnum * file->e_phentsize, word},
        {file->e_shoff, (uint64_t)file->e_shnum * file->e_shentsize, word},
        {section.sh_offset, section.sh_size, word},
        contents,
        contents,
    };
    return tables[random_below(dice, COUNT_OF(tables))];
}

static uint64_t choose_value(uint64_t old, unsigned width, uint64_t *dice)
{
    uint64_t small = random_below(dice, NEARBY);
    uint64_t power = (uint64_t)1 << random_below(dice, (uint64_t)width * CHAR_BIT);
    const uint64_t values[] = {small,       -small, power,       -power,           old + small,
                               old - small, -old,   old ^ power, random_next(dice)};
    return values[random_below(dice, COUNT_OF(values))];
}

bool elf_fields_mutate(uint8_t *data, size_t size, uint64_t seed)
{
    elf_version(EV_CURRENT);
    Elf *elf = elf_memory((char *)data, size);
    GElf_Ehdr file;
    struct table table =
        gelf_getehdr(elf, &file) ? choose_table(elf, &file, &seed) : (struct table){0};
    elf_end(elf);
    if (!table.size || table.size < table.width || table.size > size ||
        table.offset > size - table.size)
        return false;
    bool big_endian = file.e_ident[EI_DATA] == ELFDATA2MSB;
    for (uint64_t left = 1 + random_below(&seed, MOST_CHANGES); left; left--) {
        uint8_t *at =
            data + table.offset + random_below(&seed, table.size / table.width) * table.width;
        uint64_t old = bytes_load(at, table.width, big_endian);
        bytes_store(at, table.width, big_endian, choose_value(old, table.width, &seed));
    }
    return true;
}
