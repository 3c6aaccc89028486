#include "profiler/rewrite/program.h"

#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

#include "profiler/rewrite/plan.h"
#include "sim/base/meter.h"

/* Leaves room below for the new code, and is unlike the constants that programs use, which could
 * pass for addresses. */
enum { FIXED_BIAS = 0x05a30000, MAX_TEXT_BYTES = 32 << 20 };

bool program_refuse(const struct program *program, struct error *error, const char *format, ...)
{
    char text[sizeof error->message];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    return error_set(error, "cannot rewrite %s: %s", program->file.path, text);
}

static const GElf_Phdr *segment_holding(const struct program *program, guest_addr address,
                                        uint64_t size)
{
    ARRAY_EACH (segment, program->file.segments)
        if (segment->p_type == PT_LOAD && address >= segment->p_vaddr &&
            size <= segment->p_filesz && address - segment->p_vaddr <= segment->p_filesz - size)
            return segment;
    return NULL;
}

uint8_t *program_bytes(const struct program *program, guest_addr address, uint64_t size)
{
    const GElf_Phdr *segment = size ? segment_holding(program, address, size) : NULL;
    return segment ? program->bytes.data + segment->p_offset + (address - segment->p_vaddr) : NULL;
}

uint64_t program_load(const struct program *program, guest_addr address, unsigned size)
{
    const uint8_t *bytes = program_bytes(program, address, size);
    return bytes ? bytes_load(bytes, size, program->isa->big_endian) : 0;
}

void program_store(struct program *program, guest_addr address, unsigned size, uint64_t value)
{
    uint8_t *bytes = program_bytes(program, address, size);
    if (bytes)
        bytes_store(bytes, size, program->isa->big_endian, value);
}

/* Code that can be written, such as the linkage table of old Alpha programs, is left alone. */
static bool is_fixed_code(const struct program *program, guest_addr address)
{
    const GElf_Phdr *segment = segment_holding(program, address, INSN_BYTES);
    return segment && (segment->p_flags & (PF_X | PF_W)) == PF_X && address % INSN_BYTES == 0 &&
           image_word_at(program->image, address - program->bias, &(uint32_t){0});
}

bool program_has_code(const struct program *program, guest_addr address)
{
    return span_holds(program->text, address) && is_fixed_code(program, address);
}

static const char *name_of_section(const struct program *program, Elf_Scn *section,
                                   GElf_Shdr *header)
{
    size_t names = 0;
    if (elf_getshdrstrndx(program->file.elf, &names) != 0 || !gelf_getshdr(section, header) ||
        !(header->sh_flags & SHF_ALLOC) ||
        !program_bytes(program, header->sh_addr + program->bias, header->sh_size))
        return NULL;
    return elf_strptr(program->file.elf, names, header->sh_name);
}

static struct span span_of_section(const struct program *program, const GElf_Shdr *header)
{
    guest_addr start = header->sh_addr + program->bias;
    return (struct span){start, start + header->sh_size};
}

struct span program_section(const struct program *program, const char *name)
{
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(program->file.elf, section));) {
        const char *its_name = name_of_section(program, section, &header);
        if (its_name && strcmp(its_name, name) == 0)
            return span_of_section(program, &header);
    }
    return (struct span){0};
}

span_list program_symbols(const struct program *program, unsigned type)
{
    span_list spans = {0};
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(program->file.elf, section));) {
        bool has_symbols = gelf_getshdr(section, &header) &&
                           (header.sh_type == SHT_SYMTAB || header.sh_type == SHT_DYNSYM);
        Elf_Data *data = has_symbols ? elf_getdata(section, NULL) : NULL;
        GElf_Sym symbol;
        for (int i = 0; data && gelf_getsym(data, i, &symbol); i++) {
            guest_addr start = symbol.st_value + program->bias;
            if (GELF_ST_TYPE(symbol.st_info) == type && symbol.st_shndx != SHN_UNDEF)
                ARRAY_PUSH(spans, (struct span){start, start + symbol.st_size});
        }
    }
    return spans;
}

/* The unwinder's tables are left out, since their offsets look like those of jump tables. */
static void find_data(struct program *program)
{
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(program->file.elf, section));) {
        const char *name = name_of_section(program, section, &header);
        if (name && !(header.sh_flags & SHF_EXECINSTR) && !strstr(name, ".eh_frame") &&
            (header.sh_type == SHT_PROGBITS || header.sh_flags & SHF_WRITE))
            ARRAY_PUSH(program->data, span_of_section(program, &header));
    }
}

/* Constants share a segment with the code, and there are too many to tell them from it by their
 * looks. Without sections, only the loader's first and last procedure show where the code lies. */
static bool find_text_without_sections(struct program *program, struct error *error)
{
    enum { MAX_FINI_BYTES = 256 };
    struct span text = {program->init, program->fini};
    struct insn last = {0};
    for (; last.flow != FLOW_RETURN && text.end < program->fini + MAX_FINI_BYTES;
         text.end += INSN_BYTES)
        program->isa->decode(program->isa, (uint32_t)program_load(program, text.end, INSN_BYTES),
                             text.end, &last);
    text.end += last.flags & INSN_DELAYED ? INSN_BYTES : 0;
    if (last.flow != FLOW_RETURN || !program_has_code(program, text.start) ||
        !program_has_code(program, text.end - INSN_BYTES) ||
        !span_holds(text, program->file.header.e_entry))
        return program_refuse(
            program, error,
            "it has no section headers, so its code cannot be told from its "
            "constants; use a copy from before sstrip, or one that only strip made smaller");
    program->text = text;
    ARRAY_EACH (segment, program->file.segments) {
        struct span span = {segment->p_vaddr, segment->p_vaddr + segment->p_filesz};
        span.start = span_holds(span, text.start) ? text.end : span.start;
        if (segment->p_type == PT_LOAD)
            ARRAY_PUSH(program->data, span);
    }
    return true;
}

