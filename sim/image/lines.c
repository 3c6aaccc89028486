/* An image's line table: read from DWARF with libdw, and searched by address and by line. */
#include <string.h>

#include "sim/image/dwarf.h"

/* Rows of one address keep the order that they came in, after any that ends a sequence. */
struct numbered_row {
    struct line_row row;
    size_t order;
};

struct gathering {
    struct image *image;
    ARRAY(struct numbered_row) rows;
    struct map file_of_name; /* from libdw's string to 1 + an index into the image's files */
    struct map file_of_hash; /* the same, from the hash of the whole path */
};

uint64_t image_hash_text(const char *text)
{
    const uint64_t fnv_prime = 0x100000001b3;
    uint64_t hash = 0;
    for (; *text; text++)
        hash = (hash ^ (uint8_t)*text) * fnv_prime;
    return hash;
}

char *image_complete_path(const char *folder, const char *name)
{
    size_t length = folder ? strlen(folder) : 0;
    /* libdw has already put the folder before some names, and it may be a relative one. */
    if (name[0] == '/' || !length || (strncmp(name, folder, length) == 0 && name[length] == '/'))
        return alloc_string(name);
    while (strncmp(name, "./", 2) == 0)
        name += 2;
    return alloc_printf("%s/%s", folder, name);
}

static uint32_t file_number(struct gathering *gathering, const char *folder, const char *name)
{
    struct image *image = gathering->image;
    uint64_t number = map_get_number(&gathering->file_of_name, (uintptr_t)name, (uintptr_t)folder);
    if (number)
        return (uint32_t)(number - 1);

    char *path = image_complete_path(folder, name);
    uint64_t hash = image_hash_text(path);
    number = map_get_number(&gathering->file_of_hash, hash, 0);
    if (number && strcmp(image->files.items[number - 1], path) == 0) {
        free(path);
    } else {
        ARRAY_PUSH(image->files, path);
        number = image->files.count;
        map_put_number(&gathering->file_of_hash, hash, 0, number);
    }
    map_put_number(&gathering->file_of_name, (uintptr_t)name, (uintptr_t)folder, number);
    return (uint32_t)(number - 1);
}

static void gather_line(struct gathering *gathering, Dwarf_Line *line, const char *folder)
{
    Dwarf_Addr address = 0;
    int number = 0;
    bool ends = false, is_statement = false;
    if (dwarf_lineaddr(line, &address) || dwarf_lineno(line, &number) ||
        dwarf_lineendsequence(line, &ends) || dwarf_linebeginstatement(line, &is_statement))
        return;
    /* The linker leaves the rows of the code that it discards, at addresses near 0. */
    if (!image_code_at(gathering->image, address - ends))
        return;

    struct numbered_row row = {{.address = address}, ends ? 0 : gathering->rows.count + 1};
    const char *name = dwarf_linesrc(line, NULL, NULL);
    if (!ends && name && number > 0)
        row.row = (struct line_row){address, file_number(gathering, folder, name), (uint32_t)number,
                                    is_statement};
    ARRAY_PUSH(gathering->rows, row);
}

static void gather_tables(struct gathering *gathering, Dwarf *dwarf)
{
    Dwarf_CU *unit = NULL;
    Dwarf_Files *files = NULL;
    Dwarf_Lines *lines = NULL;
    size_t count = 0;
    for (Dwarf_Off at = 0, next = 0;
         dwarf_next_lines(dwarf, at, &next, &unit, &files, NULL, &lines, &count) == 0 && next > at;
         at = next) {
        const char *const *folders = NULL;
        size_t folder_count = 0;
        dwarf_getsrcdirs(files, &folders, &folder_count);
        for (size_t i = 0; i < count; i++)
            gather_line(gathering, dwarf_onesrcline(lines, i), folder_count ? folders[0] : NULL);
    }
}

static int compare_rows(const void *left, const void *right)
{
    const struct numbered_row *a = left, *b = right;
    int by_address = COMPARE(a->row.address, b->row.address);
    return by_address ? by_address : COMPARE(a->order, b->order);
}

