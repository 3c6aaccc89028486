/* What the dynamic loader reads of a program: its tags, symbols and relocations. Each address among
 * them gets the bias that the loader would have added, so the loader can then add none. */
#include <fnmatch.h>

#include "profiler/rewrite/program.h"

/* The libraries that start no thread or process unless one of the calls below asks for it. */
static const char *const quiet_libraries[] = {
    "ld.so*",        "ld-*",          "libc.so*",       "libm.so*",     "libdl.so*",
    "librt.so*",     "libutil.so*",   "libpthread.so*", "libgcc_s.so*", "libstdc++.so*",
    "libatomic.so*", "libresolv.so*", "libcrypt.so*",   NULL,
};

/* Through these, the program's code may come to run in two threads or processes at once. */
static const char *const concurrent_calls[] = {
    "pthread_create", "thrd_create",  "_ZNSt6thread*", "*clone",  "fork",
    "_Fork",          "__fork",       "*vfork",        "forkpty", "daemon",
    "syscall",        "timer_create", "mq_notify",     "aio_*",   "lio_listio*",
    "getaddrinfo_a",  "dl*open",      "dl*sym",        NULL,
};

static const char *const signal_calls[] = {"*signal", "*sigaction", "sigset", "sigvec",
                                           "syscall", "dl*open",    "dl*sym", NULL};

static const uint32_t address_tags[] = {
    DT_PLTGOT,       DT_HASH,          DT_STRTAB,      DT_SYMTAB,     DT_RELA,
    DT_INIT,         DT_FINI,          DT_REL,         DT_JMPREL,     DT_INIT_ARRAY,
    DT_FINI_ARRAY,   DT_PREINIT_ARRAY, DT_GNU_HASH,    DT_VERSYM,     DT_VERDEF,
    DT_VERNEED,      DT_MIPS_RLD_MAP,  DT_MIPS_PLTGOT, DT_MIPS_XHASH, DT_MIPS_BASE_ADDRESS,
    DT_MIPS_OPTIONS,
};

struct dynamic {
    struct program *program;
    unsigned width; /* of an address */
    bool is_mips;
    struct map tags; /* the last value of each */
};

struct dynamic_symbol {
    const char *name;
    guest_addr value_at;
    unsigned section, type;
};

static uint64_t tag(const struct dynamic *dynamic, uint64_t number)
{
    return map_get_number(&dynamic->tags, number, 0);
}

static uint64_t load(const struct dynamic *dynamic, guest_addr address)
{
    return program_load(dynamic->program, address, dynamic->width);
}

static void move(const struct dynamic *dynamic, guest_addr address)
{
    program_store(dynamic->program, address, dynamic->width,
                  load(dynamic, address) + dynamic->program->bias);
}

static const char *string_at(const struct dynamic *dynamic, uint64_t offset)
{
    uint64_t size = tag(dynamic, DT_STRSZ);
    const uint8_t *table = program_bytes(dynamic->program, tag(dynamic, DT_STRTAB), size);
    return table && offset < size && !table[size - 1] ? (const char *)table + offset : "";
}

static bool is_listed(const char *const *patterns, const char *name)
{
    while (*patterns && fnmatch(*patterns, name, 0) != 0)
        patterns++;
    return *patterns;
}

static void read_tags(struct dynamic *dynamic, const GElf_Phdr *segment)
{
    struct program *program = dynamic->program;
    const unsigned width = dynamic->width, stride = 2 * width;
    guest_addr end = segment->p_vaddr;
    for (; load(dynamic, end) != DT_NULL; end += stride) {
        uint64_t number = load(dynamic, end);
        for (size_t i = 0; i < COUNT_OF(address_tags); i++)
            if (number == address_tags[i] &&
                (dynamic->is_mips || number < DT_LOPROC || number > DT_HIPROC))
                move(dynamic, end + width);
        uint64_t value = load(dynamic, end + width);
        map_put_number(&dynamic->tags, number, 0, number == DT_TEXTREL ? true : value);
        if (number == DT_FLAGS_1)
            program_store(program, end + width, width, value & ~(uint64_t)DF_1_PIE);
    }
    for (guest_addr at = segment->p_vaddr; at < end; at += stride) {
        const char *name = string_at(dynamic, load(dynamic, at + width));
        if (load(dynamic, at) == DT_NEEDED && !is_listed(quiet_libraries, name)) {
            program->concurrency = name;
            program->may_use_signals = true;
        }
    }
    program->init = tag(dynamic, DT_INIT);
    program->fini = tag(dynamic, DT_FINI);
    ARRAY_PUSH(program->exports, program->init);
    ARRAY_PUSH(program->exports, program->fini);
}

