/* The headers of an ELF file, checked so that they can be loaded from. */
#pragma once

#include <gelf.h>

#include "sim/linux/abi.h"

struct elf_file {
    const char *path;
    int fd;
    Elf *elf;
    GElf_Ehdr header;
    ARRAY(GElf_Phdr) segments;
    guest_addr start, end; /* what its PT_LOAD segments span */
    bool big_endian;
    const struct abi *abi;
};

/* Fails, with ERROR_CANNOT_RUN, unless it is a whole executable or library for an ABI that qsim
 * has. It borrows `fd` and `path`. Clear the file afterwards either way. */
bool elf_file_read(struct elf_file *file, int fd, const char *path, struct error *error);
void elf_file_clear(struct elf_file *file);

/* The first segment of that type, or NULL. */
const GElf_Phdr *elf_file_segment(const struct elf_file *file, uint32_t type);
/* Reads the first `size` bytes of a segment. False if it is smaller. */
bool elf_file_read_segment(const struct elf_file *file, const GElf_Phdr *segment, void *data,
                           size_t size);
/* Sets an ERROR_CANNOT_RUN whose message follows the file's name, and returns false. */
PRINTF_LIKE(3, 4)
bool elf_file_refuse(const struct elf_file *file, struct error *error, const char *format, ...);
