/* An image of nothing but symbols, from text as `nm`, System.map and /proc/kallsyms have it. Lines
 * of any other form are passed over, so a console's whole log will do. */
#include <string.h>

#include "sim/image/internal.h"

#define BLANKS " \t\r\v\f"
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

enum {
    MOST_LINE_BYTES = 1024,
    HEXADECIMAL = 16,
    LEAST_DIGITS = 8,
    MOST_DIGITS = 16,
    MOST_SYMBOL_BYTES = 1 << 20, /* the last before a wider gap ends with its page */
    PAGE_BYTES = 4096,
};

/* ADDRESS TYPE NAME, and perhaps [MODULE]. Tools for MIPS64 extend a 32-bit address by its sign. */
static void take_line(struct image *image, char *line)
{
    char *rest, *digits = strtok_r(line, BLANKS, &rest), *type = strtok_r(NULL, BLANKS, &rest);
    char *name = strtok_r(NULL, BLANKS, &rest), *module = strtok_r(NULL, BLANKS, &rest);
    if (!name || (module && *module != '[') || type[1] || !strchr("TtWwDdBbRrGgSsVv", *type) ||
        strlen(digits) < LEAST_DIGITS || strlen(digits) > MOST_DIGITS ||
        digits[strspn(digits, "0123456789abcdefABCDEF")])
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
    return strspn(name, "_") + (is_mark ? MOST_LINE_BYTES : 0);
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

struct image *image_create_from_symbol_list(const struct isa *isa, FILE *file, const char *path,
                                            struct error *error)
{
    struct image *image = image_create_empty(isa, path);
    char line[MOST_LINE_BYTES];
    for (bool starts = true; fgets(line, sizeof line, file);) {
        size_t length = strcspn(line, "\n");
        bool is_whole = starts && length < sizeof line - 1;
        starts = length < sizeof line - 1 || line[length];
        line[length] = '\0';
        bool is_marked = strncmp(line, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)) == 0;
        if (is_whole)
            take_line(image, line + (is_marked ? strlen(BYTE_ORDER_MARK) : 0));
    }
    if (!image->symbols.count) {
        image_destroy(image);
        error_set(error,
                  "%s is no ELF file, and has no line like '80100400 T start_kernel' with an "
                  "address but 0; give a System.map, or /proc/kallsyms as root reads it",
                  path);
        return NULL;
    }
    ARRAY_SORT(image->symbols, compare_symbols);
    divide(image);
    return image;
}