#define FIELD_AT(dynamic, at, field)                                             \
    ((at) + ((dynamic)->width == sizeof(Elf32_Addr) ? offsetof(Elf32_Sym, field) \
                                                    : offsetof(Elf64_Sym, field)))

static uint64_t symbol_bytes(const struct dynamic *dynamic)
{
    return dynamic->width == sizeof(Elf32_Addr) ? sizeof(Elf32_Sym) : sizeof(Elf64_Sym);
}

static struct dynamic_symbol symbol_at(const struct dynamic *dynamic, uint64_t index)
{
    const struct program *program = dynamic->program;
    guest_addr at = tag(dynamic, DT_SYMTAB) + index * symbol_bytes(dynamic);
    return (struct dynamic_symbol){
        .name = string_at(dynamic, program_load(program, at, sizeof(Elf32_Word))),
        .value_at = FIELD_AT(dynamic, at, st_value),
        .section = program_load(program, FIELD_AT(dynamic, at, st_shndx), sizeof(Elf32_Section)),
        .type = ELF32_ST_TYPE(program_load(program, FIELD_AT(dynamic, at, st_info), 1)),
    };
}

/* No tag need give it. Without sections, the strings follow the symbols, as linkers have it. */
static uint64_t count_symbols(const struct dynamic *dynamic)
{
    struct span table = program_section(dynamic->program, ".dynsym");
    if (!table.end)
        table = (struct span){tag(dynamic, DT_SYMTAB), tag(dynamic, DT_STRTAB)};
    uint64_t size = table.end - table.start;
    return program_bytes(dynamic->program, table.start, size) ? size / symbol_bytes(dynamic) : 0;
}

static bool has_address(const struct dynamic *dynamic, const struct dynamic_symbol *symbol)
{
    return symbol->type != STT_TLS && symbol->section != SHN_ABS &&
           (symbol->section != SHN_UNDEF || load(dynamic, symbol->value_at));
}

static void read_symbols(struct dynamic *dynamic, uint64_t count)
{
    struct program *program = dynamic->program;
    for (uint64_t i = 1; i < count; i++) {
        struct dynamic_symbol symbol = symbol_at(dynamic, i);
        if (symbol.section == SHN_UNDEF && is_listed(concurrent_calls, symbol.name))
            program->concurrency = symbol.name;
        program->may_use_signals |=
            symbol.section == SHN_UNDEF && is_listed(signal_calls, symbol.name);
        if (!has_address(dynamic, &symbol))
            continue;
        move(dynamic, symbol.value_at);
        if (symbol.type != STT_OBJECT && symbol.type != STT_SECTION)
            ARRAY_PUSH(program->exports, load(dynamic, symbol.value_at));
    }
}

static void add_import(struct program *program, guest_addr place,
                       const struct dynamic_symbol *symbol)
{
    if (symbol->section != SHN_UNDEF)
        return;
    ARRAY_PUSH(program->import_names, symbol->name);
    map_put_number(&program->imports, place, 0, program->import_names.count);
}

/* MIPS has no relocations for its table: the first entries are the loader's, local addresses come
 * next, and then one entry for each of the last symbols. */
static void read_mips_got(struct dynamic *dynamic, uint64_t symbols)
{
    struct program *program = dynamic->program;
    const unsigned width = dynamic->width;
    guest_addr at = tag(dynamic, DT_PLTGOT);
    uint64_t locals = tag(dynamic, DT_MIPS_LOCAL_GOTNO);
    uint64_t reserved = 1 + (load(dynamic, at + width) >> (8 * width - 1));
    add_import(program, at, &(struct dynamic_symbol){.name = LAZY_BINDING});
    for (uint64_t i = 0; i < locals && program_bytes(program, at, width); i++, at += width)
        if (i >= reserved)
            move(dynamic, at);
    for (uint64_t i = tag(dynamic, DT_MIPS_GOTSYM); i < symbols; i++, at += width) {
        struct dynamic_symbol symbol = symbol_at(dynamic, i);
        if (has_address(dynamic, &symbol))
            move(dynamic, at);
        add_import(program, at, &symbol);
    }
    if (!program->got.end)
        program->got = (struct span){tag(dynamic, DT_PLTGOT), at};
}

