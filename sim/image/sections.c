/* Gathers an image's debug sections from its own file, its debug file or a trace. libdw is given
 * a file of only those, so a replay answers as the run did, and no name in the DWARF can make libdw
 * open a file of the host. */
#include <string.h>

#include "sim/image/dwarf.h"

#define UNWIND_SECTION ".eh_frame"
/* It is made here, since GCC does not say where Alpha's thread-local variables are. */
#define THREAD_SECTION ".thread_symbols"

static const char *const wanted[] = {
    UNWIND_SECTION,    ".debug_info",     ".debug_abbrev", ".debug_str",   ".debug_str_offsets",
    ".debug_line",     ".debug_line_str", ".debug_addr",   ".debug_loc",   ".debug_loclists",
    ".debug_rnglists", ".debug_ranges",   ".debug_types",  ".debug_frame",
};

enum { MAX_SECTIONS = COUNT_OF(wanted) + 1 };

static bool is_wanted(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(wanted); i++)
        if (strcmp(name, wanted[i]) == 0)
            return true;
    return strcmp(name, THREAD_SECTION) == 0;
}

static void add_thread_section(struct image *image)
{
    struct buffer *list = &image->section_bytes;
    if (image_has_dwarf(image))
        image_list_thread_symbols(image, list);
    if (list->size)
        ARRAY_PUSH(image->sections,
                   (struct debug_section){alloc_string(THREAD_SECTION), .bytes = list->data,
                                          .size = list->size});
}

/* A debug file has an empty stand-in for the unwind table. */
static void find_sections(struct image *image)
{
    if (!image->elf || image->has_sections)
        return;
    for (size_t i = 0; i < COUNT_OF(wanted); i++) {
        bool is_own = !image->separate || strcmp(wanted[i], UNWIND_SECTION) == 0;
        GElf_Shdr header;
        Elf_Scn *section = image_find_section(is_own ? image : image->separate, wanted[i], &header);
        const Elf_Data *data = section ? elf_rawdata(section, NULL) : NULL;
        if (data && data->d_buf && data->d_size > sizeof(uint32_t))
            ARRAY_PUSH(image->sections,
                       (struct debug_section){alloc_string(wanted[i]), header.sh_addr,
                                              header.sh_flags & SHF_COMPRESSED, data->d_buf,
                                              data->d_size});
    }
    add_thread_section(image);
    image->has_sections = true;
}

bool image_has_dwarf(const struct image *image)
{
    if (image->separate)
        return image_has_dwarf(image->separate);
    GElf_Shdr header;
    if (image->elf)
        return image_find_section(image, ".debug_info", &header) && header.sh_type != SHT_NOBITS;
    ARRAY_EACH (section, image->sections)
        if (strcmp(section->name, ".debug_info") == 0)
            return true;
    return false;
}

void image_encode_debug(struct image *image, struct buffer *buffer)
{
    find_sections(image);
    ARRAY_EACH (section, image->sections) {
        buffer_put_string(buffer, section->name);
        buffer_put_number(buffer, section->address);
        buffer_put_number(buffer, section->is_compressed);
        buffer_put_number(buffer, section->size);
        buffer_put(buffer, section->bytes, section->size);
    }
}

bool image_adopt_debug(struct image *image, struct buffer *bytes)
{
    assert(!image->elf && !image->section_bytes.data);
    image->section_bytes = *bytes;
    *bytes = (struct buffer){0};
    struct reader in = reader_of(&image->section_bytes);
    while (in.next < in.end && !in.failed) {
        struct debug_section section = {.name = reader_string(&in)};
        section.address = reader_number(&in);
        section.is_compressed = reader_below(&in, 2);
        section.size = reader_size(&in);
        section.bytes = reader_take(&in, section.size);
        if (!in.failed && is_wanted(section.name) && image->sections.count < MAX_SECTIONS)
            ARRAY_PUSH(image->sections, section);
        else
            free(section.name);
    }
    return !in.failed;
}

/* ELF's headers have the same fields in both classes, some of which grow with the word. */
enum { HALF = 2, FULL = 4, WORD = 0, SECTION_ALIGNMENT = 8 };

struct field {
    unsigned size;
    uint64_t value;
};

static void put_fields(const struct isa *isa, uint8_t *at, const struct field *fields, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        unsigned size = fields[i].size == WORD ? isa->word_bytes : fields[i].size;
        bytes_store(at, size, isa->big_endian, fields[i].value);
        at += size;
    }
}

static bool is_wide(const struct isa *isa)
{
    return isa->word_bytes == sizeof(uint64_t);
}

static size_t section_header_size(const struct isa *isa)
{
    return is_wide(isa) ? sizeof(Elf64_Shdr) : sizeof(Elf32_Shdr);
}

static void align(struct buffer *file)
{
    buffer_put(file, (uint8_t[SECTION_ALIGNMENT]){0}, -file->size % SECTION_ALIGNMENT);
}

/* libdw unwinds only for the machines whose conventions it knows, which MIPS and Alpha are not. The
 * file claims to be for one that it does know, and unwind.c takes nothing from those conventions.
 */