/* Leaves out the rows that change no answer. */
static void keep_row(struct image *image, struct line_row row)
{
    struct line_row nothing = {.address = IMAGE_END};
    struct line_row *last =
        image->rows.count ? &image->rows.items[image->rows.count - 1] : &nothing;
    bool same_address = last->address == row.address;
    bool same_line = last->file == row.file && last->line == row.line;
    if (same_address && same_line)
        last->is_statement |= row.is_statement;
    else if (same_address && !last->is_statement)
        *last = row;
    else if (!same_line || row.is_statement)
        ARRAY_PUSH(image->rows, row);
}

void image_need_lines(struct image *image)
{
    if (image->has_lines)
        return;
    image->has_lines = true;
    if (!image_has_dwarf(image) || !image_debug(image) || !image->debug->dwarf)
        return;
    struct gathering gathering = {.image = image};
    gather_tables(&gathering, image->debug->dwarf);
    map_clear(&gathering.file_of_name);
    map_clear(&gathering.file_of_hash);

    ARRAY_SORT(gathering.rows, compare_rows);
    ARRAY_EACH (row, gathering.rows)
        keep_row(image, row->row);
    ARRAY_CLEAR(gathering.rows);
}

static size_t rows_up_to(struct image *image, guest_addr address)
{
    image_need_lines(image);
    return COUNT_UP_TO(image->rows, address, address);
}

bool image_line_at(struct image *image, guest_addr address, struct source_line *line)
{
    size_t count = rows_up_to(image, address);
    const struct line_row *row = count ? &image->rows.items[count - 1] : NULL;
    if (!row || !row->line)
        return false;
    *line = (struct source_line){image->files.items[row->file], row->line};
    return true;
}

bool image_statement_at(struct image *image, guest_addr address, struct source_line *line)
{
    for (size_t i = rows_up_to(image, address); i-- && image->rows.items[i].address == address;) {
        const struct line_row *row = &image->rows.items[i];
        if (row->is_statement && row->line) {
            *line = (struct source_line){image->files.items[row->file], row->line};
            return true;
        }
    }
    return false;
}

bool image_starts_line(struct image *image, guest_addr address, const struct source_line *line)
{
    for (size_t i = rows_up_to(image, address); i-- && image->rows.items[i].address == address;) {
        const struct line_row *row = &image->rows.items[i];
        if (row->is_statement && row->line == line->line &&
            strcmp(image->files.items[row->file], line->file) == 0)
            return true;
    }
    return false;
}

static bool path_ends_with(const char *path, const char *tail)
{
    size_t length = strlen(path), tail_length = strlen(tail);
    if (tail_length > length)
        return false;
    const char *end = path + length - tail_length;
    return strcmp(end, tail) == 0 && (end == path || end[-1] == '/');
}

size_t image_find_line(struct image *image, struct source_line *line, guest_addr **addresses)
{
    image_need_lines(image);
    const char *tail = line->file;
    while (strncmp(tail, "./", 2) == 0)
        tail += 2;
    bool *wanted = alloc_zeroed(image->files.count, sizeof *wanted);
    for (size_t i = 0; i < image->files.count; i++)
        wanted[i] = path_ends_with(image->files.items[i], tail);

    const struct line_row *nearest = NULL;
    ARRAY_EACH (row, image->rows)
        if (row->is_statement && wanted[row->file] && row->line >= line->line &&
            (!nearest || row->line < nearest->line))
            nearest = row;

    address_list found = {0};
    const struct procedure *last = NULL;
    ARRAY_EACH (row, image->rows) {
        if (!nearest || !row->is_statement || !wanted[row->file] || row->line != nearest->line)
            continue;
        const struct procedure *procedure = image_procedure_at(image, row->address);
        if (procedure != last)
            ARRAY_PUSH(found, row->address);
        last = procedure;
    }
    if (nearest)
        *line = (struct source_line){image->files.items[nearest->file], nearest->line};
    free(wanted);
    *addresses = found.items;
    return found.count;
}
