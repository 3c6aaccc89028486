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

struct image *image_create_anonymous(const struct isa *isa, const char *name)
{
    struct image *image = image_create_empty(isa, name);
    image_add_procedure(image, 0, name);
    image->has_lines = true;
    return image;
}

void image_destroy(struct image *image)
{
    if (!image)
        return;
    ARRAY_EACH (symbol, image->symbols)
        free((char *)symbol->name);
    ARRAY_EACH (procedure, image->procedures)
        free((char *)procedure->name);
    ARRAY_EACH (file, image->files)
        free(*file);
    ARRAY_CLEAR(image->symbols);
    ARRAY_CLEAR(image->procedures);
    ARRAY_CLEAR(image->files);
    ARRAY_CLEAR(image->rows);
    ARRAY_CLEAR(image->code);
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
    return strcmp(procedure->name, ".plt") == 0;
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
    return alloc_printf("sub_%" PRIx64, start);
}

void image_add_procedure(struct image *image, guest_addr start, const char *name)
{
    if (image->procedures.count)
        image->procedures.items[image->procedures.count - 1].end = start;
    char *own_name = name ? alloc_string(name) : image_name_for_address(start);
    ARRAY_PUSH(image->procedures, (struct procedure){own_name, start, IMAGE_END, image});
}

const struct procedure *image_procedure_at(struct image *image, guest_addr address)
{
    image_need_procedures(image);
    return &image->procedures.items[COUNT_UP_TO(image->procedures, start, address) - 1];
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
    const struct symbol *symbol =
        image_symbol_starting(image, image->symbols.items[count - 1].address);
    bool holds = symbol->size ? address - symbol->address < symbol->size
                              : symbol->address >= procedure->start;
    return holds ? symbol : NULL;
}

const struct symbol *image_symbols(struct image *image, size_t *count)
{
    image_need_procedures(image);
    *count = image->symbols.count;
    return image->symbols.items;
}

bool symbol_name_matches(const char *symbol, const char *wanted)
{
    static const char *const clone_marks[] = {".constprop", ".isra",       ".part", ".cold",
                                              ".lto_priv",  ".localalias", ".llvm"};
    size_t length = strlen(wanted);
    if (strncmp(symbol, wanted, length) != 0)
        return false;
    const char *rest = symbol + length;
    for (size_t i = 0; *rest && i < COUNT_OF(clone_marks); i++) {
        size_t mark = strlen(clone_marks[i]);
        if (strncmp(rest, clone_marks[i], mark) == 0 && (!rest[mark] || rest[mark] == '.'))
            return true;
    }
    return !*rest;
}