static void put_file_header(const struct isa *isa, uint8_t *at, size_t table, size_t count)
{
    memcpy(at, (uint8_t[]){ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3}, SELFMAG);
    at[EI_CLASS] = is_wide(isa) ? ELFCLASS64 : ELFCLASS32;
    at[EI_DATA] = isa->big_endian ? ELFDATA2MSB : ELFDATA2LSB;
    at[EI_VERSION] = EV_CURRENT;
    const struct field fields[] = {
        {HALF, ET_EXEC},
        {HALF, EM_RISCV},
        {FULL, EV_CURRENT},
        {WORD, 0},
        {WORD, 0},
        {WORD, table},
        {FULL, 0},
        {HALF, is_wide(isa) ? sizeof(Elf64_Ehdr) : sizeof(Elf32_Ehdr)},
        {HALF, 0},
        {HALF, 0},
        {HALF, section_header_size(isa)},
        {HALF, count},
        {HALF, count - 1},
    };
    put_fields(isa, at + EI_NIDENT, fields, COUNT_OF(fields));
}

struct builder {
    const struct isa *isa;
    struct buffer *file, table, names;
};

static void put_section(struct builder *builder, const struct debug_section *section, unsigned type)
{
    const struct field fields[] = {
        {FULL, section->name ? builder->names.size : 0},
        {FULL, type},
        {WORD, section->is_compressed ? SHF_COMPRESSED : 0},
        {WORD, section->address},
        {WORD, builder->file->size},
        {WORD, section->size},
        {FULL, 0},
        {FULL, 0},
        {WORD, 1},
        {WORD, 0},
    };
    put_fields(builder->isa, buffer_extend(&builder->table, section_header_size(builder->isa)),
               fields, COUNT_OF(fields));
    if (section->name)
        buffer_put(&builder->names, section->name, strlen(section->name) + 1);
    buffer_put(builder->file, section->bytes, section->size);
    align(builder->file);
}

static void build_file(const struct image *image, struct buffer *file)
{
    static const uint8_t zeros[sizeof(Elf64_Ehdr)];
    struct builder builder = {.isa = image->isa, .file = file};
    buffer_put(file, zeros, sizeof zeros);
    buffer_put(&builder.table, zeros, section_header_size(image->isa));
    buffer_put(&builder.names, zeros, 1);
    ARRAY_EACH (section, image->sections)
        put_section(&builder, section, SHT_PROGBITS);
    put_section(&builder,
                &(struct debug_section){.bytes = builder.names.data, .size = builder.names.size},
                SHT_STRTAB);
    put_file_header(image->isa, file->data, file->size, image->sections.count + 2);
    buffer_put(file, builder.table.data, builder.table.size);
    buffer_clear(&builder.table);
    buffer_clear(&builder.names);
}

/* libdw takes it on trust that the last string of a section ends. */
static bool strings_end(Elf *elf)
{
    size_t names = 0;
    GElf_Shdr header;
    elf_getshdrstrndx(elf, &names);
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        const char *name =
            gelf_getshdr(section, &header) ? elf_strptr(elf, names, header.sh_name) : NULL;
        if (!name || (strcmp(name, ".debug_str") != 0 && strcmp(name, ".debug_line_str") != 0))
            continue;
        const Elf_Data *data = elf_getdata(section, NULL);
        if (data && data->d_size && ((const char *)data->d_buf)[data->d_size - 1])
            return false;
    }
    return true;
}

struct debug *image_debug(struct image *image)
{
    find_sections(image);
    if (image->debug || !image->sections.count)
        return image->debug;
    struct debug *debug = image->debug = NEW(struct debug);
    debug->holders = 1;
    debug->isa = image->isa;
    build_file(image, &debug->file);
    ARRAY_EACH (section, image->sections)
        if (strcmp(section->name, THREAD_SECTION) == 0)
            buffer_put(&debug->thread_symbols, section->bytes, section->size);
    elf_version(EV_CURRENT);
    debug->elf = elf_memory((char *)debug->file.data, debug->file.size);
    debug->dwarf = dwarf_begin_elf(debug->elf, DWARF_C_READ, NULL);
    if (debug->dwarf)
        dwarf_new_oom_handler(debug->dwarf, alloc_fail);
    debug->eh_frame = dwarf_getcfi_elf(debug->elf);
    if (debug->dwarf && !strings_end(debug->elf)) {
        dwarf_end(debug->dwarf);
        debug->dwarf = NULL;
    }
    return debug;
}

void *debug_own(struct debug *debug, void *block)
{
    ARRAY_PUSH(debug->owned, block);
    return block;
}

void debug_hold(struct debug *debug)
{
    debug->holders++;
}

void debug_release(struct debug *debug)
{
    if (!debug || --debug->holders)
        return;
    ARRAY_EACH (block, debug->owned)
        free(*block);
    ARRAY_CLEAR(debug->owned);
    struct map *maps[] = {&debug->types,  &debug->arrays, &debug->procedures_of_unit,
                          &debug->scopes, &debug->locals, &debug->globals,
                          &debug->enums};
    for (size_t i = 0; i < COUNT_OF(maps); i++)
        map_clear(maps[i]);
    dwarf_cfi_end(debug->eh_frame);
    dwarf_end(debug->dwarf);
    elf_end(debug->elf);
    buffer_clear(&debug->file);
    buffer_clear(&debug->thread_symbols);
    free(debug);
}
