/* Reads an ELF file's symbols, and ranks the names that share an address so that the one which a
 * programmer would write comes first: `printf` before `_IO_printf`, `strchr` before `index`. */
#include <string.h>

#include "sim/image/internal.h"

enum {
    VERSION_HIDDEN = 0x8000, /* in .gnu.version: kept only for old programs */
    MAX_UNDERSCORES = 3,
    /* Names may share their bytes in the file, so a hostile one could stand for gigabytes. */
    NAME_BYTES_PER_FILE_BYTE = 4,
};

/* What counts against a name. Each outweighs all of those before it. */
enum penalty {
    PENALTY_LOCAL = 1,
    PENALTY_WEAK = 2,
    PENALTY_EACH_UNDERSCORE = 4,
    PENALTY_OLD_VERSION = 16, /* or gcc's own alias of a function, NAME.localalias */
    PENALTY_LOCAL_LABEL = 32,
    PENALTY_LABEL = 64,
    PENALTY_LINKER_MARK = 128,
};

struct candidate {
    struct symbol symbol;
    unsigned penalty;
};

struct gathering {
    struct image *image;
    ARRAY(struct candidate) candidates;
    size_t name_budget;
    bool stripped; /* only the symbols that other images need are left */
};

/* These say where a section starts or ends, and nothing about what is there. */
static bool is_linker_mark(const char *name)
{
    static const char *const marks[] = {
        "_ftext", "_fdata",      "_fbss",        "_edata",
        "_end",   "__bss_start", "_MIPS_STUBS_", "_PROCEDURE_LINKAGE_TABLE_",
    };
    for (size_t i = 0; name[0] == '_' && i < COUNT_OF(marks); i++)
        if (strcmp(name, marks[i]) == 0)
            return true;
    return false;
}

static unsigned penalty_of(const GElf_Sym *entry, const char *name, bool old_version)
{
    unsigned binding = GELF_ST_BIND(entry->st_info), type = GELF_ST_TYPE(entry->st_info);
    /* Some assemblers call every global label an object. */
    bool label = type == STT_NOTYPE || (type == STT_OBJECT && !entry->st_size);
    unsigned underscores = (unsigned)strspn(name, "_");
    return (binding == STB_LOCAL ? PENALTY_LOCAL : 0) + (binding == STB_WEAK ? PENALTY_WEAK : 0) +
           MIN(underscores, MAX_UNDERSCORES) * PENALTY_EACH_UNDERSCORE +
           (old_version || strstr(name, ".localalias") ? PENALTY_OLD_VERSION : 0) +
           (label ? PENALTY_LABEL : 0) + (label && binding == STB_LOCAL ? PENALTY_LOCAL_LABEL : 0) +
           (is_linker_mark(name) ? PENALTY_LINKER_MARK : 0);
}

static bool names_an_address(const GElf_Sym *entry, const char *name)
{
    unsigned type = GELF_ST_TYPE(entry->st_info);
    bool temporary = name[0] == '$' || strncmp(name, ".L", 2) == 0;
    return name[0] && !temporary && entry->st_shndx != SHN_ABS && entry->st_shndx != SHN_COMMON &&
           (type == STT_NOTYPE || type == STT_OBJECT || type == STT_FUNC || type == STT_GNU_IFUNC);
}

/* The name loses its version. */
static void gather(struct gathering *gathering, struct symbol symbol, const char *suffix,
                   unsigned penalty)
{
    const char *name = symbol.linkage_name;
    size_t length = 1 + strcspn(name + 1, "@");
    gathering->name_budget -= MIN(length, gathering->name_budget);
    char *own_name = alloc_zeroed(length + strlen(suffix) + 1, 1);
    memcpy(mempcpy(own_name, name, length), suffix, strlen(suffix) + 1);
    symbol.linkage_name = own_name;
    ARRAY_PUSH(gathering->candidates, (struct candidate){symbol, penalty});
}

