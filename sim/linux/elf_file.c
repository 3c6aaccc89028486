/* Reading an ELF file's headers, and saying what a file is when it cannot be run. */
#include "sim/linux/elf_file.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "sim/base/text.h"

#define ASSEMBLY_FLAGS "-g -nostdlib -static -fno-pic -mno-abicalls"

enum { MOST_PROGRAM_HEADER_BYTES = 64 << 10 };

static const struct {
    const char *suffix, *kind, *command;
} sources[] = {
    {".c", "C source", "mipsel-linux-gnu-gcc -O2 -g"},
    {".cc", "C++ source", "mipsel-linux-gnu-g++ -O2 -g"},
    {".cpp", "C++ source", "mipsel-linux-gnu-g++ -O2 -g"},
    {".s", "assembly source", "mipsel-linux-gnu-gcc " ASSEMBLY_FLAGS},
    {".S", "assembly source", "mipsel-linux-gnu-gcc " ASSEMBLY_FLAGS},
    {".asm", "assembly source", "mipsel-linux-gnu-gcc " ASSEMBLY_FLAGS " -x assembler"},
};

static const struct {
    unsigned number;
    const char *name;
} other_machines[] = {
    {EM_X86_64, "x86-64"}, {EM_386, "x86"},       {EM_AARCH64, "AArch64"},  {EM_ARM, "ARM"},
    {EM_RISCV, "RISC-V"},  {EM_PPC, "PowerPC"},   {EM_PPC64, "PowerPC 64"}, {EM_S390, "s390"},
    {EM_SPARC, "SPARC"},   {EM_SPARCV9, "SPARC"}, {EM_68K, "m68k"},
};

bool elf_file_refuse(const struct elf_file *file, struct error *error, const char *format, ...)
{
    char text[sizeof error->message];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    return error_set_kind(error, ERROR_CANNOT_RUN, "%s %s", file->path, text);
}

/* The length of the path without its suffix. */
static int stem_length(const char *path)
{
    const char *dot = strrchr(text_base_name(path), '.');
    return (int)(dot ? (size_t)(dot - path) : strlen(path));
}

static bool refuse_other_format(const struct elf_file *file, const char *start, struct error *error)
{
    const char *path = file->path;
    int stem = stem_length(path);
    for (size_t i = 0; i < COUNT_OF(sources); i++)
        if (strcmp(path + stem, sources[i].suffix) == 0)
            return elf_file_refuse(file, error,
                                   "is %s, not a program; build it first: %s -o %.*s %s",
                                   sources[i].kind, sources[i].command, stem, path, path);
    if (strncmp(start, "#!", 2) == 0)
        return elf_file_refuse(
            file, error,
            "is a script, not an ELF file; give qsim a MIPS or Alpha build of its "
            "interpreter, with the script as an argument");
    return elf_file_refuse(
        file, error,
        "is not an ELF file; qsim runs MIPS and Alpha Linux programs, such as those that "
        "mipsel-linux-gnu-gcc builds");
}

static bool refuse_machine(const struct elf_file *file, struct error *error)
{
    char name[sizeof "ELF machine 65535"];
    snprintf(name, sizeof name, "ELF machine %u", file->header.e_machine);
    for (size_t i = 0; i < COUNT_OF(other_machines); i++)
        if (other_machines[i].number == file->header.e_machine)
            snprintf(name, sizeof name, "%s", other_machines[i].name);
    return elf_file_refuse(
        file, error,
        "is for another machine (%s), and qsim runs MIPS and Alpha; build it with "
        "mipsel-linux-gnu-gcc",
        name);
}

static bool check_type(const struct elf_file *file, struct error *error)
{
    unsigned type = file->header.e_type;
    if (type == ET_REL)
        return elf_file_refuse(file, error,
                               "is an object file, not a program; link it first: %s-gcc -o %.*s %s "
                               "(add -nostdlib -static if it has its own %s)",
                               file->abi->triplets[file->big_endian], stem_length(file->path),
                               file->path, file->path, file->abi->entry_symbol);
    if (type != ET_EXEC && type != ET_DYN)
        return elf_file_refuse(file, error, "is %s, not a program",
                               type == ET_CORE ? "a core dump" : "an unknown kind of ELF file");
    return true;
}

