/* An image's lifetime, and looking things up in its tables. */
#include <inttypes.h>
#include <string.h>

#include "sim/base/text.h"
#include "sim/image/internal.h"

struct image *image_create_empty(const struct isa *isa, const char *path)
{
    struct image *image = NEW(struct image);
    image->isa = isa;
    image->path = alloc_string(path);
    return image;
}

struct image *image_create_from_names(const struct isa *isa, const char *path,
                                      const char *const *names, size_t count)
{
    struct image *image = image_create_empty(isa, path);
    for (size_t i = 0; i < count; i++)
        image_add_procedure(image, i * INSN_BYTES, names[i]);
    image->has_lines = true;
    return image;
}

struct image *image_create_anonymous(const struct isa *isa, const char *name)
{
    return image_create_from_names(isa, name, &name, 1);
}

static void free_names(const char *name, const char *linkage_name)
{
    if (name != linkage_name)
        free((char *)name);
    free((char *)linkage_name);
}

void image_destroy(struct image *image)
{
    if (!image)
        return;
    ARRAY_EACH (symbol, image->symbols)
        free_names(symbol->name, symbol->linkage_name);
    ARRAY_EACH (procedure, image->procedures)
        free_names(procedure->name, procedure->linkage_name);
    ARRAY_EACH (file, image->files)
        free(*file);
    ARRAY_CLEAR(image->symbols);
    ARRAY_CLEAR(image->procedures);
    ARRAY_CLEAR(image->files);
    ARRAY_CLEAR(image->rows);
    ARRAY_CLEAR(image->code);
    debug_release(image->debug);
    ARRAY_EACH (section, image->sections)
        free(section->name);
    ARRAY_CLEAR(image->sections);
    buffer_clear(&image->section_bytes);
    image_destroy(image->separate);
    elf_end(image->elf);
    buffer_clear(&image->bytes);
    free(image->path);
    free(image);
}

const struct isa *image_isa(const struct image *image)
{
    return image->isa;
}

const char *image_path(const struct image *image)
{
    return image->path;
}

const char *image_name(const struct image *image)
{
    return text_base_name(image->path);
}

const struct code_range *image_code_at(const struct image *image, guest_addr address)
{
    size_t count = COUNT_UP_TO(image->code, start, address);
    const struct code_range *range = count ? &image->code.items[count - 1] : NULL;
    return range && address < range->end ? range : NULL;
}

bool image_word_at(const struct image *image, guest_addr address, uint32_t *word)
{
    const struct code_range *range = image_code_at(image, address);
    if (!range || range->end - address < INSN_BYTES)
        return false;
    const uint8_t *bytes = range->bytes + (address - range->start);
    *word = (uint32_t)bytes_load(bytes, INSN_BYTES, image->isa->big_endian);
    return true;
}

/* It does not look at the code, since a trace may lack that. */
bool procedure_is_entered_at(const struct procedure *procedure, guest_addr address)
{
    return address == procedure->start ||
           address == procedure->start + procedure->image->isa->skippable_bytes;
}

bool procedure_is_linkage_table(const struct procedure *procedure)
{
    return strcmp(procedure->linkage_name, TABLE_HEAD_NAME) == 0 ||
           strstr(procedure->linkage_name, STUB_SUFFIX);
}

unsigned image_skippable_at(const struct image *image, guest_addr address)
{
    const struct isa *isa = image->isa;
    uint32_t first = 0, second = 0;
    bool found = isa->skippable_bytes && image_word_at(image, address, &first) &&
                 image_word_at(image, address + INSN_BYTES, &second) &&
                 isa->is_skippable(first, second);
    return found ? isa->skippable_bytes : 0;
}

char *image_name_for_address(guest_addr start)
{
    return alloc_printf(UNNAMED_PREFIX "%" PRIx64, start);
}

void image_add_procedure(struct image *image, guest_addr start, const char *name)
{
    if (image->procedures.count)
        image->procedures.items[image->procedures.count - 1].end = start;
    char *own_name = name ? alloc_string(name) : image_name_for_address(start);
    ARRAY_PUSH(image->procedures, (struct procedure){NULL, start, IMAGE_END, image, own_name});
}

static void need_name(const char **name, const char *linkage_name)
{
    if (!*name)
        *name = symbol_demangle(linkage_name);
    if (!*name)
        *name = linkage_name;
}

void image_demangle_all(struct image *image)
{
    ARRAY_EACH (symbol, image->symbols)
        need_name(&symbol->name, symbol->linkage_name);
    ARRAY_EACH (procedure, image->procedures)
        need_name(&procedure->name, procedure->linkage_name);
    image->is_demangled = true;
}

const struct procedure *image_procedure_at(struct image *image, guest_addr address)
{
    image_need_procedures(image);
    struct procedure *procedure =
        &image->procedures.items[COUNT_UP_TO(image->procedures, start, address) - 1];
    need_name(&procedure->name, procedure->linkage_name);
    return procedure;
}

const struct symbol *image_symbol_starting(const struct image *image, guest_addr address)
{
    size_t below = COUNT_BELOW(image->symbols, address, address);
    const struct symbol *symbol =
        below < image->symbols.count ? &image->symbols.items[below] : NULL;
    return symbol && symbol->address == address ? symbol : NULL;
}

const struct symbol *image_symbol_at(struct image *image, guest_addr address)
{
    const struct procedure *procedure = image_procedure_at(image, address);
    size_t count = COUNT_UP_TO(image->symbols, address, address);
    if (!count)
        return NULL;
    guest_addr start = image->symbols.items[count - 1].address;
    struct symbol *symbol = &image->symbols.items[COUNT_BELOW(image->symbols, address, start)];
    need_name(&symbol->name, symbol->linkage_name);
    bool holds = symbol->size ? address - symbol->address < symbol->size
                              : symbol->address >= procedure->start;
    return holds ? symbol : NULL;
}

const struct symbol *image_symbols(struct image *image, size_t *count)
{
    image_need_procedures(image);
    if (!image->is_demangled)
        image_demangle_all(image);
    *count = image->symbols.count;
    return image->symbols.items;
}

bool procedure_is_named(const struct procedure *procedure, const char *wanted)
{
    struct image *image = procedure->image;
    image_symbols(image, &(size_t){0}); /* which gives them their names */
    for (size_t i = COUNT_BELOW(image->symbols, address, procedure->start);
         i < image->symbols.count && image->symbols.items[i].address == procedure->start; i++)
        if (symbol_name_matches(image->symbols.items[i].name, wanted))
            return true;
    return symbol_name_matches(procedure->name, wanted);
}