static void gather_entry(struct gathering *gathering, const GElf_Sym *entry, const char *name,
                         bool old_version)
{
    bool is_code = image_code_at(gathering->image, entry->st_value);
    /* The value of a function that another image defines is that of its stub in this one. */
    bool is_stub = entry->st_shndx == SHN_UNDEF;
    if (!names_an_address(entry, name) || (is_stub && (!is_code || !entry->st_value)) ||
        (is_code && is_linker_mark(name)))
        return;
    const char *version = strchr(name + 1, '@');
    old_version |= version && version[1] != '@';
    struct symbol symbol = {NULL, entry->st_value, is_stub ? 0 : entry->st_size, is_code, name};
    gather(gathering, symbol, is_stub ? STUB_SUFFIX : "", penalty_of(entry, name, old_version));
}

static Elf_Data *data_of_type(Elf *elf, unsigned type, GElf_Shdr *header)
{
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));)
        if (gelf_getshdr(section, header) && header->sh_type == type)
            return elf_getdata(section, NULL);
    return NULL;
}

static void gather_table(struct gathering *gathering)
{
    Elf *elf = gathering->image->elf;
    GElf_Shdr header;
    Elf_Data *versions = NULL, *table = data_of_type(elf, SHT_SYMTAB, &header);
    if (!table && gathering->image->separate) {
        elf = gathering->image->separate->elf;
        table = data_of_type(elf, SHT_SYMTAB, &header);
    }
    gathering->stripped = !table;
    if (gathering->stripped) {
        elf = gathering->image->elf;
        versions = data_of_type(elf, SHT_GNU_versym, &header);
        table = data_of_type(elf, SHT_DYNSYM, &header);
    }
    GElf_Sym entry;
    for (int i = 0; table && gathering->name_budget && gelf_getsym(table, i, &entry); i++) {
        GElf_Versym version = 0;
        if (versions)
            gelf_getversym(versions, i, &version);
        const char *name = elf_strptr(elf, header.sh_link, entry.st_name);
        if (name)
            gather_entry(gathering, &entry, name, version & VERSION_HIDDEN);
    }
}

/* The linker makes each of these sections into one piece of code, which stripping leaves nameless.
 */
static void gather_sections(struct gathering *gathering)
{
    static const struct {
        const char *section, *name;
    } wholes[] = {{".init", "_init"}, {".fini", "_fini"}};
    for (size_t i = 0; i < COUNT_OF(wholes); i++) {
        GElf_Shdr header;
        if (!image_find_section(gathering->image, wholes[i].section, &header) ||
            !image_code_at(gathering->image, header.sh_addr))
            continue;
        struct symbol symbol = {NULL, header.sh_addr, header.sh_size, true, wholes[i].name};
        gather(gathering, symbol, "", PENALTY_LINKER_MARK);
    }
}

/* The name of the symbol that a relocation refers to, or NULL. */
static const char *relocated_name(const struct image *image, const GElf_Shdr *table,
                                  const uint8_t *relocation)
{
    enum { INDEX_BYTES = 4, TYPE_BITS_32 = 8 };
    const struct isa *isa = image->isa;
    const uint8_t *info = relocation + isa->word_bytes;
    GElf_Ehdr file;
    /* MIPS64 puts the index first in either byte order, which libelf does not know. */
    if (isa->word_bytes > INDEX_BYTES && gelf_getehdr(image->elf, &file) &&
        file.e_machine != EM_MIPS && !isa->big_endian)
        info += INDEX_BYTES;
    uint64_t index = bytes_load(info, INDEX_BYTES, isa->big_endian) >>
                     (isa->word_bytes == INDEX_BYTES ? TYPE_BITS_32 : 0);
    Elf_Scn *symbols = elf_getscn(image->elf, table->sh_link);
    GElf_Shdr header;
    GElf_Sym entry;
    return gelf_getshdr(symbols, &header) &&
                   gelf_getsym(elf_getdata(symbols, NULL), (int)index, &entry)
               ? elf_strptr(image->elf, header.sh_link, entry.st_name)
               : NULL;
}