static bool check_within(const struct elf_file *file, uint64_t file_size, uint64_t offset,
                         uint64_t size, struct error *error)
{
    if (!size || (offset <= file_size && size <= file_size - offset))
        return true;
    return elf_file_refuse(file, error,
                           "is cut short: it is truncated to %llu bytes, and its headers call for "
                           "%llu or more; copy or build it again",
                           (unsigned long long)file_size, (unsigned long long)offset + size);
}

static bool refuse_damage(const struct elf_file *file, const char *what, struct error *error)
{
    return elf_file_refuse(file, error, "is a damaged ELF file: %s; copy or build it again", what);
}

static bool read_segments(struct elf_file *file, uint64_t size, struct error *error)
{
    const GElf_Ehdr *header = &file->header;
    if (header->e_phnum && header->e_phentsize != gelf_fsize(file->elf, ELF_T_PHDR, 1, EV_CURRENT))
        return refuse_damage(file, "its program headers have the wrong size", error);
    if (header->e_phnum * (size_t)header->e_phentsize > MOST_PROGRAM_HEADER_BYTES)
        return refuse_damage(file, "its program headers take more than the 64 KB that Linux allows",
                             error);
    if (!check_within(file, size, header->e_phoff, (uint64_t)header->e_phnum * header->e_phentsize,
                      error))
        return false;

    file->start = UINT64_MAX;
    for (int i = 0; i < header->e_phnum; i++) {
        GElf_Phdr segment;
        if (!gelf_getphdr(file->elf, i, &segment))
            return refuse_damage(file, elf_errmsg(-1), error);
        if (segment.p_type == PT_LOAD) {
            if (!check_within(file, size, segment.p_offset, segment.p_filesz, error))
                return false;
            if (segment.p_filesz > segment.p_memsz)
                return refuse_damage(file, "a segment is larger in the file than in memory", error);
            if (segment.p_memsz > UINT64_MAX - segment.p_vaddr)
                return refuse_damage(file, "a segment runs past the last address", error);
            if (!segment.p_memsz)
                continue;
            file->start = MIN(file->start, segment.p_vaddr);
            file->end = MAX(file->end, segment.p_vaddr + segment.p_memsz);
        }
        ARRAY_PUSH(file->segments, segment);
    }
    if (file->start >= file->end)
        return refuse_damage(file, "it has nothing to load", error);
    return check_within(file, size, header->e_shoff,
                        (uint64_t)header->e_shnum * header->e_shentsize, error);
}

bool elf_file_read(struct elf_file *file, int fd, const char *path, struct error *error)
{
    *file = (struct elf_file){.path = path, .fd = fd};
    struct stat status;
    char start[EI_NIDENT + 1] = "";
    if (fstat(fd, &status) != 0 || !S_ISREG(status.st_mode))
        return elf_file_refuse(file, error, "is %s, not a program",
                               S_ISDIR(status.st_mode) ? "a folder (directory)"
                                                       : "a device or pipe");
    if (pread(fd, start, EI_NIDENT, 0) < SELFMAG || memcmp(start, ELFMAG, SELFMAG) != 0)
        return refuse_other_format(file, start, error);
    size_t header_size = start[EI_CLASS] == ELFCLASS64 ? sizeof(Elf64_Ehdr) : sizeof(Elf32_Ehdr);
    if (!check_within(file, status.st_size, 0, header_size, error))
        return false;

    elf_version(EV_CURRENT);
    file->elf = elf_begin(fd, ELF_C_READ, NULL);
    if (!file->elf || !gelf_getehdr(file->elf, &file->header))
        return refuse_damage(file, "its header makes no sense", error);
    file->big_endian = start[EI_DATA] == ELFDATA2MSB;
    file->abi = abi_of_elf(file->header.e_machine, file->header.e_ident[EI_CLASS]);
    if (!file->abi)
        return refuse_machine(file, error);
    return check_type(file, error) && read_segments(file, status.st_size, error);
}

void elf_file_clear(struct elf_file *file)
{
    elf_end(file->elf);
    ARRAY_CLEAR(file->segments);
}

const GElf_Phdr *elf_file_segment(const struct elf_file *file, uint32_t type)
{
    ARRAY_EACH (segment, file->segments)
        if (segment->p_type == type)
            return segment;
    return NULL;
}

bool elf_file_read_segment(const struct elf_file *file, const GElf_Phdr *segment, void *data,
                           size_t size)
{
    return size <= segment->p_filesz &&
           pread(file->fd, data, size, (off_t)segment->p_offset) == (ssize_t)size;
}