static bool has_code_sections(const struct program *program)
{
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(program->file.elf, section));)
        if (name_of_section(program, section, &header) && header.sh_flags & SHF_EXECINSTR)
            return true;
    return false;
}

static bool find_text(struct program *program, struct error *error)
{
    struct span *text = &program->text;
    ARRAY_EACH (segment, program->file.segments) {
        if (segment->p_type != PT_LOAD || !(segment->p_flags & PF_X))
            continue;
        guest_addr end = segment->p_vaddr + segment->p_filesz;
        for (guest_addr at = segment->p_vaddr & -INSN_BYTES; at < end; at += INSN_BYTES)
            if (is_fixed_code(program, at))
                *text = (struct span){text->end ? MIN(text->start, at) : at,
                                      MAX(text->end, at + INSN_BYTES)};
    }
    const GElf_Phdr *first = segment_holding(program, program->file.header.e_entry, INSN_BYTES);
    if (first && first->p_flags & PF_W)
        return program_refuse(program, error,
                              "its code is writable, so it may change while it runs; link it "
                              "without -N, or profile it with 'qsim --profile'");
    if (!program_has_code(program, program->file.header.e_entry))
        return program_refuse(program, error,
                              "its entry point is not in its code; name a program, not a library");
    return text->end - text->start <= MAX_TEXT_BYTES ||
           program_refuse(program, error, "its code spreads over more than %d MB",
                          MAX_TEXT_BYTES >> 20);
}

static bool read_bytes(struct program *program, struct error *error)
{
    uint64_t size = 0;
    guest_addr reached = 0;
    ARRAY_EACH (segment, program->file.segments) {
        if (segment->p_type != PT_LOAD)
            continue;
        if (segment->p_vaddr < reached ||
            segment->p_vaddr + segment->p_memsz > program->isa->user_size - program->bias)
            return program_refuse(program, error,
                                  "its segments overlap, or lie where no Linux program's can");
        reached = segment->p_vaddr + segment->p_memsz;
        size = MAX(size, segment->p_filesz ? segment->p_offset + segment->p_filesz : 0);
    }
    if (pread(program->file.fd, buffer_extend(&program->bytes, size), size, 0) != (ssize_t)size)
        return program_refuse(program, error, "it could not be read whole");
    buffer_put(&program->bytes, "", 1); /* ends any string, whatever a relocation does to it */
    return true;
}

static void move_headers(struct program *program)
{
    struct elf_file *file = &program->file;
    file->header.e_type = ET_EXEC;
    file->header.e_entry += program->bias;
    file->start += program->bias;
    file->end += program->bias;
    ARRAY_EACH (segment, file->segments) {
        segment->p_vaddr += segment->p_memsz ? program->bias : 0;
        segment->p_paddr = segment->p_vaddr;
    }
}

static bool read_headers(struct program *program, struct error *error)
{
    struct elf_file *file = &program->file;
    if (!elf_file_read(file, file->fd, file->path, error) || !file->abi->check_file(file, error))
        return false;
    if (elf_file_segment(file, PT_PLAN))
        return program_refuse(program, error, "it has been rewritten already; name the original");
    program->abi = file->abi;
    program->isa = file->abi->choose_isa(file, NULL, error);
    if (!program->isa)
        return false;
    program->target = file->header.e_machine != EM_MIPS             ? &target_alpha
                      : program->isa->word_bytes == sizeof(int32_t) ? &target_mips32
                                                                    : &target_mips64;
    program->bias = file->header.e_type == ET_DYN ? FIXED_BIAS : 0;
    program->image = image_create_from_elf(program->isa, file->fd, file->path, error);
    return program->image;
}

static bool check_language(const struct program *program, struct error *error)
{
    if (program_section(program, ".go.buildinfo").end)
        return program_refuse(program, error,
                              "it is written in Go, whose run-time system must know every address "
                              "that a signal interrupts; profile it with 'qsim --profile'");
    return true;
}

struct program *program_create(const char *path, struct error *error)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0) {
        error_set(error, "cannot open %s: %s", path, strerror(errno));
        return NULL;
    }
    struct program *program = NEW(struct program);
    program->file = (struct elf_file){.path = path, .fd = fd};
    if (read_headers(program, error) && read_bytes(program, error)) {
        move_headers(program);
        program->got = program_section(program, ".got");
        find_data(program);
        if (check_language(program, error) && program_read_dynamic(program, error) &&
            find_text(program, error) &&
            (has_code_sections(program) || find_text_without_sections(program, error)))
            return program;
    }
    program_destroy(program);
    return NULL;
}

void program_destroy(struct program *program)
{
    if (!program)
        return;
    close(program->file.fd);
    elf_file_clear(&program->file);
    image_destroy(program->image);
    buffer_clear(&program->bytes);
    ARRAY_CLEAR(program->data);
    ARRAY_CLEAR(program->import_names);
    map_clear(&program->imports);
    ARRAY_CLEAR(program->exports);
    free(program);
}

static uint64_t count_words(const struct program *program)
{
    return (program->text.end - program->text.start) / INSN_BYTES;
}

void program_start_meter(struct program *program, struct meter *meter)
{
    program->meter = meter;
    meter_start(meter, (struct meter_job){"rewriting", "instructions", count_words(program)});
}

void program_note_pass(const struct program *program, enum pass_share share)
{
    meter_add(program->meter, count_words(program) * share / 100);
}