/* The linkage table is a head, and then a stub for each of its relocations, in their order. */
static void gather_linkage_table(struct gathering *gathering)
{
    static const struct {
        unsigned head, stub;
    } layouts[] = {{32, 16}, {36, 4}, {32, 12}}; /* MIPS; Alpha's secure table, and its older one */
    const struct image *image = gathering->image;
    GElf_Shdr code, table;
    if (!image_find_section(image, ".plt", &code) || !image_code_at(image, code.sh_addr))
        return;
    Elf_Scn *section = image_find_section(image, ".rela.plt", &table);
    size_t stride = (section ? 3 : 2) * (size_t)image->isa->word_bytes;
    section = section ? section : image_find_section(image, ".rel.plt", &table);
    const Elf_Data *data = section ? elf_rawdata(section, NULL) : NULL;
    size_t count = data && data->d_buf ? data->d_size / stride : 0;

    struct symbol head = {NULL, code.sh_addr, code.sh_size, true, TABLE_HEAD_NAME};
    for (size_t i = 0; i < COUNT_OF(layouts) && head.size == code.sh_size; i++)
        if (layouts[i].head + count * layouts[i].stub == code.sh_size)
            head.size = layouts[i].head;
    gather(gathering, head, "", PENALTY_LINKER_MARK);
    for (size_t i = 0; head.size < code.sh_size && i < count && gathering->name_budget; i++) {
        uint64_t size = (code.sh_size - head.size) / count;
        const char *name = relocated_name(image, &table, (const uint8_t *)data->d_buf + i * stride);
        struct symbol stub = {NULL, head.address + head.size + i * size, size, true, name};
        if (name && *name && image_code_at(image, stub.address))
            gather(gathering, stub, STUB_SUFFIX, 0);
    }
}

static int compare_candidates(const void *left, const void *right)
{
    const struct candidate *a = left, *b = right;
    if (a->symbol.address != b->symbol.address)
        return COMPARE(a->symbol.address, b->symbol.address);
    if (a->penalty != b->penalty)
        return COMPARE(a->penalty, b->penalty);
    int by_length = COMPARE(strlen(a->symbol.linkage_name), strlen(b->symbol.linkage_name));
    return by_length ? by_length : strcmp(a->symbol.linkage_name, b->symbol.linkage_name);
}

/* A library lists a function once for each version of it. */
static bool repeats_an_alias(const struct image *image, const struct symbol *symbol)
{
    enum { MAX_ALIASES = 32 }; /* that are looked at */
    for (size_t back = 1; back <= MIN(image->symbols.count, MAX_ALIASES); back++) {
        const struct symbol *earlier = &image->symbols.items[image->symbols.count - back];
        if (earlier->address != symbol->address)
            break;
        if (strcmp(earlier->linkage_name, symbol->linkage_name) == 0)
            return true;
    }
    return false;
}

void image_read_symbols(struct image *image, anchor_list *anchors)
{
    struct gathering gathering = {
        .image = image,
        .name_budget = NAME_BYTES_PER_FILE_BYTE *
                       (image->bytes.size + (image->separate ? image->separate->bytes.size : 0)),
    };
    gather_table(&gathering);
    gather_sections(&gathering);
    gather_linkage_table(&gathering);
    ARRAY_SORT(gathering.candidates, compare_candidates);
    ARRAY_EACH (candidate, gathering.candidates) {
        const struct symbol *symbol = &candidate->symbol;
        if (repeats_an_alias(image, symbol)) {
            free((char *)symbol->linkage_name);
            continue;
        }
        ARRAY_PUSH(image->symbols, *symbol);
        enum anchor_kind kind = candidate->penalty & PENALTY_LOCAL_LABEL ? ANCHOR_LABEL
                                : gathering.stripped                     ? ANCHOR_UNKNOWN
                                                                         : ANCHOR_LISTED;
        if (symbol->is_code)
            ARRAY_PUSH(*anchors, (struct anchor){symbol->address, symbol->size, kind});
    }
    ARRAY_CLEAR(gathering.candidates);
}

void image_list_thread_symbols(const struct image *image, struct buffer *list)
{
    const struct image *file = image->separate ? image->separate : image;
    GElf_Shdr header;
    GElf_Sym entry;
    Elf_Data *table = data_of_type(file->elf, SHT_SYMTAB, &header);
    for (int i = 0; table && list->size < file->bytes.size && gelf_getsym(table, i, &entry); i++) {
        const char *name = GELF_ST_TYPE(entry.st_info) == STT_TLS && entry.st_shndx != SHN_UNDEF
                               ? elf_strptr(file->elf, header.sh_link, entry.st_name)
                               : NULL;
        if (name) {
            buffer_put_string(list, name);
            buffer_put_number(list, entry.st_value);
        }
    }
}