/* MIPS64 has a 32-bit symbol and then four bytes, of which the last is the first type. */
static void split_info(const struct dynamic *dynamic, guest_addr at, uint64_t *symbol,
                       uint64_t *type)
{
    uint64_t info = load(dynamic, at);
    bool is_narrow = dynamic->width == sizeof(Elf32_Addr);
    *symbol = is_narrow ? ELF32_R_SYM(info) : ELF64_R_SYM(info);
    *type = is_narrow ? ELF32_R_TYPE(info) : ELF64_R_TYPE(info);
    if (dynamic->is_mips && !is_narrow) {
        *symbol = program_load(dynamic->program, at, sizeof(Elf64_Word));
        *type = program_load(dynamic->program, at + sizeof info - 1, 1);
    }
}

static void read_relocation(struct dynamic *dynamic, guest_addr at, bool has_addend)
{
    uint64_t index, type;
    split_info(dynamic, at + dynamic->width, &index, &type);
    if (!type)
        return;
    move(dynamic, at);
    guest_addr place = load(dynamic, at);
    bool is_relative = dynamic->is_mips ? type == R_MIPS_REL32 && !index : type == R_ALPHA_RELATIVE;
    if (is_relative || type == (dynamic->is_mips ? R_MIPS_JUMP_SLOT : R_ALPHA_JMP_SLOT))
        move(dynamic, place);
    if (is_relative && has_addend)
        move(dynamic, at + (guest_addr)2 * dynamic->width);
    struct dynamic_symbol symbol = symbol_at(dynamic, index);
    if (index)
        add_import(dynamic->program, place, &symbol);
}

/* Those of the linkage table may be part of another table too. */
static void read_relocations(struct dynamic *dynamic, uint32_t table_tag, uint32_t size_tag,
                             bool has_addends)
{
    struct span linkage = {tag(dynamic, DT_JMPREL),
                           tag(dynamic, DT_JMPREL) + tag(dynamic, DT_PLTRELSZ)};
    guest_addr start = tag(dynamic, table_tag), size = tag(dynamic, size_tag);
    const unsigned stride = (2 + has_addends) * dynamic->width;
    if (!program_bytes(dynamic->program, start, size))
        return;
    for (guest_addr at = start; at + stride <= start + size; at += stride)
        if (table_tag == DT_JMPREL || !span_holds(linkage, at))
            read_relocation(dynamic, at, has_addends);
}

static bool check_tags(const struct dynamic *dynamic, struct error *error)
{
    const struct program *program = dynamic->program;
    bool may_be_library = program->bias && !(tag(dynamic, DT_FLAGS_1) & DF_1_PIE);
    if (tag(dynamic, DT_SONAME) && (may_be_library || !program->is_dynamic))
        return program_refuse(program, error, "it is a library; name the program that uses it");
    if (tag(dynamic, DT_TEXTREL) || tag(dynamic, DT_FLAGS) & DF_TEXTREL)
        return program_refuse(program, error,
                              "the loader changes its code (it has text relocations); build all "
                              "of it with -fPIC, or link it with -no-pie");
    if (program->bias && tag(dynamic, DT_RELR))
        return program_refuse(program, error,
                              "it has packed relocations; link it with -z nopack-relative-relocs");
    return true;
}

bool program_read_dynamic(struct program *program, struct error *error)
{
    const GElf_Phdr *segment = elf_file_segment(&program->file, PT_DYNAMIC);
    program->is_dynamic = elf_file_segment(&program->file, PT_INTERP);
    ARRAY_PUSH(program->import_names, "[through a pointer]");
    if (!segment)
        return true;
    struct dynamic dynamic = {.program = program,
                              .width = program->isa->word_bytes,
                              .is_mips = program->file.header.e_machine == EM_MIPS};
    read_tags(&dynamic, segment);
    uint64_t symbols = count_symbols(&dynamic);
    read_symbols(&dynamic, symbols);
    if (dynamic.is_mips)
        read_mips_got(&dynamic, symbols);
    read_relocations(&dynamic, DT_REL, DT_RELSZ, false);
    read_relocations(&dynamic, DT_RELA, DT_RELASZ, true);
    read_relocations(&dynamic, DT_JMPREL, DT_PLTRELSZ, tag(&dynamic, DT_PLTREL) == DT_RELA);
    bool is_fit = check_tags(&dynamic, error) &&
                  (symbols || program_refuse(program, error, "its dynamic symbols are damaged"));
    map_clear(&dynamic.tags);
    return is_fit;
}
