/* An image of nothing but symbols, from text as `nm`, System.map and /proc/kallsyms have it. Lines
 * of any other form are passed over, so a console's whole log will do. */
#include <string.h>

#include "sim/base/lines.h"
#include "sim/base/text.h"
#include "sim/image/internal.h"

#define BLANKS " \t\v\f"

enum {
    LEAST_DIGITS = 8,
    MOST_DIGITS = 16,
    MOST_SYMBOL_BYTES = 1 << 20, /* the last before a wider gap ends with its page */
    PAGE_BYTES = 4096,
};

static bool is_number(const char *word)
{
    size_t digits = word ? strspn(word, "0123456789abcdefABCDEF") : 0;
    return digits >= LEAST_DIGITS && digits <= MOST_DIGITS && !word[digits];
}

/* ADDRESS, the SIZE of `nm -S`, TYPE, NAME and [MODULE], of which the second and the last may be
 * missing. Tools for MIPS64 extend a 32-bit address by its sign. */
static void take_line(struct image *image, char *line)
{
    char *rest, *digits = strtok_r(line, BLANKS, &rest), *type = strtok_r(NULL, BLANKS, &rest);
    if (is_number(type))
        type = strtok_r(NULL, BLANKS, &rest);
    char *name = strtok_r(NULL, BLANKS, &rest), *module = strtok_r(NULL, BLANKS, &rest);
    if (!name || (module && *module != '[') || type[1] || !strchr("TtWwDdBbRrGgSsVv", *type) ||
        !is_number(digits))
        return;
    uint64_t address = strtoull(digits, NULL, HEXADECIMAL);
    if (address != (uint32_t)address && address != (uint64_t)(int32_t)address)
        return;
    bool is_code = strchr("TtWw", *type) && address % INSN_BYTES == 0;
    if (address) /* as all are for a reader of kallsyms who is not root */
        ARRAY_PUSH(image->symbols, (struct symbol){.address = (uint32_t)address,
                                                   .is_code = is_code,
                                                   .linkage_name = alloc_string(name)});
}

/* A function comes before the linker's marks at its address, such as __sched_text_start. */
static size_t penalty_of(const struct symbol *symbol)
{
    const char *name = symbol->linkage_name;
    bool is_mark = strstr(name, "text_start") || strstr(name, "text_end") || !symbol->is_code;
    return strspn(name, "_") + (is_mark ? LINE_BYTES_MAX : 0);
}

static int compare_symbols(const void *left, const void *right)
{
    const struct symbol *a = left, *b = right;
    if (a->address != b->address)
        return COMPARE(a->address, b->address);
    int order = COMPARE(penalty_of(a), penalty_of(b));
    return order ? order : strcmp(a->linkage_name, b->linkage_name);
}

/* Each symbol reaches to the next. */
static void divide(struct image *image)
{
    image_add_procedure(image, 0, NOT_CODE_NAME);
    const struct symbol *end = image->symbols.items + image->symbols.count;
    for (struct symbol *first = image->symbols.items, *next; first < end; first = next) {
        for (next = first; next < end && next->address == first->address;)
            next++;
        bool is_last = next == end || next->address - first->address > MOST_SYMBOL_BYTES;
        uint64_t size =
            is_last ? PAGE_BYTES - first->address % PAGE_BYTES : next->address - first->address;
        for (struct symbol *alias = first; alias < next; alias++)
            alias->size = size;
        bool was_code = first > image->symbols.items && first[-1].is_code;
        if (first->is_code || was_code)
            image_add_procedure(image, first->address,
                                first->is_code ? first->linkage_name : NOT_CODE_NAME);
    }
    image->has_lines = true;
}

/* A log may have noise in it, so a line's problem matters only if no line is of use. */
static bool take_lines(struct image *image, FILE *file, struct error *error)
{
    struct line_reader *reader = NEW(struct line_reader);
    reader->file = file;
    const char *problem = NULL;
    while (line_read(reader)) {
        if (reader->problem)
            problem = reader->problem;
        else
            take_line(image, reader->text);
    }
    free(reader);
    if (problem && (ferror(file) || !image->symbols.count))
        return error_set(error, "%s is no ELF file, and as a list of symbols: %s", image->path,
                         problem);
    return image->symbols.count ||
           error_set(error,
                     "%s is no ELF file, and has no line like '80100400 T start_kernel' with an "
                     "address but 0; give a System.map, or /proc/kallsyms as root reads it",
                     image->path);
}

struct image *image_create_from_symbol_list(const struct isa *isa, FILE *file, const char *path,
                                            struct error *error)
{
    struct image *image = image_create_empty(isa, path);
    if (!take_lines(image, file, error)) {
        image_destroy(image);
        return NULL;
    }
    ARRAY_SORT(image->symbols, compare_symbols);
    divide(image);
    return image;
}
